"""Scores answers as they arrive, while the run waits on an API for the rest."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue
from threading import Event

from plum_bench.measures.scoring import Scoring
from plum_bench.study.answer import Answer

# Fewer would leave the encoders' batches part empty. More would keep Ctrl-C waiting.
ANSWERS_AT_ONCE = 16


@contextmanager
def scoring_alongside(scoring: Scoring, journals: Path) -> Iterator[Callable[[Answer], None]]:
    """Yield a function that takes each stored answer.

    What is unscored when the block ends is left to the scoring that follows, which also meets
    and reports any fault that stopped this.
    """
    arrived: SimpleQueue[Answer | None] = SimpleQueue()
    ended = Event()

    def work() -> None:
        with scoring.resuming_from(journals) as scores:
            answers = []
            while (answer := arrived.get()) and not ended.is_set():
                answers.append(answer)
                if len(answers) == ANSWERS_AT_ONCE:
                    scores.add(answers, scoring.measures)
                    answers.clear()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(work)
        try:
            yield arrived.put
        finally:
            ended.set()
            arrived.put(None)
