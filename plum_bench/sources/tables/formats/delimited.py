"""CSV and TSV."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from plum_bench.sources.tables.formats import table as tables
from plum_bench.sources.tables.formats.table import Hints, PlacedCells, Table, as_text
from plum_bench.spreadsheets import as_typed, inert
from plum_dataset import PlumError
from plum_metric.profiles import is_signature

_DELIMITERS = ",;\t|"
_LONGEST_HEADER = 20_000
_QUOTING = 'put a cell with a separator, a line break or a " in quotes, and double each " in it'


def read(path: Path, hints: Hints) -> Table:
    """Read every cell as text."""
    text = tables.decode(path.read_bytes(), hints.encoding)
    csv.field_size_limit(tables.MOST_BYTES)
    table = tables.from_grid(_rows(text, _separator(text, hints), hints), hints)
    if any(
        is_signature(cell) for row in table.rows[:10] for cell in row.values()
    ):  # So `write` made it.
        table.columns = list(map(as_typed, table.columns))
        table.rows = [{as_typed(k): as_typed(v) for k, v in row.items()} for row in table.rows]
    return table


def write(table: Table, file: BinaryIO, delimiter: str) -> None:
    """Write UTF-8 with a byte order mark, without which Excel garbles Hindi."""
    text = io.TextIOWrapper(file, "utf-8-sig", "backslashreplace", newline="")
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(map(inert, table.columns))
    writer.writerows([inert(as_text(row.get(n))) for n in table.columns] for row in table.rows)
    text.detach()


def _separator(text: str, hints: Hints) -> str:
    """Sniff the header's line alone: a title or an answer would mislead the sniffer."""
    found = []
    for line in islice(io.StringIO(text[: 10 * _LONGEST_HEADER], newline=""), tables.HEADER_ROWS):
        with suppress(csv.Error):
            header = line[:_LONGEST_HEADER].replace('"', "")
            dialect = csv.Sniffer().sniff(header, _DELIMITERS)
            found.append(dialect.delimiter + " " * dialect.skipinitialspace)
            if hints.is_header(header.split(found[-1])):
                return found[-1]
    return found[0] if found else ","


def _rows(text: str, separator: str, hints: Hints) -> Iterator[PlacedCells]:
    """Refuse a row of another width than the header: its cells could be under any column."""
    lines, spaced = io.StringIO(text, newline="").readlines(), separator.endswith(" ")
    reader = csv.reader(lines, delimiter=separator[0], skipinitialspace=spaced, strict=True)
    line, named, width = 1, 0, 0
    try:
        for number, cells in enumerate(reader, 1):
            filled = max((n for n, cell in enumerate(cells, 1) if cell.strip()), default=0)
            if width and filled and (len(cells) < named or filled > width):
                raise PlumError(
                    f"row {number}, at line {line}, has {len(cells)} cells, and the header "
                    f"{width}: {_QUOTING}"
                )
            own = lines[line - 1 : reader.line_num]
            if (
                width > 1
                and own[1:]
                and all(one.count("\t") == width - 1 for one in own)
                and separator == "\t"
            ):
                raise PlumError(f"line {line} opens a quote that takes in whole rows: {_QUOTING}")
            if not width and hints.is_header(cells):
                named, width = filled, len(cells)
            # A spreadsheet counts rows, and a cell may span lines.
            yield f"row {number}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise PlumError(f"line {line} has a stray quote ({error}): {_QUOTING}") from None
