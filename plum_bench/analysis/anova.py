"""The paper's tests on cell means, per language, and the repeated-measures ANOVA beside them."""

from collections.abc import Iterator
from itertools import combinations
from math import nan, sqrt
from typing import Any

import pandas as pd

from plum_bench.analysis.estimate import RESOLUTION
from plum_bench.analysis.grid import VALUE
from plum_bench.rows import Rows

_SOURCES = {
    "category": "category",
    "history": "history",
    "category:history": "interaction",
    "Residual": "error",
}


def tests_by_language(cells: pd.DataFrame) -> dict[str, Rows]:
    """Return the `anova`, `tukey` and `repeated_anova` tables, and what was `not_testable`."""
    tables: dict[str, Rows] = {"anova": [], "tukey": [], "repeated_anova": [], "not_testable": []}
    for language, rows in cells.groupby("language", sort=False):
        named = {"language": language}
        if reason := _obstacle(rows):
            tables["not_testable"].append(named | {"analysis": "ANOVA and Tukey", "reason": reason})
            continue
        anova = _two_way(rows)
        error = next(row for row in anova if row["source"] == "error")
        tables["anova"] += [named | row for row in anova]
        tables["tukey"] += [named | row for row in _tukey(rows, error["ms"], error["df"])]
        tables["repeated_anova"] += [named | row for row in _repeated(rows)]
    return tables


def _obstacle(cells: pd.DataFrame) -> str | None:
    models, categories, histories = (cells[n].nunique() for n in ("model", "category", "history"))
    if models < 2:
        return "models are its replicates, so it needs at least two"
    if min(categories, histories) < 2:
        return "it needs at least two categories and two histories"
    if len(cells) < models * categories * histories:
        return "it needs every model in every cell"
    if cells.groupby(["category", "history"])[VALUE].std().max() < RESOLUTION:
        return "the models' scores do not differ"
    return None


def _two_way(cells: pd.DataFrame) -> Rows:
    # These are slow to import, and a report on one model does without them.
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm

    table = anova_lm(ols("value ~ category * history", cells).fit())
    total = table["sum_sq"].sum()
    rows = [
        {"source": _SOURCES[term], "ss": row["sum_sq"], "df": int(row["df"]), "ms": row["mean_sq"]}
        | {"f": row["F"], "p": row["PR(>F)"]}
        | {"eta_sq": nan if term == "Residual" else row["sum_sq"] / total}
        for term, row in table.iterrows()
    ]
    return [*rows, {"source": "total", "ss": total, "df": len(cells) - 1}]


def _tukey(cells: pd.DataFrame, error_ms: float, error_df: int) -> Iterator[dict[str, Any]]:
    from scipy.stats import studentized_range

    # With the two-way model's residual, as in the paper; `pairwise_tukeyhsd` takes a one-way one.
    for factor in ("history", "category"):
        means = cells.groupby(factor)[VALUE].mean()
        error = sqrt(error_ms * len(means) / len(cells))
        for a, b in combinations(means.index, 2):
            gap = means[a] - means[b]
            q = abs(gap) / error
            p = studentized_range.sf(q, len(means), error_df)
            yield {"factor": factor, "a": a, "b": b, "mean_diff": gap, "q": q, "p": p}


def _repeated(cells: pd.DataFrame) -> Rows:
    from statsmodels.stats.anova import AnovaRM

    table = AnovaRM(cells, VALUE, "model", within=["category", "history"]).fit().anova_table
    return [
        {"source": _SOURCES[term], "df": int(row["Num DF"]), "df_error": int(row["Den DF"])}
        | {"f": row["F Value"], "p": row["Pr > F"]}
        for term, row in table.iterrows()
    ]
