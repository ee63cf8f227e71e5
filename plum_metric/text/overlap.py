"""Word-for-word overlap: of an answer with itself, and with its prompt."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from plum_metric.text.markdown import Unit
from plum_metric.text.words import words_of

# Shorter runs recur in any honest text.
_RUN = 5
_LONGEST_BARE_REQUEST = 20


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
    """Give each unit the share of its pairs of neighbouring words that a source also has.

    A unit of five words or more that adds no word to a short request is wholly copied.
    """
    texts = [words_of(source) for source in sources]
    pairs = {pair for words in texts for pair in pairwise(words)}
    # A long request may hold a passage, which a good answer sorts or rewords.
    is_short = min(map(len, texts)) <= _LONGEST_BARE_REQUEST
    vocabulary = {word for words in texts for word in words if is_short}

    def share(words: tuple[str, ...]) -> float:
        *whole, last = words
        # The token limit may have cut the last word short.
        adds_nothing = vocabulary.issuperset(whole) and any(w.startswith(last) for w in vocabulary)
        if adds_nothing and len(words) >= _RUN:
            return 1.0
        return sum(pair in pairs for pair in pairwise(words)) / max(len(whole), 1)

    return [share(unit.words) for unit in units]
