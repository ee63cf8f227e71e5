"""The places where a sentence names something that could be its answer."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum


class Weight(IntEnum):
    """How readily a mention is taken for the answer."""

    # Usually something else, as "A", "one" and "no" are. It counts only where it is set apart.
    FAINT = 0
    # The right kind of thing, but in a side role, as a year or an operand is.
    ASIDE = 1
    FULL = 2


@dataclass(frozen=True)
class Mention:
    value: Hashable
    start: int
    end: int
    weight: Weight


@dataclass(frozen=True)
class Kind:
    """One kind of answer: numbers, a question's options, or yes and no."""

    mentions: Callable[[str], list[Mention]]
    # How many answers there are to choose from. None where working passes through many.
    count: int | None = None
    # How many of the question's own words a sentence has, where the question is known.
    relevance: Callable[[str], int] = lambda _: 0
