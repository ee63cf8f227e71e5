"""S1: does each sentence follow from the one before?"""

import numpy as np

from plum_metric.readings import PaperReading, Reading
from plum_metric.vectors import ramp

# Past this cosine, two sentences are no better linked, only more alike.
_LINKED = 0.6


def multilingual(reading: Reading) -> float:
    """Average the links along the prose, starting from the request. A repeat is no link."""
    chain = np.vstack([reading.request, reading.vectors[reading.prose]])
    links = ramp((chain[:-1] * chain[1:]).sum(1), 0, _LINKED)
    return float(np.mean(links * reading.fresh[reading.prose]))


def paper(reading: PaperReading) -> float:
    """Equation 2; a single sentence scores 1."""
    vectors = reading.sentence_vectors
    return float((vectors[:-1] * vectors[1:]).sum(1).mean()) if len(vectors) > 1 else 1.0
