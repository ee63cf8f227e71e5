"""The figures, as SVG whose text takes the page's colour. Each is narrow enough for a phone."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from plum_bench.analysis.summary import Summary
from plum_bench.rows import Rows
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import ANY_LANGUAGE
from plum_dataset.errors import one_line
from plum_dataset.terms import CATEGORIES, HISTORIES, LANGUAGE_NAMES, LANGUAGES, language_name

# Drawn in this colour, which then gives way to `currentColor`.
_INK = "#010203"
# Okabe and Ito's colours, each with a shape of its own.
_SERIES = (("#2b8ccc", "o"), ("#d55e00", "s"), ("#009e73", "^"))
_LONGEST_LABEL = 32
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "plum",
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    **dict.fromkeys(
        ("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _INK
    ),
}


def effect_figures(summary: Summary, prefix: str) -> dict[str, str]:
    """Draw `PREFIX-N-LANGUAGE` for the Nth model, on one scale for its languages."""
    drawn: dict[str, str] = {}
    for place, model in enumerate(summary.models, 1):
        effects = [row for row in summary.tables["effects"] if row["model"] == model.name]
        effects = [row for row in effects if row["estimate"] is not None]
        ends = [abs(r.get(n) or 0) for r in effects for n in ("estimate", "low", "high", "placebo")]
        reach = 1.1 * max([summary.margin * 1.5, summary.outcome.margin / 10, *ends])
        for language in dict.fromkeys(row["language"] for row in effects):
            own = [row for row in effects if row["language"] == language]
            labels = [_short(row["contrast"].replace(" - ", " − ")) for row in own]
            suffix, title = _suffix_and_title(language, summary)
            with _drawing(drawn, f"{prefix}-{place}-{suffix}", title, labels) as axes:
                _effects(axes, own, labels, summary, reach)
    return drawn


def cell_figures(summary: Summary) -> dict[str, str]:
    """Draw `cells-N-LANGUAGE` likewise."""
    drawn: dict[str, str] = {}
    outcome = summary.outcome
    for place, model in enumerate(summary.models, 1):
        table = pd.DataFrame(row for row in summary.tables["cells"] if row["model"] == model.name)
        table["value"] = table[f"{outcome.key}_of_whole_topics"].astype(float)
        centred = table["value"] - table.groupby("language")["value"].transform("mean")
        spread = max(2 * outcome.margin, centred.abs().max())
        for language, own in table.dropna(subset="value").groupby("language", sort=False):
            if own["history"].nunique() > 1:
                means = own.pivot(index="category", columns="history", values="value")
                means = means.reindex([one for one in summary.design.tones if one in means.index])
                suffix, title = _suffix_and_title(str(language), summary)
                labels = list(map(_short, means.index))
                with _drawing(drawn, f"cells-{place}-{suffix}", title, labels) as axes:
                    _heatmap(axes, means.reindex(columns=HISTORIES), spread, outcome)
    return drawn


def _suffix_and_title(language: str, summary: Summary) -> tuple[str, str]:
    # A user's name for a language may not do in a file's name.
    is_code = re.fullmatch("[a-z]{2,3}", language)
    suffix = language if is_code else str(summary.design.languages.index(language) + 1)
    return suffix, "" if language == ANY_LANGUAGE else _short(language_name(language))


def averaged_figures(rows: Rows) -> dict[str, str]:
    """Draw the paper's Figure 1, as `figure1-HISTORY`."""
    drawn: dict[str, str] = {}
    values = [row[name] for row in rows for name in CATEGORIES if row.get(name) is not None]
    for history in (name for name in HISTORIES if any(row["history"] == name for row in rows)):
        with _drawing(drawn, f"figure1-{history}", f"History: {history}", ["0.0000"]) as axes:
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
def _drawing(drawn: dict[str, str], name: str, title: str, labels: list[str]) -> Iterator[Axes]:
    """Leave room for these labels on the left, one to a row."""
    left, height = 0.2 + 0.068 * max(map(len, labels)), max(1.63, 0.25 * len(labels))
    width = max(3.4, left + 2)
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The reader's browser sets the text, in fonts that have any script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height + 0.77))
        # Fixed margins: a layout engine would draw everything twice.
        box = left / width, 0.48 / (height + 0.77), 0.96 - left / width, height / (height + 0.77)
        axes = figure.add_axes(box)
        axes.set_title(title, y=1)  # A given height spares it the search for a free one.
        yield axes
        svg = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=blank)
    text = svg.getvalue()
    drawn[name] = text[text.index("<svg") :].replace(_INK, "currentColor")


def _short(label: str) -> str:
    label = one_line(label)
    return label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…"


def _effects(axes: Axes, rows: Rows, labels: list[str], summary: Summary, reach: float) -> None:
    margin, outcome = summary.margin, summary.outcome
    axes.axvspan(-margin, margin, color="grey", alpha=0.2, linewidth=0)
    axes.axvline(0, color=_INK, linewidth=0.6)
    for place, row in enumerate(rows):
        colour = _SERIES[row["finding"]][0]
        if row["low"] is not None:
            axes.plot([row["low"], row["high"]], [place, place], color=colour, linewidth=2)
        axes.plot(row["estimate"], place, "D" if row["finding"] else "o", color=colour)
        if row.get("placebo") is not None:
            axes.plot(row["placebo"], place + 0.28, "x", color=_INK)
    _label_rows(axes, labels, 0)
    label = f"Difference in {_short(outcome.label)}"
    if outcome.is_share:
        label += ", in points"
        axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    axes.set(xlim=(-reach, reach), ylim=(len(rows) - 0.4, -0.6), xlabel=label)
    axes.locator_params("x", nbins=4)


def _heatmap(axes: Axes, table: pd.DataFrame, spread: float, outcome: Outcome) -> None:
    means = table.to_numpy(dtype=float)
    centred = (means - np.nanmean(means)) / spread
    # The palest part of the scale only, so that black figures stay readable on it.
    axes.pcolor(np.ma.masked_invalid(centred), cmap="PuOr", vmin=-2, vmax=2)
    for row, column in np.argwhere(~np.isnan(means)):
        label = outcome.level(means[row, column])
        axes.text(column + 0.5, row + 0.5, label, ha="center", va="center", color="#111111")
    for column, history in enumerate(table.columns):
        axes.text(column + 0.5, len(table) + 0.15, history, ha="center", va="top")
    _label_rows(axes, list(map(_short, table.index)), 0.5)
    axes.set(xlim=(0, table.shape[1]), ylim=(len(table), 0), xticks=[])
    axes.set_axis_off()


def _label_rows(axes: Axes, labels: list[str], offset: float) -> None:
    """Plain text is drawn several times faster than ticks are."""
    axes.set_yticks([])
    beside = axes.get_yaxis_transform()
    for row, label in enumerate(labels):
        axes.text(-0.03, row + offset, label, ha="right", va="center", transform=beside)
