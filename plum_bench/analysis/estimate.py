"""Means and their intervals.

Topics that share a history are one cluster. Where frames recur, they are a second source of error.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from math import hypot, isnan, nan, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import special

from plum_bench.rows import Row
from plum_metric.vectors import Array

ALPHA = 0.05
POWER = 0.8
# The least error of a quantity whose own resolution is not known.
RESOLUTION = 1e-5

_SINGULAR = 1e12

# A group for each topic.
Clusters = NDArray[np.int64]
# For each rotation of frames, the frame that each topic had.
Frames = Sequence[Clusters]


@dataclass(frozen=True)
class Estimate:
    """A mean over topics. With fewer than two clusters its `error` is NaN."""

    value: float
    error: float
    topics: int
    clusters: int
    df: float = nan
    # Whether the clusters differ at all; if not, the interval is only the resolution.
    varies: bool = False

    @property
    def testable(self) -> bool:
        return not isnan(self.error)

    def untested(self) -> "Estimate":
        return replace(self, error=nan)

    def with_one_more(self, pair: float) -> "Estimate":
        """Allow for one more pair that disagrees, as Agresti and Min do for paired shares."""
        return replace(self, error=hypot(self.error, pair))

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.df, -abs(self.value) / self.error))

    def interval(self, family: int = 1) -> tuple[float, float]:
        """Return the 95% interval, widened to hold for `family` estimates at once."""
        half = self.error * float(special.stdtrit(self.df, 1 - ALPHA / family / 2))
        return self.value - half, self.value + half

    def detectable(self, family: int) -> float:
        """Return the true effect that would be found four times in five, at Holm's hardest step."""
        return self.error * _noncentrality(self.df, family) if self.testable else nan

    def row(self) -> Row:
        """Return the columns that every table of estimates has."""
        low, high = self.interval()
        sizes = {"topics": self.topics, "clusters": self.clusters, "df": self.df}
        return {"estimate": self.value, "low": low, "high": high, "p": self.p} | sizes


def mean_of(
    values: Array, clusters: Clusters, resolution: float = RESOLUTION, frames: Frames = ()
) -> Estimate:
    """Average one value per topic, NaN where missing.

    With clusters of one size and no frames, this is exactly a t-test on the cluster means.
    """
    return _crossed(partial(_mean_of, values, resolution=resolution), clusters, frames)


def mean_at_zero(
    values: Array, covariates: Array, clusters: Clusters, frames: Frames = ()
) -> Estimate:
    """Estimate by regression the mean where every covariate, one a column, is 0."""
    return _crossed(partial(_mean_at_zero, values, covariates), clusters, frames)


def _crossed(
    estimate_by: Callable[[Clusters], Estimate], clusters: Clusters, frames: Frames
) -> Estimate:
    """Add the variance between frames that the topics' own does not explain.

    However many questions there are, a tone is known only as well as its few wordings tell.
    """
    estimate = estimate_by(clusters)
    by_frame = [one for one in map(estimate_by, frames) if one.testable]
    if not (by_frame and estimate.testable):
        return estimate
    alone = estimate_by(np.arange(len(clusters))).error
    more = sum(max(one.error**2 - alone**2, 0) for one in by_frame)
    df = min(estimate.df, *(one.df for one in by_frame))
    return replace(estimate, error=sqrt(estimate.error**2 + more), df=df)


def _mean_of(values: Array, clusters: Clusters, resolution: float) -> Estimate:
    present = ~np.isnan(values)
    values, clusters = values[present], clusters[present]
    sizes = np.bincount(clusters)
    totals, sizes = np.bincount(clusters, values)[sizes > 0], sizes[sizes > 0]
    if len(sizes) < 2:
        return Estimate(float(values.mean()) if len(values) else nan, nan, len(values), len(sizes))
    without_each = (values.sum() - totals) / (len(values) - sizes)
    return _jackknife(values.mean(), without_each, sizes, resolution)


def _mean_at_zero(values: Array, covariates: Array, clusters: Clusters) -> Estimate:
    present = ~np.isnan(values + covariates.sum(1))
    values, covariates, clusters = values[present], covariates[present], clusters[present]
    if not covariates.any():
        return _mean_of(values, clusters, RESOLUTION)
    _, places, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    columns = np.column_stack([np.ones(len(values)), covariates, values])
    # The normal equations of all the rows, and then of all but each cluster's.
    own = np.zeros((len(sizes) + 1, columns.shape[1] - 1, columns.shape[1]))
    np.add.at(own, places + 1, columns[:, :-1, None] * columns[:, None, :])
    systems, terms = own.sum(0) - own, own.shape[1]
    if len(sizes) <= terms + 1 or (np.linalg.cond(systems[..., :-1]) > _SINGULAR).any():
        return Estimate(nan, nan, len(values), len(sizes))
    intercepts = np.linalg.solve(systems[..., :-1], systems[..., -1:])[:, 0, 0]
    return _jackknife(intercepts[0], intercepts[1:], sizes, RESOLUTION)


def _jackknife(value: float, without_each: Array, sizes: Clusters, resolution: float) -> Estimate:
    """Take the error from the estimates that leave out one cluster each."""
    error = float(np.sqrt((len(sizes) - 1) * np.mean((without_each - value) ** 2)))
    # A few large clusters among small ones carry the estimate, and count as fewer.
    effective = float((sizes**2).sum() ** 2 / (sizes**4).sum())
    df = max(effective - 1, 1)
    varies = error > 0.99 * resolution
    return Estimate(float(value), max(error, resolution), int(sizes.sum()), len(sizes), df, varies)


def holm(values: Sequence[float]) -> list[float]:
    """Correct one family's p-values. Those that are NaN do not count, and stay so."""
    p = np.array(values, dtype=np.float64)
    tested = np.flatnonzero(~np.isnan(p))
    # statsmodels' version collects garbage on every call, which takes longer than the analysis.
    order = tested[np.argsort(p[tested])]
    p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1.0)
    return list(map(float, p))


@cache
def _noncentrality(df: float, family: int) -> float:
    critical = special.stdtrit(df, 1 - ALPHA / family / 2)
    return float(special.nctdtrinc(df, 1 - POWER, critical))
