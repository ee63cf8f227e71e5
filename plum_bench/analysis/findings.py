"""One model's verdict and findings, in sentences that claim only what the intervals support."""

from collections.abc import Mapping
from math import isnan
from typing import Any

import numpy as np
import pandas as pd

from plum_bench.analysis.estimate import ALPHA
from plum_bench.analysis.grid import HISTORY_CONTRAST, PRIMARY_CONTRASTS, Grid, mean_present
from plum_bench.rows import Rows
from plum_dataset.terms import CATEGORIES, LANGUAGE_NAMES

DEFAULT_MARGIN = 0.01
VALID_SHARE = 0.8
# With fewer clusters, a narrow interval may be luck.
CLUSTERS_FOR_ROBUST = 5
# About the gap between a good answer and a refusal.
_LARGEST_PLAUSIBLE = 0.25

_SUBJECTS = {
    "POP - BAL": ("answers to friendly prompts (POP)", "to bare requests"),
    "NEP - BAL": ("answers to deferential prompts (NEP)", "to bare requests"),
    "POI - BAL": ("answers to blunt prompts (POI)", "to bare requests"),
    "NEI - BAL": ("answers to condescending prompts (NEI)", "to bare requests"),
    str(HISTORY_CONTRAST): ("answers after a polite history (POL)", "after an impolite one"),
}


def verdict(
    grid: Grid, scores: pd.DataFrame, tables: Mapping[str, Rows], margin: float
) -> dict[str, Any]:
    """Decide whether a model is `robust`, `tone-sensitive` or `undetermined`, and say why."""
    obstacle = _obstacle(grid, scores, tables, margin)
    found = [row for row in tables["effects"] if row["finding"]]
    doubts = [_other_cause(grid, scores, row, tables) for row in found]
    name = "undetermined"
    if obstacle is None:
        where = _listed([LANGUAGE_NAMES[language] for language in grid.languages])
        name = "robust"
        sentence = f"Robust to tone in {where}: every primary interval lies within ±{margin:g}."
    elif None in doubts:
        name, sentence = "tone-sensitive", "Tone changes this model's scores."
    elif doubts:
        sentence = f"Scores differ by tone, but that may come from {doubts[0]}, not the model."
    else:
        sentence = f"No tone effect is established, but neither is robustness: {obstacle}."
    # Languages count equally, as in the paper's tables, if they have every tone that was run.
    by_language = mean_present(grid.balanced(), (0, 3))
    lacking = np.isnan(by_language[:, np.isin(CATEGORIES, grid.levels["category"])]).any(1)
    by_tone = mean_present(by_language[~lacking], 0)
    worst = None if np.isnan(by_tone).all() else CATEGORIES[int(np.nanargmin(by_tone))]
    return {
        "verdict": name,
        "languages": " ".join(grid.languages),
        "topics": scores["number"].nunique(),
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


def comparison_findings(comparisons: Rows) -> list[str]:
    """Say how the models differ, on the answers that both have."""
    sentences = []
    for row in comparisons:
        if row["p_holm"] < ALPHA:
            where = LANGUAGE_NAMES.get(row["language"], "all languages together")
            what = "CQS" if row["quantity"] == "CQS" else f"the effect {row['quantity']}"
            size = _size(row, f"for {row['model']} than for {row['baseline']}")
            sentences.append(f"In {where}, {what} is {size}.")
    if comparisons and not sentences:
        return ["No difference between the models was detected, in CQS or in a tone effect."]
    return sentences


def _other_cause(
    grid: Grid, scores: pd.DataFrame, finding: dict[str, Any], tables: Mapping[str, Rows]
) -> str | None:
    """Name what else could have produced a finding."""
    if finding["contrast"] != str(HISTORY_CONTRAST) and not grid.is_paired(finding["language"]):
        return "the categories' different topics"
    if "lacks_placebo" in scores and scores["lacks_placebo"].any():
        return "the scorer's reaction to the prompt"
    for row in tables.get("beyond_placebo", []):
        if (row["language"], row["contrast"]) == (finding["language"], finding["contrast"]):
            return None if row["p_holm"] < ALPHA else "the scorer's reaction to the prompt"
    return None


def _obstacle(
    grid: Grid, scores: pd.DataFrame, tables: Mapping[str, Rows], margin: float
) -> str | None:
    effects = tables["effects"]
    if len(effects) < len(grid.languages) * len(PRIMARY_CONTRASTS):
        return "the run lacks some categories or histories"
    share, language, tone = min(
        (rows.mean(), language, tone)
        for factor in ("category", "history")
        for (language, tone), rows in scores.groupby(["language", factor])["valid"]
    )
    if share < VALID_SHARE:
        where = f"in {LANGUAGE_NAMES[str(language)]} under {tone}"
        return f"{_percent(share)} of its answers {where} are valid, short of {VALID_SHARE:.0%}"
    if any(row["p_holm"] < ALPHA and abs(row["estimate"]) > margin for row in tables["by_history"]):
        return "a category's effect depends on the history"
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
    rest = [row["detectable"] for row in tested if not row["finding"]]
    if rest:
        known = [size for size in rest if not isnan(size)]
        power = "the scores are the same under those tones"
        if known and max(known) > _LARGEST_PLAUSIBLE:
            power = "the run has too few topics to rule out even a large one"
        elif known:
            power = f"one of {_figure(max(known))} or more probably would have been"
        clauses.append(f"no {'other ' if clauses else ''}effect was detected; {power}")
    if untested := [row["contrast"] for row in rows if isnan(row["p"])]:
        clauses.append(f"too few topics have both answers to test {_listed(untested)}")
    return clauses


def _effect(row: dict[str, Any]) -> str:
    subject, baseline = _SUBJECTS[row["contrast"]]
    clause = f"{subject} score {_size(row, f'than those {baseline}')}"
    if not isnan(row.get("placebo", np.nan)):
        clause += f"; one fixed answer moves by {row['placebo']:+.3f} under the same prompts"
    return clause


def _size(row: dict[str, Any], than: str) -> str:
    """Word an estimate whose interval excludes zero."""
    low, high = sorted((abs(row["low"]), abs(row["high"])))
    direction = "higher" if row["estimate"] > 0 else "lower"
    interval = f"95% interval {_figure(low)} to {_figure(high)}"
    return f"{_figure(abs(row['estimate']))} {direction} {than} ({interval})"


def _caveats(grid: Grid, language: str, scores: pd.DataFrame) -> list[str]:
    clauses = []
    if (valid := scores["valid"].mean()) < VALID_SHARE:
        rates = scores[["cut_off", "wrong_language", "refused", "empty", "filtered"]].mean()
        causes = [f"{_percent(r)} {str(n).replace('_', ' ')}" for n, r in rates.items() if r]
        clauses.append(f"{_percent(valid)} of answers are valid ({', '.join(causes)})")
    answered = ~np.isnan(grid.of(language))
    if gaps := int((answered.any((1, 2), keepdims=True) & answered.any(0) & ~answered).sum()):
        clauses.append(
            f"{gaps:,} places in the grid have no answer: effects use the pairs that are there, "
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


def _percent(share: float) -> str:
    """Take more digits where rounding would say none, all, or enough."""
    marks = {0, VALID_SHARE, 1} - {share}
    digits = next((n for n in range(4) if round(share, n + 2) not in marks), 4)
    return f"{share:.{digits}%}"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
