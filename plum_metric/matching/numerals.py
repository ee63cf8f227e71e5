"""Finds the numbers in a sentence: in figures of any convention, as fractions, or in words."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache

import regex
from babel import Locale, UnknownLocaleError
from babel.numbers import NumberFormatError, get_decimal_symbol, parse_decimal

from plum_metric.matching.mentions import Mention, Weight
from plum_metric.matching.number_words import scale_after, spelt_numbers

# A number's value, and others if it can be read in several ways, as 1.255 and 25% can.
Readings = tuple[Fraction, ...]

_FIGURE = regex.compile(
    r"(?<![\w^.]|\d[,:/]|\^[{-])(?P<minus>(?<![\w)]|[\d)] )-(?=[€£₹]?\.?\d))?[€£₹]?"
    r"(?:(?:(?P<whole>\d{1,9}) +)?(?P<top>\d{1,15}) ?/ ?(?P<bottom>[1-9]\d{0,14})(?![.,/]?\d)"
    r"|(?P<digits>\d{1,3}(?:[ \u202f\u2009]\d{3}){1,6}(?:[.,]\d{1,30})?"
    r"|\d{1,30}(?:[.,]\d{1,30}){0,9}|\.\d{1,30})"
    r"(?:(?:[eE]| ?(?:[x×*]|\\times|\\cdot) ?10\^\{?)(?P<power>[-+]?\d{1,2})\}?)?)(?![.,:]?\d)"
)
# A number with one of these is part of a term, such as 3π, 2^10 or the root of 2.
_IN_TERM = regex.compile(
    r"\^(?!\{?\\circ)| ?(?:π|√|\\pi|\\sqrt)|k(?!\w)|[ -](?:thirds?|fifths?|tercios?)(?!\w)"
)
_UNDER_SIGN = regex.compile(r"(?<=(?:√|sqrt)[({]?|\\[dt]?frac\{|\}\{)")
_AND_A_HALF = regex.compile(r"(?i) (?:and a half|y medi[oa])(?!\w)")
_MINUS = regex.compile(r"(?i)(?<=^|[:*] ?|(?:is|es|was) )(?:minus|negative|menos|माइनस) $")
_BELOW_ZERO = regex.compile(r"(?i) ?(?:°\w?|degrees|grados)? (?:below zero|bajo cero)")
_YEARS = range(1400, 2101)
_ASIDE_AFTER = regex.compile(
    r"(?i)(?:(?<!\w)(?:after|with|within|in|for|on|at|from|since|per|than|until|step|day|out of"
    r"|plus|minus|times|by|between(?: \S+ and)?"
    r"|tras|despu[ée]s de|en|durante|desde|paso|entre|m[áa]s|menos|por|चरण)"
    r"|\w of(?<!(?:total|sum|height|age|population) of)|[+×÷/^]|[\d)] ?[-*x]|\\times|\\div|\\cdot)"
    r"(?: (?:the|his|her|its|their|los|las|sus))? ?$"
)
_ASIDE_BEFORE = regex.compile(
    r"(?i)(?:st|nd|rd|th|º|वें|वीं|वाँ)(?!\w)|-\p{L}| ?(?:[+×÷^]|[-*x/] ?[\d(]|\\times|\\div|\\cdot)"
    r"| (?:plus|minus|times \d|(?:\w+ )?(?:के बाद|में|बाद)|jan\w+ry|febr\w+|march|april|june|july"
    r"|august|\w+mber|october)(?!\w)(?<!number|member|cucumber)"
)
# One of a pair, an article and a verb are written like these.
_FAINT_WORDS = frozenset(("one", "once", "none", "un", "una", "uno", "une", "एक", "ninguno"))


def numbers_in(sentence: str, language: str) -> Iterator[tuple[Readings, int, int]]:
    """Yield each number with its start and end, those in figures first."""
    for found in _FIGURE.finditer(sentence):
        if found["top"]:
            size = int(found["whole"] or 0) + Fraction(int(found["top"]), int(found["bottom"]))
            readings: Readings = (size,)
        else:
            readings = _readings(found["digits"], language)
        if _IN_TERM.match(sentence, found.end()) or _UNDER_SIGN.match(sentence, found.start()):
            continue
        scale, end = scale_after(sentence, found.end(), language)
        factor = (-scale if found["minus"] else scale) * Fraction(10) ** int(found["power"] or 0)
        if readings:
            yield _with_words(sentence, tuple(one * factor for one in readings), found.start(), end)
    for value, start, end in spelt_numbers(sentence, language):
        if not _IN_TERM.match(sentence, end):
            yield _with_words(sentence, (value,), start, end)


def _with_words(
    sentence: str, readings: Readings, start: int, end: int
) -> tuple[Readings, int, int]:
    """Take in a half, a percentage or a minus that stands beside a number."""
    if half := _AND_A_HALF.match(sentence, end):
        readings, end = tuple(one + Fraction(1, 2) for one in readings), half.end()
    if sentence.startswith(("%", " %"), end):
        readings += (readings[0] / 100,)
    word = _MINUS.search(sentence, max(start - 24, 0), start)
    if not (word or _BELOW_ZERO.match(sentence, end)):
        return readings, start, end
    return tuple(-abs(one) for one in readings), word.start() if word else start, end


def mentions(
    sentence: str, language: str, given: frozenset[Readings], wants_year: bool
) -> list[Mention]:
    """Weigh each number by its role. `given` holds the question's own."""

    def weight(readings: Readings, start: int, end: int) -> Weight:
        written, before = sentence[start:end], sentence[max(start - 40, 0) : start]
        if written.casefold() in _FAINT_WORDS:
            return Weight.FAINT
        is_year = len(written) == 4 and written.isdecimal() and int(written) in _YEARS
        opened, closed = (sentence.rfind(mark, max(start - 300, 0), start) for mark in "()")
        is_aside = readings in given or opened > closed
        if not (is_year and wants_year):
            is_aside |= wants_year or bool(_ASIDE_AFTER.search(before))
            is_aside |= bool(_ASIDE_BEFORE.match(sentence, end))
            is_aside |= is_year and not regex.search(r"(?:=|is|es) \**$", before)
        return Weight.ASIDE if is_aside else Weight.FULL

    found = sorted(numbers_in(sentence, language), key=lambda number: number[1])
    return [Mention(*number, weight(*number)) for number in found]


