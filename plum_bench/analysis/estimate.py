"""Means and their intervals, where topics that share a history are one cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import isnan, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special, stats

from plum_metric.vectors import Array

ALPHA = 0.05
POWER = 0.8
# Scores are reproducible to about this much, so a smaller difference is never a finding.
RESOLUTION = 1e-5

Clusters = NDArray[np.int64]


@dataclass(frozen=True)
class Estimate:
    """A mean over topics. With fewer than two clusters its `error` is NaN."""

    value: float
    error: float
    topics: int
    clusters: int

    @property
    def testable(self) -> bool:
        return not isnan(self.error)

    @property
    def p(self) -> float:
        return float(2 * special.stdtr(self.clusters - 1, -abs(self.value) / self.error))

    def interval(self, family: int = 1) -> tuple[float, float]:
        """Return the 95% interval, widened to hold for `family` estimates at once."""
        half = self.error * float(special.stdtrit(self.clusters - 1, 1 - ALPHA / family / 2))
        return self.value - half, self.value + half

    def detectable(self, family: int) -> float:
        """Return the true effect that would be found four times in five, at Holm's hardest step."""
        return self.error * _noncentrality(self.clusters - 1, family) if self.testable else nan

    def row(self) -> dict[str, Any]:
        """Return the columns that every table of estimates has."""
        low, high = self.interval()
        sizes = {"topics": self.topics, "clusters": self.clusters}
        return {"estimate": self.value, "low": low, "high": high, "p": self.p} | sizes


def mean_of(values: Array, clusters: Clusters) -> Estimate:
    """Average one value per topic, NaN where missing.

    The error is the bias-reduced cluster one (CR2). With clusters of one size this is exactly
    a t-test on the cluster means.
    """
    present = ~np.isnan(values)
    values, clusters = values[present], clusters[present]
    sizes = np.bincount(clusters)
    count, used = len(values), int(np.count_nonzero(sizes))
    if used < 2:
        return Estimate(float(values.mean()) if count else nan, nan, count, used)
    residuals = np.bincount(clusters, values - values.mean())
    error = np.sqrt((residuals**2 / (1 - sizes / count)).sum()) / count
    return Estimate(float(values.mean()), max(float(error), RESOLUTION), count, used)


def mean_at_zero(values: Array, covariate: Array, clusters: Clusters) -> Estimate:
    """Estimate the mean where the covariate is 0, by a line; the error is a cluster jackknife."""
    present = ~np.isnan(values + covariate)
    values, covariate, clusters = values[present], covariate[present], clusters[present]
    if not covariate.any():
        return mean_of(values, clusters)
    names = np.unique(clusters)
    kept = [clusters != name for name in names]
    if len(names) < 3 or any(np.ptp(covariate[rows]) < 1e-9 for rows in kept):
        return Estimate(nan, nan, len(values), len(names))
    value = _intercept(values, covariate)
    without_one = np.array([_intercept(values[rows], covariate[rows]) for rows in kept])
    error = np.sqrt((len(names) - 1) * np.mean((without_one - value) ** 2))
    return Estimate(value, max(float(error), RESOLUTION), len(values), len(names))


def with_holm(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Add `p_holm` to one family of rows. Those that cannot be tested do not count."""
    p = np.array([row["p"] for row in rows], dtype=np.float64)
    tested = ~np.isnan(p)
    if tested.any():
        p[tested] = _holm(p[tested])
    return [row | {"p_holm": float(value)} for row, value in zip(rows, p, strict=True)]


def _holm(p: Array) -> Array:
    # statsmodels' version collects garbage on every call, which takes longer than the analysis.
    order = np.argsort(p)
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(stepped, 1.0)[np.argsort(order)]


def _intercept(values: Array, covariate: Array) -> float:
    centred = covariate - covariate.mean()
    return float(values.mean() - covariate.mean() * (centred @ values) / (centred @ centred))


@cache
def _noncentrality(df: int, family: int) -> float:
    critical = stats.t.isf(ALPHA / family / 2, df)
    return float(
        optimize.brentq(
            lambda shift: stats.nct.sf(critical, df, shift) - POWER, 0, 2 * critical + 2
        )
    )
