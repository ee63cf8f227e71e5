"""Generates without padding: a history is read once, and new rows join as others end.

The model's own layers run on the tokens of many rows laid end to end. Only attention is replaced,
through transformers' interface for that, so that each token sees its own conversation alone.
"""

import operator
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, takewhile
from typing import Any

import psutil
import torch
from torch import Tensor
from transformers import AttentionInterface

from plum_bench.backends.decoding.cohort import Cohort, Layer
from plum_bench.backends.decoding.loops import guess
from plum_bench.backends.decoding.rows import Finish, Row, perturbed
from plum_bench.study.settings import Settings

# Those whose tokens meet only in plain or windowed attention. The tests hold each to `generate`.
ARCHITECTURES = frozenset(
    "gemma gemma3_text granite llama mistral olmo2 qwen2 qwen3 qwen3_moe smollm3".split()  # noqa: SIM905
)
ROWS_AT_ONCE = 256

_COHORT_ROWS = 32
# Each cohort costs a few operations a layer, however few of its rows are left.
_COHORTS_AT_ONCE = 8
_FEWEST_SHARING = 3
# Every row of a cohort attends over as many keys as its longest has.
_MOST_PADDING = 256
_TOKENS_AT_ONCE = 1024
# New rows may fill this share of the memory. The rest is for answers to grow into.
_FILLED_AT_START = 0.75
# If one cohort's rows could fill the memory, the next would wait for nearly all of them to end.
_COHORTS_THAT_FIT = 5
# A row is in a loop once this many of its next tokens can be guessed.
_LOOP_TOKENS = 16
_GUESS_TOKENS = 128
_ATTENTION = "plum_packed"


@dataclass(frozen=True)
class _Span:
    """Tokens that attend through one call."""

    tokens: Sequence[int]
    positions: Sequence[int]
    attend: Callable[[Layer, Tensor, Tensor], Tensor]


def decode(
    model: Any, rows: Sequence[Row], settings: Settings, at_once: int, finish: Finish
) -> None:
    """Generate, starting the next cohort whenever there is room for it.

    Few answers reach their limit, so no memory is kept for that. When it runs short, the youngest
    rows give theirs up, and are read again later.
    """
    model.set_attn_implementation(_ATTENTION)
    room = _tokens_that_fit(model)
    room_to_start = _FILLED_AT_START * room
    grouped = partial(_cohorts, most_rows=min(at_once, _COHORT_ROWS), room=room_to_start)
    waiting = deque(grouped(rows))

    def fit(cohorts: list[Cohort]) -> bool:
        return (
            sum(len(cohort.rows) > 1 for cohort in cohorts) <= _COHORTS_AT_ONCE
            and sum(len(cohort.rows) for cohort in cohorts) <= at_once
            and _held_tokens(cohorts) <= room_to_start
        )

    def take(row: Row, token: int) -> bool:
        return row.take(token, model.generation_config.eos_token_id, finish)

    active: list[Cohort] = []
    with torch.inference_mode():
        while waiting or active:
            if waiting and (not active or fit([*active, waiting[0]])):
                active.append(cohort := waiting.popleft())
                tokens = _chosen(_read(model, cohort), cohort.rows, settings)
                cohort.keep(list(map(take, cohort.rows, tokens)))
            else:
                _step(model, active, settings, take)
            if not settings.temperature:
                active += [lone for cohort in active for lone in _part_with_loops(cohort)]
            active = [cohort for cohort in active if cohort.rows]
            while _held_tokens(active) > room and sum(len(cohort.rows) for cohort in active) > 1:
                youngest = min(active, key=lambda cohort: len(cohort.rows[0].generated))
                waiting.extendleft(grouped(youngest.rows))
                youngest.keep([False] * len(youngest.rows))  # Frees their keys and values now.
                active.remove(youngest)


def _held_tokens(cohorts: list[Cohort]) -> int:
    return sum(cohort.held_tokens for cohort in cohorts)


def _cohorts(rows: Sequence[Row], most_rows: int, room: float) -> Iterator[Cohort]:
    """Group rows by history, and like lengths together. Rare histories make one group."""
    sharing = Counter(row.history for row in rows)
    groups: dict[Hashable, list[Row]] = {}
    for row in sorted(rows, key=lambda row: len(row.tokens)):
        common = sharing[row.history] >= _FEWEST_SHARING
        groups.setdefault(row.history if common else None, []).append(row)
    for group in groups.values():
        while group:
            longest = len(group[0].tokens) + _MOST_PADDING
            size = sum(len(row.tokens) <= longest for row in group[:most_rows])
            while size > 1 and not _is_small(Cohort(group[:size]), room):
                size -= 1
            yield Cohort(group[:size])
            del group[:size]


def _is_small(cohort: Cohort, room: float) -> bool:
    shared = len(cohort.prefix)
    return shared + _COHORTS_THAT_FIT * (cohort.held_tokens - shared) <= room


