"""What turns answers into columns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from plum_bench.study.answer import Answer
from plum_bench.study.outcome import Outcome

Values = dict[str, bool | int | float | str | None]


@dataclass(frozen=True)
class Tolerance:
    """How far another processor may move what a measure gives. Whole numbers must be equal."""

    each: float = 0.0
    # Rounding averages out, so the mean of the first column over many answers gets a tighter one.
    mean: float = 0.0
    # Rounding can tip a threshold, so this share of the rows may differ in these columns.
    tipped: float = 0.0
    tipping: tuple[str, ...] = ()


class Measure(ABC):
    """Each is scored, stored, resumed and verified apart from the others."""

    name: str
    # The main one comes first.
    columns: Mapping[str, type[bool] | type[int] | type[float] | type[str]]
    # Those that a row may lack though it has the others.
    may_be_empty: tuple[str, ...] = ()
    tolerance: Tolerance
    # Whether a table leaves its columns out if it covers none of the answers.
    is_optional = False

    @property
    def signature_column(self) -> str:
        return f"{self.name}_signature"

    @property
    def main_column(self) -> str:
        return next(iter(self.columns))

    @property
    def placebo_column(self) -> str:
        return f"placebo_{self.main_column}"

    @abstractmethod
    def signature(self) -> str:
        """Name all that the values depend on apart from the answer, as `kind:NAME-VERSION|...`."""

    @abstractmethod
    def reads(self, answer: Answer) -> object:
        """Return, as JSON could hold it, all of an answer that its values depend on."""

    @abstractmethod
    def score(self, answers: Sequence[Answer]) -> list[Values]:
        """Give each of a chunk of answers its values."""

    def columns_under(self, signature: str) -> list[str]:
        """Name the columns that it gave when it had this signature."""
        return list(self.columns)

    def load(self) -> None:  # noqa: B027
        """Load any models, so that a missing one stops a command before other work."""

    def covers(self, answer: Answer) -> bool:
        """Say whether it can measure this answer. If not, the answer's cells stay empty."""
        return True

    def needs_placebo(self, answers: Sequence[Answer], signature: str) -> bool:
        """Say whether the prompts' tone reaches the scorer that has this signature."""
        return False

    def faults(self, scores: pd.DataFrame) -> dict[str, "pd.Series[bool]"]:
        """Mark the stored rows that it cannot have given, by what is wrong with them."""
        return {}

    def outcomes(self) -> list[Outcome]:
        """Describe those of its columns whose values alone would not tell how to report them."""
        return []


def signature_name(signature: str) -> str:
    """Return the name, without its version, that a signature starts with."""
    return signature.partition("|")[0].partition(":")[2].rpartition("-")[0]
