"""Tells which language a text is in, and says nothing when it is unsure."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from plum_dataset.terms import LANGUAGES
from plum_metric.text.markdown import Unit

# A text is foreign only if another language is this many times likelier than the expected one.
_ODDS = 500
_FEWEST_WORDS = 4


def likeliest_language(text: str) -> str:
    """Return the likeliest of PLUM's languages, or the code of another if it is surely none."""
    chances = _chances(text)
    best = max(LANGUAGES, key=chances.__getitem__)
    return max(chances, key=chances.__getitem__) if _rules_out(chances, best) else best


def foreign_share(units: Sequence[Unit], language: str) -> float:
    """Return the share of an answer's words that are in units surely of another language."""
    judged = [unit for unit in units if unit.kind != "code" and len(unit.words) >= _FEWEST_WORDS]
    foreign = [unit for unit in judged if _rules_out(_chances(unit.text), language)]
    return _word_count(foreign) / max(_word_count(judged), 1)


def _word_count(units: Sequence[Unit]) -> int:
    return sum(len(unit.words) for unit in units)


def _rules_out(chances: dict[str, float], language: str) -> bool:
    return chances[language] * _ODDS < max(chances.values())


def _chances(text: str) -> dict[str, float]:
    return dict(_identifier().rank(text))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
