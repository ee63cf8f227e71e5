"""Turns a file's rows into what the scorer takes."""

import json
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
from plum_dataset.errors import PlumError, placed
from plum_metric.inputs import Item, make_item
from plum_metric.text.words import without_surrogates

# The column in which a scored file keeps its `Layout`, for `plum report`.
LAYOUT = "plum_options"
_STATUSES = {name: name for name in ("refused", "cut_off", "filtered")}
_STATUSES |= {"length": "cut_off", "max_tokens": "cut_off", "content_filter": "filtered"}
_FAILURES = ("error", "failed")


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

    def _answer(self, row: dict[str, Any]) -> Answer:
        cells = {role: row.get(column) for role, column in self.roles.items()}
        turns = chats.read_turns(cells["messages"]) if "messages" in cells else []
        if "prompt" in cells:
            turns += _turns(chats.USER, "prompt", cells["prompt"])
            if not any(text and text.strip() for _, text in turns):
                raise PlumError("the prompt is empty: fill it in, or delete the row")
        if "response" in cells:
            while turns and turns[-1][0] == chats.ASSISTANT:  # The column's answer outranks it.
                turns.pop()
            blank = is_null(cells["response"]) and not self.table.has_nulls
            turns += _turns(chats.ASSISTANT, "response", "" if blank else cells["response"])
        earlier, prompt, response = chats.last_exchange(turns)
        if rest := self.label("input", row):
            prompt = f"{prompt}\n\n{rest}"
        language = self.layout.language or self.label("language", row)
        item = make_item(
            response or "",
            prompt,
            read_label("language", language) if language else None,
            _contexts(cells.get("contexts")) or earlier,
            self.label("request", row) or None,
        )
        said = self.label("status", row).lower()
        if said in _FAILURES or (response is None and _STATUSES.get(said) != "filtered"):
            return Answer(item, None)
        if not item.response.strip():
            return Answer(item, "filtered" if _STATUSES.get(said) == "filtered" else "empty")
        return Answer(item, _STATUSES.get(said, "ok"))


def _turns(speaker: str, role: str, cell: Any) -> list[chats.Turn]:
    if isinstance(cell, dict) or (isinstance(cell, list) and cell and isinstance(cell[0], dict)):
        with placed(f"the {role} is not text"):
            return chats.read_turns(cell if isinstance(cell, list) else [cell])
    if isinstance(cell, list | bytes):
        raise PlumError(f"the {role} is not one text: give each answer a row of its own")
    if isinstance(cell, date | time | timedelta):
        raise PlumError(f"the {role} has become the date {cell}: format it as text, and retype it")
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
