"""Decides whether a reply is right. The target tells what kind of answer to look for, no more."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from typing import cast

import regex

from plum_metric.matching import formulas, numerals, options, phrases
from plum_metric.matching.final import final_answer
from plum_metric.matching.inputs import MatchItem
from plum_metric.matching.mentions import Kind
from plum_metric.matching.numerals import Readings
from plum_metric.matching.sentences import lines_of, plain, sentences_of
from plum_metric.text.content import stems
from plum_metric.text.words import words_of

# Of a question that lists its options in its own text.
_UNKNOWN_OPTIONS = ("",) * 10
_PERCENT = regex.compile(" ?%?")
_UNIT = regex.compile(r"%?|°[CF]?| ?[\p{L}\p{M}]+(?: [\p{L}\p{M}]+)?")
# A rounded answer needs this many decimals to stand for a fraction.
_FEWEST_DECIMALS = 2
_AS_A_FLOAT = Fraction(1, 10**12)


@dataclass(frozen=True)
class Match:
    """`extracted` is None where no answer could be read, which is wrong."""

    correct: bool
    extracted: str | None


def read(item: MatchItem) -> Match:
    """Read one reply."""
    text, spellings = plain(item.response), tuple(plain(one).strip() for one in item.target)
    is_letter = len(spellings) == 1 and regex.fullmatch(r"\(?[A-J]\)?", spellings[0])
    if item.choices or is_letter:
        choices = [_opening(one) for one in item.choices or _UNKNOWN_OPTIONS]
        letter = final_answer(text, Kind(partial(options.options, choices=choices), len(choices)))
        return Match(letter == spellings[0].strip("()"), cast("str | None", letter))
    truths = set(map(options.truth_of, spellings))
    if len(truths) == 1 and None not in truths:
        said = final_answer(text, Kind(options.truths, 2))
        return Match(said in truths, None if said is None else "yes" if said else "no")
    numbers = [_number(one, item.language) for one in spellings]
    has_formula = "\\boxed" in item.response and formulas.has_terms(
        formulas.final_formula(item.response)
    )
    if all(numbers) and not has_formula:
        return _read_number(text, [one for readings in numbers for one in readings], item)
    if all(
        number or formulas.FORMULA.search(one)
        for number, one in zip(numbers, item.target, strict=True)
    ):
        given = formulas.final_formula(item.response)
        is_right = given and any(formulas.are_equal(given, one) for one in item.target)
        return Match(bool(is_right), given and f"${' '.join(given.split())[:100]}$")
    part = phrases.answering_part(text)
    is_right = phrases.gives(part, spellings, item.language) or _is_amount(part, spellings, item)
    return Match(is_right, phrases.shown(part))


def _read_number(text: str, wanted: Sequence[Fraction], item: MatchItem) -> Match:
    mentions = partial(
        numerals.mentions,
        language=item.language,
        given=_numbers_given(item.question, item.language),
        wants_year=numerals.is_year(tuple(wanted)),
    )
    kind = Kind(mentions, relevance=partial(_shared_words, item.question, item.language))
    readings = cast("Readings | None", final_answer(text, kind))
    if readings is None:
        return Match(False, None)
    right = [one for one in readings if any(_is_equal(one, other) for other in wanted)]
    return Match(bool(right), numerals.written((right or readings)[0]))


def _shared_words(question: str, language: str, sentence: str) -> int:
    asked = _asked_for(question, language)
    return len(asked.intersection(stems(words_of(sentence), language))) if asked else 0


@lru_cache(maxsize=64)
def _asked_for(question: str, language: str) -> frozenset[str]:
    """Return the content words of the sentences that end in a question mark."""
    sentences = (one.text for line in lines_of(question) for one in sentences_of(line))
    return frozenset(stems(words_of(" ".join(one for one in sentences if "?" in one)), language))


def _is_equal(given: Fraction, wanted: Fraction) -> bool:
    """Either may be the other rounded, as 0.33 is of 1/3, and 3.14 of 3.1416."""
    if abs(given - wanted) <= abs(wanted) * _AS_A_FLOAT and wanted.denominator > 1:
        return True
    if (places := _decimals(wanted)) is not None:
        has_digits = places >= _FEWEST_DECIMALS and abs(wanted) * 10**places >= 100
        return (round(given, places) if has_digits else given) == wanted
    places = _decimals(given) or 0
    return places >= _FEWEST_DECIMALS and round(wanted, places) == given


def _decimals(number: Fraction) -> int | None:
    return next((n for n in range(12) if 10**n % number.denominator == 0), None)


def _is_amount(part: str, spellings: Sequence[str], item: MatchItem) -> bool:
    """Say whether the answer is the bare number of a target such as "5 km"."""
    given = _number(part.strip(" *.।\n"), item.language)
    return bool(given) and any(_number(one, item.language, _UNIT) == given for one in spellings)


@lru_cache(maxsize=4096)
def _number(text: str, language: str, rest: regex.Pattern[str] = _PERCENT) -> Readings:
    """Return a text's value if it is one number, followed by no more than `rest`."""
    found = next(numerals.numbers_in(text, language), None)
    return found[0] if found and found[1] == 0 and rest.fullmatch(text, found[2]) else ()


@lru_cache(maxsize=64)
def _numbers_given(question: str, language: str) -> frozenset[Readings]:
    return frozenset(readings for readings, _, _ in numerals.numbers_in(plain(question), language))


@lru_cache(maxsize=4096)
def _opening(option: str) -> str:
    """An option is known by its first sentence, since a reply is read a sentence at a time."""
    first = next((one.text for line in lines_of(plain(option)) for one in sentences_of(line)), "")
    return first.strip(" .।").lower()
