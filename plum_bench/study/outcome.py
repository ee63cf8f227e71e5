"""The column that is analysed, and how to speak of it."""

from dataclasses import dataclass
from math import floor, log10


@dataclass(frozen=True)
class Outcome:
    """A measure describes its own; any other is told from its values."""

    column: str
    label: str
    # A difference too small to matter, in the column's units.
    margin: float
    # Whether it is true or false for each answer, so that its mean is a share.
    is_share: bool = False
    lower_is_better: bool = False
    # For a measure's: the column of its signature, and a line that explains it to a reader.
    signature: str | None = None
    about: str = ""
    # How closely its values can be reproduced. None means as finely as they are written.
    resolution: float | None = None
    # The components whose mean it is, and the one among them that reads the earlier turns.
    parts: tuple[str, ...] = ()
    history_part: str | None = None
    # The column by which their mean is multiplied, if the study has it.
    factor: str | None = None
    # Whether some topics have no value by design, so that their lack is no loss.
    skips_topics: bool = False
    # Whether a report shows it unasked.
    is_primary: bool = False
    # The column that marks the answers from which no value could be read.
    unread: str | None = None

    @property
    def placebo(self) -> str:
        """The column with its value for one fixed answer per topic, if the study has that."""
        return f"placebo_{self.column}"

    @property
    def key(self) -> str:
        """What its mean is called in a table. A user's own name might be that of another column."""
        return self.column if self.parts else "mean"

    @property
    def places(self) -> int:
        """How many decimals show a difference of the margin's size."""
        return min(max(1 - floor(log10(self.margin)), 1), 12)

    def number(self, value: float) -> str:
        """Write a size, without its unit."""
        if self.is_share:
            return f"{100 * value:z.1f}"
        places = self.places
        return f"{value:,.{places + 2 if 0 < abs(value) < 10**-places else places}f}"

    def amount(self, value: float) -> str:
        """Write the size of a difference."""
        return self.number(value) + (" percentage points" if self.is_share else "")

    def signed(self, value: float) -> str:
        """Write an effect with its direction."""
        return ("+" if value >= 0 else "") + self.amount(value)

    def level(self, value: float) -> str:
        """Write a mean."""
        return self.number(value) + ("%" if self.is_share else "")
