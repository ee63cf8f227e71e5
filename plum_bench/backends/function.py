"""A Python function, plain or async, from a list of chat messages to the reply's text."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from copy import deepcopy
from datetime import datetime
from functools import partial
from typing import Any

from plum_bench.backends.blocking import run_to_end
from plum_bench.backends.dispatch import CONCURRENCY, FALSE_START, OUTAGE, TIMEOUT, Dispatcher
from plum_bench.backends.function_content import body_of, content_of
from plum_bench.backends.protocol import Access, Agenda, Failure, Request
from plum_bench.backends.replies import make_reply
from plum_bench.files import short_hash
from plum_bench.study.reply import Details, Messages, Reply
from plum_bench.study.settings import FUNCTION, Settings
from plum_dataset.errors import PlumError, one_line

Chat = Callable[[Messages], str | Awaitable[str]]


class FunctionBackend:
    """A plain function is called on the caller's thread, unless a concurrency is given."""

    is_remote = False

    def __init__(self, function: Chat, settings: Settings, access: Access) -> None:
        if settings != Settings(seed=settings.seed, system=settings.system):
            raise PlumError("a function gets only the messages: set its limits and sampling in it")
        self._function = function
        body = body_of(function)
        self.name = f"{FUNCTION}:{body.__qualname__.rpartition('<locals>.')[2]}"
        self._is_async = inspect.iscoroutinefunction(body)
        self._concurrency = access.concurrency or (CONCURRENCY if self._is_async else 1)
        self._timeout = access.timeout or TIMEOUT
        self._answered, self._failed_in_a_row = False, 0

    def identity(self) -> dict[str, str]:
        """An edited function must not be given the answers of the one before it."""
        return {"model": self.name, "code": short_hash(content_of(self._function))}

    def prepare(self, earlier: Details | None, started: datetime) -> None:
        self._answered = earlier is not None

    def price(self, input_tokens: int, output_tokens: int) -> None:
        return None

    def answer(self, agenda: Agenda) -> None:
        if self._is_async or self._concurrency > 1:
            run_to_end(Dispatcher(self._concurrency, self._timeout).work(agenda, self._ask))
            return
        while requests := agenda.take(1):
            try:
                text = self._call(requests[0])
                if inspect.isawaitable(text):
                    text = run_to_end(_awaited(text))
                outcome: Reply | Failure = self._outcome(text)
            except Exception as error:
                outcome = self._failure(error)
            agenda.deliver(requests[0], outcome)

    def _call(self, request: Request) -> str | Awaitable[str]:
        return self._function(deepcopy(request.messages))  # It may add a system prompt to them.

    async def _ask(self, request: Request) -> Reply | Failure:
        call = partial(self._call, request)
        try:
            async with asyncio.timeout(self._timeout):
                text = call() if self._is_async else await asyncio.to_thread(call)
                return self._outcome(await _awaited(text))
        except Exception as error:
            return self._failure(error)

    def _outcome(self, text: object) -> Reply:
        if not isinstance(text, str):
            raise TypeError(f"it returned {type(text).__name__}, and not the reply's text")
        self._answered, self._failed_in_a_row = True, 0
        return make_reply(text, "stop")

    def _failure(self, error: Exception) -> Failure:
        reason = f"{type(error).__name__}: {one_line(error)[:300]}"
        self._failed_in_a_row += 1
        if self._failed_in_a_row >= (most := OUTAGE if self._answered else FALSE_START):
            raise PlumError(f"{most} calls in a row failed, the last with {reason}") from error
        return Failure(reason)


async def _awaited(result: Any) -> Any:
    return await result if inspect.isawaitable(result) else result
