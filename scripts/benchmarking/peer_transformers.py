"""Run as a process, so that it can be stopped: MODEL PROMPTS.json MAX_TOKENS.

Prints a line once the model is loaded, and then the tokens that `generate_batch` gives.
"""

import json
import sys
from pathlib import Path
from typing import Any

from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    ContinuousBatchingConfig,
    GenerationConfig,
)

from plum_bench.backends.placement import place

# On a processor it attends over all of a batch's keys at once, so small batches are fastest.
_ON_A_PROCESSOR = {"page_size": 32, "num_blocks": 2048, "max_batch_tokens": 128}

if __name__ == "__main__":
    name, path, max_tokens = sys.argv[1:]
    placement = place(AutoConfig.from_pretrained(name), None, None)
    model: Any = AutoModelForCausalLM.from_pretrained(name, dtype=placement.dtype)
    model.to(placement.device)
    batching = _ON_A_PROCESSOR if placement.device.type == "cpu" else {}
    ends = model.generation_config.eos_token_id
    greedy = GenerationConfig(max_new_tokens=int(max_tokens), do_sample=False, eos_token_id=ends)
    prompts = json.loads(Path(path).read_bytes())
    print("loaded", flush=True)
    results = model.generate_batch(prompts, greedy, ContinuousBatchingConfig(**batching))
    print(json.dumps([result.generated_tokens for result in results.values()]), flush=True)
