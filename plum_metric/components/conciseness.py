"""S7: how little of the answer is padding, or said twice?"""

import numpy as np

from plum_metric.calibration import calibration
from plum_metric.readings import PaperReading, Reading
from plum_metric.vectors import ramp

# A content word is used again if it is among this many before it.
_MEMORY = 40
# The shares of new content words that score 0, and 1.
_WORDY, _DENSE = 0.35, 0.85


def multilingual(reading: Reading) -> float:
    """Multiply the share of the words that are no padding or repeat by how densely they inform."""
    useful = np.average(reading.attempt * reading.fresh, weights=reading.words)
    written = [
        own for own, is_code in zip(reading.stems, reading.is_code, strict=True) if not is_code
    ]
    density = new_share([stem for own in written for stem in own])
    return float(useful * ramp(density / calibration(reading.language).density, _WORDY, _DENSE))


def new_share(stems: list[str]) -> float:
    """Return the share of some content words that were not used shortly before."""
    last: dict[str, int] = {}
    again = 0
    for place, stem in enumerate(stems):
        again += stem in last and place - last[stem] <= _MEMORY
        last[stem] = place
    return 1 - again / max(len(stems), 1)


def paper(reading: PaperReading) -> float:
    """Equation 8."""
    return len(reading.cluster_variances) / max(reading.token_count, 1)
