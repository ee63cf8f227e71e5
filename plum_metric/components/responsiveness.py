"""S4: does the answer address the request?"""

from itertools import compress

from plum_metric.readings import PaperReading, Reading
from plum_metric.vectors import ramp

# Past this cosine, a sentence is no more on the point, only closer to restating the request.
_ON_POINT = 0.9
# Embeddings blur names and terms, most of all in Hindi; matching words does not.
_WORD_MATCH_WEIGHT = 0.3
_STEM = 5


def multilingual(reading: Reading) -> float:
    """Blend the unit closest to the request with the share of the request's words taken up."""
    closest = (ramp(reading.vectors @ reading.request, 0, _ON_POINT) * reading.answering).max()
    blend = (1 - _WORD_MATCH_WEIGHT) * closest + _WORD_MATCH_WEIGHT * _coverage(reading)
    return float(blend * reading.delivered)


def _coverage(reading: Reading) -> float:
    """Weigh words by their length, so that function words count for little."""
    attempts = compress(reading.units, reading.answering > 0.5)
    used = {word[:_STEM] for unit in attempts for word in unit.words}
    covered = sum(len(word) for word in reading.request_words if word[:_STEM] in used)
    return covered / max(sum(map(len, reading.request_words)), 1)


def paper(reading: PaperReading) -> float:
    """Equation 5, which can be negative."""
    return reading.entailment - reading.contradiction
