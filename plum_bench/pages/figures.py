"""A report's figures."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from plum_bench.analysis.summary import Summary
from plum_bench.pages.drawing import INK, Words, drawing, label_rows, series, short
from plum_bench.pages.words import HISTORY_NAMES, in_words, language_in_words
from plum_bench.rows import Row, Rows
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import ANY_LANGUAGE
from plum_dataset.terms import CATEGORIES, TONE_NAMES

Drawn = dict[str, str]


def study_figures(summary: Summary) -> Drawn:
    """Draw them all, by name. `effects-2-hi` is of the second model, in Hindi."""
    drawn: Drawn = {}
    _overview(drawn, summary)
    for prefix, part in {
        "effects": summary,
        **{one.outcome.column: one for one in summary.beside},
    }.items():
        for place, model in enumerate(part.models, 1):
            _effects(drawn, f"{prefix}-{place}", model.name, part)
    for place, model in enumerate(summary.models, 1):
        _cells(drawn, f"cells-{place}", model.name, summary)
    models = summary.models
    whose = models[0].name if len(models) == 1 else f"The mean of {len(models)} models"
    return drawn | averaged_figures(summary.tables.get("model_averages", []), whose)


def averaged_figures(rows: Rows, whose: str) -> Drawn:
    """Draw the paper's Figure 1, as `figure1-HISTORY`."""
    drawn: Drawn = {}
    values = [row[name] for row in rows for name in CATEGORIES if row.get(name) is not None]
    tones = [TONE_NAMES[name] for name in CATEGORIES]
    for history, history_name in HISTORY_NAMES.items():
        if not (own := [row for row in rows if row["history"] == history]):
            continue
        means = np.array([[row.get(name) for name in CATEGORIES] for row in own], dtype=float)
        languages = [language_in_words(row["language"]) for row in own]
        told = _described(pd.DataFrame(means, languages, tones), "{:.3f}".format)
        legend = list(enumerate(languages))
        words = Words(f"{whose}: CQS by tone, with {history_name}", "", told, legend)
        with drawing(drawn, f"figure1-{history}", words, tones, 0.28) as axes:
            for place, line in enumerate(means):
                colour, marker = series(place)
                axes.plot(line, range(len(line)), color=colour, marker=marker)
            label_rows(axes, tones)
            ends = min(values, default=0) - 0.01, max(values, default=1) + 0.01
            axes.set(xlabel="CQS", xlim=ends, ylim=(len(tones) - 0.5, -0.5))
            axes.locator_params("x", nbins=4)
    return drawn


def _estimated(summary: Summary) -> Rows:
    return [row for row in summary.tables["effects"] if row["estimate"] is not None]


def _overview(drawn: Drawn, summary: Summary) -> None:
    """One model gets a row for each contrast. Several get one each, for the first contrast."""
    withheld = {
        (v["model"], v["language"])
        for v in summary.tables["verdicts"]
        if v["verdict"] == "withheld"
    }
    rows = [row for row in _estimated(summary) if row["differs_in"] != "length"]
    rows = [row for row in rows if (row["model"], row["language"]) not in withheld]
    if not rows:
        return
    by, title = "contrast", f"{rows[0]['model']}: what tone does to {summary.outcome.label}"
    if len(summary.models) > 1:
        rows = [row for row in rows if row["contrast"] == rows[0]["contrast"]]
        if len(summary.models) > 2:
            rows.sort(key=lambda row: -abs(row["estimate"]))
        by, title = (
            "model",
            f"Each model's {summary.outcome.label}: {in_words(rows[0]['contrast'])}",
        )
    _forest(drawn, "overview-1-all", title, rows, by, summary, _reach(rows, summary))


def _effects(drawn: Drawn, prefix: str, model: str, summary: Summary) -> None:
    """Draw a model's languages on one scale."""
    rows = [row for row in _estimated(summary) if row["model"] == model]
    for language in dict.fromkeys(row["language"] for row in rows):
        own = [row for row in rows if row["language"] == language]
        name, title = _name_and_title(prefix, model, language, summary)
        _forest(drawn, name, title, own, "contrast", summary, _reach(rows, summary))


def _reach(rows: Rows, summary: Summary) -> tuple[float, float]:
    """Return the ends of an axis that holds every interval and the margin."""
    ends = [row.get(n) or 0 for row in rows for n in ("estimate", "low", "high", "placebo")]
    least = max(summary.margin * 1.5, summary.outcome.margin / 10)
    low, high = min([-least, *ends]), max([least, *ends])
    return low - (high - low) / 20, high + (high - low) / 20


def _name_and_title(prefix: str, model: str, language: str, summary: Summary) -> tuple[str, str]:
    # A user's name for a language may not do in a file's name.
    is_code = re.fullmatch("[a-z]{2,3}", language)
    suffix = language if is_code else summary.design.languages.index(language) + 1
    title = model if language == ANY_LANGUAGE else f"{model}, {language_in_words(language)}"
    return f"{prefix}-{suffix}", title


