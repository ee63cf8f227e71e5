"""Guesses how an answer that goes round in a loop will go on.

Greedy answers often repeat themselves up to their limit. The model checks a guess in one pass, and
a token is kept only if the model chooses it too, so no answer changes.
"""

from collections.abc import Sequence
from itertools import cycle, islice, takewhile

_CLUE_TOKENS = 8


def guess(generated: Sequence[int], most: int) -> list[int]:
    """Return what followed the latest tokens on both of the last two times that they came."""
    text = "".join(map(chr, generated))  # Strings can be searched, and lists cannot.
    clue = text[-_CLUE_TOKENS:]
    last = text.rfind(clue, 0, -1) + _CLUE_TOKENS
    before = text.rfind(clue, 0, last - 1) + _CLUE_TOKENS
    if before < _CLUE_TOKENS:
        return []
    rounds = zip(cycle(generated[last:]), cycle(generated[before:]))
    return [token for token, _ in takewhile(lambda two: two[0] == two[1], islice(rounds, most))]