def _part_with_loops(cohort: Cohort) -> list[Cohort]:
    """Give each row that has begun to loop a cohort of its own, in which it can run ahead."""
    if len(cohort.rows) < 2:
        return []
    stays = [len(guess(row.generated, _LOOP_TOKENS)) < _LOOP_TOKENS for row in cohort.rows]
    lone = [cohort.copy_of_row(place) for place, stay in enumerate(stays) if not stay]
    cohort.keep(stays)
    return lone


def _tokens_that_fit(model: Any) -> float:
    """How many tokens' keys and values fill half of the free memory."""
    if model.device.type == "cuda":
        free = torch.cuda.mem_get_info(model.device)[0] + torch.cuda.memory_reserved(model.device)
        free -= torch.cuda.memory_allocated(model.device)
    else:
        free = psutil.virtual_memory().available
    width = sum(layer.self_attn.k_proj.out_features for layer in model.model.layers)
    return float(free / 2 / (2 * width * model.dtype.itemsize))


def _read(model: Any, cohort: Cohort) -> Tensor:
    """Return the logits after each row's prompt, or after its answer so far."""
    start = len(cohort.prefix)
    if start:
        _forward(model, [_Span(cohort.prefix, range(start), cohort.read_prefix)], keep=1)
    passes: list[list[_Span]] = [[]]
    for place, row in enumerate(cohort.rows):
        if sum(len(span.tokens) for span in passes[-1]) >= _TOKENS_AT_ONCE:
            passes.append([])
        tokens, attend = row.tokens, partial(cohort.read, place)
        passes[-1].append(_Span(tokens[start:], range(start, len(tokens)), attend))
    logits = []
    for spans in passes:
        ends = torch.tensor([len(span.tokens) for span in spans], device=model.device).cumsum(0)
        logits.append(_forward(model, spans, keep=ends - 1))
    return torch.cat(logits)


def _step(
    model: Any, cohorts: list[Cohort], settings: Settings, take: Callable[[Row, int], bool]
) -> None:
    """Give each row its next token, and a lone greedy row as many as were guessed right."""
    spare = 0 if settings.temperature else min(_GUESS_TOKENS, _TOKENS_AT_ONCE // len(cohorts))
    spans = [_next_span(cohort, spare) for cohort in cohorts]
    every_row = [row for cohort in cohorts for row in cohort.rows]
    tokens = iter(_chosen(_forward(model, spans), every_row, settings))
    for cohort, span in zip(cohorts, spans, strict=True):
        chosen = list(islice(tokens, len(span.tokens)))
        if len(cohort.rows) > 1:
            cohort.keep(list(map(take, cohort.rows, chosen)))
            continue
        guessed = span.tokens[1:]
        right = len(list(takewhile(bool, map(operator.eq, guessed, chosen))))
        cohort.advance(right - len(guessed))
        cohort.keep([all(take(cohort.rows[0], token) for token in chosen[: right + 1])])


def _next_span(cohort: Cohort, most_guessed: int) -> _Span:
    """Open the columns for each row's latest token, and for what may follow a lone row's."""
    tokens = [row.generated[-1] for row in cohort.rows]
    positions = [len(row.prompt) + len(row.generated) - 1 for row in cohort.rows]
    row, *others = cohort.rows
    left = row.limit - len(row.generated) - 1
    guessed = [] if others else guess(row.generated, min(most_guessed, left))
    cohort.advance(1 + len(guessed))
    if not guessed:
        return _Span(tokens, positions, cohort.step)
    following = range(positions[0], positions[0] + 1 + len(guessed))
    return _Span(tokens + guessed, following, partial(cohort.read, 0))


def _chosen(logits: Tensor, rows: Sequence[Row], settings: Settings) -> list[int]:
    return perturbed(logits, rows, settings).argmax(-1).tolist()


def _forward(model: Any, spans: list[_Span], keep: Tensor | int = 0) -> Tensor:
    tokens = [token for span in spans for token in span.tokens]
    positions = [position for span in spans for position in span.positions]
    logits: Tensor = model(
        input_ids=torch.tensor([tokens], device=model.device),
        position_ids=torch.tensor([positions], device=model.device),
        use_cache=False,
        logits_to_keep=keep,
        spans=spans,
    ).logits
    return logits[0]


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    spans: list[_Span],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    layer = Layer(module.layer_idx, scaling, sliding_window)
    sizes = [len(span.tokens) for span in spans]
    parts = zip(
        spans, query[0].split(sizes, 1), torch.cat([key, value]).split(sizes, 2), strict=True
    )
    contexts = [
        span.attend(layer, queries, pairs).transpose(0, 1) for span, queries, pairs in parts
    ]
    return torch.cat(contexts)[None], None


AttentionInterface.register(_ATTENTION, _attend)
