"""Keeps an agenda's requests in flight, so that a slow one holds up only what depends on it."""

import asyncio
import time
from collections.abc import Awaitable, Callable

from plum_bench.backends.protocol import Agenda, Failure, Request
from plum_bench.study.reply import Reply

CONCURRENCY = 16
# In seconds, for one attempt from its start to its last byte.
TIMEOUT = 600
# This many requests in a row without an answer mean that the model is down, and this many before
# the run's first answer that something is set wrongly.
OUTAGE, FALSE_START = 32, 8
# In seconds: how long the first request is left alone, and the first silence that is remarked on.
ALONE_FOR, REMARK_AFTER = 5.0, 15.0

Ask = Callable[[Request], Awaitable[Reply | Failure]]


class Dispatcher:
    """Works through an agenda. `stop` is the first error, after which nothing more is sent."""

    def __init__(self, concurrency: int, timeout: float) -> None:
        self._concurrency, self._timeout = concurrency, timeout
        # Until there is a reply, requests go one at a time, so that a wrong setting costs no more.
        self._alone = True
        self.stop: Exception | None = None

    async def work(self, agenda: Agenda, ask: Ask) -> None:
        """Return once nothing is ready and nothing is in flight."""
        flying: dict[asyncio.Task[Reply | Failure], tuple[Request, float]] = {}
        landed: asyncio.Queue[asyncio.Task[Reply | Failure]] = asyncio.Queue()
        silence = REMARK_AFTER
        self.stop = None
        try:
            while True:
                room = (1 if self._alone else self._concurrency) - len(flying)
                while room > 0 and not self.stop and (ready := agenda.take(room)):
                    room -= len(ready)
                    for request in ready:
                        task = asyncio.ensure_future(ask(request))
                        task.add_done_callback(landed.put_nowait)
                        flying[task] = request, time.monotonic()
                if not flying:
                    break
                try:
                    async with asyncio.timeout(ALONE_FOR if self._alone else silence):
                        task = await landed.get()
                except TimeoutError:
                    if not self._alone:
                        agenda.remark(self._awaited(list(flying.values())))
                        silence *= 2
                    self._alone = False
                else:
                    self._land(agenda, flying.pop(task)[0], task)
                    silence = REMARK_AFTER
        finally:
            for task in flying:
                task.cancel()
        if self.stop:
            raise self.stop

    def _land(self, agenda: Agenda, request: Request, task: asyncio.Task[Reply | Failure]) -> None:
        # After a stop, what is in flight is paid for: it still arrives and is kept.
        try:
            outcome = task.result()
            self._alone &= isinstance(outcome, Failure)
            agenda.deliver(request, outcome)
        except Exception as error:
            self.stop = self.stop or error

    def _awaited(self, flying: list[tuple[Request, float]]) -> str:
        oldest, since = flying[0]
        others = f", and for {len(flying) - 1} more" if flying[1:] else ""
        stopping = f"Stopping, since {self.stop}. " if self.stop else ""
        waited = time.monotonic() - since
        return (
            f"{stopping}Waiting for a reply to {oldest.name} for {waited:.0f} s now"
            f"{others}. Each attempt gets {self._timeout:g} s (--timeout)."
        )
