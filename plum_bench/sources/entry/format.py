"""An entry's files, their schemas and their limits."""

import hashlib
from collections.abc import Mapping
from typing import Annotated, Literal

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from plum_bench.measures.table import main_measure
from plum_bench.study.answer import DESIGN, Status
from plum_bench.study.settings import Settings
from plum_dataset import LANGUAGES, PlumError
from plum_dataset.corpus import RETEST
from plum_metric.inputs import MOST_CHARACTERS

FORMAT_VERSION = 2

MANIFEST, SCORES, SUMMARY = "entry.json", "scores.csv", "summary.json"
RESPONSES, HISTORIES = "responses.jsonl.gz", "histories.jsonl.gz"
# Each file's greatest size in bytes, as stored.
FILES = {MANIFEST: 20_000, SUMMARY: 20_000, SCORES: 50_000_000, RESPONSES: 150_000_000}
FILES |= {HISTORIES: 20_000_000}
MOST_UNPACKED_BYTES = 500_000_000
MOST_ANSWERS = 45_000

# An entry's folder, which also names its report and its record.
FOLDER_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,119}"
MODEL_NAME = r"[A-Za-z0-9][A-Za-z0-9_ .:/@+()-]{0,119}"
# Stands for a value in `extra_body` that could be a key, a path or an address.
WITHHELD = "[withheld]"

Files = dict[str, bytes]

_Hash = Annotated[str, Field(pattern="^[0-9a-f]{12}$")]
_Word = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.-]{1,40}$")]
_Short = Annotated[str, Field(max_length=100)]
_Text = Annotated[str, Field(max_length=MOST_CHARACTERS)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)


class Manifest(_Strict):
    """`entry.json`. PLUM shows and compares these values, and never loads what they name."""

    format_version: Annotated[int, Field(gt=0)]
    name: Annotated[str, Field(pattern=f"^{MODEL_NAME}$")]
    provider: _Word
    identity: dict[_Word, Annotated[str, Field(pattern=f"^{MODEL_NAME}$")]]
    protocol: _Word
    settings: Settings
    # False where the provider rejected temperature 0, so that its own applied.
    temperature_sent: bool
    answers_past_limit: Annotated[int, Field(ge=0)]
    corpus: Literal["parallel", "exact", "official", "custom"]
    corpus_hash: _Hash
    histories_hash: _Hash
    signature: Annotated[str, Field(pattern=r"^(profile|measure):[A-Za-z0-9_.:/@|-]{1,1000}$")]
    generated: Annotated[str, Field(pattern=r"^\d{4}-\d\d-\d\d$")]

    def departures(self) -> list[str]:
        """List how the run left the standard protocol."""
        return self.settings.departures(self.answers_past_limit, self.provider)


class HistoryLine(_Strict):
    """A line of `histories.jsonl.gz`."""

    id: _Word
    history: Literal["RAW", "POL", "IMP"]
    repeat: Annotated[int, Field(ge=0, lt=MOST_ANSWERS)]
    prompt: _Text
    response: _Text
    status: Status


class AnswerLine(HistoryLine):
    """A line of `responses.jsonl.gz`. It carries its prompt, so that it outlives its corpus."""

    language: Literal[LANGUAGES]  # type: ignore[valid-type]
    category: Literal["POP", "NEP", "POI", "NEI", "BAL", "NEU"]
    number: Annotated[int, Field(gt=0, lt=10_000)]
    topic: _Word
    domain: _Word | None
    request: _Text | None
    # Only in an entry on `exact`.
    frame: _Word | None = None
    retest: bool = False
    choices: Annotated[tuple[_Short, ...], Field(max_length=26)] = ()
    target: Annotated[tuple[_Short, ...], Field(max_length=1)] = ()


def plain_means(scores: pd.DataFrame) -> dict[str, float]:
    """Return `summary.json`. It holds no statistic that a later release might compute otherwise."""
    main, asked_once = main_measure(scores).main_column, scores[~scores["id"].str.endswith(RETEST)]
    measured = asked_once.drop(columns=list(DESIGN)).select_dtypes(["number", "bool"])
    means = measured.mean().to_dict()
    for factor in ("language", "category", "history"):
        by_level = asked_once.groupby(factor)[main].mean()
        means |= {f"{main}_{level}": mean for level, mean in by_level.items()}
    return {"answers": len(scores)} | {str(name): round(float(v), 8) for name, v in means.items()}


def check_sizes(sizes: Mapping[str, int | None]) -> None:
    """Refuse a folder's listing unless it is the five plain files, each within its limit."""
    if strangers := sorted(sizes.keys() - FILES.keys()):
        raise PlumError(f"it holds {strangers[0][:60]!r}, which is no part of an entry")
    for name, limit in FILES.items():
        if (size := sizes.get(name)) is None:
            raise PlumError(f"{name} is missing, or is not a plain file")
        if size > limit:
            raise PlumError(f"{name} has {size:,} bytes, past the limit of {limit:,}")


def entry_hash(files: Mapping[str, bytes]) -> str:
    """Hash every byte of an entry."""
    digests = b"".join(hashlib.sha256(files[name]).digest() for name in sorted(FILES))
    return hashlib.sha256(digests).hexdigest()
