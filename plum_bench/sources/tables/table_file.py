"""Turns a table's rows into answers."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ValidationError

from plum_bench.sources.tables import chats
from plum_bench.sources.tables.answer_keys import AnswerKey, answer_keys, options_named
from plum_bench.sources.tables.columns import (
    has_answers,
    has_tones,
    key,
    listed_columns,
    rivals_of,
)
from plum_bench.sources.tables.fact_cells import facts_in
from plum_bench.sources.tables.formats import read_table
from plum_bench.sources.tables.formats.table import (
    SPREADSHEET_ERRORS,
    Hints,
    Table,
    as_text,
    from_frame,
    is_null,
)
from plum_bench.sources.tables.labels import read_language
from plum_bench.sources.tables.roles import find_roles
from plum_bench.sources.tables.statuses import has_failed, is_grading, words_in
from plum_bench.study.answer import Answer, status_of
from plum_bench.study.reasoning import split
from plum_bench.study.study import ANY_LANGUAGE
from plum_bench.wording import counted, first_mistake
from plum_dataset import LANGUAGES
from plum_dataset.errors import PlumError, placed
from plum_metric.inputs import make_item
from plum_metric.profiles import is_signature
from plum_metric.text.words import without_surrogates

# The column in which a scored file keeps its `Layout`, for `plum report`.
LAYOUT = "plum_options"
# Goes before the added columns' names if the file has one of them, such as people's `clarity`.
PREFIX = "plum_"
_TONE = "tone"
# An answer's place in the design is found later, and only if it is needed.
_UNPLACED: dict[str, Any] = dict.fromkeys(("id", "category", "history", "topic"), "")
_UNPLACED |= {"number": 0, "repeat": 0}


class Layout(BaseModel, frozen=True, extra="forbid"):
    """What the user said of a file: the columns of some roles, and the language of all rows."""

    columns: dict[str, str] = {}
    language: str | None = None


@dataclass(frozen=True)
class Reading:
    """How to read a table. An empty name in `columns` says that there is no such column."""

    columns: Mapping[str, str] = field(default_factory=dict)
    language: str | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    # The column that is to be analysed, which therefore plays no other role.
    outcome: str | None = None
    # The only one of lm-eval's filters to read.
    filter: str | None = None
    # The tone of all rows, for a table without such a column.
    tone: str | None = None


@dataclass(frozen=True, slots=True)
class Row:
    """One row that holds an answer."""

    index: int
    place: str
    cells: dict[str, Any]
    answer: Answer
    # The answer's cell, with any reasoning.
    raw: str
    # Whether a status says that its request failed, as opposed to its answer being absent.
    has_failed: bool


class TableFile:
    """A table whose every row is checked. Unless it is `to_score`, it may hold no text at all."""

    def __init__(self, source: Path | pd.DataFrame, reading: Reading, to_score: bool) -> None:
        def is_header(names: list[str]) -> bool:
            named = [*names, _TONE] if reading.tone else names
            is_study = not to_score and has_tones(named, reading.columns)
            return is_study or has_answers(names, reading.columns) or key(LAYOUT) in map(key, names)

        if isinstance(source, Path):
            self.name, self.stem = str(source), source.stem
            self.table = read_table(source, Hints(is_header, reading.encoding, reading.sheet))
        else:
            self.name, self.stem, self.table = "the table", "model", from_frame(source)
        # What the names of the scores start with; None if the table has none.
        self.prefix = _stored_prefix(self.table)
        self._to_score = to_score
        self._is_strict = to_score or self.prefix is not None
        with placed(self.name):
            self.layout = _layout(self.table, reading)
            self.table = _as_told(self.table, reading)
            names = [n for n in self.table.columns if key(n) != key(reading.outcome or "")]
            self.roles = find_roles(self.table, names, self.layout.columns, needs_text=to_score)
            telling = self._telling_roles(names)
            self._grading = is_grading({words_in(self.label("status", r)) for r in self.table.rows})
            self._keys = self._answer_keys()
            self.rows: list[Row] = []
            for index, place in enumerate(self.table.places):
                if any(self.label(role, self.table.rows[index]) for role in telling):
                    with placed(place):
                        self.rows.append(self._row(index, place, self.table.rows[index]))
            if not self.rows:
                raise PlumError("it has no rows under its header")
        if left_out := len(self.table.rows) - len(self.rows):
            self.table.notes.append(
                f"Left out: {counted(left_out, 'row')} with no answer and no tone."
            )

    def label(self, role: str, cells: Mapping[str, Any]) -> str:
        """Return a row's value in a role's column, or "" if it has none."""
        cell = cells.get(self.roles[role]) if role in self.roles else None
        return without_surrogates(as_text(cell)).strip()

    def check_response_column(self) -> None:
        """Ask which column to score, where the usual name may be that of a reference."""
        chosen = self.roles.get("response")
        if chosen is None or "response" in self.layout.columns:
            return
        for rival in rivals_of(chosen, self.table.columns):
            if any(_is_wording(row.get(rival), row.get(chosen)) for row in self.table.rows):
                raise PlumError(
                    f"{self.name}: {chosen!r} and {rival!r} could both be the response: "
                    "choose with --response-column"
                )

    def _telling_roles(self, names: list[str]) -> list[str]:
        """A row without any of these is no answer, but a separator or a remark."""
        telling = ("response", "messages", "category" if "category" in self.roles else "prompt")
        if found := [role for role in telling if role in self.roles]:
            return found
        raise PlumError(
            f"no column holds the tone, among {listed_columns(names)}: name it with --tone-column"
        )

    def _row(self, index: int, place: str, cells: dict[str, Any]) -> Row:
        has_text = "messages" in self.roles or {"prompt", "response"} <= self.roles.keys()
        earlier: Any = []
        prompt, raw = self.label("prompt", cells), self.label("response", cells) or None
        if has_text:
            try:
                earlier, prompt, raw = chats.last_exchange(self._turns(cells))
            except PlumError:
                if self._is_strict:  # Otherwise the text is only there to be read.
                    raise
        if rest := self.label("input", cells):
            prompt = f"{prompt}\n\n{rest}"
        response = raw or ""
        if (parts := split(response)).answer != response.strip():
            response = parts.answer
        request = self.label("request", cells) or None
        said = self.layout.language or self.label("language", cells)
        language = read_language(said) if said else None
        if self._is_strict and has_text:
            turns = (
                _contexts(cells.get(self.roles["contexts"]))
                if "contexts" in self.roles
                else earlier
            )
            # The scorer's own checks apply to any language, though it scores only PLUM's.
            known = language if language in (None, *LANGUAGES) else LANGUAGES[0]
            item = make_item(response, prompt, known, turns, request)
            prompt, response, earlier, request = (
                item.prompt,
                item.response,
                item.contexts,
                item.request,
            )
            language = language or item.language
        marks = [words_in(self.label(role, cells)) for role in ("status", "finish")]
        status = status_of(response, marks)
        failed = has_failed(marks[0], marks[1], has_text and status == "empty", self._grading)
        is_absent = raw is None and "empty" not in marks
        answer = Answer(
            **_UNPLACED,
            prompt=without_surrogates(prompt),
            response=without_surrogates(response),
            status=None if status != "filtered" and (failed or is_absent) else status,
            language=language or ANY_LANGUAGE,
            request=request,
            earlier=tuple(earlier) if self._is_strict else (),
            model=self.label("model", cells) if "model" in self.roles else self.stem,
            on_grid=False,
            facts=self._facts(cells, language),
            **vars(self._keys[index]),
        )
        return Row(index, place, cells, answer, raw or "", failed)

    def _has(self, measure: str) -> bool:
        """Say whether a measure is to score it, or has."""
        return self._to_score or f"{self.prefix}{measure}_signature" in self.table.columns

    def _answer_keys(self) -> list[AnswerKey]:
        if not (self._has("correct") and "target" in self.roles):
            return [AnswerKey()] * len(self.table.rows)
        options = options_named(self.table.columns, self.layout.columns.get("choices", ""))
        return answer_keys(self.table, self.roles["target"], options)

    def _facts(self, cells: dict[str, Any], language: str | None) -> tuple[str, ...]:
        if not (self._has("facts") and "facts" in self.roles and language in LANGUAGES):
            return ()
        column = self.roles["facts"]
        with placed(f'the column {column!r} (if it holds no key facts, give --facts-column "")'):
            return facts_in(cells.get(column), language)

    def _turns(self, row: dict[str, Any]) -> list[chats.Turn]:
        cells = {role: row.get(column) for role, column in self.roles.items()}
        turns = chats.read_turns(cells["messages"]) if "messages" in cells else []
        # An answer may well be JSON of its own accord, so the prompt decides.
        in_json = chats.looks_like_messages(cells.get("prompt"))
        if "prompt" in cells:
            if not as_text(cells["prompt"]).strip():
                raise PlumError("the prompt is empty: fill it in, or delete the row")
            turns += _said(chats.USER, "prompt", cells["prompt"], in_json)
        if "response" in cells:
            while turns and turns[-1][0] == chats.ASSISTANT:  # The column's answer outranks it.
                turns.pop()
            cell = cells["response"]
            if not (self.table.has_nulls or as_text(cell).strip()):
                cell = "" if self._is_scored(row) else None
            turns += _said(chats.ASSISTANT, "response", cell, in_json)
        return turns

    def _is_scored(self, row: dict[str, Any]) -> bool:
        """Only this tells an empty answer from a missing one, in a scored spreadsheet."""
        return self.prefix is not None and bool(as_text(row.get(f"{self.prefix}cqs")))


def _as_told(table: Table, reading: Reading) -> Table:
    """Keep the rows of the chosen filter, and give them the tone that the user named."""
    if reading.filter:
        filters = [as_text(row.get("filter")) for row in table.rows]
        if reading.filter not in filters:
            found = listed_columns([*dict.fromkeys(filter(None, filters))]) or "it has none"
            raise PlumError(f"--filter {reading.filter!r} is not one of its filters: {found}")
        kept = [index for index, name in enumerate(filters) if name == reading.filter]
        rows, places = [table.rows[i] for i in kept], [table.places[i] for i in kept]
        table = replace(table, rows=rows, places=places)
    if reading.tone:
        if _TONE in map(key, table.columns):
            raise PlumError("it has a column of tones, so --tones is not for it")
        rows = [row | {_TONE: reading.tone} for row in table.rows]
        table = replace(table, columns=[*table.columns, _TONE], rows=rows)
    return table


def _is_wording(cell: Any, other: Any) -> bool:
    """Say whether a cell holds text, and not the same as the other."""
    return isinstance(cell, str) and cell != other and any(map(str.isalpha, cell))


def _stored_prefix(table: Table) -> str | None:
    for name in reversed(table.columns):
        named = re.fullmatch(f"((?:{PREFIX})*)signature", name)
        if named and any(is_signature(row.get(name)) for row in table.rows):
            return named[1]
    return None


def _said(speaker: str, role: str, cell: Any, in_json: bool) -> list[chats.Turn]:
    is_list = isinstance(cell, list) and cell and isinstance(cell[0], dict)
    if is_list or isinstance(cell, dict) or (in_json and chats.looks_like_messages(cell)):
        with placed(f"the {role} is not text"):
            return chats.read_turns([cell] if isinstance(cell, dict) else cell)
    if isinstance(cell, list | bytes):
        raise PlumError(f"the {role} is not one text: give each answer a row of its own")
    if isinstance(cell, date | time | timedelta) or cell in SPREADSHEET_ERRORS:
        raise PlumError(f"a spreadsheet has turned the {role} into {cell}: paste it again, as text")
    return [(speaker, None if is_null(cell) else str(cell))]


def _contexts(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        raise PlumError("the contexts are not a JSON list: write the file as JSON Lines")
    return None if is_null(cell) else cell


def _layout(table: Table, reading: Reading) -> Layout:
    """Put the options that are given now over those that a scored file was made with."""
    language = read_language(reading.language) if reading.language else None
    given = Layout(columns=dict(reading.columns), language=language)
    stored = {as_text(row.get(LAYOUT)) for row in table.rows} - {""}
    if len(stored) != 1:
        if stored and given == Layout():
            raise PlumError(f"its rows differ in {LAYOUT!r}: give the column options for all")
        return given
    try:
        before = Layout.model_validate_json(stored.pop())
    except ValidationError as error:
        raise PlumError(f"{LAYOUT!r} is not as PLUM wrote it: {first_mistake(error)}") from None
    return Layout(
        columns=before.columns | given.columns, language=given.language or before.language
    )
