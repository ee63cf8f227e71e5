"""The paper's published figures, recomputed.

The CSV files hold figures from Mehta, Saxena, Chhikara and Kumar, "No Universal Courtesy", arXiv
2604.16275 (2026): `cells` from Tables IX to XVII, and `printed_*` from Tables IV to VI, VIII and
XX to XXVIII.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from plum_bench.analysis.estimate import ALPHA
from plum_bench.analysis.grid import VALUE
from plum_bench.analysis.means import margins
from plum_bench.analysis.paper import paper_tables
from plum_bench.rows import Rows, as_json, records
from plum_dataset.terms import CATEGORIES, IMPOLITE, LANGUAGE_NAMES, POLITE
from plum_metric.components import PAPERS_COMPONENTS

# Each printed table, with the columns that identify a row.
_PRINTED = {
    "anova": ["language", "source"],
    "tukey": ["language", "factor", "a", "b"],
    "category_means": ["model", "language"],
    "history_means": ["model", "language"],
    "best_components": ["component"],
    "hypotheses": ["hypothesis"],
}
# Nine figures rounded to three places can disagree by 0.001.
_PAST_ROUNDING = 0.0015


@dataclass(frozen=True)
class Recomputed:
    """What the recomputation shows, and its tables by name."""

    facts: list[str]
    tables: dict[str, Rows]


def recompute() -> Recomputed:
    """Analyse the 225 published cell means, and set each printed table beside its recomputation."""
    cells = _read("cells")
    valued = cells.rename(columns={"cqs": VALUE})
    tables = margins(valued, CATEGORIES) | paper_tables(valued)
    for name, keys in _PRINTED.items():
        tables[f"{name}_beside_printed"] = _beside(pd.DataFrame(tables[name]), name, keys)
    facts = [*_test_facts(tables), *_hypothesis_facts(tables), *_mean_facts(cells, tables)]
    return Recomputed(facts, as_json({"cells": records(cells)} | tables))


def model_means(language: str) -> Rows:
    """Return each of the paper's models with its level and its loss to rudeness, the best first.

    For any other name than a language's, the loss is the largest of the three. A language that
    the paper lacks has no rows.
    """
    cells, rows = _read("cells"), []
    cells = cells[cells["language"] == language] if language in LANGUAGE_NAMES else cells
    for model, own in cells.groupby("model"):
        means = own.pivot_table("cqs", "language", "category")
        losses = means[list(POLITE)].mean(axis=1) - means[list(IMPOLITE)].mean(axis=1)
        largest = str(losses.abs().idxmax())
        rows.append(
            {"model": model, "cqs": own["cqs"].mean(), "loss": losses[largest], "loss_in": largest}
        )
    return sorted(rows, key=lambda row: -row["cqs"])


def disagree(column: str, printed: Any, recomputed: Any) -> bool:
    """Say whether a printed value differs from its recomputation by more than rounding explains."""
    if isinstance(printed, str):
        return bool(printed != recomputed)
    if column == "p" and (printed < ALPHA) != (recomputed < ALPHA):
        return True
    # A test's figures come from many rounded means, so they get some room by their size.
    room = 0.05 * abs(printed) if column in ("f", "q", "p", "eta_sq") else 0
    return bool(abs(printed - recomputed) > max(_PAST_ROUNDING, room))


def _read(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parent / f"{name}.csv")


def _beside(ours: pd.DataFrame, name: str, keys: list[str]) -> Rows:
    both = ours.merge(_read(f"printed_{name}"), on=keys, suffixes=("", "_printed"), validate="1:1")
    columns = [n for column in ours for n in (f"{column}_printed", column) if n in both]
    return records(both[columns])


def _significant(rows: Rows, column: str) -> str:
    found = [row for row in rows if row[column] < ALPHA]
    return (
        " and ".join(f"{r['source']} in {LANGUAGE_NAMES[r['language']]}" for r in found) or "none"
    )


def _test_facts(tables: dict[str, Rows]) -> list[str]:
    anova = tables["anova_beside_printed"]
    return [
        f"Significant at 5% as printed: {_significant(anova, 'p_printed')}. "
        f"As recomputed: {_significant(anova, 'p')}.",
        "The paper's ANOVA treats the five models in each cell as independent. With model as a "
        f"repeated subject, significant: {_significant(tables['repeated_anova'], 'p')}.",
    ]


def _hypothesis_facts(tables: dict[str, Rows]) -> list[str]:
    return [
        f"{row['hypothesis']} is printed as {row['verdict_printed']}. Read literally on the cell "
        f"means it is {row['verdict']} ({row['evidence']})."
        for row in tables["hypotheses_beside_printed"]
        if row["verdict"] != row["verdict_printed"]
    ]


def _mean_facts(cells: pd.DataFrame, tables: dict[str, Rows]) -> list[str]:
    gaps = (cells["cqs"] - cells[list(PAPERS_COMPONENTS)].mean(axis=1)).abs().round(9)
    gap, model, language = max(
        (abs(row[column] - row[f"{column}_printed"]), row["model"], row["language"])
        for row in tables["category_means_beside_printed"] + tables["history_means_beside_printed"]
        for column in row
        if f"{column}_printed" in row
    )
    return [
        f"In {(gaps >= _PAST_ROUNDING).sum()} of {len(cells)} cells the printed CQS is at least "
        f"{_PAST_ROUNDING} from the mean of its eight components, and at most {gaps.max():.3f}.",
        f"Tables IV and V differ from the means of the appendix's cells by up to {gap:.3f}, "
        f"for {model} in {LANGUAGE_NAMES[language]}.",
    ]
