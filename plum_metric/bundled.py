"""Recognises the bundled prompts and history turns, whatever their case or punctuation."""

from functools import cache, lru_cache
from itertools import groupby
from operator import attrgetter

from plum_dataset import Prompt
from plum_dataset.corpus import text_hash
from plum_dataset.facts import all_facts
from plum_dataset.histories import all_turns
from plum_dataset.parallel import parallel_corpus
from plum_metric.text.words import normalize, words_of


@lru_cache(maxsize=4096)  # Each measure asks about the same prompts.
def find_prompt(text: str) -> Prompt | None:
    """Return the bundled prompt with these words."""
    return _prompts().get(words_of(text))


def find_request(text: str) -> str | None:
    """Return the tone-free form of a bundled prompt or history turn."""
    return _requests().get(words_of(text))


def find_facts(text: str, language: str) -> tuple[str, ...]:
    """Return the key facts of a bundled prompt's request, if it is one and has any."""
    prompt = find_prompt(text)
    return _facts().get((language, prompt.number), ()) if prompt else ()


@cache
def facts_hash() -> str:
    """Identify the key facts, and the prompts that lead to them."""
    prompts = [(prompt.id, prompt.prompt) for prompt in parallel_corpus().prompts]
    return text_hash(prompts, [(fact.id, fact.fact) for fact in all_facts()])


@cache
def bundled_hash() -> str:
    """Identify all the text that is looked up here."""
    turns = [(turn.id, text) for turn in all_turns() for text in (turn.prompt, turn.request)]
    return text_hash([(prompt.id, prompt.prompt) for prompt in parallel_corpus().prompts], turns)


@cache
def every_tone(language: str, number: int) -> tuple[str, ...]:
    """Return a topic's prompts in one language."""
    prompts = parallel_corpus().prompts
    return tuple(p.prompt for p in prompts if (p.language, p.number) == (language, number))


@cache
def _prompts() -> dict[tuple[str, ...], Prompt]:
    return {words_of(prompt.prompt): prompt for prompt in parallel_corpus().prompts}


@cache
def _requests() -> dict[tuple[str, ...], str | None]:
    pairs = [(prompt.prompt, prompt.request) for prompt in parallel_corpus().prompts]
    pairs += [(text, turn.request) for turn in all_turns() for text in (turn.prompt, turn.request)]
    return {words_of(text): request for text, request in pairs}


@cache
def _facts() -> dict[tuple[str, int], tuple[str, ...]]:
    by_request = groupby(all_facts(), attrgetter("language", "number"))
    return {request: tuple(normalize(one.fact) for one in own) for request, own in by_request}
