"""Excel's xlsx."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from itertools import islice
from math import isfinite
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile

import openpyxl
import xlsxwriter
from openpyxl.utils.escape import unescape

from plum_bench.sources.tables.formats import table as tables
from plum_bench.sources.tables.formats.table import Hints, PlacedCells, Table, as_text
from plum_dataset.errors import PlumError, one_line
from plum_metric.text.words import without_surrogates

# Excel's own limits. Past 15 digits it rounds a number.
_LONGEST_CELL, _MOST_COLUMNS, _LARGEST_EXACT = 32_767, 16_384, 10**15


def read(path: Path, hints: Hints) -> Table:
    """Read the one sheet that has answers, or the one that is named."""
    try:
        with ZipFile(path) as packed:
            tables.check_size(sum(one.file_size for one in packed.infolist()), "unpacks to")
        with warnings.catch_warnings(action="ignore"), closing(_open(path, False)) as book:
            sheet = _chosen_sheet(book, hints)
            table = tables.from_grid(_grid(path, sheet), hints)
    except (PlumError, OSError):
        raise
    except Exception as error:
        raise PlumError(
            f"it cannot be read as xlsx ({one_line(error)}): save it again, without a password"
        ) from None
    if len(book.worksheets) > 1:
        table.notes.append(f"Only the sheet {sheet.title!r} is read.")
    return table


def write(table: Table, file: BinaryIO) -> None:
    """Write text as text, never as a formula or a link."""
    if len(table.columns) > _MOST_COLUMNS:
        raise PlumError(f"Excel holds {_MOST_COLUMNS:,} columns: write another format")
    options = {"default_date_format": "yyyy-mm-dd hh:mm:ss", "use_zip64": True}
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        header = {name: name for name in table.columns}
        for number, row in enumerate([header, *table.rows]):
            for column, name in enumerate(table.columns):
                if _fits_as_it_is(value := row.get(name)):
                    sheet.write(number, column, value)
                elif len(text := without_surrogates(as_text(value))) > _LONGEST_CELL:
                    raise PlumError(
                        f"{name!r} in {['the header', *table.places][number]} has {len(text):,} "
                        f"characters, and Excel holds {_LONGEST_CELL:,}: write another format"
                    )
                elif text.startswith("<r>"):  # XlsxWriter would take it for its own markup.
                    sheet.write_rich_string(number, column, "<", "r", text[2:])
                elif text:
                    sheet.write_string(number, column, text)


def _fits_as_it_is(value: Any) -> bool:
    if isinstance(value, date):
        return value.year >= 1900 and getattr(value, "tzinfo", None) is None
    return isinstance(value, int | float) and isfinite(value) and abs(value) < _LARGEST_EXACT


def _open(path: Path, results: bool) -> Any:
    book = openpyxl.load_workbook(path, read_only=True, data_only=results)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs state too few rows, and the rest would be lost.
    return book


def _chosen_sheet(book: Any, hints: Hints) -> Any:
    titles = ", ".join(repr(sheet.title) for sheet in book.worksheets)
    if hints.sheet is not None:
        if hints.sheet not in book.sheetnames:
            raise PlumError(f"it has no sheet {hints.sheet!r}, only {titles}")
        return book[hints.sheet]
    found = []
    for sheet in book.worksheets:
        top = [("", row) for row in islice(sheet.values, tables.HEADER_ROWS)]
        if tables.header_place(top, hints) is not None:
            found.append(sheet)
    if len(found) > 1:
        raise PlumError(f"several sheets hold answers: choose one of {titles} with --sheet")
    return (found or book.worksheets)[0]


def _shown(cell: Any) -> Any:
    """Excel keeps 007 as 7, with a format of zeros."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return f"{cell.value:0{len(cell.number_format)}}"
    return cell.value


def _grid(path: Path, sheet: Any) -> Iterator[PlacedCells]:
    """A formula gives its result. One without any was text, such as "=) Hello", and stays so."""
    rows, formulas, size = [], [], 0
    for number, cells in enumerate(sheet.rows):
        rows.append(list(map(_shown, cells)))
        # A text is stored once, however many cells show it.
        size += sum(len(value) for value in rows[-1] if isinstance(value, str))
        tables.check_size(size, "unpacks to over")
        formulas += [(number, n) for n, cell in enumerate(cells) if cell.data_type == "f"]
    if formulas:
        with closing(_open(path, True)) as book:
            stored = list(book[sheet.title].rows)
        results = {(r, c): stored[r][c] for r, c in formulas if stored[r][c].data_type != "e"}
        # A program that writes formulas without computing them stores nothing, or 0.
        if any(cell.value or cell.data_type != "n" for cell in results.values()):
            for (r, c), cell in results.items():
                rows[r][c] = cell.value
    for number, row in enumerate(rows, 1):
        typed = (getattr(value, "text", value) for value in row)
        yield f"row {number}", [unescape(v) if isinstance(v, str) else v for v in typed]
