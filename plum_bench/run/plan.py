"""Which replies a selection calls for."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from plum_dataset import CATEGORIES, HISTORIES, LANGUAGES, Corpus, PlumError, Prompt
from plum_dataset.histories import Turn, turns_before

# What identifies a stored line.
KEY_FIELDS = ("id", "history", "repeat")
Key = tuple[str, str, int]


class Selection(BaseModel):
    """A part of the grid. Selections nest: a wider one holds every job of a narrower one."""

    model_config = ConfigDict(frozen=True)

    languages: tuple[str, ...] = LANGUAGES
    categories: tuple[str, ...] = CATEGORIES
    histories: tuple[str, ...] = HISTORIES
    topics: int | None = Field(default=None, gt=0)
    repeats: int = Field(default=1, gt=0)


@dataclass(frozen=True)
class Job:
    """One reply to get: to a prompt or to a history turn, after the jobs in `earlier`."""

    asked: Prompt | Turn
    history: str
    repeat: int
    earlier: tuple["Job", ...]

    @property
    def key(self) -> Key:
        return self.asked.id, self.history, self.repeat

    @property
    def is_answer(self) -> bool:
        return isinstance(self.asked, Prompt)

    def draw(self, seed: int) -> int:
        """Return 31 bits that depend on the key and the run's seed alone."""
        digest = hashlib.sha256("|".join(map(str, (seed, *self.key))).encode()).digest()
        return int.from_bytes(digest[:4]) >> 1

    def rank(self, seed: int) -> tuple[int, ...]:
        """Order jobs by stage: per repeat, each history turn, then the answers.

        A stage is shuffled, so that drift at the provider is not confounded with tone.
        """
        turn = 0 if self.is_answer else len(self.earlier)
        return self.repeat, self.is_answer, turn, self.draw(seed)


def key_of(line: dict[str, Any]) -> Key:
    """Return a stored line's key."""
    return line["id"], line["history"], line["repeat"]


def name_rows(keys: Sequence[Sequence[Any]], most: int = 5) -> str:
    """Name the first few of these rows, and count the rest."""
    named = ", ".join("/".join(map(str, key)) for key in keys[:most])
    return named + (f" and {len(keys) - most:,} more" if keys[most:] else "")


def plan(corpus: Corpus, selection: Selection) -> list[Job]:
    """List the selection's answers, and the history turns that they continue from."""
    numbers = set(corpus.topic_order()[: selection.topics])
    answers = [
        Job(prompt, history, repeat, _history(prompt, history, repeat))
        for prompt in corpus.prompts
        if prompt.number in numbers
        and prompt.language in selection.languages
        and prompt.category in selection.categories
        for history in selection.histories
        for repeat in range(selection.repeats)
    ]
    if not answers:
        raise PlumError(f"the corpus {corpus.name} has no prompts in this selection")
    return [*dict.fromkeys(turn for job in answers for turn in job.earlier), *answers]


def _history(prompt: Prompt, history: str, repeat: int) -> tuple[Job, ...]:
    jobs: tuple[Job, ...] = ()
    for turn in turns_before(prompt.language, history, prompt.number):
        jobs += (Job(turn, history, repeat, jobs),)
    return jobs
