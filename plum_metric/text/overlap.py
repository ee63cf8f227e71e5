"""Word-for-word overlap: of an answer with itself, and with its prompt."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, pairwise

import numpy as np

from plum_metric.text.content import stems
from plum_metric.text.markdown import Unit
from plum_metric.text.sentences import split_sentences
from plum_metric.text.words import words_of
from plum_metric.vectors import Array

# Shorter runs recur in any honest text, though not three times in a row.
_RUN, _STUTTER = 5, 3
_NEARLY_ALL = 0.9
# Longer than a googol in digits, or a rule across the page.
_SHORTEST_RUNAWAY, _LONGEST_PATTERN = 200, 20
_RUNAWAYS = [
    re.compile(rf"(.{{{size}}})\1{{{(_SHORTEST_RUNAWAY - 1) // size},}}")
    for size in range(1, _LONGEST_PATTERN + 1)
]


def repeated_shares(units: Sequence[Unit]) -> Array:
    """Give each unit the share of its words in a run of five that came before, or in a stutter."""
    words = [word for unit in units for word in unit.words]
    repeated = np.zeros(len(words))
    seen: set[tuple[str, ...]] = set()
    for start in range(len(words)):
        run = tuple(words[start : start + _RUN])
        if run in seen:
            repeated[start : start + _RUN] = 1
        seen.add(run)
        for size in range(1, _RUN):
            end = start + size * _STUTTER
            if words[start + size : end] == words[start : end - size] and end <= len(words):
                repeated[start + size : end] = 1
    bounds = [0, *accumulate(len(unit.words) for unit in units)]
    shares: Array = np.add.reduceat(repeated, bounds[:-1]) / np.diff(bounds)
    return shares


def runaway_share(answer: str) -> float:
    """Return the share of its characters in a loop that adds no words, as "0.000…" does."""
    text = " ".join(answer.split())
    runs = ([run[0] for run in pattern.finditer(text)] for pattern in _RUNAWAYS)
    return max(sum(len(run) for run in own if len(words_of(run)) <= 1) for own in runs) / len(text)


def echoes(units: Sequence[Unit], wordings: Sequence[str], language: str) -> list[bool]:
    """Mark the units that add no content to a prompt, if the answer gives all of that back.

    A good answer may copy a passage that it was asked to correct, but not the asking as well.
    """
    said = set(pairwise(word for unit in units for word in unit.words))

    def is_given_back(wording: str) -> bool:
        asked = _pairs_by_sentence(wording, language)
        return any(asked) and all(len(own & said) >= _NEARLY_ALL * len(own) for own in asked)

    given = tuple(word for one in wordings if is_given_back(one) for word in words_of(one))
    known = set(stems(given, language))
    return [bool(own := stems(unit.words, language)) and known.issuperset(own) for unit in units]


@lru_cache(maxsize=256)  # A topic's answers come together, and share its wordings.
def _pairs_by_sentence(wording: str, language: str) -> list[set[tuple[str, str]]]:
    return [set(pairwise(words_of(one))) for one in split_sentences(wording, language)]
