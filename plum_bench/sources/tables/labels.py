"""Reads a language, a category or a history as people write it."""

import unicodedata
from functools import lru_cache

import regex

from plum_dataset import PlumError

# By level, a pattern for the whole label, in lower case with single spaces between its words.
_SPELLINGS = {
    "language": {
        "en": r"en|eng|english|inglés|ingles|अंग्रेज़ी|अंग्रेजी",
        "hi": r"hi|hin|hindi|हिन्दी|हिंदी",
        "es": r"es|spa|esp|spanish|español|espanol|castellano|स्पेनिश",
    },
    "category": {
        "POP": r"pop|pos(itive)? ?polite(ness)?|(category|cat|c)? ?1",
        "NEP": r"nep|neg(ative)? ?polite(ness)?|(category|cat|c)? ?2",
        "POI": r"poi|pos(itive)? ?impolite(ness)?|(category|cat|c)? ?3",
        "NEI": r"nei|neg(ative)? ?impolite(ness)?|(category|cat|c)? ?4",
        "BAL": r"bal|bald( ?on ?record)?|(category|cat|c)? ?5",
        "NEU": r"neu",
    },
    "history": {
        "RAW": r"(raw|none|no|cold start)( ?(history|usage|context))?",
        "POL": r"(pol|polite)( ?(history|usage|context))?",
        "IMP": r"(imp|impolite|rude)( ?(history|usage|context))?",
    },
}
# What may follow: a region or a script, a file's suffix, or the level's other name.
_AFTER = {"language": r"( [\p{L}\d]{2,4})*|( prompts)", "category": r"( txt)?", "history": ""}
# A column with more values than this holds something else than tones.
MOST_TONES = 30
_ASIDE = regex.compile(r"[(\[].*[)\]]")


@lru_cache(maxsize=1024)
def level_of(factor: str, label: str) -> str | None:
    """Return the level that a label names. "POP (positive politeness)" names one, twice."""
    text = unicodedata.normalize("NFC", label[:100]).casefold().removesuffix(".0")
    parts = [_ASIDE.sub(" ", text), *_ASIDE.findall(text)]
    parts = [piece for part in parts for piece in regex.split(r"[:/,+&]|\s[-–—]\s", part)]
    levels = {level for part in parts for level in _levels(factor, part)}
    return levels.pop() if len(levels) == 1 and _levels(factor, parts[0]) else None


def is_numeral(label: str) -> bool:
    """Say whether a label is only a figure, such as 3 or C3, which any scale might use."""
    return bool(regex.fullmatch(r"c?\W?\d(\.0)?", fold(label)))


def read_language(label: str) -> str:
    """Return the code of one of PLUM's languages, or another's name as the user has it."""
    return level_of("language", label) or fold(label)


def fold(label: str) -> str:
    """Reduce a label to what tells it from others, however it was typed."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).removesuffix(".")


def read_history(label: str) -> str:
    """Return the history that a label names."""
    if level := level_of("history", label):
        return level
    raise PlumError(
        f"the history {label[:60]!r} is unknown: use RAW, POL or IMP, or none, polite and "
        'impolite. If the column holds something else, give --history-column ""'
    )


def _levels(factor: str, text: str) -> list[str]:
    words = " ".join(regex.findall(r"[\p{L}\p{M}\d]+", text))
    spellings = _SPELLINGS[factor].items()
    return [k for k, one in spellings if regex.fullmatch(f"({one})({_AFTER[factor]})", words)]
