"""Which replies a selection calls for."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field

from plum_bench.study.answer import Key
from plum_dataset import HISTORIES, LANGUAGES, Corpus, PlumError, Prompt
from plum_dataset.histories import Turn, turns_before
from plum_dataset.terms import TONES


class Selection(BaseModel):
    """A part of the grid. Selections nest: a wider one holds every job of a narrower one."""

    model_config = ConfigDict(frozen=True)

    languages: tuple[str, ...] = LANGUAGES
    categories: tuple[str, ...] = TONES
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
        # Only PLUM's own languages have histories.
        if history == "RAW" or prompt.language in LANGUAGES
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


def whole_grid(corpus: Corpus, repeats: int = 1, languages: Collection[str] = ()) -> list[Job]:
    """List all that a complete run of a corpus holds, in these languages or in all."""
    selection = Selection(
        languages=tuple(languages or corpus.languages),
        categories=corpus.tones,
        histories=corpus.histories,
        repeats=repeats,
    )
    return plan(corpus, selection)
