"""Reads and writes a table in the format that a file's name implies."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

from plum_bench.sources.tables.formats import delimited, json_rows
from plum_bench.sources.tables.formats.table import Hints, Table, check_size
from plum_dataset.errors import PlumError, placed

_Format = tuple[Callable[[Path, Hints], Table], Callable[[Table, BinaryIO], None]]


def read_table(path: Path, hints: Hints) -> Table:
    """Read all of a file's rows, or say what keeps one from being read."""
    if not path.is_file():
        raise PlumError(f"there is no file {path}")
    with placed(path):
        check_size(path.stat().st_size)
        return _format(path)[0](path, hints)


def write_table(table: Table, path: Path, file: BinaryIO) -> None:
    """Write to `file`, in the format of `path`."""
    with placed(path):
        _format(path)[1](table, file)


def _format(path: Path) -> _Format:
    match suffix := path.suffix.lower():
        case ".csv" | ".tsv" | ".txt":  # The last is Excel's name for "Unicode Text".
            return delimited.read, partial(
                delimited.write, delimiter="," if suffix == ".csv" else "\t"
            )
        case ".json" | ".jsonl" | ".ndjson":
            return json_rows.read, partial(json_rows.write, as_lines=suffix != ".json")
        case ".parquet":  # These two take long to import.
            from plum_bench.sources.tables.formats import parquet

            return parquet.read, parquet.write
        case ".xlsx":
            from plum_bench.sources.tables.formats import workbook

            return workbook.read, workbook.write
    raise PlumError(
        "its name does not tell its format: use .csv, .tsv, .json, .jsonl, .parquet or .xlsx"
    )
