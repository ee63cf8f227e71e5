"""Parquet."""

from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import parquet

from plum_bench.answer_files.formats import table as tables
from plum_bench.answer_files.formats.table import Hints, Table, as_text
from plum_dataset.errors import PlumError, one_line
from plum_metric.text.words import without_surrogates


def read(path: Path, hints: Hints) -> Table:
    """Read the rows, and keep their types for a Parquet output."""
    try:
        with parquet.ParquetFile(path) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            tables.check_rows(file.metadata.num_rows)
            tables.check_size(sum(group.total_byte_size for group in groups), "unpacks to")
            stored = file.read()
        rows = stored.to_pylist()
    except pa.ArrowException as error:
        raise PlumError(f"it cannot be read as Parquet: {one_line(error)}") from None
    tables.check_names(stored.column_names)
    places = [f"row {number}" for number in range(1, len(rows) + 1)]
    types = {field.name: field.type for field in stored.schema}
    return Table(stored.column_names, rows, places, types=types)


def write(table: Table, file: BinaryIO) -> None:
    """Write each column with its own type, or as text if its values have none in common."""
    columns = {
        name: _array([row.get(name) for row in table.rows], table.types.get(name))
        for name in table.columns
    }
    try:
        parquet.write_table(pa.table(columns), file)
    except pa.ArrowException as error:
        raise PlumError(f"Parquet cannot hold it ({one_line(error)}): write .jsonl") from None


def _array(values: list[Any], known: Any) -> Any:
    try:
        return pa.array(values, known)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array([None if v is None else without_surrogates(as_text(v)) for v in values])