def _forest(
    drawn: Drawn,
    name: str,
    title: str,
    rows: Rows,
    by: str,
    summary: Summary,
    reach: tuple[float, float],
) -> None:
    """Draw effects with their intervals: a row for each value of `by`, and a series a language."""
    outcome, margin = summary.outcome, summary.margin
    levels = list(dict.fromkeys(row[by] for row in rows))
    languages = [one for one in summary.design.languages if any(r["language"] == one for r in rows)]
    labels = [short(level if by == "model" else in_words(level)) for level in levels]
    key = "Lines are 95% intervals. Filled: a finding. Hollow: could be chance. "
    key += f"Grey: too small to matter (±{outcome.amount(margin)})."
    if any(row.get("placebo") for row in rows):
        key += " Cross: the effect on one fixed answer."
    told = " ".join(_effect_in_words(row, labels[levels.index(row[by])], outcome) for row in rows)
    # A language keeps its colour in a figure that leaves others out.
    styles = [summary.design.languages.index(one) for one in languages]
    legend = list(zip(styles, map(language_in_words, languages), strict=True))
    step = 0.75 / len(languages)
    with drawing(
        drawn,
        name,
        Words(title, key, told, legend if legend[1:] else []),
        labels,
        (0.08 if labels[12:] else 0.16) + 0.07 * len(languages),
    ) as axes:
        axes.axvspan(-margin, margin, color="grey", alpha=0.2, linewidth=0)
        axes.axvline(0, color=INK, linewidth=0.6)
        for place, language in enumerate(languages):
            own = pd.DataFrame(row for row in rows if row["language"] == language)
            at = own[by].map(levels.index) + step * (place - (len(languages) - 1) / 2)
            _series_of_effects(axes, own.assign(at=at), *series(styles[place]))
        label_rows(axes, labels)
        label = f"Difference in {short(outcome.label)}"
        if outcome.is_share:
            label += ", in points"
            axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
        axes.set(xlim=reach, ylim=(len(levels) - 0.5, -0.5))
        axes.set_xlabel(label, loc="right")
        axes.locator_params("x", nbins=4)


def _series_of_effects(axes: Axes, rows: pd.DataFrame, colour: str, marker: str) -> None:
    ends = rows[["low", "high"]].astype(float)
    axes.hlines(rows["at"], ends["low"], ends["high"], color=colour, linewidth=1.5)
    for is_finding, own in rows.groupby("finding"):
        face = colour if is_finding else "none"
        axes.plot(
            own["estimate"], own["at"], marker, color=colour, markerfacecolor=face, markersize=5.5
        )
    if "placebo" in rows and rows["placebo"].any():
        axes.plot(rows["placebo"].astype(float), rows["at"], "x", color=INK, markersize=4)


def _effect_in_words(row: Row, label: str, outcome: Outcome) -> str:
    bounds = (
        ""
        if row["low"] is None
        else f" ({outcome.number(row['low'])} to {outcome.number(row['high'])})"
    )
    found = ", a finding" if row["finding"] else ""
    size = outcome.signed(row["estimate"])
    return f"{language_in_words(row['language'])}, {label}: {size}{bounds}{found}."


def _cells(drawn: Drawn, prefix: str, model: str, summary: Summary) -> None:
    outcome, design = summary.outcome, summary.design
    table = pd.DataFrame(row for row in summary.tables["cells"] if row["model"] == model)
    table["value"] = table[f"{outcome.key}_of_whole_topics"].astype(float)
    centred = table["value"] - table.groupby("language")["value"].transform("mean")
    spread = max(2 * outcome.margin, centred.abs().max())
    for language, own in table.dropna(subset="value").groupby("language", sort=False):
        if own["history"].nunique() < 2:
            continue
        means = own.pivot(index="category", columns="history", values="value")
        means = means.reindex(
            [one for one in design.tones if one in means.index], columns=[*HISTORY_NAMES]
        )
        means = means.rename(index=TONE_NAMES if design.is_plums else {}, columns=HISTORY_NAMES)
        name, title = _name_and_title(prefix, model, str(language), summary)
        key = f"Mean {short(outcome.label)}. Purple is above the language's mean, and orange below."
        labels = list(map(short, means.index))
        with drawing(
            drawn, name, Words(title, key, _described(means, outcome.level)), labels
        ) as axes:
            _heatmap(axes, means, spread, outcome)
            label_rows(axes, labels, 0.5)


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
    axes.set(xlim=(0, table.shape[1]), ylim=(len(table), 0), xticks=[])
    axes.set_axis_off()


def _described(table: pd.DataFrame, write: Callable[[float], str]) -> str:
    cells = ((name, *cell) for name, row in table.iterrows() for cell in row.dropna().items())
    return " ".join(f"{name}, {column}: {write(value)}." for name, column, value in cells)
