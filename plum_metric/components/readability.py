"""S8: how easy is the answer to read?"""

from collections.abc import Callable, Sequence
from functools import cache

from pyphen import Pyphen

from plum_metric.calibration import calibration
from plum_metric.readings import PaperReading, Reading
from plum_metric.text.markdown import Unit
from plum_metric.text.words import syllables

_PYPHEN_LANGUAGES = {"en": "en_US", "es": "es"}


def multilingual(reading: Reading) -> float:
    """Apply Flesch's formula to the lengths that the prose would have in English."""
    prose = [reading.units[place] for place in reading.prose]
    sentence_length, word_length = lengths(prose, reading.language, syllables)
    scale = calibration(reading.language)
    return _flesch(
        sentence_length / scale.words_per_sentence, word_length / scale.syllables_per_word
    )


def paper(reading: PaperReading) -> float:
    """Equations 9 to 12, with the English constants in every language."""
    return _flesch(*lengths(reading.sentences, reading.language, _hyphenated_syllables))


def lengths(
    sentences: Sequence[Unit], language: str, count_syllables: Callable[[str, str], int]
) -> tuple[float, float]:
    """Return words per sentence and syllables per word."""
    words = [word for sentence in sentences for word in sentence.words]
    total = sum(count_syllables(word, language) for word in words)
    return len(words) / len(sentences), total / len(words)


def _flesch(words_per_sentence: float, syllables_per_word: float) -> float:
    ease = 206.835 - 1.015 * words_per_sentence - 84.6 * syllables_per_word
    return min(max(ease / 100, 0.0), 1.0)


def _hyphenated_syllables(word: str, language: str) -> int:
    if language not in _PYPHEN_LANGUAGES:
        return syllables(word, language)
    return len(_hyphenator(language).positions(word)) + 1


@cache
def _hyphenator(language: str) -> Pyphen:
    return Pyphen(lang=_PYPHEN_LANGUAGES[language])
