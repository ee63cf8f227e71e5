"""The dataset's configs, and the rows of each."""

from typing import Any

from plum_dataset.corpus import Corpus
from plum_dataset.errors import PlumError
from plum_dataset.histories import all_turns
from plum_dataset.terms import CONTROL, LANGUAGES, TONES

SPLIT = "test"
DEFAULT_CONFIG = "all"
HISTORY_CONFIG = "histories"

CELLS = tuple(f"{language}-{name.lower()}" for language in LANGUAGES for name in TONES)
CONFIGS = (DEFAULT_CONFIG, *LANGUAGES, *map(str.lower, TONES), *CELLS, HISTORY_CONFIG)
DATA_FILES = {part: f"data/{part}.jsonl" for part in (*CELLS, HISTORY_CONFIG)}

_PROMPT_COLUMNS = ("id", "language", "category", "number", "domain", "prompt", "request", "corpus")
_TURN_COLUMNS = ("id", "language", "history", "domain", "turn", "prompt", "request")


def parts_of(config: str) -> list[str]:
    """Return the smallest configs that make up a config: one data file each."""
    if config not in CONFIGS:
        raise PlumError(f"unknown config {config!r}: choose from {', '.join(CONFIGS)}")
    if config == HISTORY_CONFIG:
        return [config]
    return [cell for cell in CELLS if config in _configs_with(cell)]


def _configs_with(cell: str) -> tuple[str, ...]:
    language, category = cell.split("-")
    # The default and each language's hold the paper's design, which has no control.
    wider = () if category == CONTROL.lower() else (DEFAULT_CONFIG, language)
    return cell, category, *wider


def column_types(config: str) -> dict[str, str]:
    """Return a config's columns with their Arrow types."""
    columns = _TURN_COLUMNS if config == HISTORY_CONFIG else _PROMPT_COLUMNS
    return {name: "int64" if name in ("number", "turn") else "string" for name in columns}


def features_of(config: str) -> Any:
    """Return a config's `datasets.Features`."""
    from datasets import Features, Value

    return Features({name: Value(dtype) for name, dtype in column_types(config).items()})


def rows_of(corpus: Corpus, config: str) -> list[dict[str, Any]]:
    """Return a config's rows."""
    if config == HISTORY_CONFIG:
        return [{name: getattr(turn, name) for name in _TURN_COLUMNS} for turn in all_turns()]
    cells = tuple(parts_of(config))
    return [
        {name: getattr(prompt, name) for name in _PROMPT_COLUMNS[:-1]} | {"corpus": corpus.name}
        for prompt in corpus.prompts
        if prompt.id.startswith(cells)
    ]
