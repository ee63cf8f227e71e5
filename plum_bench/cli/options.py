"""Options that several commands take."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from plum_dataset import PlumError

CorpusOption = Annotated[
    str, Option(help="parallel (bundled), official (the authors'), or a folder.")
]
ClusterOption = Annotated[
    str | None, Option(metavar="ADDRESS", help="Score on the Dask cluster with this scheduler.")
]
OutOption = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]
ProfileOption = Annotated[str, Option(help="multilingual or paper.")]
ScorerModelOption = Annotated[
    list[str] | None, Option(metavar="ROLE=ID_OR_PATH", help="Replace a profile's model.")
]


def replacements(given: list[str] | None) -> dict[str, str]:
    """Read the values of `--scorer-model`."""
    pairs = [value.partition("=") for value in given or []]
    if not all(model for _, _, model in pairs):
        raise PlumError("--scorer-model takes ROLE=ID_OR_PATH, such as grammar=./my-cola")
    return {role: model for role, _, model in pairs}


def note(text: str) -> None:
    """Print progress, which is no result."""
    print(text, file=sys.stderr)
