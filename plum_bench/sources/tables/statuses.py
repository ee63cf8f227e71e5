"""Reads what a file's status column says of each request."""

import re
from collections.abc import Collection
from http import HTTPStatus

_PLACES = "api|api connection|http|server|internal|internal server|request|connection|network|read"
_FAILURE = re.compile(
    rf"(?:(?:{_PLACES}) ?)?(?:error(?:ed)?|exception|failed|failure|timed? ?out(?: ?error)?)"
    r"|rate ?limit(?:ed| ?exceeded| ?error)?"
    rf"|(?:(?:http|error) ?)?[45]\d\d(?: (?:0|{'|'.join(s.phrase.lower() for s in HTTPStatus)}))?"
)
# Beside one of these, "failed" is a grade of the answer.
_PASSES = frozenset(("pass", "passed", "correct"))
_FAILING_GRADES = ("failed", "failure")


def words_in(cell: str) -> str:
    """Reduce a cell to its words, without any detail after a colon or in brackets."""
    return " ".join(re.findall(r"[^\W_]+", re.split(r"[:(]", cell[:200])[0].casefold()))


def is_grading(values: Collection[str]) -> bool:
    """Say whether a column's values tell right answers from wrong ones."""
    return not _PASSES.isdisjoint(values)


def has_failed(said: Collection[str], grading: bool) -> bool:
    """Say whether a row's request failed. Only a value that is a failure as a whole counts."""
    values = (value for value in said if not (grading and value in _FAILING_GRADES))
    return any(map(_FAILURE.fullmatch, values))
