"""The paper's analysis of cell means: the same code for our runs and for its published ones."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from plum_bench.analysis.anova import tests_by_language
from plum_bench.analysis.grid import FACTORS, Grid, mean_present, shared_topics
from plum_bench.analysis.hypotheses import HYPOTHESES, NOT_TESTABLE
from plum_bench.analysis.hypothesis_intervals import IntervalVerdicts
from plum_bench.rows import Rows
from plum_metric import COMPONENTS

CELL = ["model", *FACTORS]


def balanced_cells(grids: Mapping[str, Grid]) -> pd.DataFrame:
    """Apply equation 14 to the topics that every model has in all of a language's cells."""
    index = pd.MultiIndex.from_product([list(grids), *FACTORS.values()], names=CELL)
    topics = shared_topics(grids.values())
    columns = {
        name: np.ravel([mean_present(grid.balanced(name, topics), 0) for grid in grids.values()])
        for name in ("cqs", *COMPONENTS)
    }
    return pd.DataFrame(columns, index).dropna().reset_index()


def paper_tables(cells: pd.DataFrame, grids: Mapping[str, Grid] | None = None) -> dict[str, Rows]:
    """Return Tables IV to VI, Figure 1's values, the tests and the hypotheses."""
    return {
        "category_means": _margin(cells, ["model", "language"], "category", "history"),
        "history_means": _margin(cells, ["model", "language"], "history", "category"),
        "model_averages": _margin(cells, ["history", "language"], "category", "model"),
        "best_components": _best_components(cells),
        **tests_by_language(cells),
        "hypotheses": _hypotheses(cells, grids),
    }


def _margin(cells: pd.DataFrame, rows: list[str], column: str, over: str) -> Rows:
    margins = []
    for names, group in cells.groupby(rows, sort=False):
        # Only levels of `over` that every column has, or the columns would not be comparable.
        means = group.pivot(index=over, columns=column, values="cqs").dropna().mean()
        levels = {level: means[level] for level in FACTORS[column] if level in means}
        margins.append(dict(zip(rows, names, strict=True)) | levels)
    return margins


def _best_components(cells: pd.DataFrame) -> Rows:
    if cells.empty:
        return []
    best = {name: cells.iloc[cells[name].argmax()] for name in COMPONENTS}
    return [
        {"component": name} | {key: cell[key] for key in CELL} | {"score": cell[name]}
        for name, cell in best.items()
    ]


def _hypotheses(cells: pd.DataFrame, grids: Mapping[str, Grid] | None) -> Rows:
    intervals = IntervalVerdicts(grids) if grids else None
    rows = []
    for name, hypothesis in HYPOTHESES.items():
        verdict, evidence = hypothesis.judge(cells)
        row = {"hypothesis": name, "statement": hypothesis.statement, "verdict": verdict}
        if intervals:
            testable = verdict != NOT_TESTABLE
            row["intervals"] = getattr(intervals, name.lower())() if testable else NOT_TESTABLE
        rows.append(row | {"evidence": evidence})
    return rows
