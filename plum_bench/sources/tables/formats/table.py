"""A file's rows, whatever its format, and the limits on them."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from math import isnan
from typing import Any

import pandas as pd
import webencodings

from plum_bench.rows import records
from plum_dataset import PlumError

# Of a file as stored, and of what it unpacks to.
MOST_BYTES = 1_000_000_000
MOST_ROWS = 1_000_000
# How far down a header is looked for.
HEADER_ROWS = 50

# What Excel leaves of a list that starts with a dash.
SPREADSHEET_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "#ERROR!")

# A row of a spreadsheet, after the place that a message gives it, such as "row 7".
PlacedCells = tuple[str, Sequence[Any]]


@dataclass
class Table:
    """`places` says where in the file each row is. A row of JSON may lack some columns."""

    columns: list[str]
    rows: list[dict[str, Any]]
    places: list[str]
    # Whether the format tells a missing value from an empty text.
    has_nulls: bool = True
    # The Arrow types of a Parquet file's columns.
    types: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Hints:
    """What a reader cannot tell from the file."""

    is_header: Callable[[list[str]], bool]
    encoding: str = "utf-8"
    sheet: str | None = None


def decode(data: bytes, encoding: str) -> str:
    """Return a file's text. A byte order mark outranks `encoding`."""
    try:
        text: str = webencodings.decode(data, encoding, errors="strict")[0]
    except LookupError:
        raise PlumError(f"--encoding {encoding} is unknown: try cp1252 or utf-16") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PlumError(
            f"line {line} is not {error.encoding.upper()} text: save the file as UTF-8 (in Excel, "
            '"CSV UTF-8"), or name its encoding, such as --encoding cp1252'
        ) from None
    return text


def as_text(value: Any) -> str:
    """Write a cell for a format that holds only text."""
    if is_null(value):
        return ""
    nested = isinstance(value, list | dict)
    return json.dumps(value, ensure_ascii=False, default=str) if nested else str(value)


def is_null(value: Any) -> bool:
    """Say whether a value stands for none: pandas writes NaN for that."""
    return value is None or (isinstance(value, float) and isnan(value))


def check_size(size: int, what: str = "has") -> None:
    """Refuse a file, or its contents, past the limit."""
    if size > MOST_BYTES:
        raise PlumError(f"it {what} {size:,} bytes, past the limit of {MOST_BYTES:,}: split it")


def check_rows(count: int) -> None:
    """Refuse more rows than the limit."""
    if count > MOST_ROWS:
        raise PlumError(f"it has more rows than the limit of {MOST_ROWS:,}: split it")


def check_names(names: Iterable[str]) -> None:
    """Refuse a name that is used twice, since one of its values would be lost."""
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise PlumError(f"two columns are called {name[:60]!r}: rename one")


def from_frame(frame: pd.DataFrame) -> Table:
    """Take a DataFrame's rows. An index that has a name counts as a column."""
    check_rows(len(frame))
    places = [f"index {label}" for label in frame.index]
    named = [name for name in frame.index.names if name is not None and name not in frame]
    frame = frame.reset_index(named).rename(columns=str)
    check_names(frame.columns)
    rows = records(frame.astype(object).where(frame.notna(), None))
    # Arrow gives a list, such as one of messages, as an array.
    rows = [{n: v.tolist() if hasattr(v, "tolist") else v for n, v in row.items()} for row in rows]
    return Table(list(frame.columns), rows, places)


def header_place(top: Sequence[PlacedCells], hints: Hints) -> int | None:
    """Find the row that names the columns."""
    names = (list(map(as_text, cells)) for _, cells in top)
    return next((place for place, row in enumerate(names) if hints.is_header(row)), None)


def from_grid(grid: Iterable[PlacedCells], hints: Hints) -> Table:
    """Make a table of a spreadsheet's rows, without its title and its blank rows."""
    filled = (row for row in grid if any(as_text(cell).strip() for cell in row[1]))
    top = list(islice(filled, HEADER_ROWS))
    if not top:
        raise PlumError("it is empty")
    start = header_place(top, hints)
    if start is None:  # The first row that could be one lets the message list the columns.
        start = next((n for n, row in enumerate(top) if sum(map(bool, row[1])) > 1), 0)
        return Table([as_text(cell) for cell in top[start][1]], [], [])
    header = list(map(as_text, top[start][1]))
    body = list(islice(chain(top[start + 1 :], filled), MOST_ROWS + 1))
    check_rows(len(body))
    notes = [f"The header is in {top[start][0]}; what is above it is left out."] if start else []
    if repeats := [place for place, cells in body if list(cells) == header]:
        notes.append(f"The header is there again in {repeats[0]}; such rows are left out.")
        body = [row for row in body if list(row[1]) != header]
    used = {n for _, cells in body for n, cell in enumerate(cells) if cell not in (None, "")}
    header += [""] * (max(used, default=0) + 1 - len(header))
    # As pandas names them.
    names = {n: name or f"Unnamed: {n}" for n, name in enumerate(header) if name or n in used}
    check_names(names.values())
    if unnamed := [n + 1 for n in names if n and not header[n]]:
        notes.append(f"Column {unnamed[0]} has no name, but is filled: is it part of an answer?")
    rows = [{name: cells[n] for n, name in names.items() if n < len(cells)} for _, cells in body]
    return Table(list(names.values()), rows, [place for place, _ in body], False, notes=notes)
