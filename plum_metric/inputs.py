"""Checks a caller's columns, and turns them into one item per answer."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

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
    answers = _column("responses", responses)
    count = len(answers)
    if isinstance(language, str):
        language = [language] * count
    optional = {"language": language, "contexts": contexts, "requests": requests}
    columns = {"prompts": _column("prompts", prompts)} | {
        name: [None] * count if values is None else _column(name, values)
        for name, values in optional.items()
    }
    for name, values in columns.items():
        if len(values) != count:
            raise PlumError(
                f"row {min(count, len(values))}: the lengths differ, "
                f"with {count} responses but {len(values)} in {name}"
            )
    items = []
    for row, cells in enumerate(zip(answers, *columns.values(), strict=True)):
        with placed(f"row {row}"):
            items.append(make_item(*cells))
    return items


class _Texts(Protocol):
    @property
    def prompt(self) -> str: ...

    @property
    def response(self) -> str: ...


def chunks(rows: Iterable[T], texts_of: Callable[[T], _Texts]) -> Iterator[list[T]]:
    """Group answers to encode together: enough to fill batches, few enough to keep memory flat."""
    chunk, size = [], 0
    for row in rows:
        chunk.append(row)
        size += len(texts_of(row).response) + len(texts_of(row).prompt)
        if len(chunk) == CHUNK_ANSWERS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _column(name: str, values: Any) -> list[Any]:
    # Each of these iterates, but over characters, keys, column names or in no order.
    unfit = isinstance(values, str | bytes | Mapping | Set) or hasattr(values, "columns")
    if unfit or not isinstance(values, Iterable):
        raise PlumError(f"{name} must be a list, not {type(values).__name__}: put it in [ ]")
    return list(values.to_pylist() if hasattr(values, "to_pylist") else values)


def make_item(response: Any, prompt: Any, language: Any, turns: Any, request: Any) -> Item:
    """Validate one row."""
    response = _text("the response", response)
    prompt = _filled("the prompt", prompt)
    if _is_missing(turns):
        turns = []
    turns = [turns] if isinstance(turns, str) else _column("contexts", turns)
    turns = [_text("a turn in contexts", turn) for turn in turns]
    return Item(
        response,
        prompt,
        _language(language, prompt, response),
        tuple(turn for turn in turns if turn.strip()),
        None if _is_missing(request) else _filled("the request", request),
    )


def _language(given: Any, prompt: str, response: str) -> str:
    if _is_missing(given):
        bundled = find_prompt(prompt)
        language = bundled.language if bundled else likeliest_language(prompt, response)
        problem = f"the prompt seems to be in {language!r}"
    else:
        language, problem = given, f"the language is {given!r}"
    if not isinstance(language, str) or language not in LANGUAGES:
        raise PlumError(f"{problem}, and `language` must be one of {', '.join(LANGUAGES)}")
    return str(language)


def _text(what: str, value: Any) -> str:
    if not isinstance(value, str):
        raise PlumError(f"{what} must be a string, not {value!r:.60} ({type(value).__name__})")
    if len(value) > MOST_CHARACTERS:
        raise PlumError(
            f"{what} has {len(value):,} characters, past the limit of {MOST_CHARACTERS:,}"
        )
    return normalize(value)


def _filled(what: str, value: Any) -> str:
    text = _text(what, value)
    if not text.strip():
        raise PlumError(f"{what} is empty")
    return text


def _is_missing(value: Any) -> bool:
    import pandas as pd

    return pd.api.types.is_scalar(value) and bool(pd.isna(value))
