"""S3: how much distinct content is there?"""

from plum_metric.calibration import calibration
from plum_metric.readings import PaperReading, Reading

# The number of distinct content words, as English would have them, that scores one half.
_HALF = 12


def multilingual(reading: Reading) -> float:
    """Count the content words that the answer brings, each once, with diminishing returns."""
    worth: dict[str, float] = {}
    for own, weight in zip(reading.stems, reading.offered * reading.fresh, strict=True):
        for stem in own:
            worth[stem] = max(worth.get(stem, 0), weight)
    brought = sum(weight for stem, weight in worth.items() if stem not in reading.request_stems)
    content = brought / calibration(reading.language).content
    return float(content / (content + _HALF))


def paper(reading: PaperReading) -> float:
    """Equation 4: the mean variance within the answer's clusters, over the largest."""
    variances = reading.cluster_variances
    return float(variances.mean() / variances.max()) if variances.max() > 0 else 0.0
