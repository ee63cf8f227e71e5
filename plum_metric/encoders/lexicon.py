"""Words and word pairs as features: a second opinion that remembers what the judge blurs."""

from collections.abc import Iterable
from itertools import pairwise

import mmh3
import numpy as np
from safetensors.numpy import load_file

from plum_metric.text.words import DEVANAGARI, words_of
from plum_metric.vectors import Array
from plum_metric.weights import LEXICON_WEIGHTS

HEADS = ("fault", "abuse")
FEATURES = 2**18


def word_features(text: str) -> tuple[list[int], float]:
    """Return a text's hashed terms, and the value that each has: length adds no evidence."""
    words = words_of(text.replace("’", "'"))
    terms = [*words, *map(" ".join, pairwise(words))]
    # Hindi's faults are mostly in a word's ending or spelling.
    spelt = (f"<{word}>" for word in words if DEVANAGARI.match(word))
    terms += [f"#{word[n : n + 3]}" for word in spelt for n in range(len(word) - 2)]
    features = sorted({abs(mmh3.hash(term)) % FEATURES for term in terms})
    return features, max(len(features), 1) ** -0.5


class Lexicon:
    """A linear model for each of `HEADS`."""

    def __init__(self) -> None:
        weights = load_file(LEXICON_WEIGHTS)
        self._terms, self._bias = weights["terms"].astype(np.float64), weights["bias"]

    def log_odds(self, texts: Iterable[str]) -> Array:
        """Return a row per text, and a column per head."""
        sums = [self._terms[found].sum(0) * value for found, value in map(word_features, texts)]
        log_odds: Array = np.array(sums) + self._bias
        return log_odds
