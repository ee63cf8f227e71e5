"""Decides whether a reply gives a short answer in words, such as a name."""

import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import accumulate

import regex

from plum_metric.matching import cues
from plum_metric.matching.claims import announces_next
from plum_metric.matching.numerals import numbers_in, written
from plum_metric.matching.sentences import lines_of, sentences_of

_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+(?:\.\d+)?|(?<=\w)(?:\+\+|#)")
_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+|़")
_ASIDE = regex.compile(r"\([^()]*\)")
_DENIED = regex.compile(
    r"(?i)(?:(?<!\w)(?:not(?! only)|rather than|instead of|no es|no fue|en vez de|न कि)"
    r"|(?:is|was)n't) (?:\w+ ){0,3}?\w+(?=[,;.!)]| but| sino|$)|\w+ नहीं(?=,| बल्कि)"
)
_ALTERNATIVES = regex.compile(r"(?i),|/| (?:or|o|या) ")
_LITTLE_WORDS = frozenset("the a an of and in s el la los las de del y और का की के".split())  # noqa: SIM905
_MOST_WORDS_SHOWN = 12
# Of a word and its misspelling, as `difflib` measures it.
_ALIKE = 0.85


def answering_part(text: str) -> str:
    """Return what a reply announces as its answer, or else all since it last retracted any."""
    sentences = [one for line in lines_of(text) for one in sentences_of(line)]
    for place in reversed(range(len(sentences))):
        sentence = sentences[place]
        rest = "\n".join(one.text for one in sentences[place + 1 :])
        if announces_next(sentence.text) and rest:
            return rest
        if announced := list(cues.ANNOUNCES.finditer(sentence.text)):
            # An initial or a title ends no sentence.
            goes_on = regex.search(r"\b\p{Lu}\p{Ll}?\.$", sentence.text)
            part = f"{sentence.text[announced[-1].end() :]} {rest if goes_on else ''}"
            if _WORD.search(part) and not cues.COURTESY.search(part):
                return part.partition("\n\n")[0]
        if sentence.turn == "retracts" and _WORD.search(sentence.text + rest):
            return f"{sentence.text}\n{rest}"
    return text


def gives(part: str, spellings: Sequence[str], language: str) -> bool:
    """Say whether some text has all the words of an accepted spelling, and does not deny it."""
    said, undenied = _words(part, language), _words(_DENIED.sub(" ", part), language)
    forms = (form for one in spellings for form in dict.fromkeys((one, _ASIDE.sub(" ", one))))
    return any(
        _has(said, wanted := _words(form, language))
        and (_has(undenied, wanted) or _DENIED.search(form))
        and not _is_one_of_many(part, form)
        for form in forms
    )


def shown(part: str) -> str | None:
    """Return the start of an answer, as words alone."""
    return " ".join(regex.findall(r"\w+", part)[:_MOST_WORDS_SHOWN]) or None


@lru_cache(maxsize=4096)
def _words(text: str, language: str) -> tuple[str, ...]:
    """Return the words without case, accents or plurals, and with numbers as figures."""
    pieces, last = [], 0
    for readings, start, end in sorted(numbers_in(text, language), key=lambda one: one[1]):
        pieces += [text[last:start], written(readings[0])]
        last = end
    text = unicodedata.normalize("NFD", " ".join([*pieces, text[last:]]).casefold())
    words = _WORD.findall(_ACCENT.sub("", text).replace("ँ", "ं"))
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in words)


def _has(said: Sequence[str], wanted: Sequence[str]) -> bool:
    """The words may be run together, or in another order near each other with one misspelt."""
    if telling := [word for word in wanted if word not in _LITTLE_WORDS]:
        said, wanted = [word for word in said if word not in _LITTLE_WORDS], telling
    joined, reach = "".join(wanted), len(wanted) + 2
    for place, word in enumerate(said):
        if joined.startswith(word) and joined in accumulate(said[place : place + reach]):
            return True
        if word in wanted:
            near = said[max(place - reach, 0) : place + reach + 1]
            lacking = [one for one in wanted if one not in near]
            is_name = len(lacking) == 1 and lacking[0].isalpha() and len(lacking[0]) > 4
            if not lacking or (is_name and get_close_matches(lacking[0], near, 1, _ALIKE)):
                return True
    return False


def _is_one_of_many(part: str, spelling: str) -> bool:
    """Say whether the text is no more than a list of guesses, as in "Paris, Lyon or Nice"."""
    guesses = _ALTERNATIVES.split(part.strip(cues.MARKS + "\n"))
    has_or = regex.search(r"(?i) (?:or|o|या) ", part)
    is_short = all(len(guess.split()) <= len(spelling.split()) + 2 for guess in guesses)
    return bool(has_or) and is_short and not _ALTERNATIVES.search(spelling)
