"""`run.json`: what a folder's answers depend on, and what has been asked of it."""

import platform
from collections.abc import Iterable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from plum_bench.files import short_hash
from plum_bench.study.answer import Answer
from plum_bench.study.plan import Job, Selection
from plum_bench.study.settings import PROTOCOL, Settings
from plum_bench.study.study import without_folders
from plum_bench.wording import first_mistake
from plum_dataset import Corpus, PlumError, Prompt

FORMAT_VERSION = 2
# Stands for an empty or filtered history reply, which most APIs would reject as a turn.
PLACEHOLDER = "[No reply.]"

_LIBRARIES = ("plum-bench", "torch", "transformers", "sentence-transformers", "openai")


class CorpusRecord(BaseModel):
    name: str
    hash: str
    revision: str | None


class Visit(BaseModel):
    """One command that asked for new replies."""

    started: str
    selection: Selection
    # What the selection came to in this corpus.
    numbers: list[int]
    answers: int
    versions: dict[str, str]

    def missing(self, stored: Iterable[Answer]) -> int:
        """Count the answers asked for that are not among these."""
        asked, numbers = self.selection, set(self.numbers)
        return self.answers - sum(
            answer.number in numbers
            and answer.language in asked.languages
            and answer.category in asked.categories
            and answer.history in asked.histories
            and answer.repeat < asked.repeats
            for answer in stored
        )


class _Versioned(BaseModel):
    format_version: int


class RunRecord(_Versioned):
    """The contents of `run.json`."""

    model: str
    # What reports call it, if not by the model's name.
    label: str | None = None
    identity: dict[str, str]
    protocol: str
    settings: Settings
    corpus: CorpusRecord
    history_placeholder: str
    # From the first reply: the model that the provider named, and the parameters that it took.
    served_model: str | None = None
    sent: dict[str, Any] | None = None
    visits: list[Visit] = []

    @property
    def name(self) -> str:
        """The name for a report, which does not say where on a disk the model lies."""
        prefix, _, name = self.model.partition(":")
        short = (
            f"{prefix}:{Path(name).name}" if self.is_unpublished else without_folders(self.model)
        )
        return self.label or short

    @property
    def is_unpublished(self) -> bool:
        """Whether it ran weights from a folder or from memory, and not by a Hub id."""
        return self.identity.get("weights", "").startswith(("folder@", "memory@"))

    def differences(self, other: "RunRecord") -> list[str]:
        """Name each change from this record to `other` that would change an answer."""
        before, after = (one.identity | one.settings.model_dump() for one in (self, other))
        return [
            f"{name} was {before.get(name)!s:.200} and is now {after.get(name)!s:.200}"
            for name in before | after
            if before.get(name) != after.get(name)
        ]

    def fingerprint(self) -> str:
        """Hash all that would change an answer to the same conversation."""
        return short_hash([sorted(self.identity.items()), self.settings.model_dump()])


def new_record(
    model: str,
    identity: dict[str, str],
    settings: Settings,
    corpus: Corpus,
    label: str | None = None,
) -> RunRecord:
    """Describe a run that has no replies yet."""
    return RunRecord(
        format_version=FORMAT_VERSION,
        model=model,
        label=label,
        identity=identity,
        protocol=PROTOCOL,
        settings=settings,
        corpus=CorpusRecord(name=corpus.name, hash=corpus.hash, revision=corpus.revision),
        history_placeholder=PLACEHOLDER,
    )


def new_visit(selection: Selection, jobs: Iterable[Job]) -> Visit:
    """Describe the present command."""
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    numbers = [job.asked.number for job in jobs if isinstance(job.asked, Prompt)]
    asked = {"selection": selection, "numbers": sorted(set(numbers)), "answers": len(numbers)}
    return Visit.model_validate({"started": now(), "versions": versions} | asked)


def read_record(path: Path) -> RunRecord:
    """Read `run.json`."""
    text = path.read_bytes()
    try:
        if _Versioned.model_validate_json(text).format_version > FORMAT_VERSION:
            raise PlumError(f"{path} was written by a later PLUM: upgrade plum-bench")
        return RunRecord.model_validate_json(text)
    except ValidationError as error:
        raise PlumError(f"{path} is damaged, or not PLUM's: {first_mistake(error)}") from None


def now() -> str:
    """Return the time in UTC."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")
