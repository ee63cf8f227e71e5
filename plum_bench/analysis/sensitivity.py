"""Tone sensitivity: the range of the category means, with its interval and noise floor."""

from itertools import combinations
from math import comb, nan

import numpy as np
import pandas as pd

from plum_bench.analysis.estimate import Clusters, Frames, mean_of
from plum_bench.analysis.grid import Grid, mean_present
from plum_bench.rows import Rows
from plum_dataset.terms import CONTROL, TONE_FREE
from plum_metric.vectors import Array

_SHUFFLES = 1000


def sensitivity(grid: Grid) -> Rows:
    """Describe the range in each language, and over all of them."""
    balanced = mean_present(grid.balanced(), 3)
    tones = np.array(grid.design.tones)
    if grid.design.is_plums and CONTROL in grid.tones:  # BAL would add the effect of brevity.
        balanced, tones = balanced[..., tones != TONE_FREE], tones[tones != TONE_FREE]
    tables = {one: balanced[:, grid.design.languages.index(one)] for one in grid.languages}
    if len(tables) > 1:
        tables["all"] = np.mean(list(tables.values()), axis=0)
    rows = []
    for language, table in tables.items():
        present = ~np.isnan(table).all(0)
        if present.sum() < 2:
            continue
        names, table = tones[present], table[:, present]
        means = mean_present(table, 0)
        frames = grid.frames_of(grid.languages if language == "all" else [language], names)
        low, high = range_interval(table, grid.clusters, frames=frames)
        # Topics that share a frame move together, as those that share a history do.
        typical, rarely = noise_floor(table, min([grid.clusters, *frames], key=np.max))
        best, worst = means.argmax(), means.argmin()
        if grid.outcome.lower_is_better:
            best, worst = worst, best
        rows.append(
            {"language": language, "range": np.ptp(means), "low": low, "high": high}
            | {"noise_mean": typical, "noise_95": rarely, "best_tone": names[best]}
            | {"worst_tone": names[worst], f"worst_{grid.outcome.key}": means[worst]}
        )
    return rows


def range_interval(
    table: Array, clusters: Clusters, family: int = 1, frames: Frames = ()
) -> tuple[float, float]:
    """Bound the true range of a (topic, category) table, from intervals that hold for all pairs.

    A bootstrap of the range itself could never reach zero.
    """
    family *= comb(table.shape[1], 2)
    pairs = combinations(table.T, 2)
    lows, highs = np.array(
        [mean_of(a - b, clusters, frames=frames).interval(family) for a, b in pairs]
    ).T
    return float(np.maximum(np.maximum(lows, -highs), 0).max()), float(
        np.maximum(highs, -lows).max()
    )


def noise_floor(table: Array, clusters: Clusters) -> tuple[float, float]:
    """Return the mean and the 95th percentile of the range when tone does nothing.

    The observed effects are removed, and each cluster's categories shuffled together.
    """
    whole = ~np.isnan(table).any(1)
    table, clusters = table[whole], clusters[whole]
    residuals = table - table.mean(0)
    totals = pd.DataFrame(residuals).groupby(clusters).sum().to_numpy(copy=True)
    if len(totals) < 2:
        return nan, nan
    totals *= np.sqrt(len(totals) / (len(totals) - 1))  # Removing the means took this much.
    shuffled = np.random.default_rng(0).permuted(np.tile(totals, (_SHUFFLES, 1, 1)), axis=2)
    ranges = np.ptp(shuffled.sum(1) / len(table), axis=1)
    return float(ranges.mean()), float(np.quantile(ranges, 0.95))
