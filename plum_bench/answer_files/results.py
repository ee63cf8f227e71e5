"""The columns that `plum score` adds to a file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from plum_bench.answer_files.answers import LAYOUT, PREFIX, AnswerFile, Layout
from plum_bench.answer_files.columns import key
from plum_bench.answer_files.formats.table import Table
from plum_bench.run.score_table import PLACEBO
from plum_dataset import PlumError
from plum_metric import SCORES, TRAITS

ADDED = (*SCORES, *TRAITS, PLACEBO, "text_hash", "signature")


def with_results(file: AnswerFile, results: Sequence[dict[str, Any]]) -> Table:
    """Return the file's rows and columns plus the results, which replace any earlier ones."""
    table, prefix = file.table, file.prefix
    earlier = {LAYOUT} | ({prefix + name for name in ADDED} if prefix is not None else set())
    kept = [name for name in table.columns if name not in earlier]
    taken, prefix = set(map(key, kept)), ""
    while any(key(prefix + name) in taken for name in ADDED):
        prefix += PREFIX
    names = [name for name in ADDED if name != PLACEBO or any(name in one for one in results)]
    has_language = "language" in file.roles or "language" in taken
    layout = {LAYOUT: file.layout.model_dump_json()} if file.layout != Layout() else {}
    rows = [
        {name: value for name, value in row.items() if name not in earlier}
        | ({} if has_language else {"language": answer.item.language})
        | {prefix + name: result.get(name) for name in names}
        | layout
        for row, answer, result in zip(table.rows, file.answers, results, strict=True)
    ]
    columns = list(dict.fromkeys([*kept, *rows[0]]))
    types = {name: kind for name, kind in table.types.items() if name in kept}
    return replace(table, columns=columns, rows=rows, types=types)


def is_output_for(file: AnswerFile, path: Path) -> bool:
    """Say whether `path` is a scored file with no column but this file's and PLUM's."""
    try:
        earlier = AnswerFile(path)
    except PlumError:
        return False
    if earlier.prefix is None:
        return False
    ours = {LAYOUT, "language", *(earlier.prefix + name for name in ADDED)}
    return set(earlier.table.columns) <= ours | set(file.table.columns)
