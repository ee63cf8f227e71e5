"""What the reader is given, once it is checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from plum_dataset import PlumError
from plum_metric.inputs import checked_text, column_of, is_missing, rows_of
from plum_metric.matching.options import LETTERS

# Of one accepted spelling. A longer one is a worked answer, which no reply would repeat.
LONGEST_TARGET = 300


@dataclass(frozen=True)
class MatchItem:
    """One reply. `target` holds the accepted spellings, or the letter of the right option."""

    response: str
    target: tuple[str, ...]
    choices: tuple[str, ...]
    language: str
    # Without its tone. Its own numbers are less likely to be the answer.
    question: str = ""


def make_match_items(
    responses: Iterable[str],
    targets: Iterable[Any],
    choices: Iterable[Iterable[Any] | None] | None,
    language: str | Iterable[str | None] | None,
    questions: Iterable[str | None] | None,
) -> list[MatchItem]:
    """Validate every row before any is read. Rows are counted from 0."""
    optional = {"choices": choices, "language": language, "questions": questions}
    return rows_of(_item, responses, {"targets": targets}, optional)


def checked_choices(choices: Any) -> tuple[str, ...]:
    """Validate one question's options."""
    if is_missing(choices):
        return ()
    found = tuple(_text("an option", one) for one in column_of("each row's choices", choices))
    if len(found) == 1 or len(found) > len(LETTERS):
        raise PlumError(f"a question takes 2 to {len(LETTERS)} options, not {len(found)}")
    return found


def checked_target(target: Any, choices: Sequence[str] = ()) -> tuple[str, ...]:
    """Validate a right answer: one value, or a list of accepted spellings."""
    is_list = isinstance(target, Iterable) and not isinstance(target, str | bytes)
    given = column_of("a list of targets", target) if is_list else [target]
    if choices:
        letters = {_letter(one, choices) for one in given if not is_missing(one)}
        if len(letters) > 1:
            raise PlumError("the target names several options, and only one can be right")
        spellings = list(letters)
    else:
        spellings = [_text("the target", one) for one in given if not is_missing(one)]
    if not any(spellings):
        raise PlumError("the target is empty")
    if len(shortest := min(filter(None, spellings), key=len)) > LONGEST_TARGET:
        raise PlumError(
            f"the target has {len(shortest):,} characters, past the limit of {LONGEST_TARGET}: "
            "give the short answer alone"
        )
    return tuple(dict.fromkeys(filter(None, spellings)))


def _letter(target: Any, choices: Sequence[str]) -> str:
    """A string is an option's letter or its text, and a whole number its place, from 0."""
    letters, text = LETTERS[: len(choices)], _text("the target", target)
    is_place = isinstance(target, Integral) and not isinstance(target, bool)
    if is_place and 0 <= int(target) < len(choices):
        return letters[int(target)]
    if len(bare := text.strip("(). ")) == 1 and bare in letters:
        return bare
    for alike in (str.strip, str.casefold):
        if alike(text) in (texts := list(map(alike, choices))):
            return letters[texts.index(alike(text))]
    if len(bare) == 1 and bare.upper() in letters:
        return bare.upper()
    raise PlumError(
        f"the target {text[:40]!r} is none of the {len(choices)} options: give its letter, "
        f"A to {letters[-1]}, or its text"
    )


def _text(what: str, value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Real | Decimal) and not is_missing(value):
        text = str(value) if "/" in str(value) else format(Decimal(str(value)).normalize(), "f")
        # With three decimals, its point could be taken for one between thousands.
        return f"{text}0" if len(text.partition(".")[2]) == 3 else text
    return checked_text(what, value).strip()


def _item(response: Any, target: Any, choices: Any, language: Any, question: Any) -> MatchItem:
    options = checked_choices(choices)
    return MatchItem(
        checked_text("the response", response),
        checked_target(target, options),
        options,
        "en" if is_missing(language) else checked_text("the language", language),
        "" if is_missing(question) else checked_text("the question", question),
    )
