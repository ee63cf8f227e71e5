"""Options that several commands take."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import Parameter, Signature, signature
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

_COLUMNS = {
    "prompt": "prompts",
    "response": "answers",
    "messages": "whole chats",
    "language": "languages",
    "request": "tone-free prompts",
    "contexts": "earlier user turns",
    "facts": "each answer's key facts",
    "status": "statuses",
    "model": "models",
    "category": "tones",
    "history": "histories",
    "number": "topics",
}
_ALIASES = {
    "category_column": ("--tone-column", "--category-column"),
    "number_column": ("--topic-column", "--number-column"),
}
_FILE_OPTIONS = {
    "language": "Of every row.  [default: its column's, or its prompt's]",
    "encoding": "Of text without a byte order mark.  [default: utf-8]",
    "filter": "The one filter to read, of lm-eval's samples.",
    "sheet": "Of a workbook.",
}


def replacements(given: list[str] | None) -> dict[str, str]:
    """Read the values of `--scorer-model`."""
    pairs = [value.partition("=") for value in given or []]
    if not all(model for _, _, model in pairs):
        raise PlumError("--scorer-model takes ROLE=ID_OR_PATH, such as grammar=./my-cola")
    return {role: model for role, _, model in pairs}


def note(text: str) -> None:
    """Print progress, which is no result."""
    print(text, file=sys.stderr)


@contextmanager
def resumable(what_is_kept: str) -> Iterator[None]:
    """On Ctrl-C, say that nothing is lost."""
    try:
        yield
    except KeyboardInterrupt:
        note(f"\nStopped. {what_is_kept}: run this again to go on.")
        raise


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading a table, in place of its `**` parameter."""
    columns = {f"{role}_column": f"The column of {what}." for role, what in _COLUMNS.items()}
    added = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                str | None, Option(*_ALIASES.get(name, ()), metavar="NAME", help=text)
            ],
        )
        for name, text in (columns | _FILE_OPTIONS).items()
    ]
    *own, _ = signature(command).parameters.values()
    command.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
    return command
