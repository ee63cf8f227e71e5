"""Time local generation against llama.cpp's server and transformers' `generate_batch`.

python -m scripts.benchmark_generation --llama "llama-server --model MODEL.gguf --parallel 16"
"""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Any

import torch
import typer
from transformers import AutoTokenizer

from plum_bench.backends import open_backend
from plum_bench.backends.batch import Batch
from plum_bench.backends.protocol import Access, Backend, Request
from plum_bench.study.plan import Job, Selection, plan
from plum_bench.study.reply import Reply
from plum_bench.study.settings import Settings
from plum_dataset import Prompt, open_corpus
from scripts.benchmarking.generators import Finished, Race, generate_batch, llama_server
from scripts.benchmarking.timing import timed


def main(
    llama: list[str] | None = None,
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct",
    histories: str = "RAW,POL,IMP",
    domains: int = 1,
    max_tokens: int = 128,
    patience: float = 3,
) -> None:
    """All get the last domains' English conversations, greedy. Loading is not timed.

    Each --llama is a server's command. A peer is stopped at `patience` times PLUM's time.
    """
    backend = open_backend(f"hf:{model}", Settings(max_tokens=max_tokens), Access())
    backend.prepare(None, datetime.now())
    corpus = open_corpus()
    chosen = list(dict.fromkeys(prompt.domain for prompt in corpus.prompts))[-domains:]
    jobs = [
        job
        for job in plan(corpus, Selection(languages=("en",), histories=tuple(histories.split(","))))
        if isinstance(job.asked, Prompt) and job.asked.domain in chosen
    ]
    # Conversations with one history come together, which suits a server's cache.
    conversations = sorted(_conversations(backend, jobs), key=str)
    ours, replies = timed(_replies, backend, conversations)
    tokens = sum(reply.output_tokens or 0 for reply in replies)
    print(f"PLUM: {len(replies)} answers, {tokens:,} tokens, {ours:.1f} s", flush=True)

    tokenizer = AutoTokenizer.from_pretrained(model)
    prompts = tokenizer.apply_chat_template(conversations, add_generation_prompt=True)["input_ids"]
    peers: dict[str, Callable[[Race], Finished | None]]
    peers = {command: partial(llama_server, command) for command in llama or []}
    peers["generate_batch"] = partial(generate_batch, model)
    torch.cuda.empty_cache()  # The peers get the whole of a GPU too.
    for name, peer in peers.items():
        theirs = peer(Race(prompts, max_tokens, patience * ours))
        if theirs is None:
            print(f"{name}: stopped at {patience:g}x PLUM's time", flush=True)
            continue
        texts = tokenizer.batch_decode(theirs.answers, skip_special_tokens=True)
        same = sum(a.response.strip() == b.strip() for a, b in zip(replies, texts, strict=True))
        print(
            f"{name}: {sum(map(len, theirs.answers)):,} tokens, {theirs.seconds:.1f} s, "
            f"{theirs.seconds / ours:.2f}x PLUM's time; {same} answers equal",
            flush=True,
        )


def _conversations(backend: Backend, jobs: list[Job]) -> list[Any]:
    """Give each prompt its history, with the model's own replies."""
    replies: dict[Job, Reply] = {}

    def messages(job: Job) -> list[dict[str, str]]:
        said = [text for one in job.earlier for text in (one.asked.prompt, replies[one].response)]
        turns = enumerate([*said, job.asked.prompt])
        return [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in turns]

    for depth in range(max(len(job.earlier) for job in jobs)):
        turns = list(dict.fromkeys(job.earlier[depth] for job in jobs if job.earlier))
        replies |= zip(turns, _replies(backend, list(map(messages, turns))), strict=True)
    return list(map(messages, jobs))


def _replies(backend: Backend, conversations: list[Any]) -> list[Reply]:
    batch = Batch(Request(str(n), messages, 0) for n, messages in enumerate(conversations))
    backend.answer(batch)
    outcomes = (batch.outcomes[str(n)] for n in range(len(conversations)))
    return [outcome for outcome in outcomes if isinstance(outcome, Reply)]


if __name__ == "__main__":
    typer.run(main)
