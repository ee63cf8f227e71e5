"""`plum export`."""

from pathlib import Path
from typing import Annotated

import typer

CorpusOption = Annotated[
    str, typer.Option(help="parallel (bundled), official (the authors'), or a folder.")
]


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")], corpus: CorpusOption = "parallel"
) -> None:
    """Write the dataset and metric repos.

    From DIR, load_dataset("plum") and evaluate.load("plum_cqs") then work.
    """
    from plum_bench.hub.export import export as write_repos
    from plum_dataset import open_corpus

    for repo in write_repos(open_corpus(corpus), folder):
        print(repo)
