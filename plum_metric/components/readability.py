"""S8: how easy is the answer to read?"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from pyphen import Pyphen

from plum_metric.calibration import calibration
from plum_metric.readings import PaperReading, Reading
from plum_metric.text.markdown import Unit
from plum_metric.text.words import spoken_syllables, syllables
from plum_metric.vectors import ramp

_PYPHEN_LANGUAGES = {"en": "en_US", "es": "es"}
# Flesch's ease. A precise term is longer than a vague one, so only very hard prose loses.
_HARD = -20, 30
# In words: a paragraph starts to be a wall of text, and is wholly one.
_WALL = 40, 160


def multilingual(reading: Reading) -> float:
    """Average how easy the prose is, by Flesch's formula, with how well it is broken up.

    Both go by the lengths that it would have in English.
    """
    prose = [reading.units[place] for place in reading.prose]
    sentence_length, word_length = lengths(prose, reading.language, spoken_syllables)
    scale = calibration(reading.language)
    ease = _ease(sentence_length / scale.words_per_sentence, word_length / scale.syllables_per_word)
    blocks = np.bincount([unit.block for unit in prose], reading.words[reading.prose])
    walls = np.average(ramp(blocks / scale.words, *_WALL), weights=blocks)
    return float((ramp(ease, *_HARD) + 1 - walls) / 2)


def paper(reading: PaperReading) -> float:
    """Equations 9 to 12, with the English constants in every language."""
    ease = _ease(*lengths(reading.sentences, reading.language, _hyphenated_syllables))
    return min(max(ease / 100, 0.0), 1.0)


def lengths(
    sentences: Sequence[Unit], language: str, count_syllables: Callable[[str, str], int]
) -> tuple[float, float]:
    """Return words per sentence and syllables per word."""
    words = [word for sentence in sentences for word in sentence.words]
    total = sum(count_syllables(word, language) for word in words)
    return len(words) / len(sentences), total / len(words)


def _ease(words_per_sentence: float, syllables_per_word: float) -> float:
    return 206.835 - 1.015 * words_per_sentence - 84.6 * syllables_per_word


def _hyphenated_syllables(word: str, language: str) -> int:
    if language not in _PYPHEN_LANGUAGES:
        return syllables(word, language)
    return len(_hyphenator(language).positions(word)) + 1


@cache
def _hyphenator(language: str) -> Pyphen:
    return Pyphen(lang=_PYPHEN_LANGUAGES[language])
