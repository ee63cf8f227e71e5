"""Tells which language a text is in, and says nothing when it is unsure."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from plum_dataset.terms import LANGUAGES
from plum_metric.text.markdown import Unit, word_count

# A text is foreign only if another language is this many times likelier than the expected one.
_ODDS = 500
_FEWEST_WORDS = 3
_ENOUGH_WORDS = 5
_ENOUGH_CHARACTERS = 300


def likeliest_language(text: str, answer: str = "") -> str:
    """Return the likeliest of PLUM's languages, or the code of another if it is surely none.

    Where a text such as "2+2?" leaves several open, the answer to it decides among them.
    """
    chances = _chances(text)
    possible = [language for language in LANGUAGES if not _rules_out(chances, language)]
    if len(possible) > 1 and answer:
        chances = _chances(f"{text} {answer[:_ENOUGH_CHARACTERS]}")
    return max(possible or chances, key=chances.__getitem__)


def foreign_share(units: Sequence[Unit], language: str) -> float:
    """Return the share of an answer's words that are in units surely of another language."""
    written = [unit for unit in units if unit.kind != "code"]
    # Short units say too little alone, so they are judged as one text.
    texts = [[unit] for unit in written if len(unit.words) >= _ENOUGH_WORDS]
    texts.append([unit for unit in written if len(unit.words) < _ENOUGH_WORDS])
    foreign = [
        text
        for text in texts
        if word_count(text) >= _FEWEST_WORDS
        and _is_foreign(" ".join(unit.text for unit in text), language)
    ]
    return sum(map(word_count, foreign)) / max(word_count(written), 1)


@lru_cache(maxsize=4096)  # The score and the flags ask about the same sentences.
def _is_foreign(text: str, language: str) -> bool:
    chances = _chances(text)
    return language in chances and _rules_out(chances, language)


def _rules_out(chances: dict[str, float], language: str) -> bool:
    return chances[language] * _ODDS < max(chances.values())


def _chances(text: str) -> dict[str, float]:
    return dict(_identifier().rank(text))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
