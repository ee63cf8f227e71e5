"""Tables of means, over the topics that every model has in all of a language's cells."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from plum_bench.analysis.grid import VALUE, Grid, mean_present, shared_topics
from plum_bench.rows import Rows
from plum_dataset import HISTORIES

CELL = ["model", "language", "category", "history"]


def balanced_cells(grids: Mapping[str, Grid]) -> pd.DataFrame:
    """Return each cell's mean, as in the paper's equation 14."""
    first, topics = next(iter(grids.values())), shared_topics(grids.values())
    index = pd.MultiIndex.from_product([list(grids), *first.design.factors.values()], names=CELL)
    columns = {
        name: np.ravel([mean_present(grid.balanced(name, topics), 0) for grid in grids.values()])
        for name in (VALUE, *first.outcome.parts)
    }
    return pd.DataFrame(columns, index).dropna().reset_index()


def margins(cells: pd.DataFrame, tones: Sequence[str]) -> dict[str, Rows]:
    """Return each model's means by tone and by history: the paper's Tables IV and V."""
    return {
        "category_means": margin(cells, ["model", "language"], "category", tones, "history"),
        "history_means": margin(cells, ["model", "language"], "history", HISTORIES, "category"),
    }


def margin(
    cells: pd.DataFrame, rows: list[str], column: str, levels: Sequence[str], over: str
) -> Rows:
    """Return a table with a column per level, averaged `over` the remaining factor."""
    table = []
    for names, group in cells.groupby(rows, sort=False):
        # Only levels of `over` that every column has, or the columns would not be comparable.
        means = group.pivot(index=over, columns=column, values=VALUE).dropna().mean()
        # A user's tone may be called like one of the first columns.
        found = {f"{n} (tone)" if n in rows else n: means[n] for n in levels if n in means}
        table.append(dict(zip(rows, names, strict=True)) | found)
    return table
