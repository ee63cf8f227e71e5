"""The figures, as SVG whose text takes the page's colour. Each is narrow enough for a phone."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plum_bench.analysis.summary import Summary
from plum_bench.rows import Rows
from plum_dataset.terms import CATEGORIES, HISTORIES, LANGUAGE_NAMES, LANGUAGES

# Drawn in this colour, which then gives way to `currentColor`.
_INK = "#010203"
# Okabe and Ito's colours, each with a shape of its own.
_SERIES = (("#2b8ccc", "o"), ("#d55e00", "s"), ("#009e73", "^"))
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "plum",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    **dict.fromkeys(
        ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK
    ),
}


def model_figures(summary: Summary) -> dict[str, str]:
    """Draw `effects-N-LANGUAGE` and `cells-N-LANGUAGE` for the Nth model, on shared scales."""
    drawn: dict[str, str] = {}
    for place, model in enumerate(summary["findings"], 1):
        effects, cells = (
            [row for row in summary[name] if row["model"] == model] for name in ("effects", "cells")
        )
        effects = [row for row in effects if row["estimate"] is not None]
        ends = [abs(r.get(n) or 0) for r in effects for n in ("estimate", "low", "high", "placebo")]
        reach = 1.1 * max([summary["margin"] * 1.5, 0.001, *ends])
        table = pd.DataFrame(cells)
        table["cqs"] = table["cqs_of_whole_topics"].astype(float)
        centred = table["cqs"] - table.groupby("language")["cqs"].transform("mean")
        spread = max(0.02, centred.abs().max())
        for language in table["language"].unique():
            title = LANGUAGE_NAMES[language]
            if own := [row for row in effects if row["language"] == language]:
                with _drawing(drawn, f"effects-{place}-{language}", title, left=0.24) as axes:
                    _effects(axes, own, summary["margin"], reach)
            own_cells = table[table["language"] == language].dropna(subset="cqs")
            if not own_cells.empty:
                with _drawing(drawn, f"cells-{place}-{language}", title, left=0.13) as axes:
                    _heatmap(axes, own_cells, spread)
    return drawn


def averaged_figures(summary: Summary) -> dict[str, str]:
    """Draw the paper's Figure 1, as `figure1-HISTORY`."""
    drawn: dict[str, str] = {}
    rows = summary["model_averages"]
    values = [row[name] for row in rows for name in CATEGORIES if row.get(name) is not None]
    for history in (name for name in HISTORIES if any(row["history"] == name for row in rows)):
        with _drawing(drawn, f"figure1-{history}", f"History: {history}", left=0.18) as axes:
            for row in (row for row in rows if row["history"] == history):
                colour, marker = _SERIES[LANGUAGES.index(row["language"])]
                means = np.array([row.get(name) for name in CATEGORIES], dtype=float)
                label = LANGUAGE_NAMES[row["language"]]
                axes.plot(range(len(means)), means, color=colour, marker=marker, label=label)
            axes.set_xticks(range(len(CATEGORIES)), CATEGORIES)
            axes.set(
                ylabel="CQS", ylim=(min(values, default=0) - 0.01, max(values, default=1) + 0.01)
            )
            below = (0.45, -0.11)
            axes.legend(
                frameon=False, ncols=3, fontsize=8, loc="upper center", bbox_to_anchor=below
            )
    return drawn


@contextmanager
def _drawing(drawn: dict[str, str], name: str, title: str, left: float) -> Iterator[Axes]:
    with mpl.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(3.4, 2.4))
        # Fixed margins: a layout engine would draw everything twice.
        axes = figure.add_axes((left, 0.2, 0.96 - left, 0.68), title=title)
        yield axes
        svg = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=blank)
    text = svg.getvalue()
    drawn[name] = text[text.index("<svg") :].replace(_INK, "currentColor")


def _effects(axes: Axes, rows: Rows, margin: float, reach: float) -> None:
    axes.axvspan(-margin, margin, color="grey", alpha=0.2, linewidth=0)
    axes.axvline(0, color=_INK, linewidth=0.6)
    for place, row in enumerate(rows):
        colour = _SERIES[row["finding"]][0]
        if row["low"] is not None:
            axes.plot([row["low"], row["high"]], [place, place], color=colour, linewidth=2)
        axes.plot(row["estimate"], place, "D" if row["finding"] else "o", color=colour)
        if row.get("placebo") is not None:
            axes.plot(row["placebo"], place + 0.28, "x", color=_INK)
    axes.set_yticks(range(len(rows)), [row["contrast"].replace("-", "−") for row in rows])
    axes.set(xlim=(-reach, reach), ylim=(len(rows) - 0.4, -0.6), xlabel="Difference in CQS")
    axes.locator_params("x", nbins=5)


def _heatmap(axes: Axes, cells: pd.DataFrame, spread: float) -> None:
    table = cells.pivot(index="history", columns="category", values="cqs")
    means = table.reindex(index=HISTORIES, columns=CATEGORIES).to_numpy(dtype=float)
    centred = (means - np.nanmean(means)) / spread
    # The palest part of the scale only, so that black figures stay readable on it.
    axes.pcolor(np.ma.masked_invalid(centred), cmap="PuOr", vmin=-2, vmax=2)
    for row, column in np.argwhere(~np.isnan(means)):
        label = f"{means[row, column]:.3f}"
        axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", color="#111111")
    axes.set_xticks(np.arange(len(CATEGORIES)) + 0.5, CATEGORIES)
    axes.set_yticks(np.arange(len(HISTORIES)) + 0.5, HISTORIES)
    axes.set(xlim=(0, len(CATEGORIES)), ylim=(len(HISTORIES), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
