"""Generates without padding: a history is read once, and new rows join as others end.

The model's own layers run on the tokens of many rows laid end to end. Only attention is replaced,
through transformers' interface for that, so that each token sees its own conversation alone.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import psutil
import torch
from torch import Tensor
from transformers import AttentionInterface

from plum_bench.backends.decoding.cohort import Cohort, Layer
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
_PROMPT_TOKENS_AT_ONCE = 1024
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
    """Generate, starting the next cohort whenever there is room for it."""
    model.set_attn_implementation(_ATTENTION)
    waiting = deque(_cohorts(rows, min(at_once, _COHORT_ROWS)))
    room = _tokens_that_fit(model)

    def fit(cohorts: list[Cohort]) -> bool:
        return (
            len(cohorts) <= _COHORTS_AT_ONCE
            and sum(len(cohort.rows) for cohort in cohorts) <= at_once
            and sum(cohort.most_tokens for cohort in cohorts) <= room
        )

    def choose(cohorts: list[Cohort], logits: Tensor) -> None:
        every_row = [row for cohort in cohorts for row in cohort.rows]
        tokens = iter(perturbed(logits, every_row, settings).argmax(-1).tolist())
        ends = model.generation_config.eos_token_id
        for cohort in cohorts:
            cohort.keep([row.take(next(tokens), ends, finish) for row in cohort.rows])

    active: list[Cohort] = []
    with torch.inference_mode():
        while waiting or active:
            if waiting and (not active or fit([*active, waiting[0]])):
                active.append(waiting.popleft())
                choose(active[-1:], _read_prompts(model, active[-1]))
            else:
                choose(active, _step(model, active))
            active = [cohort for cohort in active if cohort.rows]


def _cohorts(rows: Sequence[Row], size: int) -> list[Cohort]:
    """Group rows by history, and like lengths together. Rare histories make one group."""
    sharing = Counter(row.history for row in rows)
    groups: dict[Hashable, list[Row]] = {}
    for row in sorted(rows, key=lambda row: len(row.prompt)):
        common = sharing[row.history] >= _FEWEST_SHARING
        groups.setdefault(row.history if common else None, []).append(row)
    return [
        Cohort(group[start : start + size])
        for group in groups.values()
        for start in range(0, len(group), size)
    ]


def _tokens_that_fit(model: Any) -> float:
    """How many tokens' keys and values fill half of the free memory."""
    if model.device.type == "cuda":
        free = torch.cuda.mem_get_info(model.device)[0] + torch.cuda.memory_reserved(model.device)
        free -= torch.cuda.memory_allocated(model.device)
    else:
        free = psutil.virtual_memory().available
    width = sum(layer.self_attn.k_proj.out_features for layer in model.model.layers)
    return float(free / 2 / (2 * width * model.dtype.itemsize))


def _read_prompts(model: Any, cohort: Cohort) -> Tensor:
    """Return the logits after each row's prompt."""
    start = len(cohort.prefix)
    if start:
        _forward(model, [_Span(cohort.prefix, range(start), cohort.read_prefix)], keep=1)
    passes: list[list[_Span]] = [[]]
    for place, row in enumerate(cohort.rows):
        if sum(len(span.tokens) for span in passes[-1]) >= _PROMPT_TOKENS_AT_ONCE:
            passes.append([])
        attend = partial(cohort.read_prompt, place)
        passes[-1].append(_Span(row.prompt[start:], range(start, len(row.prompt)), attend))
    logits = []
    for spans in passes:
        ends = torch.tensor([len(span.tokens) for span in spans], device=model.device).cumsum(0)
        logits.append(_forward(model, spans, keep=ends - 1))
    return torch.cat(logits)


def _step(model: Any, cohorts: list[Cohort]) -> Tensor:
    """Return the logits after each row's latest token."""
    spans = []
    for cohort in cohorts:
        cohort.advance()
        positions = [len(row.prompt) + len(row.generated) - 1 for row in cohort.rows]
        spans.append(_Span([row.generated[-1] for row in cohort.rows], positions, cohort.step))
    return _forward(model, spans)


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
