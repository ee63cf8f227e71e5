"""S5: does the answer as a whole stay with the conversation?"""

from plum_metric.readings import PaperReading, Reading
from plum_metric.vectors import ramp, unit_length


def multilingual(reading: Reading) -> float:
    """Take the cosine of the whole answer with the tone-free conversation."""
    answer = unit_length((reading.words * reading.answering) @ reading.vectors)
    return float(ramp(answer @ reading.context, 0, 1) * reading.delivered)


def paper(reading: PaperReading) -> float:
    """Equation 6."""
    return float(reading.context_vector @ reading.answer_vector)
