"""JSON and JSON Lines. Either name may hold either, as `Dataset.to_json` has it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from plum_bench.rows import as_json
from plum_bench.sources.tables import logs
from plum_bench.sources.tables.formats import table as tables
from plum_bench.sources.tables.formats.table import Hints, Table
from plum_dataset import PlumError

_SPACE = re.compile(r"[\s\ufeff]*")


def read(path: Path, hints: Hints) -> Table:
    """Read objects: a line each, in a list, or by column."""
    text = tables.decode(path.read_bytes(), hints.encoding)
    values = list(islice(_values(text), tables.MOST_ROWS + 1))
    notes: list[str] = []
    if len(values) == 1 and (unpacked := _unpacked(values[0][1], hints)):
        inner, notes = unpacked
        values = [(f"item {number}", row) for number, row in enumerate(inner, 1)]
    tables.check_rows(len(values))
    if not values:
        raise PlumError("it is empty")
    for place, row in values:
        if not isinstance(row, dict):
            raise PlumError(f'{place} is not an object such as {{"prompt": ..., "response": ...}}')
    with _as_its_tool_writes():
        rows = logs.with_lm_eval_columns([row for _, row in values])
    columns = list(dict.fromkeys(name for row in rows for name in row))
    return Table(columns, rows, [place for place, _ in values], notes=notes)


def write(table: Table, file: BinaryIO, as_lines: bool) -> None:
    """Write an object a line, inside a list unless `as_lines`."""
    start, between, end = (b"", b"\n", b"\n") if as_lines else (b"[\n", b",\n", b"\n]\n")
    for number, row in enumerate(table.rows):
        text = json.dumps(as_json(row), ensure_ascii=False, default=str)
        file.write((between if number else start) + text.encode(errors="backslashreplace"))
    file.write(end)


@contextmanager
def _as_its_tool_writes() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise PlumError(f"it is not a whole log of lm-eval or Inspect ({error!r})") from None


def _values(text: str) -> Iterator[tuple[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    line, counted, end = 1, 0, 0
    while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise PlumError(f"line {error.lineno} is not JSON: {error.msg}") from None
        except (ValueError, RecursionError) as error:
            raise PlumError(f"line {line}: {error}") from None
        yield f"line {line}", value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        tables.check_names(name for name, _ in pairs)
    return found


def _unpacked(value: Any, hints: Hints) -> tuple[list[Any], list[str]] | None:
    """Return the rows inside a file's only value, with any note; None if it is itself a row."""
    if logs.is_inspect_log(value):
        with _as_its_tool_writes():
            return logs.inspect_rows(value), []
    if isinstance(value, list):
        is_chats = value and all(isinstance(one, list) for one in value)
        return [{"messages": one} for one in value] if is_chats else value, []
    if not isinstance(value, dict):
        return None
    holders = [
        name
        for name, rows in value.items()
        if isinstance(rows, list) and rows and isinstance(rows[0], dict)
        if hints.is_header(list(rows[0]))
    ]
    if len(holders) > 1:
        raise PlumError(f"{holders[0]!r} and {holders[1]!r} both hold answers: give each a file")
    if holders:
        return value[holders[0]], [f"Only the list {holders[0]!r} is read."] if len(
            value
        ) > 1 else []
    return (rows, []) if hints.is_header(list(value)) and (rows := _by_column(value)) else None


def _by_column(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """Read a list per column, or an object per column as pandas writes."""
    if not all(isinstance(cells, list | dict) for cells in columns.values()):
        return []
    keyed = {n: dict(enumerate(c)) if isinstance(c, list) else c for n, c in columns.items()}
    first, *others = keyed.values()
    if any(isinstance(cell, dict) and {"role", "from"} & cell.keys() for cell in first.values()):
        return []  # One chat.
    if any(cells.keys() != first.keys() for cells in others):
        raise PlumError("its columns do not have the same rows: write an object per answer")
    return [{name: cells[key] for name, cells in keyed.items()} for key in first]
