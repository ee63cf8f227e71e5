"""S2: are the sentences grammatical?"""

import numpy as np

from plum_metric.readings import PaperReading, Reading
from plum_metric.text.words import mixes_scripts


def multilingual(reading: Reading) -> float:
    """Average the prose's chance of being acceptable, by words. No word may mix two scripts."""
    prose = reading.prose
    is_clean = [not any(map(mixes_scripts, reading.units[place].words)) for place in prose]
    return float(np.average((1 - reading.fault[prose]) * is_clean, weights=reading.words[prose]))


def paper(reading: PaperReading) -> float:
    """Equation 3."""
    return float(reading.acceptable.mean())
