"""What each unit of an answer adds to the words of the request."""

from collections.abc import Sequence
from itertools import pairwise
from math import log1p

import numpy as np

from plum_metric.text.content import stems
from plum_metric.text.markdown import Unit
from plum_metric.text.words import words_of
from plum_metric.vectors import Array

NOVELTY_FEATURES = 10


def novelty(units: Sequence[Unit], request: str, language: str) -> Array:
    """Return a row per unit, for the screen to tell an attempt from an echo by."""
    asked = words_of(request)
    words, pairs, content = set(asked), set(pairwise(asked)), set(stems(asked, language))

    def features(unit: Unit) -> list[float]:
        own = set(stems(unit.words, language))
        new = own - content
        return [
            log1p(len(new)),
            log1p(len(set(unit.words) - words)),
            log1p(len(unit.words)) - 2,
            min(log1p(len(asked)), 5) - 2,
            2 * len(new) / max(len(own), 1),
            2 * len(own & content) / max(len(content), 1),
            2 * sum(pair in pairs for pair in pairwise(unit.words)) / len(unit.words),
            any(stem[:1].isdigit() for stem in new),
            unit.kind == "code",
            unit.text.endswith("?"),
        ]

    return np.array([features(unit) for unit in units], dtype=np.float64)
