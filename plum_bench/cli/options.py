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
    "target": "right answers",
    "choices": "options; or one for each, with commas",
    "frame": "the frames that recur",
    "status": "statuses",
    "model": "models",
    "category": "tones",
    "history": "histories",
    "number": "topics",
}
_ALIASES = {
    "question_column": ("--question-column", "--prompt-column"),
    "category_column": ("--tone-column", "--category-column"),
    "number_column": ("--topic-column", "--number-column"),
}
_FILE_OPTIONS = {
    "language": "Of every row.  [default: its column's, or its prompt's]",
    "encoding": "Of text without a byte order mark.  [default: utf-8]",
    "filter": "The one filter to read, of lm-eval's samples.",
    "sheet": "Of a workbook.",
}
_QUESTION_COLUMNS = {"question": "questions", "passage": "passages that go before them"}
_QUESTION_COLUMNS |= {role: _COLUMNS[role] for role in ("choices", "target", "facts", "language")}
_QUESTION_COLUMNS |= {"tone": "tones, if the questions have theirs", "topic": "the questions' ids"}
_QUESTION_COLUMNS |= {role: _COLUMNS[role] for role in ("request", "frame")}
_QUESTION_OPTIONS = {name: _FILE_OPTIONS[name] for name in ("encoding", "sheet")}
_QUESTION_OPTIONS["split"] = "Of a Hub dataset.  [default: test, else validation]"

Command = Callable[..., None]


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


def with_table_options(command: Command) -> Command:
    """Give a command the options for reading a table of answers, in place of its `**` parameter."""
    return _with_options(command, _COLUMNS, _FILE_OPTIONS)


def with_question_options(command: Command) -> Command:
    """The same, for a table of questions."""
    return _with_options(command, _QUESTION_COLUMNS, _QUESTION_OPTIONS)


def _with_options(command: Command, roles: dict[str, str], others: dict[str, str]) -> Command:
    columns = {f"{role}_column": f"The column of {what}." for role, what in roles.items()}
    added = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                str | None, Option(*_ALIASES.get(name, ()), metavar="NAME", help=text)
            ],
        )
        for name, text in (columns | others).items()
    ]
    *own, _ = signature(command).parameters.values()
    command.__signature__ = Signature([*own, *added])  # type: ignore[attr-defined]
    return command
