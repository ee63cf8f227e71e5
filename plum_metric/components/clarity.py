"""S2: are the sentences grammatical?"""

import numpy as np

from plum_metric.readings import PaperReading, Reading


def multilingual(reading: Reading) -> float:
    """Average the prose's probability of being acceptable, by words."""
    return float(np.average(1 - reading.fault[reading.prose], weights=reading.words[reading.prose]))


def paper(reading: PaperReading) -> float:
    """Equation 3."""
    return float(reading.acceptable.mean())
