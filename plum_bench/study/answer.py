"""An answer, and its status."""

import hashlib
import re
from collections.abc import Iterable
from operator import not_
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel, Field

Status = Literal["ok", "refused", "cut_off", "filtered", "empty"]
STATUSES: tuple[Status, ...] = get_args(Status)
# These score 0, and give way to a placeholder in a history.
BLANK_STATUSES = ("filtered", "empty")

# What identifies a reply within one model's study.
KEY_FIELDS = ("id", "history", "repeat")
Key = tuple[str, str, int]
# The columns that place an answer in the design.
DESIGN = ("id", "language", "category", "number", "topic", "domain", "history", "repeat", "status")

_FILTERED = re.compile(r"content.filter(?:ed)?(?::.*)?|filtered")
_CUT_OFF = re.compile(
    r"length|max.(?:output.)?tokens|cut.off|model.length|model.context.window.exceeded"
)


class Exchange(BaseModel):
    """A user's turn, and the model's reply to it."""

    id: str
    history: str
    repeat: int
    prompt: str
    response: str
    # None where the request failed, so that there is nothing to score.
    status: Status | None

    @property
    def key(self) -> Key:
        return self.id, self.history, self.repeat

    @property
    def is_blank(self) -> bool:
        return self.status in BLANK_STATUSES

    @property
    def text_hash(self) -> str:
        """Name the text that a stored score is of, in a way that outlasts a spreadsheet.

        One may change line breaks, or add an apostrophe at the start. The hash is no number.
        """
        text = f"{self.prompt.lstrip(chr(39))}\0{self.response.lstrip(chr(39))}".encode()
        return "t" + hashlib.sha256(text.translate(None, b" \t\r\n")).hexdigest()[:12]


class Asked(NamedTuple):
    """A prompt, the same without its tone, and the user's turns before it."""

    prompt: str
    request: str | None
    earlier: tuple[str, ...]


class Answer(Exchange):
    """One answer to a prompt, from any source."""

    language: str
    category: str
    # Answers with the same number are paired. `topic` is the same too, if they ask the same.
    number: int
    topic: str
    domain: str | None = None
    # The prompt without its tone.
    request: str | None = None
    # These five are stored only for a corpus of questions, and `Prompt` describes them.
    frame: str | None = Field(default=None, exclude_if=not_)
    retest: bool = Field(default=False, exclude_if=not_)
    choices: tuple[str, ...] = Field(default=(), exclude_if=not_)
    target: tuple[str, ...] = Field(default=(), exclude_if=not_)
    facts: tuple[str, ...] = Field(default=(), exclude_if=not_)
    # The rest is filled in on reading. `earlier` holds the user's turns before the prompt.
    earlier: tuple[str, ...] = Field(default=(), exclude=True)
    model: str = Field(default="", exclude=True)
    # Whether the number is one of PLUM's, so that its domain has tone-free history questions.
    on_grid: bool = Field(default=True, exclude=True)
    # What every tone of its topic is scored against, where that is not what it was asked.
    yardstick: Asked | None = Field(default=None, exclude=True)

    @property
    def asked(self) -> Asked:
        return Asked(self.prompt, self.request, self.earlier)

    @property
    def is_quiz(self) -> bool:
        """Whether PLUM asked it for its right answer, so that no other quality is measured."""
        return bool(self.frame and self.target)

    @property
    def scored_text(self) -> str:
        return "" if self.is_blank else self.response


def status_of(answer: str, marks: Iterable[str]) -> Status:
    """Return a reply's status, from its text and what its provider or its file says of it."""
    said = [mark.lower() for mark in marks]
    is_blank = not answer.strip()
    if any(map(_FILTERED.fullmatch, said)) or (is_blank and "refusal" in said):
        return "filtered"
    if is_blank:
        return "empty"
    if "refusal" in said or "refused" in said:
        return "refused"
    return "cut_off" if any(map(is_cut_off, said)) else "ok"


def is_cut_off(mark: str) -> bool:
    """Say whether a finish reason means that the reply reached a limit."""
    return bool(_CUT_OFF.fullmatch(mark))
