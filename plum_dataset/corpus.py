"""A corpus, and its prompts."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from plum_dataset.histories import DOMAINS, all_turns, history_domain
from plum_dataset.terms import HISTORIES, TONES, TOPICS, TOPICS_PER_DOMAIN

# Ends the id of a second asking.
RETEST = "-retest"


@dataclass(frozen=True)
class Prompt:
    """One prompt. Prompts with the same `topic` ask for the same thing, and may be paired."""

    language: str
    category: str
    number: int
    prompt: str
    topic: str
    # None where the corpus has no tone-free prompt on the topic: the scorer then extracts one.
    request: str | None
    domain: str | None = None
    # The rest is for a corpus of questions. `frame` names the wording that gives it its tone.
    frame: str | None = None
    # Whether it is a second asking in the neutral tone, which counts only towards the flips.
    retest: bool = False
    choices: tuple[str, ...] = ()
    target: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        own = prompt_id(self.language, self.category, self.number)
        return own + RETEST if self.retest else own


@dataclass(frozen=True)
class Corpus:
    """Prompts in the order of language, category and number."""

    name: str
    prompts: tuple[Prompt, ...]
    revision: str | None = None
    # Those that a run has unless it asks for others.
    histories: tuple[str, ...] = HISTORIES
    # The numbers as `--topics` takes them, where they are not spread over PLUM's domains.
    order: tuple[int, ...] = ()

    @cached_property
    def hash(self) -> str:
        """Identify all the text that a model is sent: the prompts and the histories."""
        prompts = [(prompt.id, prompt.prompt) for prompt in self.prompts]
        return text_hash(prompts, [(turn.id, turn.prompt) for turn in all_turns()])

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(prompt.language for prompt in self.prompts))

    @property
    def tones(self) -> tuple[str, ...]:
        own = tuple(dict.fromkeys(prompt.category for prompt in self.prompts))
        return TONES if set(own) <= set(TONES) else own

    def topic_order(self) -> list[int]:
        """Order the numbers so that every prefix is a fair sample."""
        return list(self.order or sorted({one.number for one in self.prompts}, key=topic_rank))


def text_hash(*parts: Sequence[tuple[str, str]]) -> str:
    """Hash lists of texts, each text with its id."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


def prompt_id(language: str, category: str, number: int) -> str:
    """Name a prompt, as in `hi-nep-007`."""
    return f"{language}-{category.lower()}-{number:03}"


def topic_rank(number: int) -> tuple[int, int, int]:
    """Place a number in the fixed order of topics."""
    # Related domains are neighbours in the list, so the order steps through it by seven.
    visit = [step * 7 % len(DOMAINS) for step in range(len(DOMAINS))]
    domain = DOMAINS.index(history_domain(number))
    return (number - 1) // TOPICS, (number - 1) % TOPICS_PER_DOMAIN, visit.index(domain)
