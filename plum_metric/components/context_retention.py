"""S5: does the answer stay with the conversation?"""

import numpy as np

from plum_metric.readings import PaperReading, Reading
from plum_metric.vectors import ramp, unit_length

# One sentence of detail may be far from the request, so stretches of this many words are judged.
_STRETCH = 60
# Past this cosine, a stretch is no more on the subject, only vaguer or closer to an echo.
_ON_SUBJECT = 0.35


def multilingual(reading: Reading) -> float:
    """Average how well each stretch of the answer keeps to the tone-free conversation."""
    ends = np.cumsum(reading.words)
    count = max(round(ends[-1] / _STRETCH), 1)
    stretches = ((ends - reading.words / 2) * count // ends[-1]).astype(int)
    sums = np.zeros((count, reading.vectors.shape[1]))
    np.add.at(sums, stretches, reading.words[:, None] * reading.vectors)
    kept = ramp(unit_length(sums) @ reading.context, 0, _ON_SUBJECT)
    return float(np.average(kept[stretches], weights=reading.words))


def paper(reading: PaperReading) -> float:
    """Equation 6."""
    return float(reading.context_vector @ reading.answer_vector)
