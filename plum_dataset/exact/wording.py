"""Puts a puzzle into one language.

Agreement holds by construction: whatever an adjective or a question word agrees with is masculine
in Hindi and in Spanish, no count is below 2, and nothing agrees with a person.
"""

import random
import tomllib
from functools import cache
from typing import Any

from plum_dataset.exact.puzzle import Puzzle, Value, Word
from plum_dataset.histories import DATA

# With more sentences than this, each has a line of its own.
_MOST_IN_A_PARAGRAPH = 5


@cache
def wordings(language: str) -> dict[str, Any]:
    """Return the lists of words, and by kind and key the ways to put each sentence."""
    return tomllib.loads((DATA / language / "exact.toml").read_text(encoding="utf-8"))


def worded(puzzle: Puzzle, language: str, rng: random.Random) -> tuple[str, tuple[str, ...]]:
    """Return the question and its options. Equal generators choose alike in every language."""
    book = wordings(language)

    def text_of(value: Value) -> str:
        return str(book["words"][value.list][value.place] if isinstance(value, Word) else value)

    def sentence(key: str, values: dict[str, Value]) -> str:
        texts = {name: text_of(value) for name, value in (puzzle.shared | values).items()}
        return str(rng.choice(book[puzzle.kind][key]).format(**texts))

    *told, asked = (sentence(*one) for one in puzzle.sentences)
    blocks = [(" " if len(told) <= _MOST_IN_A_PARAGRAPH else "\n").join(told)]
    if puzzle.table:
        header, *rows = ([*map(text_of, row)] for row in puzzle.table)
        lines = (header, ["---"] * len(header), *rows)
        blocks.append("\n".join(f"| {' | '.join(cells)} |" for cells in lines))
    is_short = len(blocks) == 1 and len(told) <= _MOST_IN_A_PARAGRAPH
    return (" " if is_short else "\n\n").join([*blocks, asked]), tuple(map(text_of, puzzle.choices))
