"""A stored table of scores: reading it back, with every row checked.

Which measures it has is told by its signature columns, so an older table needs no newer measure.
"""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from plum_bench.measures import measures_for
from plum_bench.measures.measure import Measure
from plum_bench.study.answer import DESIGN, KEY_FIELDS, Answer
from plum_bench.wording import name_rows
from plum_dataset.errors import PlumError, one_line
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES, Profile

_NUMBERS = ("number", "repeat")
# pandas' own types for whole numbers and truths cannot be empty.
_DTYPES = {float: "float64", int: "Int64", bool: "boolean", str: "str"}


def measures_in(
    scores: pd.DataFrame, profile: Profile = PROFILES[DEFAULT_PROFILE]
) -> list[Measure]:
    """Return the measures of this version that a table has."""
    return [measure for measure in measures_for(profile) if measure.signature_column in scores]


def main_measure(scores: pd.DataFrame) -> Measure:
    """Return the measure whose signature stands for a table: CQS, unless it has none."""
    return (measures_in(scores) or measures_for())[0]


def stored_types() -> dict[str, str]:
    """Return the type of every column that any measure gives."""
    types = {"text_hash": "str"}
    for measure in measures_for():
        types |= {name: _DTYPES[kind] for name, kind in measure.columns.items()}
        types |= {measure.placebo_column: "float64", measure.signature_column: "str"}
    return types


def plain(scores: pd.DataFrame) -> pd.DataFrame:
    """Give the columns without an empty cell NumPy's types, as users expect."""
    nullable = {"Int64": "int64", "boolean": "bool"}
    kinds = {name: nullable.get(str(kind)) for name, kind in scores.dtypes.items()}
    return scores.astype({n: kind for n, kind in kinds.items() if kind and not scores[n].hasnans})


def parse_scores(file: BinaryIO, most_rows: int | None = None) -> pd.DataFrame:
    """Read a run's or an entry's table; the error names the fault alone."""
    types = dict.fromkeys((*DESIGN, "model", "answer"), "str") | dict.fromkeys(_NUMBERS, "int64")
    try:
        # An answer, a tone or a subject may well be "None".
        options: dict[str, Any] = {"keep_default_na": False, "na_values": [""], "nrows": most_rows}
        scores = pd.read_csv(file, dtype=types | stored_types(), **options)
    except (ValueError, OverflowError, TypeError) as error:
        raise PlumError(one_line(error)) from None
    signature = main_measure(scores).signature_column
    if lacking := [name for name in (*DESIGN, signature) if name not in scores]:
        raise PlumError(f"no comma-separated column {lacking[0]!r}")
    if scores.empty:
        raise PlumError("no rows")
    _refuse(scores, "an empty cell", scores[signature].isna())
    _refuse(scores, "an answer twice", scores.duplicated(list(KEY_FIELDS)))
    return plain(scores)


def check_scores(scores: pd.DataFrame, places: Sequence[str] = ()) -> None:
    """Refuse rows that no measure gives. `places` says where each is, if not a line each."""
    for measure in measures_in(scores):
        if measure.main_column not in scores:
            raise PlumError(f"no column {measure.main_column!r}")
        needed = (name for name in measure.columns if name not in measure.may_be_empty)
        empty = scores[[name for name in needed if name in scores]].isna()
        is_scored = ~empty.all(axis=1)
        for fault, rows in ({"an empty cell": empty.any(axis=1)} | measure.faults(scores)).items():
            _refuse(scores, fault, rows.fillna(False) & is_scored, places)


def lacks_placebo(answers: Sequence[Answer], scores: pd.DataFrame) -> bool:
    """Say whether a measure needs a placebo for these answers, and has none for their topics."""
    for measure in measures_in(scores):
        rows = scores[scores[measure.main_column].notna()]
        if rows.empty or not measure.needs_placebo(answers, rows[measure.signature_column].iloc[0]):
            continue
        if measure.placebo_column not in rows or rows[measure.placebo_column].hasnans:
            return True
        # Each topic's fixed answer is one of its own.
        is_own = (rows[measure.placebo_column] - rows[measure.main_column]).abs() < 1e-5
        if not is_own.groupby([rows["language"], rows["topic"]]).any().all():
            return True
    return False


def _refuse(
    scores: pd.DataFrame, fault: str, rows: "pd.Series[bool]", places: Sequence[str] = ()
) -> None:
    if rows.any():
        first = int(np.argmax(rows))
        keys = list(scores.loc[rows, list(KEY_FIELDS)].itertuples(index=False))
        where = places[first] if places else f"line {first + 2}: {name_rows(keys)}"
        raise PlumError(f"{fault} in {where}")
