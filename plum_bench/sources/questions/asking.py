"""What the user has said about the questions of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import pandas as pd

from plum_bench.study.run_record import CorpusRecord
from plum_dataset import PlumError

_ROLES = "question passage choices target facts language tone request frame topic".split()  # noqa: SIM905
COLUMN_OPTIONS = {f"{role}_column": role for role in _ROLES} | {"prompt_column": "question"}


@dataclass(frozen=True, eq=False)
class Asking:
    """An empty name in `columns` says that there is no such column."""

    columns: Mapping[str, str] = field(default_factory=dict)
    tones: str | Path | pd.DataFrame | None = None
    instruction: str | None = None
    # Those chosen; none, for all.
    languages: tuple[str, ...] = ()
    seed: int = 0
    encoding: str = "utf-8"
    sheet: str | None = None
    split: str | None = None
    # A dataset's config, which may be named after its language.
    language_hint: str | None = None
    # What the run's folder was last asked from, so that a dataset stays at its revision.
    before: CorpusRecord | None = None

    @classmethod
    def of(
        cls,
        options: Mapping[str, str | None],
        tones: str | Path | pd.DataFrame | None,
        instruction: str | None,
        languages: tuple[str, ...],
        seed: int,
    ) -> Self:
        """Gather a run's keywords. `options` has those that say how to read a table."""
        given: dict[str, Any] = {name: one for name, one in options.items() if one is not None}
        columns = {role: given.pop(name) for name, role in COLUMN_OPTIONS.items() if name in given}
        if isinstance(several := columns.get("choices"), list | tuple):
            columns["choices"] = ",".join(several)
        if unknown := sorted(given.keys() - {"encoding", "sheet", "split"}):
            raise PlumError(
                f"unknown option {unknown[0]!r}: those for columns are {', '.join(COLUMN_OPTIONS)}"
            )
        return cls(columns, tones, instruction, languages, seed, **given)
