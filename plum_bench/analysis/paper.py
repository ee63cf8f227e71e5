"""The paper's analysis of cell means: the same code for our runs and for its published ones."""

from collections.abc import Mapping

import pandas as pd

from plum_bench.analysis.anova import tests_by_language
from plum_bench.analysis.grid import Grid, shared_topics
from plum_bench.analysis.hypotheses import HYPOTHESES, NOT_TESTABLE
from plum_bench.analysis.hypothesis_intervals import IntervalVerdicts
from plum_bench.analysis.means import CELL, margin
from plum_bench.rows import Rows
from plum_dataset import CATEGORIES
from plum_metric.components import PAPERS_COMPONENTS

# A literal reading of a few topics' means would be a reading of noise.
FEWEST_TOPICS = 20


def paper_tables(cells: pd.DataFrame, grids: Mapping[str, Grid] | None = None) -> dict[str, Rows]:
    """Return Table VI, Figure 1's values, the tests and the hypotheses."""
    cells = cells[cells["category"].isin(CATEGORIES)]  # The paper has no control.
    return {
        "model_averages": margin(cells, ["history", "language"], "category", CATEGORIES, "model"),
        "best_components": _best_components(cells),
        **tests_by_language(cells),
        "hypotheses": _hypotheses(cells, grids),
    }


def _best_components(cells: pd.DataFrame) -> Rows:
    if cells.empty:
        return []
    best = {name: cells.iloc[cells[name].argmax()] for name in PAPERS_COMPONENTS}
    return [
        {"component": name} | {key: cell[key] for key in CELL} | {"score": cell[name]}
        for name, cell in best.items()
    ]


def _hypotheses(cells: pd.DataFrame, grids: Mapping[str, Grid] | None) -> Rows:
    has_few = grids and shared_topics(grids.values()).sum(0).min() < FEWEST_TOPICS
    intervals = IntervalVerdicts(grids).by_name if grids and not has_few else {}
    rows = []
    for name, hypothesis in HYPOTHESES.items():
        verdict, evidence = hypothesis.judge(cells)
        if has_few and verdict != NOT_TESTABLE:
            verdict, evidence = NOT_TESTABLE, f"needs at least {FEWEST_TOPICS} whole topics"
        row = {"hypothesis": name, "statement": hypothesis.statement, "verdict": verdict}
        if grids:
            row["intervals"] = NOT_TESTABLE if verdict == NOT_TESTABLE else intervals[name]()
        rows.append(row | {"evidence": evidence})
    return rows
