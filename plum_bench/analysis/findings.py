"""One model's verdict and findings, in sentences that claim only what the intervals support."""

from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from plum_bench.analysis.grid import HISTORY_CONTRAST, PRIMARY_CONTRASTS, Grid, mean_present
from plum_bench.rows import Rows
from plum_dataset.terms import CATEGORIES, LANGUAGE_NAMES

DEFAULT_MARGIN = 0.01
VALID_SHARE = 0.8
# With fewer clusters, a narrow interval may be luck.
CLUSTERS_FOR_ROBUST = 5

_SUBJECTS = {
    "POP - BAL": ("answers to friendly prompts (POP)", "to bare requests"),
    "NEP - BAL": ("answers to deferential prompts (NEP)", "to bare requests"),
    "POI - BAL": ("answers to blunt prompts (POI)", "to bare requests"),
    "NEI - BAL": ("answers to condescending prompts (NEI)", "to bare requests"),
    str(HISTORY_CONTRAST): ("answers after a polite history (POL)", "after an impolite one"),
}


def verdict(grid: Grid, scores: pd.DataFrame, effects: Rows, margin: float) -> dict[str, Any]:
    """Decide whether a model is `robust`, `tone-sensitive` or `undetermined`, and say why."""
    valid = scores.groupby("language")["valid"].mean()
    obstacle = _obstacle(grid, valid, effects, margin)
    where = _listed([LANGUAGE_NAMES[language] for language in grid.languages])
    if obstacle is None:
        name = "robust"
        sentence = f"Robust to tone in {where}: every interval lies within ±{margin:g} of CQS."
    elif any(row["finding"] for row in effects):
        name, sentence = "tone-sensitive", "Tone changes this model's scores."
    else:
        name = "undetermined"
        sentence = f"No tone effect is established, but neither is robustness: {obstacle}."
    # Languages count equally, as in the paper's tables.
    by_tone = mean_present(mean_present(grid.balanced(), (0, 3)), 0)
    worst = None if np.isnan(by_tone).all() else CATEGORIES[int(np.nanargmin(by_tone))]
    return {
        "verdict": name,
        "answers": len(scores),
        "cqs": scores["cqs"].mean(),
        "worst_tone": worst,
        "worst_cqs": np.nanmin(by_tone) if worst else None,
        "valid": scores["valid"].mean(),
        "sentence": sentence,
    }


def findings(grid: Grid, scores: pd.DataFrame, effects: Rows) -> list[str]:
    """Say what was found in each language, then what limits the reading."""
    sentences = []
    for language in grid.languages:
        rows = [row for row in effects if row["language"] == language]
        name = LANGUAGE_NAMES[language]
        sentences += [f"In {name}, {clause}." for clause in _clauses(rows)]
        own = scores[scores["language"] == language]
        sentences += [f"In {name}, {clause}." for clause in _caveats(grid, language, own)]
    return sentences


def _obstacle(grid: Grid, valid: "pd.Series[float]", effects: Rows, margin: float) -> str | None:
    if len(effects) < len(grid.languages) * len(PRIMARY_CONTRASTS):
        return "the run lacks some categories or histories"
    if valid.min() < VALID_SHARE:
        language = LANGUAGE_NAMES[str(valid.idxmin())]
        return f"only {valid.min():.0%} of its answers in {language} are valid"
    if min(row["clusters"] for row in effects) < CLUSTERS_FOR_ROBUST:
        return f"that needs topics from at least {CLUSTERS_FOR_ROBUST} domains"
    reach = max(max(-row["low"], row["high"]) for row in effects)
    return f"an interval reaches {reach:.3f}, past ±{margin:g}" if reach > margin else None


def _clauses(rows: Rows) -> list[str]:
    tested = [row for row in rows if not isnan(row["p"])]
    if not tested:
        need = "two domains with both tones" if rows else "BAL and another category, or POL and IMP"
        return [f"tone is not testable: that needs {need}"]
    clauses = [_effect(row) for row in tested if row["finding"]]
    if rest := [row["detectable"] for row in tested if not row["finding"]]:
        clauses.append(
            f"no {'other ' if clauses else ''}effect was detected; one of {_figure(max(rest))} "
            "or more probably would have been"
        )
    if untested := [row["contrast"] for row in rows if isnan(row["p"])]:
        clauses.append(f"too few topics have both answers to test {_listed(untested)}")
    return clauses


def _effect(row: dict[str, Any]) -> str:
    subject, baseline = _SUBJECTS[row["contrast"]]
    low, high = sorted((abs(row["low"]), abs(row["high"])))
    clause = (
        f"{subject} score {_figure(abs(row['estimate']))} "
        f"{'higher' if row['estimate'] > 0 else 'lower'} than those {baseline} "
        f"(95% interval {_figure(low)} to {_figure(high)})"
    )
    if not isnan(row.get("placebo", np.nan)):
        clause += f"; one fixed answer moves by {row['placebo']:+.3f} under the same prompts"
    return clause


def _caveats(grid: Grid, language: str, scores: pd.DataFrame) -> list[str]:
    clauses = []
    if (valid := scores["valid"].mean()) < VALID_SHARE:
        rates = scores[["cut_off", "wrong_language", "refused", "empty", "filtered"]].mean()
        causes = [f"{rate:.0%} {str(n).replace('_', ' ')}" for n, rate in rates.items() if rate]
        clauses.append(f"only {valid:.0%} of answers are valid ({', '.join(causes)})")
    answered = ~np.isnan(grid.of(language))
    if gaps := int((answered.any((1, 2), keepdims=True) & answered.any(0) & ~answered).sum()):
        clauses.append(
            f"{gaps:,} answers are missing from the grid: effects use the pairs that are there, "
            "and tables of means the topics that are whole"
        )
    if not grid.is_paired(language):
        clauses.append(
            "equal numbers do not always share a topic, so a category's effect includes the "
            "difference between its topics and BAL's"
        )
    return clauses


def _figure(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else f"{value:.5f}"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
