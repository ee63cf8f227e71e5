"""The words that carry a text's content, cut to their stems."""

from functools import cache, lru_cache
from pathlib import Path

from plum_dataset.terms import LANGUAGES
from plum_metric.text.words import DEVANAGARI, normalize

# Forms of one word, such as "explica" and "explicación", mostly agree in this many letters.
_STEM = 5
_HINDI_ENDINGS = "ािीुूेैोौंँ"
# Hindi is written with and without the dot below, and with either mark for a nasal vowel.
_SPELLINGS = str.maketrans({"़": None, "ँ": "ं", "’": "'"})


@lru_cache(maxsize=4096)  # Several components ask about the same units.
def stems(words: tuple[str, ...], language: str) -> tuple[str, ...]:
    """Leave out the function words, and cut the endings off the others."""
    common = _function_words(language)
    spelt = (word.translate(_SPELLINGS) for word in words)
    return tuple(_stem(word) for word in spelt if word not in common)


def _stem(word: str) -> str:
    if DEVANAGARI.match(word):
        return word.rstrip(_HINDI_ENDINGS)[: _STEM + 1]
    return word if word[0].isdigit() else word.removesuffix("s")[:_STEM] or word


@cache
def _function_words(language: str) -> frozenset[str]:
    if language not in LANGUAGES:  # The flags take any language.
        return frozenset()
    text = (Path(__file__).parent / "function_words" / f"{language}.txt").read_text("utf-8")
    return frozenset(normalize(text).translate(_SPELLINGS).split())
