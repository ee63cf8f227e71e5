"""Runs a coroutine from ordinary code, in a notebook too."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Use a loop on a thread of its own, since the caller's thread may be running one already."""
    with ThreadPoolExecutor(1) as thread:
        loop = asyncio.new_event_loop()
        task = loop.create_task(work)

        async def finish() -> T:
            return await task

        def run() -> T:
            with asyncio.Runner(loop_factory=lambda: loop) as runner:
                return runner.run(finish())

        running = thread.submit(run)
        try:
            return running.result()
        except KeyboardInterrupt:
            if not running.done():
                loop.call_soon_threadsafe(task.cancel)
            raise
