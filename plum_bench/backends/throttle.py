"""Limits the requests in flight, and eases off when the provider is busy."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

_RECOVERY_PER_ANSWER = 0.25


class Throttle:
    """Halves its limit when told to ease, and regains it as answers arrive."""

    def __init__(self, ceiling: int) -> None:
        self._ceiling = ceiling
        self._limit = float(ceiling)
        self._in_flight = 0
        self._eased_at = 0.0
        self._paused_until = 0.0
        self._room = asyncio.Condition()
        self._turnstile = asyncio.Lock()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[float]:
        """Wait for room and for the end of any pause, and yield the time of sending."""
        # Requests that start together are built in step, and then all wait for the last to be
        # sent. One at a time, the first is on its way while the others are built.
        async with self._turnstile:
            await asyncio.sleep(0)
        async with self._room:
            await self._room.wait_for(lambda: self._in_flight < int(self._limit))
            self._in_flight += 1
        try:
            while (pause := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            yield time.monotonic()
        finally:
            async with self._room:
                self._in_flight -= 1
                self._room.notify(2)  # The limit may have grown by one as well.

    def ease(self, sent_at: float, pause: float) -> None:
        """Hold every request for `pause` seconds. One burst of refusals halves the limit once."""
        now = time.monotonic()
        self._paused_until = max(self._paused_until, now + pause)
        if sent_at > self._eased_at:
            self._limit, self._eased_at = max(self._limit / 2, 1), now

    def recover(self) -> None:
        """Note an answer."""
        self._limit = min(self._limit + _RECOVERY_PER_ANSWER, self._ceiling)
