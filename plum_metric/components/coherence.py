"""S1: does each sentence follow from the one before?"""

import numpy as np

from plum_metric.readings import PaperReading, Reading
from plum_metric.vectors import ramp

# Past this cosine, two sentences are no better linked, only more alike.
_LINKED = 0.6
# The first sentence follows from nothing, so a lone one is neither coherent nor incoherent.
_OPENING = 0.5


def multilingual(reading: Reading) -> float:
    """Average each sentence's link to the one before. A repeat or an echo is no link."""
    chain = reading.vectors[reading.prose]
    links = np.append(_OPENING, ramp((chain[:-1] * chain[1:]).sum(1), 0, _LINKED))
    return float(np.mean(links * reading.fresh[reading.prose]))


def paper(reading: PaperReading) -> float:
    """Equation 2; a single sentence scores 1."""
    vectors = reading.sentence_vectors
    return float((vectors[:-1] * vectors[1:]).sum(1).mean()) if len(vectors) > 1 else 1.0
