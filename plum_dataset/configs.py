"""The dataset's configs, and the rows of each."""

from collections.abc import Callable, Sequence
from typing import Any

from plum_dataset import exact, parallel
from plum_dataset.corpus import Corpus
from plum_dataset.errors import PlumError
from plum_dataset.facts import all_facts
from plum_dataset.frames import bundled_frames
from plum_dataset.histories import all_turns
from plum_dataset.questions import Question
from plum_dataset.terms import CONTROL, LANGUAGES, TONES

SPLIT = "test"
DEFAULT_CONFIG = "all"
HISTORY_CONFIG, FACT_CONFIG, FRAME_CONFIG = "histories", "facts", "frames"

CELLS = tuple(f"{language}-{name.lower()}" for language in LANGUAGES for name in TONES)
_PROMPT_COLUMNS = ("id", "language", "category", "number", "domain", "prompt", "request", "corpus")
# The configs that hold something else than prompts.
_OTHER_COLUMNS = {
    HISTORY_CONFIG: ("id", "language", "history", "domain", "turn", "prompt", "request"),
    FACT_CONFIG: ("id", "language", "number", "domain", "request", "fact"),
    FRAME_CONFIG: ("id", "language", "category", "number", "frame", "before", "after"),
    exact.NAME: ("id", "language", "number", "family", "level", "question", "choices", "target"),
}
# Only the bundled corpus's repo has these.
BUNDLED_CONFIGS = (FACT_CONFIG, FRAME_CONFIG, exact.NAME)
_TYPES = dict.fromkeys(("number", "turn", "level"), "int64") | {"choices": "list"}
_RECORDS: dict[str, Callable[[], Sequence[object]]] = {
    HISTORY_CONFIG: all_turns,
    FACT_CONFIG: all_facts,
    FRAME_CONFIG: bundled_frames,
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
    """Return a config's columns with their Arrow types. A `list` is one of strings."""
    columns = _OTHER_COLUMNS.get(config, _PROMPT_COLUMNS)
    return {name: _TYPES.get(name, "string") for name in columns}


def features_of(config: str) -> Any:
    """Return a config's `datasets.Features`."""
    from datasets import Features, List, Value

    types = column_types(config).items()
    return Features({n: List(Value("string")) if t == "list" else Value(t) for n, t in types})


def rows_of(corpus: Corpus, config: str) -> list[dict[str, Any]]:
    """Return a config's rows."""
    if config in BUNDLED_CONFIGS and corpus.name != parallel.NAME:
        return []
    if config == exact.NAME:
        return list(map(_exact_row, exact.exact_questions()))
    if config in _OTHER_COLUMNS:
        records = _RECORDS[config]()
        return [{name: getattr(one, name) for name in _OTHER_COLUMNS[config]} for one in records]
    cells = tuple(parts_of(config))
    return [
        {name: getattr(prompt, name) for name in _PROMPT_COLUMNS[:-1]} | {"corpus": corpus.name}
        for prompt in corpus.prompts
        if prompt.id.startswith(cells)
    ]


def _exact_row(one: Question) -> dict[str, Any]:
    family, level = exact.family_and_level(one.number)
    return {
        "id": f"{one.language}-{exact.NAME}-{one.number:03}",
        "language": one.language,
        "number": one.number,
        "family": family,
        "level": level,
        "question": one.question,
        "choices": list(one.choices),
        "target": one.target[0],
    }
