"""Reads the run folders that a report covers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from plum_bench.analysis.grid import FACTORS
from plum_bench.run.folder import RunFolder
from plum_bench.run.journal import Line, read_lines
from plum_bench.run.plan import KEY_FIELDS, Key
from plum_bench.run.record import RunRecord, read_record
from plum_dataset.errors import PlumError, one_line
from plum_metric import COMPONENTS

_SCORES = ("cqs", *COMPONENTS)
_COLUMNS = (
    dict.fromkeys(("id", *FACTORS, "topic", "status", "signature"), "str")
    | dict.fromkeys(("number", "repeat", "words"), "int64")
    | dict.fromkeys(_SCORES, "float64")
    | dict.fromkeys(("refused", "wrong_language"), "bool")
)


@dataclass(frozen=True)
class Runs:
    """Every run's scores in one table, its answers by label, and what a reader should know."""

    scores: pd.DataFrame
    answers: dict[str, dict[Key, Line]]
    notes: list[str]


def read_runs(paths: Sequence[Path]) -> Runs:
    """Read run folders, or files in their `scores/`."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise PlumError("a run is named twice, which would count its answers twice")
    folders = [_folder_of(path) for path in paths]
    records = [read_record(folder.record) for folder in folders]
    labels = _labels(records, folders)
    tables, answers, notes = [], {}, []
    for path, folder, record, label in zip(paths, folders, records, labels, strict=True):
        scores = read_scores(folder.scores if path.is_dir() else path)
        answers[label] = read_lines(folder.responses)
        tables.append(scores.assign(model=label))
        if (unscored := len(answers[label]) - len(scores)) > 0:
            notes.append(f"{label} has {unscored:,} answers that are not scored yet, and left out.")
        if missing := max([0, *(v.missing(answers[label].values()) for v in record.visits)]):
            notes.append(f"{label} is missing {missing:,} of the answers that were asked for.")
        departures, limit = record.settings.departures(), record.settings.max_tokens
        overlong = sum(_answer_tokens(line) > limit for line in answers[label].values())
        if overlong and record.settings.reasoning_tokens:
            departures.append(f"{overlong:,} answers ran on into the budget for reasoning")
        if departures:
            notes.append(f"{label} is off the standard protocol: {'; '.join(departures)}.")
    return Runs(pd.concat(tables, ignore_index=True), answers, notes)


def read_scores(path: Path) -> pd.DataFrame:
    """Read a `scores.csv`, refusing one that is not as PLUM wrote it."""
    if not path.exists():
        raise PlumError(f"there is no {path}: finish the run with `plum run`, which scores it")
    damaged = f"{path} is not as PLUM wrote it ({{}}): the same `plum run` writes it again"
    try:
        scores = pd.read_csv(path, dtype=_COLUMNS)
    except ValueError as error:
        raise PlumError(damaged.format(one_line(error))) from None
    if lacking := [name for name in _COLUMNS if name not in scores]:
        raise PlumError(damaged.format(f"no comma-separated column {lacking[0]!r}"))
    if scores.empty:
        raise PlumError(damaged.format("no rows"))
    mean = scores[list(COMPONENTS)].mean(axis=1)
    faults = {
        "an empty cell": scores[list(_COLUMNS)].isna().any(axis=1),
        "an answer twice": scores.duplicated(list(KEY_FIELDS)),
        "a CQS that is not its components' mean": ~np.isclose(scores["cqs"], mean, 0, 1e-6),
        **{f"an unknown {name}": ~scores[name].isin(levels) for name, levels in FACTORS.items()},
    }
    for fault, rows in faults.items():
        if rows.any():
            raise PlumError(damaged.format(f"{fault} in line {np.argmax(rows) + 2}"))
    return scores


def _answer_tokens(line: Line) -> int:
    """Count a reply's tokens apart from reasoning; 0 where that cannot be told."""
    reasoning = line.get("reasoning_tokens") or 0
    return (
        0
        if line.get("reasoning") and not reasoning
        else (line.get("output_tokens") or 0) - reasoning
    )


def _folder_of(path: Path) -> RunFolder:
    for folder in map(RunFolder, [path] if path.is_dir() else path.absolute().parents[:2]):
        if path.exists() and folder.record.exists():
            return folder
    raise PlumError(f"{path} is not a run: give a folder that `plum run` wrote")


def _labels(records: list[RunRecord], folders: list[RunFolder]) -> list[str]:
    """Name each run by its model, and by its folder too where that is not enough."""
    labels = [_short_name(record) for record in records]
    for extras in ([folder.path.resolve().name for folder in folders], range(1, len(labels) + 1)):
        counts = Counter(labels)
        labels = [
            label if counts[label] == 1 else f"{label} ({extra})"
            for label, extra in zip(labels, extras, strict=True)
        ]
    return labels


def _short_name(record: RunRecord) -> str:
    # A report is for sharing, so it does not say where on a disk a model lies.
    prefix, _, name = record.model.partition(":")
    is_path = record.identity.get("weights", "").startswith("folder@") or Path(name).is_absolute()
    return f"{prefix}:{Path(name).name}" if is_path else record.model
