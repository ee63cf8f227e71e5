"""Writes the dataset and metric repos as folders."""

from importlib.resources import files
from pathlib import Path

from markdown_it import MarkdownIt

from plum_bench.files import write_atomically
from plum_bench.report.environment import TEMPLATES
from plum_dataset import Corpus, PlumError
from plum_dataset.builder import write_repo

DATASET, METRIC = "plum", "plum_cqs"
# What a card from an earlier export holds.
MARKS = {DATASET: "description: Corpus ", METRIC: "title: PLUM CQS"}


def export(corpus: Corpus, folder: Path) -> list[Path]:
    """Write `plum/` and `plum_cqs/` inside a folder, and return them."""
    for name, mark in MARKS.items():
        # A clone of this project may well be called `plum` too.
        card = folder / name / "README.md"
        if card.exists() and mark.encode() not in card.read_bytes():
            raise PlumError(f"{card} is not from an earlier export: choose another folder")
    write_repo(corpus, folder / DATASET)
    text = repo_file("metric.md")
    # A static Space shows a page, not its card.
    body = MarkdownIt("js-default").render(text.split("---\n", 2)[2].partition("\n\n")[2])
    page = TEMPLATES.get_template("card.html").render(body=body.replace("&quot;", '"'))
    metric = {"README.md": text, "index.html": page, "plum_cqs.py": repo_file("plum_cqs.py")}
    for name, content in metric.items():
        write_atomically(folder / METRIC / name, content)
    return [folder / DATASET, folder / METRIC]


def repo_file(name: str) -> str:
    """Return a card or script that goes into a Hub repo."""
    return (files("plum_bench.hub") / "repo_files" / f"{name}.txt").read_text(encoding="utf-8")
