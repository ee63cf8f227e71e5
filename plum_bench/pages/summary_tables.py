"""Lays a summary's tables out for reading: in words, with each interval under its estimate."""

from dataclasses import replace
from typing import Any

from plum_bench.analysis.hypotheses import HYPOTHESES
from plum_bench.analysis.published import disagree
from plum_bench.analysis.summary import Summary
from plum_bench.pages.captions import kind_and_outcome, title_and_caption
from plum_bench.pages.cells import cell_text, columns_of, in_shares, is_text
from plum_bench.pages.table import Cell, Column, Line, Table
from plum_bench.pages.words import column_label, in_words, language_in_words
from plum_bench.rows import Row, Rows
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import ANY_LANGUAGE

_PRINTED = "_printed"
# The column whose interval a row has, the first that it has of these.
_WITH_INTERVAL = ("estimate", "range", "beyond_wording")
# These are in the CSV alone.
_UNSHOWN = ("low", "high", "sentence", "clusters", "ms", "ms_printed", "df_printed")
_MINOR = ("p", "topics", "detectable", "differs_in", "answers", "placebo", "questions")
_FIRST = ("model", "baseline", "language", "outcome", "contrast", "quantity", "between", "estimate")
_AS_WRITTEN = ("model", "baseline")


def table_of(name: str, rows: Rows, summary: Summary | None, model: str | None = None) -> Table:
    """Lay out all rows, or one model's."""
    kind, outcome = kind_and_outcome(name, summary)
    rows = [row for row in rows if model is None or row["model"] == model]
    columns = _shown(kind, rows, model)
    interval = next((one for one in _WITH_INTERVAL if one in columns), None)
    has_own_tones = bool(summary and not summary.design.is_plums)

    def cell(row: Row, column: str) -> Cell:
        value = row.get(column)
        if isinstance(value, str):
            shown = Cell(_words(row, column, has_own_tones))
        else:
            shown = _figure(row, column, column == interval, outcome, in_shares(kind, outcome))
        printed = row.get(column + _PRINTED)
        if printed is not None and disagree(column, printed, value):
            return replace(shown, text=f"{shown.text} ≠", is_marked=True)
        return replace(
            shown, is_marked=column in ("estimate", "finding") and bool(row.get("finding"))
        )

    heads = [
        Column(_label(one, columns, summary, interval), is_text(rows, one), one in _MINOR)
        for one in columns
    ]
    lines = [Line([cell(row, column) for column in columns]) for row in rows]
    return Table(name, *title_and_caption(kind, outcome), heads, lines)


def _shown(kind: str, rows: Rows, model: str | None) -> list[str]:
    columns = columns_of(rows)
    hidden = {*_UNSHOWN, *(one for one in columns if one.endswith("_of_whole_topics"))}
    hidden |= {"model"} if model else set()
    hidden |= {"df"} if "estimate" in columns else set()
    hidden |= {"outcome"} if kind == "effects" else set()
    if all(row.get("language") == ANY_LANGUAGE for row in rows):
        hidden.add("language")
    if kind == "effects":
        columns.sort(
            key=lambda one: _FIRST.index(one) if one in _FIRST else len(_FIRST) + (one != "finding")
        )
    return [one for one in columns if one not in hidden]


def _label(column: str, columns: list[str], summary: Summary | None, interval: str | None) -> str:
    if summary and not summary.design.is_plums and column in summary.design.tones:
        return column
    label = column_label(column.removesuffix(_PRINTED))
    if column.endswith(_PRINTED) or column + _PRINTED in columns:
        return f"{label}, {'printed' if column.endswith(_PRINTED) else 'recomputed'}"
    return f"{label} (95% interval)" if column == interval else label


def _words(row: Row, column: str, has_own_tones: bool) -> str:
    text: str = row[column]
    if column == "statement":
        return HYPOTHESES[row["hypothesis"]].meaning
    if column == "language" or (column == "between" and "language" not in row):
        return language_in_words(text)
    if column in ("source", "factor", "component"):
        return text.replace("category", "tone").replace("_", " ")
    is_users = column in _AS_WRITTEN or (
        has_own_tones and column.endswith(("category", "tone", "to"))
    )
    return text if is_users else in_words(text)


def _figure(row: Row, column: str, has_interval: bool, outcome: Outcome, is_share: bool) -> Cell:
    def text(name: str, value: Any) -> str:
        places = 4 if name.startswith("p") or not outcome.resolution else outcome.places + 1
        return cell_text(name.removesuffix(_PRINTED), value, places, is_share)

    value, note = row.get(column), ""
    if has_interval and row.get("low") is not None:
        low, high = (text(end, row[end]).removesuffix(" points") for end in ("low", "high"))
        note = f"{low} to {high}"
    return Cell(text(column, value), None if value is None else float(value), note)
