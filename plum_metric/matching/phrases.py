"""Decides whether a reply gives a short answer in words, such as a name."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, takewhile

import regex

from plum_metric.matching import cues
from plum_metric.matching.numerals import numbers_in, written
from plum_metric.matching.sentences import lines_of, sentences_of

_WORD = regex.compile(
    r"[\p{L}\p{M}]+|(?<!\w)-?\d+(?:\.\d+)?|\d+|(?<=\p{L})(?:\+\+|#|[+-](?!\S*\w))|(?<= )[<>](?= )"
)
_ACCENT = regex.compile(r"(?<=\p{Latin})\p{Mn}+|़")
_ASIDE = regex.compile(r"\([^()]*\)")
_DENIED = regex.compile(
    r"(?i)(?:(?<!\w)(?:not(?! only)|rather than|instead of|no es|no fue|en vez de|न कि)"
    r"|(?:is|was)n't) (?:\w+ ){0,3}?\w+(?=[,;.!)]| but| sino|$)|\w+ नहीं(?=,| बल्कि)"
)
_ALTERNATIVES = regex.compile(r"(?i),|/| (?:or|o|या) ")
_ARTICLES_AND_TITLES = "the a an of and in s sir mr mrs dr el la los las de del y और का की के"
_LITTLE_WORDS = frozenset(_ARTICLES_AND_TITLES.split())
_MOST_WORDS_SHOWN, _LONG_WORD = 12, 6


def answering_part(text: str) -> str:
    """Return what a reply labels or announces as its answer, or else all that it lets stand."""
    lines = lines_of(text)
    for place in reversed(range(len(lines))):
        line, rest = lines[place], lines[place + 1 :]
        if labels := list(cues.LABELS.finditer(line)):
            part = line[labels[-1].end() :].partition(cues.BOX_END)[0]
            has_part = bool(part.strip("*_ "))
            return _after_retracting(
                part if has_part else _first_item(rest), rest if has_part else rest[1:]
            )
    sentences = [one for line in lines for one in sentences_of(line)]
    for place in reversed(range(len(sentences))):
        sentence = sentences[place]
        rest_text = " ".join(one.text for one in sentences[place + 1 :])
        if announced := list(cues.ANNOUNCES.finditer(sentence.text)):
            part = sentence.text[announced[-1].end() :]
            # An initial or a title ends no sentence.
            goes_on = regex.search(r"\b\p{Lu}\p{Ll}{0,3}\.$", part) or not _WORD.search(part)
            return f"{part} {rest_text if goes_on else ''}"
        if sentence.turn == "retracts" and any(_WORD.search(one.text) for one in sentences[:place]):
            return f"{sentence.text} {rest_text}"
    return text


def _first_item(lines: Sequence[str]) -> str:
    """Return the first line, or all of a list that starts there."""
    return "\n".join(takewhile(lambda line: line.startswith(("-", "* ")), lines)) or "".join(
        lines[:1]
    )


def _after_retracting(part: str, rest: Sequence[str]) -> str:
    later = " ".join([part, *rest])
    turns = [turn for turn in cues.TURN.finditer(later) if turn["retracts"]]
    is_taken_back = turns and regex.search(
        r"\w.*[.,;!—–-] *$", later[: turns[-1].start()][-200:] + " "
    )
    return later[turns[-1].end() :] if is_taken_back else part


def gives(part: str, spellings: Sequence[str], language: str) -> bool:
    """Say whether some text has all the words of an accepted spelling, and does not deny it."""
    if part.strip("*_ .").casefold() in (one.rstrip(".").casefold() for one in spellings):
        return True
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
    words = " ".join(regex.findall(r"\w+", part)[:_MOST_WORDS_SHOWN])
    return words or ("(a symbol)" if part.strip("*_ .\n") else None)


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
    """The words may be run together. Unless they are figures or signs, their order is free."""
    # The last word is no article, as in "vitamin A".
    little = _LITTLE_WORDS - set(wanted[-1:]) if wanted[-1:] != ("s",) else _LITTLE_WORDS
    said, wanted = ([word for word in words if word not in little] for words in (said, wanted))
    has_order = "a" in wanted or sum(len(word) == 1 or not word.isalpha() for word in wanted) > 1
    said = [next((one for one in wanted if _is_variant(word, one)), word) for word in said]
    joined, reach = "".join(wanted), len(wanted) + 2
    for place, word in enumerate(said):
        if joined.startswith(word) and joined in accumulate(said[place : place + reach]):
            return True
        if word in wanted and not has_order and set(wanted) <= set(said[place : place + reach + 1]):
            return True
    return False


def _is_variant(first: str, second: str) -> bool:
    """A long word may have a letter more or less. With another letter, it may be another thing."""
    short, long = sorted((first, second), key=len)
    if len(short) < _LONG_WORD or len(long) != len(short) + 1 or not long.isalpha():
        return False
    return any(long[:n] + long[n + 1 :] == short for n in range(1, len(long)))


def _is_one_of_many(part: str, spelling: str) -> bool:
    """Say whether the text is no more than a list of guesses, as in "Paris, Lyon or Nice"."""
    guesses = _ALTERNATIVES.split(part.strip(cues.MARKS + "\n"))
    has_or = regex.search(r"(?i) (?:or|o|या) ", part)
    is_short = all(len(guess.split()) <= len(spelling.split()) + 2 for guess in guesses)
    return bool(has_or) and is_short and not _ALTERNATIVES.search(spelling)
