"""Reads each question's options and right answer, however a table has laid them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, time, timedelta
from typing import Any

import regex

from plum_bench.sources.tables.columns import column_named, key
from plum_bench.sources.tables.formats.table import SPREADSHEET_ERRORS, Table, as_text, is_null
from plum_bench.sources.tables.list_cells import list_in
from plum_dataset.errors import PlumError, placed
from plum_metric.matching.inputs import checked_choices, checked_target
from plum_metric.matching.options import LETTERS
from plum_metric.matching.sentences import BOXED

_LABEL = regex.compile(r"\(?([A-Za-z])[).:]\s+")
_BEFORE_LABEL = regex.compile(r"[,;]?\s+(?=\(?[B-J][).]\s)")
_WHOLE_NUMBER = regex.compile(r"[0-9]{1,6}(?:\.0)?")
_WORKED_ANSWER = regex.compile(r"(?s).*####\s*(.+)")
# More of a spreadsheet's errors, and arithmetic that it has not computed.
_UNFIT = regex.compile(r"#N/A|#DIV/0!|#NUM!|=[A-Z]*\d[\w.+*/() -]*")
_TRUTHS = {"T": True, "Y": True, "F": False, "N": False}
# Where SQuAD and TriviaQA keep the accepted spellings.
_SPELLINGS = ("text", "value", "aliases")


@dataclass(frozen=True)
class AnswerKey:
    """Both are empty for a question that has neither."""

    choices: tuple[str, ...] = ()
    target: tuple[str, ...] = ()


def answer_keys(table: Table, target: str | None, options: Sequence[str]) -> list[AnswerKey]:
    """Return a key per row. `options` names one column of lists, or a column for each option."""
    choices = []
    for place, row in zip(table.places, table.rows, strict=True):
        with placed(place):
            choices.append(_choices([row.get(name) for name in options]))
    cells = [_by_label(row.get(target or ""), row, options) for row in table.rows]
    cells = _with_one_meaning(table, cells, choices)
    first = _first_number(table, target or "", options, cells, choices)
    keys = []
    for place, cell, own in zip(table.places, cells, choices, strict=True):
        with placed(place):
            keys.append(AnswerKey(own, _target(cell, own, first)))
    return keys


def options_named(columns: Sequence[str], given: str) -> list[str]:
    """Return the columns that `--choices-column` names: one, or several with commas between."""
    names = [given] if given in columns else given.split(",")
    return [column_named(columns, "choices", name) for name in names if name]


def spellings_in(cell: Any) -> list[Any]:
    """Return the accepted answers of a question without options."""
    if isinstance(cell, dict):
        return [one for name in _SPELLINGS if name in cell for one in spellings_in(cell[name])]
    if not isinstance(cell, str):
        return cell if isinstance(cell, list) else [] if is_null(cell) else [cell]
    text = cell.strip()
    if worked := _WORKED_ANSWER.fullmatch(text):
        return [worked[1]]
    if boxed := BOXED.findall(text):
        return boxed[-1:]
    # A list of numbers may be an interval, or a point.
    if regex.fullmatch(r"(?s)\[(?:.*[\"'].*)?\]", text) and (listed := list_in(text)) is not None:
        return listed
    spellings = text.split("|")
    # In a formula, bars enclose something.
    is_formula = "\\" in text or not all(map(str.strip, spellings))
    return [one for one in ([text] if is_formula else spellings) if one]


def _choices(cells: list[Any]) -> tuple[str, ...]:
    options = _listed(cells[0]) if len(cells) == 1 else list(cells)
    while options and not as_text(options[-1]).strip():
        options.pop()
    if not options:
        return ()
    for place, option in enumerate(options):
        _check_is_text(f"option {place + 1}", option)
        if not as_text(option).strip():
            raise PlumError(f"option {place + 1} is empty, and a later one is not: fill it in")
    texts = checked_choices(options)
    labels = [found[1].upper() for text in texts if (found := _LABEL.match(text))]
    is_labelled = "".join(labels) == LETTERS[: len(texts)]
    return tuple(_LABEL.sub("", text, count=1) for text in texts) if is_labelled else texts


def _listed(cell: Any) -> list[Any]:
    if isinstance(cell, dict):  # ARC's has `text` and `label`, and others a key for each option.
        return list(cell["text"] if isinstance(cell.get("text"), list) else cell.values())
    if isinstance(cell, list):
        return list(cell)
    text = as_text(cell).strip()
    if text.startswith("[") and (listed := list_in(text)) is not None:
        return listed
    separator = next((mark for mark in ("\n", "|", ";") if mark in text), None)
    if separator and not text.startswith(("[", "{")):
        return [part for part in text.split(separator) if part.strip()]
    if _LABEL.match(text):
        return _BEFORE_LABEL.split(text)
    if text:
        raise PlumError(
            f"the options {text[:40]!r} are no list: give a JSON list, put | between them, or give "
            "each a column"
        )
    return []


def _by_label(target: Any, row: dict[str, Any], options: Sequence[str]) -> Any:
    """Turn a label that the row gives its options, such as ARC's 1 to 4, into the letter."""
    cell = row.get(options[0]) if len(options) == 1 else None
    labels = list(cell.get("label", cell)) if isinstance(cell, dict) else []
    if isinstance(target, str) and target in labels:
        return LETTERS[labels.index(target)]
    # Or the name of its column, such as `option_c`.
    names = [key(name) for name in options if options[1:] and len(key(name)) > 1]
    if isinstance(target, str) and key(target) in names:
        return LETTERS[names.index(key(target))]
    return target


