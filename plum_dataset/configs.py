"""The dataset's configs, and the rows of each."""

from typing import Any

from plum_dataset import parallel
from plum_dataset.corpus import Corpus
from plum_dataset.errors import PlumError
from plum_dataset.facts import all_facts
from plum_dataset.histories import all_turns
from plum_dataset.terms import CONTROL, LANGUAGES, TONES

SPLIT = "test"
DEFAULT_CONFIG = "all"
HISTORY_CONFIG, FACT_CONFIG = "histories", "facts"

CELLS = tuple(f"{language}-{name.lower()}" for language in LANGUAGES for name in TONES)
_PROMPT_COLUMNS = ("id", "language", "category", "number", "domain", "prompt", "request", "corpus")
# The configs that hold something else than prompts.
_OTHER_COLUMNS = {
    HISTORY_CONFIG: ("id", "language", "history", "domain", "turn", "prompt", "request"),
    FACT_CONFIG: ("id", "language", "number", "domain", "request", "fact"),
}
CONFIGS = (DEFAULT_CONFIG, *LANGUAGES, *map(str.lower, TONES), *CELLS, *_OTHER_COLUMNS)
DATA_FILES = {part: f"data/{part}.jsonl" for part in (*CELLS, *_OTHER_COLUMNS)}


def parts_of(config: str) -> list[str]:
    """Return the smallest configs that make up a config: one data file each."""
    if config not in CONFIGS:
        raise PlumError(f"unknown config {config!r}: choose from {', '.join(CONFIGS)}")
    if config in _OTHER_COLUMNS:
        return [config]
    return [cell for cell in CELLS if config in _configs_with(cell)]


def _configs_with(cell: str) -> tuple[str, ...]:
    language, category = cell.split("-")
    # The default and each language's hold the paper's design, which has no control.
    wider = () if category == CONTROL.lower() else (DEFAULT_CONFIG, language)
    return cell, category, *wider


def column_types(config: str) -> dict[str, str]:
    """Return a config's columns with their Arrow types."""
    columns = _OTHER_COLUMNS.get(config, _PROMPT_COLUMNS)
    return {name: "int64" if name in ("number", "turn") else "string" for name in columns}


def features_of(config: str) -> Any:
    """Return a config's `datasets.Features`."""
    from datasets import Features, Value

    return Features({name: Value(dtype) for name, dtype in column_types(config).items()})


def rows_of(corpus: Corpus, config: str) -> list[dict[str, Any]]:
    """Return a config's rows."""
    if config == FACT_CONFIG and corpus.name != parallel.NAME:
        return []  # Another corpus's numbers stand for other requests.
    if config in _OTHER_COLUMNS:
        records = all_facts() if config == FACT_CONFIG else all_turns()
        return [{name: getattr(one, name) for name in _OTHER_COLUMNS[config]} for one in records]
    cells = tuple(parts_of(config))
    return [
        {name: getattr(prompt, name) for name in _PROMPT_COLUMNS[:-1]} | {"corpus": corpus.name}
        for prompt in corpus.prompts
        if prompt.id.startswith(cells)
    ]
