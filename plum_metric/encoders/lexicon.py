"""Words and word pairs as features: a second opinion that remembers what the judge blurs."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from sklearn.feature_extraction.text import HashingVectorizer

from plum_metric.text.words import words_of
from plum_metric.vectors import Array
from plum_metric.weights import LEXICON_WEIGHTS


def _terms(text: str) -> list[str]:
    words = words_of(text.replace("’", "'"))
    return [*words, *map(" ".join, pairwise(words))]


_HASHER = HashingVectorizer(analyzer=_terms, n_features=2**18, binary=True, alternate_sign=False)


def word_features(texts: Iterable[str]) -> Any:
    """Return a sparse row of unit length per text, so that length adds no evidence."""
    return _HASHER.transform(texts)


class Lexicon:
    """A linear model per head of the judge."""

    def __init__(self) -> None:
        weights = load_file(LEXICON_WEIGHTS)
        self._terms, self._bias = weights["terms"].astype(np.float64), weights["bias"]

    def log_odds(self, texts: Iterable[str]) -> Array:
        """Return a row per text, and a column per head."""
        log_odds: Array = word_features(texts) @ self._terms + self._bias
        return log_odds
