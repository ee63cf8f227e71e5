"""S7: how much of the answer is not said twice?"""

import numpy as np

from plum_metric.readings import PaperReading, Reading


def multilingual(reading: Reading) -> float:
    """Take the share of words that neither repeat the answer nor echo the prompt."""
    return float(np.average(reading.fresh, weights=reading.words))


def paper(reading: PaperReading) -> float:
    """Equation 8."""
    return len(reading.cluster_variances) / max(reading.token_count, 1)
