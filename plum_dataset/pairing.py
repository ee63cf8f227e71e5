"""Checks, by sentence embeddings, whether prompts with the same number share a topic."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from plum_dataset.checkpoint import SENTENCE_MODEL_FILES, Checkpoint, quiet_loading
from plum_dataset.corpus import prompt_id
from plum_dataset.terms import TONE_FREE

ENCODER = Checkpoint(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    SENTENCE_MODEL_FILES,
    megabytes=480,
)

# A corpus may hold near-twin topics, so a prompt's own need only be nearly the nearest.
_NEARLY = 0.05
_UNRELATED = 0.35

# Language, category and number.
Key = tuple[str, str, int]


def embed(texts: list[str]) -> Any:
    """Return a unit vector for each text."""
    return _encoder().encode(texts, normalize_embeddings=True, show_progress_bar=False)


def find_topics(
    texts: Mapping[Key, str], embed: Callable[[list[str]], Any] = embed
) -> dict[Key, str]:
    """Name each prompt's topic.

    It is `7` for a prompt that matches its number, `hi-7` where only its own language agrees on
    what that number asks, and the prompt's id where it stands alone.
    """
    vectors = dict(zip(texts, embed(list(texts.values())), strict=True))
    # A number's anchor in a language is its tone-free prompt, or failing that its first.
    anchors: dict[str, dict[int, Any]] = {language: {} for language, _, _ in texts}
    for key in sorted(texts, key=lambda key: key[1] != TONE_FREE):
        anchors[key[0]].setdefault(key[2], vectors[key])
    shared: dict[int, Any] = {}
    for by_number in anchors.values():
        shared = by_number | shared

    in_language = {language: _matcher(by_number) for language, by_number in anchors.items()}
    in_all = _matcher(shared)
    topics = {}
    for key, vector in vectors.items():
        language, _, number = key
        if not in_language[language](vector, number):
            topics[key] = prompt_id(*key)
        elif in_all(anchors[language][number], number):
            topics[key] = str(number)
        else:
            topics[key] = f"{language}-{number}"
    return topics


def _matcher(anchors: Mapping[int, Any]) -> Callable[[Any, int], bool]:
    import numpy as np

    every = np.array(list(anchors.values()))

    def matches(vector: Any, number: int) -> bool:
        nearest = (every @ vector).max()
        return bool(vector @ anchors[number] >= max(nearest - _NEARLY, _UNRELATED))

    return matches


@cache
def _encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    with quiet_loading():
        return ENCODER.load(SentenceTransformer)
