"""A Matplotlib figure as SVG that fits a phone, takes the page's colour, and explains itself."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from html import escape

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from plum_dataset.errors import one_line

# Drawn in this colour, which then gives way to `currentColor`.
INK = "#010203"
# Okabe and Ito's colours, each with a shape of its own. Further series take them again.
_SERIES = ("#2b8ccc", "o"), ("#d55e00", "s"), ("#009e73", "^"), ("#cc79a7", "v"), ("#b58900", "P")
_LONGEST_LABEL, _TITLE_WIDTH, _KEY_WIDTH = 32, 44, 56
# In inches.
_WIDTH, _TEXT_LINE = 3.9, 0.17
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "plum",
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), INK),
}


@dataclass(frozen=True)
class Words:
    """All that a figure says of itself, so that it can be read apart from its page."""

    title: str
    # What its marks mean.
    key: str
    # Its values, for a reader who cannot see it.
    description: str
    # The names of its coloured series, each with its place for `series`.
    legend: Sequence[tuple[int, str]] = ()


def series(place: int) -> tuple[str, str]:
    """Return the colour and the marker of a series."""
    return _SERIES[place % len(_SERIES)]


def short(label: str) -> str:
    """Cut a label to what fits beside a row. Of a long name, the end tells most."""
    label = one_line(label)
    return label if len(label) <= _LONGEST_LABEL else f"{label[:10]}…{label[11 - _LONGEST_LABEL :]}"


@contextmanager
def drawing(
    drawn: dict[str, str], name: str, words: Words, labels: Sequence[str], row: float = 0.25
) -> Iterator[Axes]:
    """Leave room for these labels on the left, each `row` inches high."""
    title = textwrap.wrap(one_line(words.title), _TITLE_WIDTH, max_lines=3, break_on_hyphens=False)
    key = textwrap.wrap(words.key, _KEY_WIDTH)
    legend_rows = (len(words.legend) + 2) // 3
    left, body = 0.2 + 0.066 * max(map(len, labels)), max(1.3, row * len(labels))
    below = 0.55 + _TEXT_LINE * (0.85 * len(key) + legend_rows)
    width, height = max(_WIDTH, left + 2), below + body + 0.15 + _TEXT_LINE * len(title)
    with mpl.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # The reader's browser sets the text, in fonts that have any script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height))
        # Fixed margins: a layout engine would draw everything twice.
        axes = figure.add_axes((left / width, below / height, 0.95 - left / width, body / height))
        figure.text(0.005, 1 - 0.03 / height, "\n".join(title), va="top", weight="bold")
        figure.text(0.005, 0.03 / height, "\n".join(key), va="bottom", size=8)
        for place, (style, label) in enumerate(words.legend):
            at = 0.03 + place % 3 / 3, (below - 0.55 - _TEXT_LINE * (place // 3)) / height
            colour, marker = series(style)
            figure.add_artist(Line2D(*([one] for one in at), color=colour, marker=marker))
            figure.text(at[0] + 0.03, at[1], label[:16], va="center", size=8)
        yield axes
        svg = io.StringIO()
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=blank)
    start, _, rest = svg.getvalue().partition("<svg")[2].partition(">")
    heading, description = (escape(one_line(one)) for one in (words.title, words.description))
    told = f"<title>{heading}</title><desc>{description}</desc>"
    drawn[name] = f'<svg role="img"{start}>{told}{rest.replace(INK, "currentColor")}'


def label_rows(axes: Axes, labels: Sequence[str], offset: float = 0) -> None:
    """Plain text is drawn several times faster than ticks are."""
    axes.set_yticks([])
    beside = axes.get_yaxis_transform()
    for row, label in enumerate(labels):
        axes.text(-0.03, row + offset, label, ha="right", va="center", transform=beside)
