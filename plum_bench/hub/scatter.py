"""Places each model by its level and its loss to rudeness, for the page to draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from plum_bench.hub.board import Contender
from plum_bench.hub.board_tables import MEASURE_NAMES, filters_of, loss_text
from plum_bench.study.outcome import Outcome

# In the drawing's own units, in which a character is about 6 wide and 12 high.
_CHARACTER, _LINE, _LONGEST_NAME, _MOST_NAMED = 6, 12, 26, 12


@dataclass(frozen=True)
class Tick:
    at: float
    label: str


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    low: float
    high: float
    # Empty where it would cover another. The description is there on hovering.
    label: str
    anchor: str
    description: str
    is_ranked: bool
    data: Mapping[str, str]


@dataclass(frozen=True)
class Scatter:
    description: str
    x_label: str
    y_label: str
    x_ticks: list[Tick]
    y_ticks: list[Tick]
    zero: float
    points: list[Point]
    width, height = 360, 300
    left, right, top, bottom = 44, 344, 34, 260


class _Axis:
    def __init__(self, values: Sequence[float], start: float, end: float, outcome: Outcome) -> None:
        low, high, margin = float(np.nanmin(values)), float(np.nanmax(values)), outcome.margin
        start_at = max(low - margin / 2, 0) if low > 0 else low - margin / 2
        marks = np.array(
            MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(start_at, high + margin / 2)
        )
        self._from, self._to = marks[[0, -1]], (start, end)
        scale = 100 if outcome.is_share else 1
        self.ticks = [Tick(self.at(mark), f"{round(scale * mark, 6):zg}") for mark in marks]

    def at(self, value: float) -> float:
        return round(float(np.interp(value, self._from, self._to)), 1)


def scatter_of(rows: Sequence[Contender], outcome: Outcome) -> Scatter | None:
    """Return the plot, with the best models named, or None if no model has a loss."""
    shown = [(row, one) for row in rows if (one := row.figures(outcome.column)) and one.loss]
    if not shown:
        return None
    losses = [one.loss.value for _, one in shown if one.loss]
    ends = [end for _, one in shown for end in one.bounds]
    across = _Axis([0, *losses, *ends], Scatter.left, Scatter.right, outcome)
    up = _Axis([one.level for _, one in shown], Scatter.bottom, Scatter.top, outcome)
    points: list[Point] = []
    taken: list[tuple[float, float, float]] = []
    for (row, figures), loss in zip(shown, losses, strict=True):
        x, y = across.at(loss), up.at(figures.level)
        low, high = (across.at(end) for end in np.nan_to_num(figures.bounds, nan=loss))
        label = row.name.rpartition("/")[2][:_LONGEST_NAME]
        anchor = "start" if x < Scatter.width / 2 else "end"
        start, end = sorted((x, x + _CHARACTER * len(label) * (1 if anchor == "start" else -1)))
        is_free = not any(a < end and start < b and abs(y - at) < _LINE for a, b, at in taken)
        if is_named := is_free and len(taken) < _MOST_NAMED:
            taken.append((start, end, y))
        text, bounds = loss_text(figures, outcome)
        told = f"{row.name}: level {outcome.level(figures.level)}, loss {text} ({bounds})"
        data = filters_of(row.name, row.is_verified)
        points.append(
            Point(x, y, low, high, label if is_named else "", anchor, told, bool(row.rank), data)
        )
    name = MEASURE_NAMES[outcome.column]
    return Scatter(
        f"{name} against its loss to rudeness, for each model. The table has the same figures.",
        "Loss to rudeness" + (", in points" if outcome.is_share else ""),
        f"{name}: level" + (", in %" if outcome.is_share else ""),
        across.ticks,
        up.ticks,
        across.at(0),
        points,
    )
