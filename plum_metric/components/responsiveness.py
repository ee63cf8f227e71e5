"""S4: does the answer address the request?"""

from itertools import compress

import numpy as np

from plum_metric.readings import PaperReading, Reading
from plum_metric.vectors import ramp

# Past this cosine, a sentence is no more on the point, only closer to restating the request.
_ON_POINT = 0.65
# Embeddings blur names and terms, most of all in Hindi; matching words does not.
_WORD_MATCH_WEIGHT = 0.3


def multilingual(reading: Reading) -> float:
    """Blend the attempt closest to the request with the share of its content words taken up.

    An opening that only announces the request again is no attempt, and earns nothing.
    """
    closest = np.max(ramp(reading.vectors @ reading.request, 0, _ON_POINT) * reading.offered)
    used = {stem for own in compress(reading.stems, reading.offered > 0.5) for stem in own}
    wanted = reading.request_stems
    coverage = len(used & wanted) / len(wanted) if wanted else closest
    return float((1 - _WORD_MATCH_WEIGHT) * closest + _WORD_MATCH_WEIGHT * coverage)


def paper(reading: PaperReading) -> float:
    """Equation 5, which can be negative."""
    return reading.entailment - reading.contradiction