def _first_number(
    table: Table,
    column: str,
    options: Sequence[str],
    cells: Sequence[Any],
    choices: Sequence[tuple[str, ...]],
) -> int | None:
    """Return the number that a column gives the first option; None if it does not number them."""
    given = [(as_text(cell).strip(), own) for cell, own in zip(cells, choices, strict=True) if own]
    given = [(text, own) for text, own in given if text]
    if not given or not all(_WHOLE_NUMBER.fullmatch(text) for text, _ in given):
        return None
    fits: dict[int | None, int] = {None: sum(t.removesuffix(".0") in own for t, own in given)}
    for first in (0, 1):
        fits[first] = sum(0 <= float(text) - first < len(own) for text, own in given)
    best = [way for way, count in fits.items() if count == max(fits.values())]
    is_mmlus = key(options[0]) == "choices" and "subject" in map(key, table.columns)
    if key(column) == "correctanswernum":  # Belebele's.
        return 1
    if 0 in best and (is_mmlus or regex.search("index|idx", key(column))):
        return 0
    if len(best) == 1 or not max(fits.values()):
        return best[0]
    ways = ["be options themselves" if way is None else f"count from {way}" for way in best]
    raise PlumError(f"the numbers in {column!r} could {' or '.join(ways)}: give letters instead")


def _with_one_meaning(
    table: Table, cells: list[Any], choices: Sequence[tuple[str, ...]]
) -> list[Any]:
    """Settle by the rest of the column what a lone letter is: a truth, a label, or an option."""
    texts = [as_text(cell).strip() for cell in cells]
    if not any(choices) and set(texts) & {"T", "Y"} and set(texts) <= {*_TRUTHS, ""}:
        return [_TRUTHS.get(text) for text in texts]
    given = [(text, own) for text, own in zip(texts, choices, strict=True) if text and own]
    are_labels = all(text in tuple(LETTERS[: len(own)]) for text, own in given)
    if not all(text in own for text, own in given):
        return cells
    found = []
    for place, cell, text, own in zip(table.places, cells, texts, choices, strict=True):
        is_letter = text in own and text in tuple(LETTERS)
        if is_letter and are_labels and LETTERS[own.index(text)] != text:
            raise PlumError(
                f"{place}: the target {text} is both an option and another's letter: reorder them"
            )
        found.append(LETTERS[own.index(text)] if is_letter else cell)
    return found


def _target(cell: Any, choices: tuple[str, ...], first: int | None) -> tuple[str, ...]:
    _check_is_text("target", cell)
    if not choices or isinstance(cell, list):
        return checked_target(given, choices) if (given := spellings_in(cell)) else ()
    if not (text := as_text(cell).strip()):
        return ()
    if first is None:
        label = _LABEL.match(text)  # As in "B) Lyon".
        is_labelled = label and text[label.end() :] in choices and text not in choices
        named = text[label.end() :] if label and is_labelled else checked_target(cell)[0]
        return checked_target(named, choices)
    if not 0 <= (place := int(float(text)) - first) < len(choices):
        raise PlumError(
            f"the target {text} is none of the {len(choices)} options, counted from {first}"
        )
    return (LETTERS[place],)


def _check_is_text(what: str, cell: Any) -> None:
    is_error = isinstance(cell, str) and (cell in SPREADSHEET_ERRORS or _UNFIT.fullmatch(cell))
    if is_error or isinstance(cell, date | time | timedelta):
        raise PlumError(f"a spreadsheet has turned the {what} into {cell}: type it again, as text")
