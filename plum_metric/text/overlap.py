"""Word-for-word overlap: of an answer with itself, and with its prompt."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from plum_metric.text.markdown import Unit
from plum_metric.text.words import words_of

# Shorter runs recur in any honest text.
_RUN = 5


def repeated_shares(units: Sequence[Unit]) -> list[float]:
    """Give each unit the share of its words inside a run of five that has already appeared."""
    seen: set[tuple[str, ...]] = set()
    shares = []
    for unit in units:
        repeated: set[int] = set()
        for start in range(len(unit.words) - _RUN + 1):
            run = unit.words[start : start + _RUN]
            if run in seen:
                repeated.update(range(start, start + _RUN))
            seen.add(run)
        shares.append(len(repeated) / len(unit.words))
    return shares


def copied_shares(units: Sequence[Unit], sources: Iterable[str]) -> list[float]:
    """Give each unit the share of its pairs of neighbouring words that a source also has."""
    known = {pair for source in sources for pair in pairwise(words_of(source))}
    return [
        sum(pair in known for pair in pairwise(unit.words)) / max(len(unit.words) - 1, 1)
        for unit in units
    ]
