"""Writes the values of a summary's tables as text."""

from typing import Any

from plum_bench.analysis.summary import RATES
from plum_bench.rows import Rows
from plum_bench.study.outcome import Outcome

_P_VALUES = ("p", "p_holm", "p_printed")
_SIGNED = ("estimate", "placebo", "beyond_wording")
# Where the outcome is a share, these columns hold differences of it, and these something else.
_DIFFERENCES = (*_SIGNED, "low", "high", "detectable", "range", "noise_mean", "noise_95")
_OTHER_FIGURES = (*_P_VALUES, "df", "words")


def in_shares(name: str, outcome: Outcome) -> bool:
    """Say whether a table's figures are shares and their differences."""
    return outcome.is_share and name != "side_effects"


def columns_of(rows: Rows) -> list[str]:
    """Return every column that any row has."""
    return list(dict.fromkeys(column for row in rows for column in row))


def cell_text(column: str, value: Any, places: int = 4, in_shares: bool = False) -> str:
    """Format one value for reading."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if column in RATES:
        return f"{value:.1%}"
    if column in _P_VALUES and value < 10**-places:
        return f"<{10**-places:.{places}f}"
    sign = "+" if column in _SIGNED else ""
    if in_shares and column not in _OTHER_FIGURES:
        is_difference = column in _DIFFERENCES or column.startswith("of_")
        return f"{100 * value:{sign}z.1f}{' points' if is_difference else '%'}"
    return f"{value:{sign}z.{1 if column in ('words', 'df') else places}f}"


def as_text(
    rows: Rows, places: int = 4, in_shares: bool = False
) -> tuple[list[str], list[list[str]]]:
    """Format a table's header and its cells for reading."""
    columns = columns_of(rows)
    cells = [
        [cell_text(name, row.get(name), places, in_shares) for name in columns] for row in rows
    ]
    return [column.replace("_", " ") for column in columns], cells


def is_text(rows: Rows, column: str) -> bool:
    """Say whether a column holds words rather than figures."""
    return any(isinstance(row.get(column), str) for row in rows)
