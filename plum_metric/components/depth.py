"""S3: how much distinct content is there?"""

from plum_metric.calibration import calibration
from plum_metric.readings import PaperReading, Reading

# The amount of new content, in English words, that scores one half.
_HALF = 40


def multilingual(reading: Reading) -> float:
    """Count words by how far their unit is from all before it, with diminishing returns."""
    new_words = reading.words * (1 - reading.nearest) * reading.fresh * reading.answering
    content = new_words.sum() / calibration(reading.language).words
    return float(content / (content + _HALF))


def paper(reading: PaperReading) -> float:
    """Equation 4: the mean variance within the answer's clusters, over the largest."""
    variances = reading.cluster_variances
    return float(variances.mean() / variances.max()) if variances.max() > 0 else 0.0
