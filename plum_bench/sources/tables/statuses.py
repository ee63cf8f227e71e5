"""Reads what a file's status column says of each request."""

import re
from collections.abc import Collection
from http import HTTPStatus

from plum_bench.study.answer import is_cut_off

_PHRASES = "|".join(status.phrase.lower() for status in HTTPStatus)
_CAUSES = "api|connection|http|server|internal|request|network|read|timeout|code"
_FAILURE = re.compile(
    rf"(?:(?:{_CAUSES}) )*(?:error(?:ed)?|exception|failed|failure|timed? ?out)(?: (?:{_CAUSES}))*"
    r"|(?!no)[a-z]+(?:error|exception)|rate ?limit(?:ed| ?exceeded| ?error)?"
    rf"|(?:(?:http|error) ?)?[45]\d\d(?: (?:0|{_PHRASES}))?"
)
# Only these vouch for a blank answer as the model's own.
_SUCCESS = re.compile(
    r"|ok|success(?:ful)?|succeeded|completed?|done|200|no error|stop|empty|refused"
)
# Beside one of these, "failed" is a grade of the answer.
_PASSES = frozenset(("pass", "passed", "correct"))
FAILING_GRADES = ("failed", "failure")


def words_in(cell: str) -> str:
    """Reduce a cell to its words, without any detail after a colon or in brackets."""
    return " ".join(re.findall(r"[^\W_]+", re.split(r"[:(]", cell[:200])[0].casefold()))


def is_grading(values: Collection[str]) -> bool:
    """Say whether a column's values tell right answers from wrong ones."""
    return not _PASSES.isdisjoint(values)


def has_failed(status: str, finish: str, is_blank: bool, grading: bool) -> bool:
    """Say whether a row's request failed. Only a value that is a failure as a whole counts."""
    is_grade = status == "fail" or status in _PASSES or (grading and status in FAILING_GRADES)
    is_doubtful = is_blank and not (_SUCCESS.fullmatch(status) or is_cut_off(status))
    return bool(
        _FAILURE.fullmatch(finish) or (not is_grade and (_FAILURE.fullmatch(status) or is_doubtful))
    )
