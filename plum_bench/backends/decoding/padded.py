"""Padded batches through transformers' own `generate`, which every architecture supports."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from plum_bench.backends.decoding.rows import Finish, Row, perturbed
from plum_bench.study.settings import Settings

ROWS_AT_ONCE = 16


def decode(
    model: Any, rows: Sequence[Row], settings: Settings, at_once: int, finish: Finish
) -> None:
    """Generate batches of like length, each until its last row ends."""
    rows = sorted(rows, key=lambda row: len(row.prompt))
    for start in range(0, len(rows), at_once):
        _decode_batch(model, rows[start : start + at_once], settings, finish)


def _decode_batch(model: Any, rows: Sequence[Row], settings: Settings, finish: Finish) -> None:
    config = model.generation_config
    width = max(len(row.prompt) for row in rows)
    padding = [width - len(row.prompt) for row in rows]
    prompts = [[config.pad_token_id] * n + row.prompt for n, row in zip(padding, rows, strict=True)]
    going = [True] * len(rows)

    def report_ended(tokens: Tensor, scores: Any, **_: Any) -> Tensor:
        for n, (row, last) in enumerate(zip(rows, tokens[:, -1].tolist(), strict=True)):
            going[n] = going[n] and row.take(last, config.eos_token_id, finish)
        return ~torch.tensor(going, device=tokens.device)

    model.generate(
        input_ids=torch.tensor(prompts, device=model.device),
        attention_mask=(torch.arange(width) >= torch.tensor(padding)[:, None])
        .long()
        .to(model.device),
        max_new_tokens=max(row.limit for row in rows),
        do_sample=False,
        logits_processor=[lambda _, logits: perturbed(logits, rows, settings)],
        stopping_criteria=[report_ended],
    )
