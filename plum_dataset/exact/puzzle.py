"""A question before it is put into any language."""

import random
from dataclasses import dataclass, field

# The lengths of the lists of words that every language has.
PEOPLE, THINGS = 20, 8


@dataclass(frozen=True)
class Word:
    """A place in one of a language's lists of words."""

    list: str
    place: int


Value = int | str | Word


@dataclass
class Puzzle:
    """Sentences by their key and values. The last one asks. `shared` holds values that all have."""

    kind: str
    shared: dict[str, Value] = field(default_factory=dict)
    sentences: list[tuple[str, dict[str, Value]]] = field(default_factory=list)
    # A number, or the letter of an option.
    answer: int | str = 0
    choices: tuple[Word, ...] = ()
    # It stands before the last sentence, with its header first.
    table: list[list[Value]] = field(default_factory=list)

    def say(self, key: str, **values: Value) -> None:
        self.sentences.append((key, values))

    def shuffle(self, rng: random.Random, start: int = 0) -> None:
        """Put the sentences so far in no order, from this one on."""
        self.sentences[start:] = rng.sample(self.sentences[start:], len(self.sentences) - start)

    def ask(self, key: str, answer: int | str, **values: Value) -> "Puzzle":
        self.say(key, **values)
        self.answer = answer
        return self


def people(rng: random.Random, count: int) -> list[Word]:
    """Draw some names."""
    return [Word("people", place) for place in rng.sample(range(PEOPLE), count)]


def things(rng: random.Random) -> Word:
    """Draw something to count."""
    return Word("things", rng.randrange(THINGS))
