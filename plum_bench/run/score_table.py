"""`scores.csv`: its columns, and reading it back with every row checked."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from plum_bench.analysis.grid import FACTORS
from plum_bench.run.plan import KEY_FIELDS, name_rows
from plum_dataset.errors import PlumError, one_line
from plum_metric import COMPONENTS, SCORES

COLUMNS = (
    dict.fromkeys(("id", *FACTORS, "topic", "status", "signature"), "str")
    | dict.fromkeys(("number", "repeat", "words"), "int64")
    | dict.fromkeys(SCORES, "float64")
    | dict.fromkeys(("refused", "wrong_language"), "bool")
)
# Only under a profile whose yardstick moves with the prompt.
PLACEBO = "placebo_cqs"


def read_scores(path: Path) -> pd.DataFrame:
    """Read a run's scores, refusing a file that is not as PLUM wrote it."""
    if not path.exists():
        raise PlumError(f"there is no {path}: finish the run with `plum run`, which scores it")
    try:
        with path.open("rb") as file:
            return parse_scores(file)
    except PlumError as fault:
        raise PlumError(
            f"{path} is not as PLUM wrote it ({fault}): move it away, and the same `plum run` "
            "writes it again"
        ) from None


def parse_scores(file: BinaryIO, most_rows: int | None = None) -> pd.DataFrame:
    """Read and check a table of scores; the error names the fault alone."""
    types = COLUMNS | {PLACEBO: "float64", "model": "str", "domain": "str", "answer": "str"}
    try:
        scores = pd.read_csv(file, dtype=types, nrows=most_rows)
    except (ValueError, OverflowError) as error:
        raise PlumError(one_line(error)) from None
    if lacking := [name for name in COLUMNS if name not in scores]:
        raise PlumError(f"no comma-separated column {lacking[0]!r}")
    check_scores(scores)
    return scores


def check_scores(scores: pd.DataFrame, places: Sequence[str] = ()) -> None:
    """Refuse rows that no scorer gives. `places` says where each is, if not a line each."""
    if scores.empty:
        raise PlumError("no rows")
    figures = scores[[name for name in (*SCORES, PLACEBO) if name in scores]]
    mean = scores[list(COMPONENTS)].mean(axis=1)
    faults = {
        "an empty cell": scores[list({*COLUMNS, *figures})].isna().any(axis=1),
        "an answer twice": scores.duplicated(list(KEY_FIELDS)),
        "a score outside -1 to 1": (figures.abs() > 1 + 1e-6).any(axis=1),
        "a CQS that is not its components' mean": ~np.isclose(scores["cqs"], mean, 0, 1e-6),
        "a negative number of words": scores["words"] < 0,
        **{f"an unknown {name}": ~scores[name].isin(levels) for name, levels in FACTORS.items()},
    }
    for fault, rows in faults.items():
        if rows.any():
            keys = scores.loc[rows, list(KEY_FIELDS)].itertuples(index=False)
            first = int(np.argmax(rows))
            place = places[first] if places else f"line {first + 2}"
            raise PlumError(f"{fault} in {place}: {name_rows(list(keys))}")
