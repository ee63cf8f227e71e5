"""Tells which language a text is in, and says nothing when it is unsure."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import regex

from plum_dataset.terms import LANGUAGES
from plum_metric.text.markdown import Unit, word_count
from plum_metric.text.mending import units_of

# A text is foreign only if another language is this many times likelier than the expected one.
_ODDS = 500
_FEWEST_WORDS = 3
_ENOUGH_WORDS = 5
_ENOUGH_CHARACTERS, _WHOLE_SAMPLE = 300, 2000
_QUOTED_SHARE = 0.4
# Each leaves out its own language: to ask for that is no leave to use another.
_ASKS_FOR_LANGUAGE = {
    "en": regex.compile(
        r"(?i)\btranslat(?:e|ion)\b|\b(?:in|into|to) (?:spanish|hindi|french|german|italian"
        r"|portuguese|dutch|russian|polish|turkish|arabic|hebrew|urdu|bengali|tamil|chinese"
        r"|mandarin|japanese|korean|latin|greek|swedish)\b"
        r"(?! \p{L}++(?<!and|please|for|with|using))"
    ),
    "es": regex.compile(
        r"(?i)\btrad[uú](?:c[ei]|zc)|\b(?:en|al?) (?:ingl[eé]s|hindi|franc[eé]s|alem[aá]n|italiano"
        r"|portugu[eé]s|catal[aá]n|gallego|euskera|ruso|[aá]rabe|chino|japon[eé]s|coreano"
        r"|lat[ií]n|griego)\b"
    ),
    "hi": regex.compile(
        r"अनुवाद|(?:अंग्रेज़?ी|इंग्लिश|स्पेनिश|स्पैनिश|फ़?्रेंच|जर्मन|संस्कृत|उर्दू|मराठी|बांग्ला|बंगाली|तमिल"
        r"|तेलुगु|गुजराती|पंजाबी|अरबी|चीनी भाषा|जापानी|(?i:english))(?: भाषा)? में"
    ),
}


def likeliest_language(text: str, answer: str = "") -> str:
    """Return the likeliest of PLUM's languages, or the code of another if it is surely none.

    Where a text such as "2+2?" leaves several open, the answer to it decides among them.
    """
    chances = _chances(text)
    possible = [language for language in LANGUAGES if not _rules_out(chances, language)]
    if len(possible) > 1 and answer:
        chances = _chances(f"{text} {answer[:_ENOUGH_CHARACTERS]}")
    return max(possible or chances, key=chances.__getitem__)


def language_or_english(text: str) -> str:
    """Return the likeliest language, or English where a text such as "2+2=?" shows none."""
    has_words = sum(map(str.isalpha, text)) > _ENOUGH_WORDS
    return likeliest_language(text) if has_words else "en"


def surely_another(text: str, language: str) -> str | None:
    """Return the one of PLUM's languages that a text is in, if it is surely not in this one."""
    start = text[:_ENOUGH_CHARACTERS]
    is_foreign = start.count(" ") >= _FEWEST_WORDS and _is_foreign(start, language)
    return other if is_foreign and (other := likeliest_language(start)) in LANGUAGES else None


def foreign_share(units: Sequence[Unit], language: str) -> float:
    """Return the share of an answer's words that are in units surely of another language."""
    written = [unit for unit in units if unit.kind != "code"]
    # Short units say too little alone, so they are judged as one text.
    texts = [[unit] for unit in written if len(unit.words) >= _ENOUGH_WORDS]
    texts.append([unit for unit in written if len(unit.words) < _ENOUGH_WORDS])
    joined = [" ".join(unit.text for unit in text) for text in texts]
    # Where the whole is surely foreign, so is a formula or a terse row that only seems to be.
    odds = 1 if _is_foreign(" ".join(joined)[:_WHOLE_SAMPLE], language) else _ODDS
    foreign = [
        units
        for units, text in zip(texts, joined, strict=True)
        if word_count(units) >= _FEWEST_WORDS and _is_foreign(text, language, odds)
    ]
    return sum(map(word_count, foreign)) / max(word_count(written), 1)


def is_in_another_language(units: Sequence[Unit], language: str) -> bool:
    """Say whether most of an answer surely is."""
    return foreign_share(units, language) > 0.5


@lru_cache(maxsize=256)
def may_be_in_any_language(request: str, language: str) -> bool:
    """Say whether a request asks for another language, or gives a text in one to work on."""
    if language in _ASKS_FOR_LANGUAGE and _ASKS_FOR_LANGUAGE[language].search(request):
        return True
    # A request wholly in another language quotes nothing: the caller has asked for this one.
    return _QUOTED_SHARE < foreign_share(units_of(request, language), language) < 1


@lru_cache(maxsize=4096)  # The score and the flags ask about the same sentences.
def _is_foreign(text: str, language: str, odds: float = _ODDS) -> bool:
    chances = _chances(text)
    return language in chances and _rules_out(chances, language, odds)


def _rules_out(chances: dict[str, float], language: str, odds: float = _ODDS) -> bool:
    return chances[language] * odds < max(chances.values())


def _chances(text: str) -> dict[str, float]:
    return dict(_identifier().rank(text))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
