"""Writes the dataset and metric repos as folders."""

from importlib.resources import files
from pathlib import Path

from markdown_it import MarkdownIt

from plum_bench.outputs import Outputs, holds
from plum_bench.pages.environment import TEMPLATES
from plum_bench.pages.folder import is_page
from plum_dataset import Corpus
from plum_dataset.builder import repo_files
from plum_dataset.configs import DATA_FILES

DATASET, METRIC = "plum", "plum_cqs"
CARD, _PAGE, _SCRIPT = "README.md", "index.html", "plum_cqs.py"
# What a card from an earlier export holds.
MARKS = {DATASET: "description: Corpus ", METRIC: "title: PLUM CQS"}


def export(corpus: Corpus, folder: Path) -> list[Path]:
    """Write `plum/` and `plum_cqs/` inside a folder, and return them."""
    dataset = Outputs(folder / DATASET, "an exported file", _is_of_dataset)
    metric = Outputs(folder / METRIC, "an exported file", _is_of_metric)
    dataset.check([CARD, *DATA_FILES.values()])
    metric.check([CARD, _PAGE, _SCRIPT])
    dataset.write(repo_files(corpus), obsolete=DATA_FILES.values())
    metric.write(metric_files())
    return [dataset.folder, metric.folder]


def metric_files() -> dict[str, bytes]:
    """Return the metric's repo."""
    text = repo_file("metric.md")
    # A static Space shows a page, not its card.
    body = MarkdownIt("js-default").render(text.split("---\n", 2)[2].partition("\n\n")[2])
    page = TEMPLATES.get_template("card.html").render(body=body.replace("&quot;", '"'))
    return {CARD: text.encode(), _PAGE: page.encode(), _SCRIPT: repo_file(_SCRIPT).encode()}


def _is_of_dataset(path: Path) -> bool:
    if path.name == CARD:
        return holds(path, MARKS[DATASET])
    return holds(path.parents[1] / CARD, MARKS[DATASET], f"data/{path.name}")


def _is_of_metric(path: Path) -> bool:
    if path.name == _PAGE:
        return is_page(path)
    if path.name == CARD:
        return holds(path, MARKS[METRIC])
    return path.read_bytes() == repo_file(_SCRIPT).encode()


def repo_file(name: str) -> str:
    """Return a card or script that goes into a Hub repo."""
    return (files("plum_bench.hub") / "repo_files" / f"{name}.txt").read_text(encoding="utf-8")
