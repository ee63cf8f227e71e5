"""`summary.json`: every number that the report shows, as a function of the scores."""

from collections import defaultdict
from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np
import pandas as pd

from plum_bench.analysis import effects
from plum_bench.analysis.comparisons import comparisons
from plum_bench.analysis.findings import DEFAULT_MARGIN, comparison_findings, findings, verdict
from plum_bench.analysis.grid import FACTORS, Grid, mean_present, with_outcomes
from plum_bench.analysis.paper import balanced_cells, paper_tables
from plum_bench.analysis.sensitivity import sensitivity
from plum_bench.rows import Rows, records
from plum_dataset import PlumError
from plum_metric import COMPONENTS

Summary = dict[str, Any]

RATES = ("valid", "refused", "cut_off", "empty", "filtered", "wrong_language")
_UNLIKE_SELECTIONS = (
    "The runs do not hold the same answers, so their mean CQS cannot be set side by side. "
    "Comparisons and the paper's tables use only what the runs share."
)
_EXPLORATORY = {
    "sensitivity": sensitivity,
    "components": effects.by_component,
    "adjusted": effects.adjusted,
    "side_effects": effects.side_effects,
    "against_raw": effects.against_raw,
    "by_language": effects.by_language,
    "by_history": effects.by_history,
}


def summarize(
    scores: pd.DataFrame, margin: float = DEFAULT_MARGIN, notes: Sequence[str] = ()
) -> Summary:
    """Analyse the rows of one or more `scores.csv`, told apart by their `model` column."""
    signature = _one_signature(scores)
    scores = with_outcomes(scores)
    numbers = sorted(scores["number"].unique())
    grids: dict[str, Grid] = {}
    tables: dict[str, Rows] = defaultdict(list)
    sentences = {}
    for label, rows in scores.groupby("model", sort=False):
        model = str(label)
        grid = grids[model] = Grid(rows, numbers)
        own = _model_tables(grid, rows)
        own["models"] = [verdict(grid, rows, own, margin)]
        for name, table in own.items():
            tables[name] += [{"model": model} | row for row in table]
        sentences[model] = findings(grid, rows, own["effects"])
    tables["comparisons"] = comparisons(grids)
    tables |= paper_tables(balanced_cells(grids), grids)
    answered = [np.isnan(grid.outcome("cqs")) for grid in grids.values()]
    if any((one != answered[0]).any() for one in answered):
        notes = [*notes, _UNLIKE_SELECTIONS]
    head = {
        "signature": signature,
        "margin": margin,
        "notes": list(notes),
        "findings": sentences,
        "comparison_findings": comparison_findings(tables["comparisons"]),
    }
    summary: Summary = as_json(head | tables)
    return summary


def _model_tables(grid: Grid, scores: pd.DataFrame) -> dict[str, Rows]:
    tables = {"effects": effects.primary(grid), "beyond_placebo": []}
    if scores["cqs_beyond_placebo"].notna().any():
        tables["effects"] = effects.with_placebo(grid, tables["effects"])
        tables["beyond_placebo"] = effects.beyond_placebo(grid)
    tables["languages"] = _means(scores, ["language"])
    whole = mean_present(grid.balanced(), 0)
    tables["cells"] = [
        row
        | {"cqs_of_whole_topics": whole[*(levels.index(row[n]) for n, levels in FACTORS.items())]}
        for row in _means(scores, list(FACTORS))
    ]
    return tables | {name: analyse(grid) for name, analyse in _EXPLORATORY.items()}


def as_json(value: Any) -> Any:
    """Turn NumPy's types into Python's, and NaN into None."""
    if isinstance(value, dict):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_json(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not isfinite(value) else value


def _one_signature(scores: pd.DataFrame) -> str:
    first, *others = records(scores.drop_duplicates("signature")[["model", "signature"]])
    if others:
        parts, other_parts = (row["signature"].split("|") for row in (first, others[0]))
        own = next((part for part in parts if part not in other_parts), "less")
        other = next((part for part in other_parts if part not in parts), "less")
        raise PlumError(
            f"scores with different signatures cannot be compared: {first['model']} has {own} and "
            f"{others[0]['model']} has {other}. Use one corpus, and rescore with one --profile"
        )
    return str(first["signature"])


def _means(scores: pd.DataFrame, by: list[str]) -> Rows:
    ordered = scores.astype({name: pd.CategoricalDtype(list(FACTORS[name])) for name in by})
    groups = ordered.groupby(by, observed=True)
    means = groups[["cqs", *COMPONENTS, "words", *RATES]].mean()
    means.insert(0, "answers", groups.size())
    return records(means.reset_index())
