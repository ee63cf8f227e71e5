"""Checks a caller's columns, and turns them into one item per answer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, TypeVar

from plum_dataset import LANGUAGES, PlumError
from plum_dataset.errors import placed
from plum_metric.bundled import find_prompt
from plum_metric.text.language import likeliest_language
from plum_metric.text.words import normalize

T = TypeVar("T")

# Of one answer, prompt or turn: about 500,000 tokens.
MOST_CHARACTERS = 2_000_000
CHUNK_ANSWERS, _CHUNK_CHARACTERS = 64, 250_000


@dataclass(frozen=True)
class Item:
    """One answer, with all that its score may depend on."""

    response: str
    prompt: str
    language: str
    contexts: tuple[str, ...] = ()
    request: str | None = None


def make_items(
    responses: Iterable[str],
    prompts: Iterable[str],
    language: str | Iterable[str | None] | None = None,
    contexts: Iterable[Iterable[str] | str | None] | None = None,
    requests: Iterable[str | None] | None = None,
) -> list[Item]:
    """Validate every row before any is scored. Rows are counted from 0."""
    optional = {"language": language, "contexts": contexts, "requests": requests}
    return rows_of(make_item, responses, {"prompts": prompts}, optional)


def rows_of(
    make: Callable[..., T], responses: Any, needed: Mapping[str, Any], optional: Mapping[str, Any]
) -> list[T]:
    """Call `make` with each row of some columns. One language may stand for all rows."""
    answers = column_of("responses", responses)
    count = len(answers)
    columns = {name: column_of(name, values) for name, values in needed.items()}
    for name, values in optional.items():
        is_one = values is None or (name == "language" and isinstance(values, str))
        columns[name] = [values] * count if is_one else column_of(name, values)
    for name, values in columns.items():
        if len(values) != count:
            raise PlumError(
                f"row {min(count, len(values))}: the lengths differ, "
                f"with {count} responses but {len(values)} in {name}"
            )
    items = []
    for row, cells in enumerate(zip(answers, *columns.values(), strict=True)):
        with placed(f"row {row}"):
            items.append(make(*cells))
    return items


def chunks(rows: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Group answers to encode together: enough to fill batches, few enough to keep memory flat."""
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += size_of(row)
        if len(chunk) == CHUNK_ANSWERS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def column_of(name: str, values: Any) -> list[Any]:
    """Return a list, an array or a dataset's column as a list."""
    # Each of these iterates, but over characters, keys, column names or in no order.
    unfit = isinstance(values, str | bytes | Mapping | Set) or hasattr(values, "columns")
    if unfit or not isinstance(values, Iterable):
        raise PlumError(f"{name} must be a list, not {type(values).__name__}: put it in [ ]")
    return list(values.to_pylist() if hasattr(values, "to_pylist") else values)


def make_item(response: Any, prompt: Any, language: Any, turns: Any, request: Any) -> Item:
    """Validate one row."""
    response = checked_text("the response", response)
    prompt = _filled("the prompt", prompt)
    if is_missing(turns):
        turns = []
    turns = [turns] if isinstance(turns, str) else column_of("contexts", turns)
    turns = [checked_text("a turn in contexts", turn) for turn in turns]
    return Item(
        response,
        prompt,
        _language(language, prompt, response),
        tuple(turn for turn in turns if turn.strip()),
        None if is_missing(request) else _filled("the request", request),
    )


def _language(given: Any, prompt: str, response: str) -> str:
    if not is_missing(given):
        return checked_language(given)
    bundled = find_prompt(prompt)
    likeliest = bundled.language if bundled else likeliest_language(prompt, response)
    return checked_language(likeliest, "the prompt seems to be in")


def checked_language(language: Any, found_as: str = "the language is") -> str:
    """Refuse a language that PLUM cannot score."""
    if not isinstance(language, str) or language not in LANGUAGES:
        raise PlumError(
            f"{found_as} {language!r}, and `language` must be one of {', '.join(LANGUAGES)}"
        )
    return str(language)


def checked_text(what: str, value: Any) -> str:
    """Refuse anything but text within the limit, and normalise it."""
    if not isinstance(value, str):
        raise PlumError(f"{what} must be a string, not {value!r:.60} ({type(value).__name__})")
    if len(value) > MOST_CHARACTERS:
        raise PlumError(
            f"{what} has {len(value):,} characters, past the limit of {MOST_CHARACTERS:,}"
        )
    return normalize(value)


def _filled(what: str, value: Any) -> str:
    text = checked_text(what, value)
    if not text.strip():
        raise PlumError(f"{what} is empty")
    return text


def is_missing(value: Any) -> bool:
    """Say whether a cell is None or one of pandas' marks for nothing."""
    import pandas as pd

    return pd.api.types.is_scalar(value) and bool(pd.isna(value))
