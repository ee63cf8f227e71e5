"""The columns that `plum score` adds to a file: writing them, and reading them back."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pandas as pd

from plum_bench.measures import measures_for
from plum_bench.measures.table import check_scores, plain, stored_types
from plum_bench.sources.tables.columns import key
from plum_bench.sources.tables.formats.table import Table, as_text
from plum_bench.sources.tables.table_file import LAYOUT, PREFIX, Layout, Reading, Row, TableFile
from plum_bench.sources.tables.values import numbers_in
from plum_bench.study.answer import KEY_FIELDS
from plum_bench.study.migrations import first_text_hash, is_first_text_hash, with_signatures
from plum_dataset.errors import PlumError, placed

_AGAIN = "run `plum score` on the file"


def added_columns(file: TableFile) -> dict[str, str]:
    """Return each column that PLUM has added to a file, by its plain name."""
    if file.prefix is None:
        return {}
    prefix, table = file.prefix, file.table
    # A column that an earlier release did not write is the user's, whatever it is called.
    names = ["text_hash"]
    for measure in measures_for():
        signatures = (as_text(row.get(prefix + measure.signature_column)) for row in table.rows)
        signature = next(filter(None, signatures), "")
        if signature or not measure.is_optional:
            names += measure.columns_under(signature)
            names += [measure.placebo_column, measure.signature_column]
    return {name: prefix + name for name in names if prefix + name in table.columns}


def reserved_names(added: Collection[str]) -> set[str]:
    """Name PLUM's columns in a file. Those of an optional measure that it lacks are the user's."""
    absent = [
        one for one in measures_for() if one.is_optional and one.signature_column not in added
    ]
    return set(stored_types()) - {n for one in absent for n in (*one.columns, one.signature_column)}


def with_results(file: TableFile, scores: pd.DataFrame) -> Table:
    """Return the file's rows and columns plus the scores, which replace any earlier ones."""
    table, earlier = file.table, {LAYOUT, *added_columns(file).values()}
    kept = [name for name in table.columns if name not in earlier]
    taken, prefix = set(map(key, kept)), ""
    while any(key(prefix + name) in taken for name in reserved_names(scores.columns)):
        prefix += PREFIX
    types = {name: kind for name, kind in stored_types().items() if name in scores}
    added = scores.astype({n: kind for n, kind in types.items() if kind != "str"}).add_prefix(
        prefix
    )
    if "language" not in file.roles and "language" not in taken:
        added.insert(0, "language", [row.answer.language for row in file.rows])
    if file.layout != Layout():
        added[LAYOUT] = file.layout.model_dump_json()
    rows = [{n: value for n, value in row.items() if n not in earlier} for row in table.rows]
    for name, column in added.items():  # A column at a time, so that no second table is made.
        for row, cell in zip(
            file.rows, column.astype(object).where(column.notna(), None), strict=True
        ):
            rows[row.index][str(name)] = cell
    types = {name: kind for name, kind in table.types.items() if name in kept}
    return replace(table, columns=[*kept, *added.columns], rows=rows, types=types)


def is_output_for(file: TableFile, path: Path) -> bool:
    """Say whether `path` is a scored file with no column but this file's and PLUM's."""
    try:
        earlier = TableFile(path, Reading(), to_score=True)
    except PlumError:
        return False
    ours = {LAYOUT, "language", *added_columns(earlier).values(), *file.table.columns}
    return earlier.prefix is not None and set(earlier.table.columns) <= ours


def stored_scores(file: TableFile, design: pd.DataFrame) -> pd.DataFrame:
    """Return a scored file's added columns, a row per answer, once they are checked."""
    types, columns = stored_types(), {}
    with placed(file.name):
        for name, column in added_columns(file).items():
            cells = [as_text(row.cells.get(column)).strip() for row in file.rows]
            if types[name] == "str":
                columns[name] = pd.Series([cell or None for cell in cells], dtype=object)
                continue
            # A count has no decimals, so a comma in one can only separate thousands.
            values = numbers_in(
                [c.replace(",", "" if types[name] == "Int64" else ".") for c in cells]
            )
            numbers = pd.to_numeric(values, errors="coerce")
            for row, cell, is_null in zip(file.rows, cells, numbers.isna(), strict=True):
                if cell and is_null:
                    raise PlumError(f"{row.place}: {name} is {cell[:30]!r}: {_AGAIN} again")
            columns[name] = numbers if types[name] == "float64" else numbers.round()
        scores = with_signatures(
            pd.DataFrame(columns).astype({n: types[n] for n in columns if types[n] != "str"})
        )
        _check_rows(file, scores)
        check_scores(scores.join(design[list(KEY_FIELDS)]), [row.place for row in file.rows])
    return plain(scores.drop(columns="text_hash", errors="ignore"))


def _check_rows(file: TableFile, scores: pd.DataFrame) -> None:
    """Each score must be of its row's text, and each answer must have one."""
    if "text_hash" not in scores:  # A study's own DataFrame has none.
        return
    main = measures_for()[0]
    has_scores = scores.get(main.main_column, scores["text_hash"]).notna()
    for row, stored, is_scored in zip(file.rows, scores["text_hash"], has_scores, strict=True):
        is_same = _is_scored_text(row, stored or "")
        if is_scored and not is_same:
            raise PlumError(f"{row.place}: its text is not what was scored: {_AGAIN}")
        # Release 0.2.0 took more statuses for failures, and left those rows unscored.
        was_failure = is_same and is_first_text_hash(stored) and file.label("status", row.cells)
        if row.answer.status and main.covers(row.answer) and not (is_scored or was_failure):
            raise PlumError(f"{row.place}: the answer has no score: {_AGAIN}")


def _is_scored_text(row: Row, stored: str) -> bool:
    if is_first_text_hash(stored):
        return stored == first_text_hash(row.answer.prompt, row.raw)
    return stored == row.answer.text_hash
