"""Tokens and money: estimated before a run, and counted after it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from plum_bench.backends.protocol import Backend
from plum_bench.study.plan import Job
from plum_bench.study.reply import StoredReply

TYPICAL_REPLY_TOKENS = 500
_BYTES_PER_TOKEN = 4
_TOKENS_PER_MESSAGE = 4


@dataclass(frozen=True)
class Usage:
    """Totals over some requests. None means unknown."""

    requests: int
    input_tokens: int | None
    output_tokens: int | None
    dollars: float | None

    def __str__(self) -> str:
        tokens = "tokens unknown"
        if self.input_tokens is not None:
            tokens = f"{self.input_tokens:,} input and {self.output_tokens:,} output tokens"
        if self.dollars is None:
            return f"{tokens}, cost unknown"
        return f"{tokens}, cost ${self.dollars:,.{4 if 0 < self.dollars < 0.1 else 2}f}"


def estimate(jobs: Iterable[Job], backend: Backend, reply_tokens: int, system: str | None) -> Usage:
    """Estimate the jobs' usage if every reply has this length."""
    sizes = []
    for job in jobs:
        asked = sum(len(turn.asked.prompt.encode()) for turn in (*job.earlier, job))
        asked += len((system or "").encode())
        framing = _TOKENS_PER_MESSAGE * (2 * len(job.earlier) + 1)
        read = asked // _BYTES_PER_TOKEN + framing + reply_tokens * len(job.earlier)
        sizes.append((read, reply_tokens))
    return _usage(sizes, backend)


def spent(replies: Collection[StoredReply], backend: Backend) -> Usage:
    """Add up what the provider reported for these replies."""
    sizes = [(reply.input_tokens, reply.output_tokens) for reply in replies]
    known = [(read, written) for read, written in sizes if read is not None and written is not None]
    return _usage(known, backend) if known == sizes else Usage(len(sizes), None, None, None)


def _usage(sizes: list[tuple[int, int]], backend: Backend) -> Usage:
    read, written = (sum(size[side] for size in sizes) for side in (0, 1))
    count = max(len(sizes), 1)
    # Some prices rise with a request's size, so the mean request is priced, not the total.
    price = backend.price(round(read / count), round(written / count))
    return Usage(len(sizes), read, written, None if price is None else price * len(sizes))