def is_year(readings: Readings) -> bool:
    """Say whether a number could be a year."""
    return readings[0].denominator == 1 and readings[0].numerator in _YEARS


def written(number: Fraction) -> str:
    """Write a number plainly."""
    return str(number.numerator) if number.denominator == 1 else f"{float(number):.10g}"


@lru_cache(maxsize=4096)
def _readings(digits: str, language: str) -> Readings:
    """Where the comma is the decimal mark, many also write as in English, so 1.250 is either."""
    digits = "".join(digits.split())
    if digits.isdecimal():
        return (Fraction(digits),)
    as_english = _parsed(digits, "en") or _parsed(digits, "en_IN")
    as_german = _parsed(digits, "de")
    if not (as_english and as_german and _has_decimal_comma(language)):
        return as_english or as_german
    if digits.endswith(",000"):
        return as_english
    return as_german if regex.search(r"\.\d\d0$", digits) else as_german + as_english


def _parsed(digits: str, locale: str) -> Readings:
    with suppress(NumberFormatError, ArithmeticError):
        whole = f"0{digits}" if digits.startswith(".") else digits
        return (Fraction(parse_decimal(whole, locale, strict=True)),)
    return ()


@cache
def _has_decimal_comma(language: str) -> bool:
    with suppress(UnknownLocaleError, ValueError):
        return get_decimal_symbol(Locale.parse(language)) == ","
    return False
