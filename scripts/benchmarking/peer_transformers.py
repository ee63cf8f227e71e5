"""Run as a process, so that it can be stopped: MODEL PROMPTS.json MAX_TOKENS.

Prints a line once the model is loaded, and then the tokens that `generate_batch` gives.
"""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, ContinuousBatchingConfig, GenerationConfig

# On a processor it attends over all of a batch's keys at once, so small batches are fastest.
_BATCHING = {"page_size": 32, "num_blocks": 2048, "max_batch_tokens": 128}

if __name__ == "__main__":
    name, path, max_tokens = sys.argv[1:]
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    ends = model.generation_config.eos_token_id
    greedy = GenerationConfig(max_new_tokens=int(max_tokens), do_sample=False, eos_token_id=ends)
    prompts = json.loads(Path(path).read_bytes())
    print("loaded", flush=True)
    results = model.generate_batch(prompts, greedy, ContinuousBatchingConfig(**_BATCHING))
    print(json.dumps([result.generated_tokens for result in results.values()]), flush=True)
