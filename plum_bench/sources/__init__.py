"""Reads a run, an entry, a table file or a DataFrame as a study."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from plum_bench.sources.combining import combine
from plum_bench.sources.entry.format import MANIFEST
from plum_bench.sources.entry.reading import read_entry_folder
from plum_bench.sources.run import read_run
from plum_bench.sources.tables.studies import read_tables
from plum_bench.sources.tables.table_file import Reading
from plum_bench.sources.tables.values import numbers_in
from plum_bench.study.answer import DESIGN
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.study import Study
from plum_dataset import PlumError

Source = Study | pd.DataFrame | str | Path


def read_study(sources: Sequence[Source], reading: Reading, tones: Sequence[str] = ()) -> Study:
    """Read each source once, and put them side by side. `tones` has one for each table."""
    if not sources:
        raise PlumError("there is nothing to read: give a run, an entry or a table")
    given = [Path(one).expanduser() if isinstance(one, str) else one for one in sources]
    paths = [one.resolve() for one in given if isinstance(one, Path)]
    if len(set(paths)) < len(paths):
        raise PlumError("a source is named twice, which would count its answers twice")
    found = [_folder_study(one) or one if isinstance(one, Path) else one for one in given]
    for one in found:
        if not isinstance(one, Study | pd.DataFrame | Path):
            raise PlumError(f"cannot read a {type(one).__name__}: give a path or a DataFrame")
    # Tables are read together, so that a topic is the same in all of them.
    tables = iter(read_tables([one for one in found if not isinstance(one, Study)], reading, tones))
    study = combine([one if isinstance(one, Study) else next(tables) for one in found])
    return _with_numbers(study, reading.outcome)


def _with_numbers(study: Study, column: str | None) -> Study:
    """Read a column that the user has added as a file's would be read."""
    if column not in study.answers or pd.api.types.is_numeric_dtype(study.answers[column]):
        return study
    if column in (*DESIGN, "model", "prompt", "request", "response"):
        return study
    values = numbers_in(study.answers[column].tolist()).set_axis(study.answers.index)
    return replace(study, answers=study.answers.assign(**{str(column): values}))


def _folder_study(path: Path) -> Study | None:
    """Read a run, one of a run's tables, or an entry. Any other file is a table of its own."""
    if (path / MANIFEST).exists():
        return read_entry_folder(path).study()
    if RunFolder(path).record.exists():
        return read_run(RunFolder(path))
    if not path.is_file():
        raise PlumError(f"{path} is not a run, an entry or a file")
    own = path.absolute()
    for folder in map(RunFolder, own.parents[:2]):
        is_its = own == folder.scores or own.parent == folder.scores_by_signature
        if is_its and folder.record.exists():
            return read_run(folder, path)
    return None
