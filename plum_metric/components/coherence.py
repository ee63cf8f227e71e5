"""S1: does each sentence follow from the one before?"""

import numpy as np

from plum_metric.readings import PaperReading, Reading
from plum_metric.vectors import ramp

# Past this cosine, two sentences are no better linked, only more alike.
_LINKED = 0.4
# The first sentence follows from nothing, so a lone one is neither coherent nor incoherent.
# Beside others, it weighs as much as this many words.
_OPENING, _OPENING_WORDS = 0.5, 4


def multilingual(reading: Reading) -> float:
    """Average each sentence's link to the two before, or to the first, as a list's items have.

    A repeat is no link, and nor is nonsense.
    """
    chain = reading.vectors[reading.prose]
    cosines = np.maximum(chain[1:] @ chain[0], (chain[:-1] * chain[1:]).sum(1))
    cosines[1:] = np.maximum(cosines[1:], (chain[:-2] * chain[2:]).sum(1))
    links = np.append(_OPENING, ramp(cosines, 0, _LINKED))
    sound = (reading.fresh * (1 - reading.nonsense))[reading.prose]
    weights = np.append(_OPENING_WORDS, reading.words[reading.prose][1:])
    return float(np.average(links * sound, weights=weights))


def paper(reading: PaperReading) -> float:
    """Equation 2; a single sentence scores 1."""
    vectors = reading.sentence_vectors
    return float((vectors[:-1] * vectors[1:]).sum(1).mean()) if len(vectors) > 1 else 1.0
