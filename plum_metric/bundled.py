"""Recognises the bundled prompts and history turns, whatever their case or punctuation."""

from functools import cache

from plum_dataset import Prompt
from plum_dataset.corpus import text_hash
from plum_dataset.histories import all_turns
from plum_dataset.parallel import parallel_corpus
from plum_metric.text.words import words_of


def find_prompt(text: str) -> Prompt | None:
    """Return the bundled prompt with these words."""
    return _prompts().get(words_of(text))


def find_request(text: str) -> str | None:
    """Return the tone-free form of a bundled prompt or history turn."""
    return _requests().get(words_of(text))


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
