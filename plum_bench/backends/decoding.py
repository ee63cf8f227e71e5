"""Generates a batch in which each row has its own seed and limit, and reports as it ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from plum_bench.backends.protocol import Settings


@dataclass(frozen=True)
class Row:
    """One conversation, tokenized."""

    place: int
    prompt: list[int]
    seed: int
    limit: int


# Called with a row, its new tokens, and whether the model itself ended it.
Finish = Callable[[Row, list[int], bool], None]


def decode(model: Any, rows: Sequence[Row], settings: Settings, finish: Finish) -> None:
    """Generate until every row has been handed to `finish`."""
    config = model.generation_config
    width = max(len(row.prompt) for row in rows)
    padding = [width - len(row.prompt) for row in rows]
    prompts = [[config.pad_token_id] * n + row.prompt for n, row in zip(padding, rows, strict=True)]
    finished = [False] * len(rows)

    def report_ended(tokens: Tensor, scores: Any, **_: Any) -> Tensor:
        for n, (row, last) in enumerate(zip(rows, tokens[:, -1].tolist(), strict=True)):
            ended = last in (config.eos_token_id or ())
            if not finished[n] and (ended or tokens.shape[1] - width >= row.limit):
                finished[n] = True
                finish(row, tokens[n, width:].tolist(), ended)
        return torch.tensor(finished, device=tokens.device)

    model.generate(
        input_ids=torch.tensor(prompts, device=model.device),
        attention_mask=(torch.arange(width) >= torch.tensor(padding)[:, None])
        .long()
        .to(model.device),
        max_new_tokens=max(row.limit for row in rows),
        do_sample=False,
        logits_processor=[_sampler(rows, settings)] if settings.temperature else None,
        stopping_criteria=[report_ended],
    )


def _sampler(rows: Sequence[Row], settings: Settings) -> Callable[[Tensor, Tensor], Tensor]:
    """Sample by adding Gumbel noise before the greedy choice, so no row draws another's numbers."""
    generators = [torch.Generator().manual_seed(row.seed) for row in rows]
    limits = (
        (TopKLogitsWarper, settings.extra_body.get("top_k")),
        (TopPLogitsWarper, settings.top_p),
        (MinPLogitsWarper, settings.extra_body.get("min_p")),
    )
    warpers = [warper(value) for warper, value in limits if value]

    def perturb(tokens: Tensor, scores: Tensor) -> Tensor:
        scores = scores / settings.temperature
        for warp in warpers:
            scores = warp(tokens, scores)
        uniform = torch.stack([torch.rand(scores.shape[1], generator=one) for one in generators])
        return scores - (-uniform.log()).log().to(scores.device)

    return perturb
