"""Parquet."""

import re
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
from pyarrow import compute, parquet

from plum_bench.sources.tables.formats import table as tables
from plum_bench.sources.tables.formats.table import Hints, Table, as_text
from plum_dataset.errors import PlumError, one_line
from plum_metric.text.words import without_surrogates

# What the smallest value takes once it is read.
_VALUE_BYTES = 8


def read(path: Path, hints: Hints) -> Table:
    """Read the rows, and keep their types for a Parquet output."""
    try:
        with parquet.ParquetFile(path) as file:
            tables.check_rows(file.metadata.num_rows)
            _check_unpacked_size(path, file)
            stored = file.read()
        rows = stored.to_pylist()
    except pa.ArrowException as error:
        raise PlumError(f"it cannot be read as Parquet: {one_line(error)}") from None
    tables.check_names(stored.column_names)
    places = [f"row {number}" for number in range(1, len(rows) + 1)]
    types = {field.name: field.type for field in stored.schema}
    return Table(stored.column_names, rows, places, types=types)


def _check_unpacked_size(path: Path, file: Any) -> None:
    """Count without unpacking: a value that is stored once may stand in any number of rows."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    tables.check_size(sum(chunk.total_uncompressed_size for chunk in chunks), "unpacks to")
    widths = {column.path: max(column.length, _VALUE_BYTES) for column in file.schema}
    size = sum(chunk.num_values * widths[chunk.path_in_schema] for chunk in chunks)
    tables.check_size(size, "unpacks to over")
    texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
    if not texts:
        return
    # Arrow can leave text as a dictionary, unless it is stored as differences from the last.
    names = {chunk.path_in_schema for chunk in texts}
    unfit = {c.path_in_schema for c in texts if any("DELTA" in kind for kind in c.encodings)}
    longest = max(
        (c.total_uncompressed_size for c in texts if c.path_in_schema in unfit), default=1
    )
    rows_at_once = min(max(tables.MOST_BYTES // longest // 2, 1), tables.MOST_ROWS)
    with parquet.ParquetFile(path, read_dictionary=list(names - unfit)) as packed:
        for group in range(packed.num_row_groups):
            for batch in packed.iter_batches(rows_at_once, [group]):
                size += sum(map(_text_bytes, batch.columns))
                tables.check_size(size, "unpacks to over")


def _text_bytes(array: Any) -> int:
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    if pa.types.is_nested(array.type):
        return _text_bytes(array.values)
    is_packed = pa.types.is_dictionary(array.type)
    values = array.dictionary if is_packed else array
    if not re.search("string|binary", str(values.type)):
        return 0
    lengths = compute.binary_length(values.cast(pa.large_binary()))
    return int(compute.sum(lengths.take(array.indices) if is_packed else lengths).as_py() or 0)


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
