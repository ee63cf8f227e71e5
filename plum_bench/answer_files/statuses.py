"""Reads what a file's status column says of each request."""

import re
from collections.abc import Collection
from http import HTTPStatus

from plum_bench.backends.protocol import Status

_STATUSES: dict[str, Status] = {
    "refused": "refused",
    "refusal": "refused",
    "cut off": "cut_off",
    "length": "cut_off",
    "max tokens": "cut_off",
    "filtered": "filtered",
    "content filter": "filtered",
}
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


def status_of(response: str | None, said: Collection[str], grading: bool) -> Status | None:
    """Return an answer's status, or None if its request failed. Only a whole value counts."""
    marked = next((_STATUSES[value] for value in said if value in _STATUSES), None)
    if marked == "filtered":
        return marked
    values = (value for value in said if not (grading and value in _FAILING_GRADES))
    if any(map(_FAILURE.fullmatch, values)):
        return None
    if response is None:
        return "empty" if "empty" in said else None
    if not response.strip():
        return "empty"
    return marked or "ok"
