"""Reads tables as studies."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from plum_bench.measures.table import lacks_placebo
from plum_bench.sources.tables.columns import key
from plum_bench.sources.tables.design import place
from plum_bench.sources.tables.scored import added_columns, reserved_names, stored_scores
from plum_bench.sources.tables.statuses import FAILING_GRADES
from plum_bench.sources.tables.table_file import LAYOUT, Reading, TableFile
from plum_bench.sources.tables.values import numbers_in
from plum_bench.study.answer import Answer
from plum_bench.study.study import PLACE, TOPIC_NAME, Model, Study, frame_of, without_folders
from plum_bench.wording import counted
from plum_dataset import PlumError

_ELSEWHERE = "was run elsewhere, so PLUM cannot vouch for its settings or its histories"
# Goes before the name of a column of the user's that is called like one of PLUM's.
_OWN = "own_"


def read_tables(
    sources: Sequence[Path | pd.DataFrame], reading: Reading, tones: Sequence[str]
) -> list[Study]:
    """Return a study per table. No model is loaded, unless PLUM's own scores are to be analysed."""
    if tones and len(tones) != len(sources):
        raise PlumError(
            f"--tones takes one name for each table, not {len(tones)} for {len(sources)}"
        )
    files = [
        TableFile(source, replace(reading, tone=tone), to_score=False)
        for source, tone in zip_longest(sources, tones)
    ]
    for file in files:
        _check_status_is_no_grade(file, reading.outcome)
    if not files:
        return []
    wants_scores = all(_is_a_score(reading.outcome, file) for file in files)
    placed = place(files, check_topics=wants_scores)
    return [
        _study(file, answers, names, [_ELSEWHERE, *placed.notes])
        for file, answers, names in zip(files, placed.answers, placed.topic_names, strict=True)
    ]


def _is_a_score(outcome: str | None, file: TableFile) -> bool:
    """Say whether the outcome is a column that PLUM added, with or without its prefix."""
    added = added_columns(file)
    own = set(file.table.columns) - set(file.roles.values())
    return bool(added) and outcome in (None, *added.values(), *(added.keys() - own))


def _check_status_is_no_grade(file: TableFile, outcome: str | None) -> None:
    """Beside "success", "failed" may mean a wrong answer. Leaving those out would give 100%."""
    column = next((name for name in file.table.columns if key(name) == key(outcome or "")), None)
    said = {file.label("status", row.cells).casefold() for row in file.rows if row.has_failed}
    if not (column and said and said <= set(FAILING_GRADES)) or "status" in file.layout.columns:
        return
    values = numbers_in([row.cells.get(column) for row in file.rows])
    failed = pd.Series([row.has_failed for row in file.rows])
    if values[failed].eq(0).all() and values[~failed].dropna().eq(1).all():
        status = file.roles["status"]
        raise PlumError(
            f"{file.name}: {status!r} says failed exactly where {column} is false. If it grades "
            'the answers, give --status-column "". If those requests failed, give '
            f"--status-column {status!r}"
        )


def _study(file: TableFile, answers: list[Answer], topics: list[str], notes: list[str]) -> Study:
    frame = frame_of(answers).assign(**{TOPIC_NAME: topics, PLACE: [r.place for r in file.rows]})
    names = {answer.model for answer in answers}
    # Two models may differ in nothing but their folders.
    short = {name: without_folders(name) for name in names}
    short = short if len(set(short.values())) == len(names) else {name: name for name in names}
    frame.insert(0, "model", [short[answer.model] for answer in answers])
    if "frame" in file.roles:
        frame["frame"] = [file.label("frame", row.cells) or None for row in file.rows]
    added = added_columns(file)
    renamed = {column: name for name, column in added.items() if column != name}
    taken = {*frame.columns, "frame", *reserved_names(added)}
    if added:
        frame = frame.join(stored_scores(file, frame))
    has_failed = pd.Series([row.has_failed for row in file.rows])
    used = {LAYOUT, *file.roles.values(), *added.values()}
    for column in (column for column in file.table.columns if column not in used):
        if column in taken:
            renamed[column] = _OWN + column
        values = numbers_in([row.cells.get(column) for row in file.rows])
        # A failed request has no outcome, whatever its row says.
        is_numeric = values.dtype != object
        frame[renamed.get(column, column)] = values.mask(has_failed) if is_numeric else values
    has_text = "response" in file.roles or "messages" in file.roles
    models = []
    for name, rows in frame.groupby("model", sort=False):
        own, remarks = [answers[row] for row in rows.index], list(notes)
        absent = (rows["status"].isna() & ~has_failed[rows.index]).sum()
        if has_text and not added and 0 < absent < len(rows):
            remarks.append(f"has {counted(absent, 'blank answer')}, which may be failed requests")
        if failures := has_failed[rows.index].sum():
            column = file.roles.get("status") or file.roles["finish"]
            remarks.append(f"has {counted(failures, 'failed request')}, by the column {column!r}")
        models.append(
            Model(str(name), Path(file.name).name, tuple(remarks), lacks_placebo(own, rows))
        )
    file_notes = tuple(f"{Path(file.name).name}: {note}" for note in file.table.notes)
    return Study(frame, tuple(models), file_notes, renamed)
