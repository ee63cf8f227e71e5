"""Writes the dataset and metric repos as folders."""

from importlib.resources import files
from pathlib import Path

from plum_bench.files import write_atomically
from plum_dataset import Corpus, PlumError
from plum_dataset.builder import write_repo

DATASET, METRIC = "plum", "plum_cqs"
_METRIC_FILES = ("README.md", "plum_cqs.py")


def export(corpus: Corpus, folder: Path) -> list[Path]:
    """Write `plum/` and `plum_cqs/` inside a folder, and return them."""
    dataset, metric = folder / DATASET, folder / METRIC
    _check_is_ours(dataset, "description: Corpus ")
    _check_is_ours(metric, "title: PLUM CQS")
    write_repo(corpus, dataset)
    for name in _METRIC_FILES:
        template = files("plum_bench.hub") / "metric_repo" / f"{name}.txt"
        write_atomically(metric / name, template.read_text(encoding="utf-8"))
    return [dataset, metric]


def _check_is_ours(repo: Path, mark: str) -> None:
    # A clone of this project may well be called `plum` too.
    card = repo / "README.md"
    if card.exists() and mark.encode() not in card.read_bytes():
        raise PlumError(f"{card} is not from an earlier export: choose another folder")
