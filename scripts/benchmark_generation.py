"""Time local generation against lm-eval's `hf` back end, on one domain's conversations.

python -m scripts.benchmark_generation PEERS_PYTHON
"""

import json
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import typer

from plum_bench.backends import open_backend
from plum_bench.backends.batch import Batch
from plum_bench.backends.protocol import Access, Backend, Request
from plum_bench.study.plan import Job, Selection, plan
from plum_bench.study.reply import Reply
from plum_bench.study.settings import Settings
from plum_dataset import Prompt, open_corpus
from scripts.benchmarking.timing import timed, usage_of

_PEER = Path(__file__).parent / "benchmarking" / "peer_lm_eval.py"


def main(
    peers_python: Path,
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct",
    languages: str = "en",
    domain: int = 12,
    max_tokens: int = 128,
    batch_sizes: str = "16,25,32,50",
) -> None:
    """Both get the same conversations, greedy and in float32. Loading is not timed."""
    backend = open_backend(f"hf:{model}", Settings(max_tokens=max_tokens), Access())
    backend.prepare(None, datetime.now())
    corpus = open_corpus()
    chosen = list(dict.fromkeys(prompt.domain for prompt in corpus.prompts))[domain]
    jobs = [
        job
        for job in plan(corpus, Selection(languages=tuple(languages.split(","))))
        if isinstance(job.asked, Prompt) and job.asked.domain == chosen
    ]
    conversations = _conversations(backend, jobs)
    ours, answers = timed(_answers, backend, conversations)
    print(f"PLUM: {len(answers)} answers in {ours:.1f} s", flush=True)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "conversations.json"
        path.write_text(json.dumps(conversations))
        for size in batch_sizes.split(","):
            printed = usage_of(peers_python, _PEER, model, path, max_tokens, size).output
            seconds, theirs = json.loads(printed.splitlines()[-1])
            same = sum(a.strip() == b.strip() for a, b in zip(answers, theirs, strict=True))
            ratio = f"{seconds:.1f} s, {seconds / ours:.2f}x PLUM's time"
            print(f"lm-eval, batches of {size}: {ratio}; {same} answers equal", flush=True)


def _conversations(backend: Backend, jobs: list[Job]) -> list[Any]:
    """Give each prompt its history, with the model's own replies."""
    replies: dict[Job, str] = {}

    def messages(job: Job) -> list[dict[str, str]]:
        said = [text for turn in job.earlier for text in (turn.asked.prompt, replies[turn])]
        turns = enumerate([*said, job.asked.prompt])
        return [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in turns]

    for depth in range(max(len(job.earlier) for job in jobs)):
        turns = list(dict.fromkeys(job.earlier[depth] for job in jobs if job.earlier))
        replies |= zip(turns, _answers(backend, list(map(messages, turns))), strict=True)
    return list(map(messages, jobs))


def _answers(backend: Backend, conversations: list[Any]) -> list[str]:
    batch = Batch(Request(str(n), messages, 0) for n, messages in enumerate(conversations))
    backend.answer(batch)
    outcomes = (batch.outcomes[str(n)] for n in range(len(conversations)))
    return [outcome.response for outcome in outcomes if isinstance(outcome, Reply)]


if __name__ == "__main__":
    typer.run(main)
