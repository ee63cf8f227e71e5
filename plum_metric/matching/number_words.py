"""Reads numbers that are written out, by Unicode's rules for English and the language asked."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache

import regex
from unicode_rbnf import RbnfEngine

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_NEXT_WORD = regex.compile(r" ([\p{L}\p{M}]+)")
_SCALES = (100, 1000, 10**5, 10**6, 10**7, 10**9, 10**12)
_LONGEST = 4
_LINKS = ("and", "y", "et")
Value = int | Fraction
_MORE: dict[str, dict[str, Value]] = {
    "en": {"none": 0, "once": 1, "twice": 2, "lakh": 10**5, "crore": 10**7},
    "es": {"ninguno": 0, "ciento": 100},
    "hi": {"छः": 6, "छ": 6, "छे": 6, "पन्द्रह": 15, "डेढ": Fraction(3, 2), "ढाई": Fraction(5, 2)},
}


def spelt_numbers(sentence: str, language: str) -> Iterator[tuple[Fraction, int, int]]:
    """Yield each number with its start and end, such as "two hundred and five"."""
    values, firsts = _vocabulary(language)
    if firsts.isdisjoint(_WORD.findall(_folded(sentence))):
        return
    words = list(_WORD.finditer(sentence))
    place = 0
    for start, word in enumerate(words):
        if start < place or _folded(word[0]) not in firsts:
            continue
        place, parts = start, list[Value]()
        while found := _longest_at(sentence, words, place, values, bool(parts)):
            if parts and not _continues(parts[-1], found[0]):
                break
            parts.append(found[0])
            place = found[1]
        begin = word.start()
        # In "3 million" the figure has the scale already.
        if parts and not (parts[0] in _SCALES and sentence[begin - 2 : begin - 1].isdigit()):
            yield Fraction(_total(parts)), begin, words[place - 1].end()


def scale_after(sentence: str, end: int, language: str) -> tuple[Value, int]:
    """Return what a word such as "million" multiplies a figure by, and where that ends."""
    word = _NEXT_WORD.match(sentence, end)
    value = _vocabulary(language)[0].get((_folded(word[1]),)) if word else None
    return (value, word.end()) if word and value in _SCALES else (1, end)


def _longest_at(
    sentence: str,
    words: list[regex.Match[str]],
    place: int,
    values: dict[tuple[str, ...], Value],
    goes_on: bool,
) -> tuple[Value, int] | None:
    first = place + (goes_on and place < len(words) and words[place][0].casefold() in _LINKS)
    for end in range(min(first + _LONGEST, len(words)), first, -1):
        value = values.get(tuple(_folded(word[0]) for word in words[first:end]))
        start = words[place - 1].end() if goes_on else words[first].start()
        if value is not None and not _WORD.sub("", sentence[start : words[end - 1].end()]).strip(
            " -"
        ):
            return value, end
    return None


def _continues(last: Value, value: Value) -> bool:
    """ "Two three" is two numbers, but "two hundred" and "hundred two" are one each."""
    return value in _SCALES or (last >= 100 and value < last)


def _total(parts: list[Value]) -> Value:
    terms: list[Value] = []
    for value in parts:
        smaller: Value = 0
        while value in _SCALES and terms and terms[-1] < value:
            smaller += terms.pop()
        terms.append(max(smaller, 1) * value)
    return sum(terms)


def _folded(text: str) -> str:
    """Hindi is written with and without the dot below, and with either mark for a nasal vowel."""
    return text.casefold().replace("़", "").replace("ँ", "ं")


@cache
def _vocabulary(language: str) -> tuple[dict[tuple[str, ...], Value], frozenset[str]]:
    """Return the value of each run of words, and the words that such a run can start with."""
    values: dict[tuple[str, ...], Value] = {}
    for code in dict.fromkeys(("en", language)):
        with suppress(ValueError):  # Figures are still read in a language without these rules.
            values |= _spelt_by(RbnfEngine.for_language(code))
        values |= {(word,): value for word, value in _MORE.get(code, {}).items()}
    return values, frozenset(words[0] for words in values)


def _spelt_by(engine: RbnfEngine) -> dict[tuple[str, ...], Value]:
    def forms(number: int) -> list[tuple[str, ...]]:
        texts = engine.format_number(number).text_by_ruleset.values()
        return [tuple(_WORD.findall(_folded(text.replace("\xad", "")))) for text in texts]

    values: dict[tuple[str, ...], Value]
    values = {words: number for number in range(100) for words in forms(number)}
    hundreds = ((words, number) for number in range(100, 1000, 100) for words in forms(number))
    values |= {words: number for words, number in hundreds if len(words) == 1}
    for scale in _SCALES:
        for words in (*forms(scale), *forms(2 * scale)):
            if len(words) == 1 or (len(words) == 2 and values.get(words[:1]) in (1, 2)):
                values.setdefault(words[-1:], scale)
    return values
