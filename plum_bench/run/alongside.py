"""Scores answers as they arrive, while the run waits on an API for the rest."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from threading import Event

from plum_bench.run.journal import Journal, Line
from plum_bench.run.plan import key_of
from plum_bench.run.scoring import answer_hash, items_of
from plum_bench.scoring import Assessor
from plum_bench.scoring.resumable import assess_into

# Fewer would leave the encoders' batches part empty. More would keep Ctrl-C waiting.
ANSWERS_AT_ONCE = 16


@contextmanager
def scoring_alongside(scorer: Assessor, path: Path) -> Iterator[Callable[[Line], None]]:
    """Yield a function that takes each stored answer. Scores go into the journal at `path`.

    What is unscored when the block ends is left to the scoring that follows, which also meets
    and reports any fault that stopped this.
    """
    arrived: SimpleQueue[Line | None] = SimpleQueue()
    ended = Event()

    def work() -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with Journal(path) as journal:
            lines = []
            while (line := arrived.get()) and not ended.is_set():
                lines.append(line)
                if len(lines) == ANSWERS_AT_ONCE:
                    hashes = {key_of(one): answer_hash(one) for one in lines}
                    list(assess_into(journal, hashes, items_of(lines, scorer.profile), scorer))
                    lines.clear()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(work)
        try:
            yield arrived.put
        finally:
            ended.set()
            arrived.put(None)
