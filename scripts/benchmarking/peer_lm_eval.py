"""Run by the peers' Python: MODEL CONVERSATIONS.json MAX_TOKENS BATCH_SIZE.

Prints the seconds that lm-eval's `hf` back end takes to generate, and its answers.
"""

import json
import sys
import time
from pathlib import Path

from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

if __name__ == "__main__":
    name, path, max_tokens, batch_size = sys.argv[1:]
    model = HFLM(name, device="cpu", dtype="float32", batch_size=int(batch_size))
    settings = {"until": [], "max_gen_toks": int(max_tokens), "do_sample": False}
    requests = [
        Instance("generate_until", {}, (model.apply_chat_template(messages), settings), place)
        for place, messages in enumerate(json.loads(Path(path).read_bytes()))
    ]
    start = time.perf_counter()
    answers = model.generate_until(requests, disable_tqdm=True)
    print(json.dumps([time.perf_counter() - start, answers]))
