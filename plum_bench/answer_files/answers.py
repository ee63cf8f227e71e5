"""Turns a file's rows into what the scorer takes."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from plum_bench.answer_files import chats
from plum_bench.answer_files.columns import find_columns, has_answers, key, rivals_of
from plum_bench.answer_files.formats import read_table
from plum_bench.answer_files.formats.table import Hints, Table, as_text, is_null
from plum_bench.answer_files.labels import read_label
from plum_bench.answer_files.statuses import is_grading, status_of, words_in
from plum_bench.backends.protocol import BLANK_STATUSES, first_mistake
from plum_bench.files import short_hash
from plum_bench.study.reasoning import split
from plum_dataset.errors import PlumError, placed
from plum_metric.bundled import find_prompt
from plum_metric.inputs import Item, make_item
from plum_metric.profiles import is_signature
from plum_metric.text.words import normalize, without_surrogates, words_of

# The column in which a scored file keeps its `Layout`, for `plum report`.
LAYOUT = "plum_options"
# Goes before the added columns' names if the file has one of them, such as people's `clarity`.
PREFIX = "plum_"
# How release 0.2.0 told that a cell held reasoning, and what it took out before hashing the rest.
_RELEASED_SIGN = re.compile(r"\A\s*<think>|\n</think>")
_RELEASED_THOUGHT = re.compile(r"(?s)\A(?:(?!<think>).)*?</think>|<think>.*?(?:</think>|\Z)")
# What Excel leaves of a list that starts with a dash.
_SPREADSHEET_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "#ERROR!")


class Layout(BaseModel, frozen=True, extra="forbid"):
    """What the user said of a file: the columns of some roles, and the language of all rows."""

    columns: dict[str, str] = {}
    language: str | None = None


@dataclass(frozen=True)
class Answer:
    """One row. Its status is None where the request failed, so that there is nothing to score."""

    item: Item
    status: str | None
    # The answer as the file has it, with any reasoning.
    raw: str

    @property
    def hash(self) -> str:
        return _text_hash(self.item.prompt, self.item.response)

    def has_hash(self, stored: str) -> bool:
        """Say whether this is the text that was scored, by this release or by 0.2.0."""
        if stored == self.hash:
            return True
        raw = self.raw
        released = _RELEASED_THOUGHT.sub("", raw) if _RELEASED_SIGN.search(raw) else raw
        return stored == _text_hash(self.item.prompt, normalize(released))

    @property
    def scored(self) -> Item:
        return replace(self.item, response="") if self.status in BLANK_STATUSES else self.item


class AnswerFile:
    """A table whose every row is checked."""

    def __init__(
        self,
        path: Path,
        layout: Layout | None = None,
        encoding: str = "utf-8",
        sheet: str | None = None,
    ) -> None:
        flags = layout.columns if layout else {}

        def is_header(names: list[str]) -> bool:
            return has_answers(names, flags) or key(LAYOUT) in map(key, names)

        self.path = path
        self.table = read_table(path, Hints(is_header, encoding, sheet))
        # What the names of the scores start with; None if the file has none.
        self.prefix = _stored_prefix(self.table)
        with placed(path):
            self.layout = layout or _stored_layout(self.table)
            self.roles = find_columns(self.table.columns, self.layout.columns)
            if not self.table.rows:
                raise PlumError("it has no rows under its header")
            self._grading = is_grading({words_in(self.label("status", r)) for r in self.table.rows})
            self.answers = []
            for place, row in zip(self.table.places, self.table.rows, strict=True):
                with placed(place):
                    self.answers.append(self._answer(row))

    def label(self, role: str, row: dict[str, Any]) -> str:
        """Return a row's value in a role's column, or "" if it has none."""
        cell = row.get(self.roles[role]) if role in self.roles else None
        return without_surrogates(as_text(cell)).strip()

    def is_sure_of(self, role: str) -> bool:
        """Say whether the user named a role's column, or its name has the role's own word."""
        return role in self.layout.columns or role in key(self.roles.get(role, role))

    def is_bundled(self) -> bool:
        """Say whether every prompt is PLUM's, so that the scorer knows its tone-free form."""
        return all(find_prompt(one.item.request or one.item.prompt) for one in self.answers)

    def check_response_column(self) -> None:
        """Ask which column to score, where the usual name may be that of a reference."""
        chosen = self.roles.get("response")
        if chosen is None or "response" in self.layout.columns:
            return
        for rival in rivals_of(chosen, self.table.columns):
            if any(_is_wording(row.get(rival), row.get(chosen)) for row in self.table.rows):
                raise PlumError(
                    f"{self.path}: {chosen!r} and {rival!r} could both be the response: "
                    "choose with --response-column"
                )

    def _answer(self, row: dict[str, Any]) -> Answer:
        earlier, prompt, raw = chats.last_exchange(self._turns(row))
        if rest := self.label("input", row):
            prompt = f"{prompt}\n\n{rest}"
        response = raw
        if raw and (parts := split(raw)).answer != raw.strip():
            response = parts.answer
        language = self.layout.language or self.label("language", row)
        item = make_item(
            response or "",
            prompt,
            read_label("language", language) if language else None,
            _contexts(row.get(self.roles["contexts"])) if "contexts" in self.roles else earlier,
            self.label("request", row) or None,
        )
        said = [words_in(self.label(role, row)) for role in ("status", "finish")]
        return Answer(item, status_of(response, said, self._grading), raw or "")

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


def _is_wording(cell: Any, other: Any) -> bool:
    """Say whether a cell holds text, and not the same as the other."""
    return isinstance(cell, str) and cell != other and any(map(str.isalpha, cell))


def _text_hash(prompt: str, response: str) -> str:
    """Hash the words alone, since a spreadsheet may change line breaks. It is no number."""
    return "h" + short_hash([words_of(prompt), words_of(response)])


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
    if isinstance(cell, date | time | timedelta) or cell in _SPREADSHEET_ERRORS:
        raise PlumError(f"a spreadsheet has turned the {role} into {cell}: paste it again, as text")
    return [(speaker, None if is_null(cell) else str(cell))]


def _contexts(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        raise PlumError("the contexts are not a JSON list: write the file as JSON Lines")
    return None if is_null(cell) else cell


def _stored_layout(table: Table) -> Layout:
    stored = {as_text(row.get(LAYOUT)) for row in table.rows} - {""}
    if len(stored) > 1:
        raise PlumError(f"its rows differ in {LAYOUT!r}: score it again, with the options for all")
    try:
        return Layout.model_validate_json(stored.pop() if stored else "{}")
    except ValidationError as error:
        raise PlumError(f"{LAYOUT!r} is not as PLUM wrote it: {first_mistake(error)}") from None
