"""Run as a process, so that it can be stopped: MODEL BATCH_SIZE PROMPTS.json MAX_TOKENS.

Prints a line once the model is loaded, and then the tokens that `generate` gives in padded batches
of that size, or with a size of 0, `generate_batch`.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    ContinuousBatchingConfig,
    GenerationConfig,
)

from plum_bench.backends.placement import place

# On a processor it attends over all of a batch's keys at once, so small batches are fastest.
_ON_A_PROCESSOR = {"page_size": 32, "num_blocks": 2048, "max_batch_tokens": 128}


def _continuous(model: Any, prompts: list[list[int]], greedy: Any) -> list[list[int]]:
    batching = ContinuousBatchingConfig(**_ON_A_PROCESSOR if model.device.type == "cpu" else {})
    return [
        one.generated_tokens for one in model.generate_batch(prompts, greedy, batching).values()
    ]


def _padded(model: Any, prompts: list[list[int]], greedy: Any, size: int) -> list[list[int]]:
    by_length = sorted(range(len(prompts)), key=lambda place: len(prompts[place]))
    answers: dict[int, list[int]] = {}
    for start in range(0, len(prompts), size):
        places = by_length[start : start + size]
        rows = [torch.tensor(prompts[place]) for place in places]
        ids = pad_sequence(rows, True, -1, "left").to(model.device)
        tokens = model.generate(ids.clamp(min=0), greedy, attention_mask=(ids >= 0).long())
        answers.update(zip(places, tokens[:, ids.shape[1] :].tolist(), strict=True))
    return [answers[place] for place in range(len(prompts))]


def main(name: str, size: int, path: Path, max_tokens: int) -> None:
    """Run on the device and in the precision that PLUM would choose."""
    placement = place(AutoConfig.from_pretrained(name), None, None)
    model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=placement.dtype)
    model.to(placement.device)
    ends = model.generation_config.eos_token_id
    greedy = GenerationConfig(max_new_tokens=max_tokens, do_sample=False, eos_token_id=ends)
    prompts = json.loads(path.read_bytes())
    print("loaded", flush=True)
    answers = _padded(model, prompts, greedy, size) if size else _continuous(model, prompts, greedy)
    print(json.dumps(answers), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
