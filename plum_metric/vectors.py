"""Arithmetic that several components share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

_BLOCK = 512


def unit_length(vectors: Array) -> Array:
    """Scale a vector, or each row, to length one; zero stays zero."""
    lengths: Array = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-12)


def ramp(values: ArrayLike, low: float, high: float) -> Array:
    """Return 0 up to `low`, 1 from `high`, and a straight line between."""
    return np.clip((np.asarray(values, dtype=np.float64) - low) / (high - low), 0, 1)


def sigmoid(log_odds: Array) -> Array:
    """Turn log-odds into chances."""
    chances: Array = np.exp(-np.logaddexp(0, -log_odds))
    return chances


def nearest_earlier(vectors: Array) -> Array:
    """Give each unit vector its greatest cosine with an earlier one, and at least 0."""
    # Every pair is compared, so the repeats of a model that loops are left out first.
    firsts: dict[bytes, int] = {}
    for place, vector in enumerate(vectors):
        firsts.setdefault(vector.tobytes(), place)
    places = list(firsts.values())
    distinct = vectors[places]
    nearest = (vectors**2).sum(1)
    for start in range(0, len(distinct), _BLOCK):
        cosines = distinct[start : start + _BLOCK] @ distinct[: start + _BLOCK].T
        nearest[places[start : start + _BLOCK]] = np.tril(cosines, start - 1).max(1)
    return ramp(nearest, 0, 1)
