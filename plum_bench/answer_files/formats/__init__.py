"""Reads and writes a table in the format that a file's name implies."""

from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from plum_bench.answer_files.formats.table import Hints, Table, check_size
from plum_dataset.errors import PlumError, placed

# By suffix: the module, which is imported only when needed, and its `write`'s last arguments.
FORMATS: dict[str, tuple[Any, ...]] = {
    ".csv": ("delimited", ","),
    ".tsv": ("delimited", "\t"),
    # Excel's name for "Unicode Text".
    ".txt": ("delimited", "\t"),
    ".json": ("json_rows", False),
    ".jsonl": ("json_rows", True),
    ".ndjson": ("json_rows", True),
    ".parquet": ("parquet",),
    ".xlsx": ("workbook",),
}


def read_table(path: Path, hints: Hints) -> Table:
    """Read all of a file's rows, or say what keeps one from being read."""
    if not path.is_file():
        raise PlumError(f"there is no file {path}")
    with placed(path):
        check_size(path.stat().st_size)
        table: Table = _format(path)[0].read(path, hints)
    return table


def write_table(table: Table, path: Path, file: BinaryIO) -> None:
    """Write to `file`, in the format of `path`."""
    with placed(path):
        module, *options = _format(path)
        module.write(table, file, *options)


def _format(path: Path) -> tuple[Any, ...]:
    if (suffix := path.suffix.lower()) not in FORMATS:
        raise PlumError(f"its name does not tell its format: use one of {', '.join(FORMATS)}")
    module, *options = FORMATS[suffix]
    return import_module(f"{__name__}.{module}"), *options
