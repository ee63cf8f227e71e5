"""A table as a reader sees it. Every page and every LaTeX file lays out this one record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Column:
    label: str
    is_text: bool = False
    # A phone leaves it out, so that the columns that matter stand beside the names.
    is_minor: bool = False


@dataclass(frozen=True)
class Cell:
    """It sorts by `value`, or else by its text. `note` stands below, such as an interval."""

    text: str
    value: float | None = None
    note: str = ""
    href: str = ""
    # A finding, a disagreement or a warning.
    is_marked: bool = False


@dataclass(frozen=True)
class Line:
    cells: Sequence[Cell]
    # What a page's filters go by.
    data: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    columns: Sequence[Column]
    lines: Sequence[Line]
