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
from plum_bench.answer_files.columns import find_columns, has_answers, key
from plum_bench.answer_files.formats import read_table
from plum_bench.answer_files.formats.table import Hints, Table, as_text, is_null
from plum_bench.answer_files.labels import read_label
from plum_bench.backends.protocol import BLANK_STATUSES, first_mistake
from plum_bench.backends.replies import make_reply
from plum_bench.files import short_hash
from plum_dataset.errors import PlumError, placed
from plum_metric.inputs import Item, make_item
from plum_metric.profiles import is_signature
from plum_metric.text.words import without_surrogates, words_of

# The column in which a scored file keeps its `Layout`, for `plum report`.
LAYOUT = "plum_options"
# Goes before the added columns' names if the file has one of them, such as people's `clarity`.
PREFIX = "plum_"
_STATUSES = {name: name for name in ("refused", "cut_off", "filtered")}
_STATUSES |= {"length": "cut_off", "max_tokens": "cut_off", "content_filter": "filtered"}
_FAILURE = re.compile(r"error|fail|time.?d?.?out|exception|rate.?limit|^[45]\d\d\b")
_REASONING = re.compile(r"\A\s*<think>|\n</think>")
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

    @property
    def hash(self) -> str:
        """Hash the words alone, since a spreadsheet may change line breaks. It is no number."""
        return "h" + short_hash([words_of(self.item.prompt), words_of(self.item.response)])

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

    def _answer(self, row: dict[str, Any]) -> Answer:
        earlier, prompt, response = chats.last_exchange(self._turns(row))
        if rest := self.label("input", row):
            prompt = f"{prompt}\n\n{rest}"
        if response and _REASONING.search(response):
            response = make_reply(response, None).response
        language = self.layout.language or self.label("language", row)
        item = make_item(
            response or "",
            prompt,
            read_label("language", language) if language else None,
            _contexts(row.get(self.roles["contexts"])) if "contexts" in self.roles else earlier,
            self.label("request", row) or None,
        )
        return Answer(item, self._status(row, response))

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
            if not (self.table.has_nulls or as_text(cell)):
                cell = None if self._is_unscored(row) else ""
            turns += _said(chats.ASSISTANT, "response", cell, in_json)
        return turns

    def _is_unscored(self, row: dict[str, Any]) -> bool:
        """Only this tells a null answer from an empty one, in a scored spreadsheet."""
        return self.prefix is not None and not as_text(row.get(f"{self.prefix}cqs"))

    def _status(self, row: dict[str, Any], response: str | None) -> str | None:
        said = [self.label(role, row).lower() for role in ("status", "finish")]
        marked = next((_STATUSES[word] for word in said if word in _STATUSES), "ok")
        if marked == "filtered":
            return marked
        if response is None or any(map(_FAILURE.search, said)):
            return None
        return marked if response.strip() else "empty"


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
