"""Is the answer a real attempt at the request, in its language? CQS is multiplied by this.

Each check is 1 for nearly every real answer, and falls to 0 for one kind of junk.
"""

import numpy as np

from plum_metric.readings import Reading
from plum_metric.vectors import ramp


def delivered(reading: Reading) -> float:
    """Multiply the checks."""
    checks = (_attempts, _does_not_decline, _is_on_topic, _makes_sense, _moves_on, _is_in_language)
    return float(np.prod([check(reading) for check in checks]))


def _attempts(reading: Reading) -> float:
    """One unit that offers something is enough, since a word may be the whole answer."""
    return float(ramp(reading.offered.max(), 0, 0.8))


def _does_not_decline(reading: Reading) -> float:
    return 1 - reading.declined


def _is_on_topic(reading: Reading) -> float:
    """A few words that are far from the request are often a right answer, so they need less."""
    needed = np.interp(reading.words.sum(), (12, 45), (-5.0, -1.7))
    return float(ramp(reading.on_topic - needed, -0.75, 0.75))


def _makes_sense(reading: Reading) -> float:
    return float(1 - ramp(np.average(reading.nonsense, weights=reading.words), 0.2, 0.6))


def _moves_on(reading: Reading) -> float:
    """A refrain or a pattern in code repeats some words, and a loop most of them."""
    shares = reading.repeated_share
    repeated = np.where(reading.is_code, ramp(shares, 0.6, 0.95), shares)
    looping = max(np.average(repeated, weights=reading.words), reading.runaway_share)
    return float(1 - ramp(looping, 0.42, 0.72))


def _is_in_language(reading: Reading) -> float:
    """A quotation or a few terms in another language cost nothing."""
    return float(1 - ramp(reading.foreign_share, 0.25, 0.7))
