"""`plum export` and `plum publish`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plum_bench.cli.options import CorpusOption
from plum_dataset import open_corpus


def export(
    folder: Annotated[Path, Argument(metavar="DIR")], corpus: CorpusOption = "parallel"
) -> None:
    """Write the dataset and metric repos.

    From DIR, load_dataset("plum") and evaluate.load("plum_cqs") then work.
    """
    from plum_bench.hub.export import export as write_repos

    for repo in write_repos(open_corpus(corpus), folder):
        print(repo)


def publish(
    namespace: Annotated[str, Argument(metavar="NAMESPACE", help="A Hub user or organisation.")],
    corpus: CorpusOption = "parallel",
    private: Annotated[bool, Option("--private", help="Create the repos as private.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would change.")] = False,
) -> None:
    """Push the dataset, metric, results and leaderboard repos."""
    from plum_bench.hub.publish import publish as push_repos

    for line in push_repos(namespace, open_corpus(corpus), private, dry_run):
        print(line)
