"""Reads questions from a dataset on the Hub, at a pinned revision."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from plum_bench.sources.questions.quiz import MOST_QUESTIONS
from plum_bench.sources.tables.formats.table import Table
from plum_bench.study.run_record import CorpusRecord
from plum_dataset.errors import PlumError, one_line

PREFIX = "hub:"
_SOURCE = regex.compile(
    r"hub:(?P<id>[\w.-]+(?:/[\w.-]+)?)(?:@(?P<revision>[^:@]+))?"
    r"(?::(?P<config>[^:@]+))?(?:@(?P<revision>[^:@]+))?"
)
_SPLITS = ("test", "validation", "dev", "train")
_MEDIA = ("Image", "Audio", "Video", "Pdf")


@dataclass(frozen=True)
class HubDataset:
    name: str
    config: str | None
    split: str
    revision: str
    table: Table


def load(source: str, split: str | None, before: CorpusRecord | None) -> HubDataset:
    """Load `hub:ID[@REVISION][:CONFIG]`. A run that has begun keeps to the revision that it had."""
    import datasets
    from huggingface_hub import HfApi

    if not (parts := _SOURCE.fullmatch(source)):
        raise PlumError(f"{source!r} names no dataset: write hub:ID, or hub:ID@REVISION:CONFIG")
    repo, config, wanted = parts["id"], parts["config"], parts["revision"]
    name = ":".join(filter(None, (f"{PREFIX}{repo}", config))) + (f"[{split}]" if split else "")
    if Path(repo).exists():
        raise PlumError(
            f"`datasets` would read the folder {repo} in place of {source}: move it away"
        )
    pinned = before.revision if before and before.name == name and not wanted else None
    try:
        revision = pinned or str(HfApi().dataset_info(repo, revision=wanted).sha)
        splits = (
            [split] if split else datasets.get_dataset_split_names(repo, config, revision=revision)
        )
        split = next((name for name in _SPLITS if name in splits), splits[0])
        dataset = datasets.load_dataset(repo, config, split=split, revision=revision)
    except Exception as error:
        raise PlumError(f"cannot load {source}: {one_line(error)[:400]}") from error
    return HubDataset(name, config, split, revision, _table(source, dataset))


def _table(source: str, dataset: Any) -> Table:
    if len(dataset) > MOST_QUESTIONS:
        raise PlumError(
            f"{source} has {len(dataset):,} rows, past the limit of {MOST_QUESTIONS:,}: "
            "take some with --split, such as 'test[:5000]'"
        )
    if media := [name for name, one in dataset.features.items() if type(one).__name__ in _MEDIA]:
        raise PlumError(f"{source}: {media[0]!r} is not text, and PLUM asks in text alone")
    rows = dataset.to_list()
    for column, feature in dataset.features.items():
        names = getattr(feature, "names", None)
        if names and not names[0].isdigit():  # A class is stored as its number, or -1 for none.
            for row in rows:
                row[column] = names[row[column]] if row[column] not in (None, -1) else None
    return Table(list(dataset.column_names), rows, [f"row {n}" for n in range(len(rows))])
