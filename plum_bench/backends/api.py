"""Answers many requests through an API: concurrently, with bounded retries."""

import asyncio
import random
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import openai

from plum_bench.backends.completions import Problem
from plum_bench.backends.endpoint import Endpoint
from plum_bench.backends.protocol import Deliver, Failure, Reply, Request, Settings
from plum_bench.backends.replies import as_unfinished_reasoning
from plum_bench.backends.throttle import Throttle
from plum_dataset import PlumError

ATTEMPTS = 6
FIRST_BACKOFF = 0.5
# Backoff doubles; under a rate limit it grows faster, to outlast a window of a minute.
LIMITED_GROWTH = 3.3
LONGEST_WAIT = 120
# This many requests in a row without an answer mean that the provider is down.
OUTAGE = 32

_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|unexpected|not (?:allowed|permitted)"
)


class ApiBackend:
    """A model behind any provider in the table."""

    def __init__(
        self, prefix: str, name: str, settings: Settings, base_url: str | None, concurrency: int
    ) -> None:
        self._endpoint = Endpoint(prefix, base_url)
        self._model, self._name = f"{prefix}:{name}", name
        self._settings = settings
        self._concurrency = concurrency
        provider = self._endpoint.provider
        self._limit_field = provider.limit_field
        self._omitted = set() if provider.takes_seed else {"seed"}
        # Whether the run holds a reply, from this command or an earlier one.
        self._answered = False
        self._probed = False
        self._reasoning_unmarked = False
        self._failed_in_a_row = 0
        self._stop: Exception | None = None

    def identity(self) -> dict[str, str]:
        return {"model": self._model, "endpoint": self._endpoint.place}

    def prepare(self, earlier: Reply | None) -> None:
        self._endpoint.find_key()
        if earlier:
            self._answered, self._reasoning_unmarked = True, earlier.reasoning_unmarked
            self._omitted = {"seed", "temperature"} - earlier.sent.keys()
            self._limit_field = next(name for name in _LIMIT_FIELDS if name in earlier.sent)

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        from genai_prices import Usage, calc_price

        provider = self._endpoint.provider.prices
        if provider is None:
            return None
        usage = Usage(input_tokens=input_tokens, output_tokens=output_tokens)
        try:
            return float(calc_price(usage, self._name, provider_id=provider).total_price)
        except LookupError:
            return None

    def answer(self, requests: Sequence[Request], deliver: Deliver) -> None:
        asyncio.run(self._answer(enumerate(requests), deliver))
        if self._stop:
            raise self._stop

    async def _answer(self, waiting: Iterator[tuple[int, Request]], deliver: Deliver) -> None:
        throttle = Throttle(self._concurrency)
        async with self._endpoint.connect() as client:

            async def work(share: Iterator[tuple[int, Request]]) -> None:
                for place, request in share:
                    if self._stop:
                        return
                    # After a stop, what is in flight is paid for: it still arrives and is kept.
                    try:
                        deliver(place, await self._ask(client, throttle, request))
                    except Exception as error:
                        self._stop = self._stop or error

            if not self._probed:
                # One request goes alone, so that a wrong key, model or parameter costs no more.
                await work(islice(waiting, 1))
            await asyncio.gather(*(work(waiting) for _ in range(self._concurrency)))

    async def _ask(
        self, client: openai.AsyncOpenAI, throttle: Throttle, request: Request
    ) -> Reply | Failure:
        conversation = {"model": self._name, "messages": request.messages}
        attempt = 0
        while True:
            async with throttle.slot() as sent_at:
                if self._stop:
                    raise self._stop
                sent = self._parameters(request)
                outcome = await self._endpoint.send(client, conversation, sent)
                if isinstance(outcome, Reply):
                    throttle.recover()
                    return self._accept(outcome)
                self._stop_if_hopeless(outcome)
                if outcome.cause in ("limited", "busy"):
                    throttle.ease(sent_at, outcome.retry_after or 0)
            if outcome.cause == "rejected" and self._reword(outcome):
                continue
            attempt += 1
            if outcome.cause == "rejected" or attempt == ATTEMPTS:
                return self._give_up(outcome)
            growth = LIMITED_GROWTH if outcome.cause == "limited" else 2
            backoff = FIRST_BACKOFF * growth ** (attempt - 1) * random.uniform(0.75, 1.25)
            await asyncio.sleep(backoff if outcome.retry_after is None else outcome.retry_after)

    def _accept(self, reply: Reply) -> Reply:
        self._answered, self._probed, self._failed_in_a_row = True, True, 0
        self._reasoning_unmarked |= reply.reasoning_unmarked
        return as_unfinished_reasoning(reply) if self._reasoning_unmarked else reply

    def _parameters(self, request: Request) -> dict[str, Any]:
        settings = self._settings
        chosen = {
            self._limit_field: settings.token_limit,
            "temperature": settings.temperature,
            "top_p": settings.top_p,
            "seed": request.seed,
        }
        sent = {
            k: value for k, value in chosen.items() if value is not None and k not in self._omitted
        }
        return sent | settings.extra_body

    def _reword(self, problem: Problem) -> bool:
        """Do without a rejected parameter that the user did not ask for; say whether to retry."""
        blamed, limit = problem.blamed, self._endpoint.provider.limit_field
        # Once a reply exists the parameters are settled, and the fault is this conversation's.
        if self._answered or not blamed:
            return False
        if "seed" in blamed:
            self._omitted.add("seed")
        elif limit in blamed and _UNSUPPORTED.search(problem.detail.lower()):
            self._limit_field = next(field for field in _LIMIT_FIELDS if field != limit)
        elif blamed == ("temperature",) and not self._settings.temperature:
            self._omitted.add("temperature")
            warnings.warn(f"{self._model} rejects temperature 0, so its own applies", stacklevel=1)
        else:
            raise PlumError(f"{self._model} rejects {blamed[-1]}: change it. {_brief(problem)}")
        return True

    def _stop_if_hopeless(self, problem: Problem) -> None:
        variable = self._endpoint.provider.key_variable
        reasons = {
            "key": f"{self._endpoint.url} refuses the key: check {variable or 'the server'}",
            "credit": f"the credit for {self._model} is used up: add some, then run this again",
            "model": f"{self._endpoint.url} does not serve {self._name!r} to you: check the name",
        }
        if problem.cause in reasons:
            raise PlumError(f"{reasons[problem.cause]}. {_brief(problem)}")
        if problem.retry_after and problem.retry_after > LONGEST_WAIT:
            raise PlumError(
                f"the provider asks for a wait of {problem.retry_after:.0f} s: "
                f"run this again after that. {_brief(problem)}"
            )

    def _give_up(self, problem: Problem) -> Failure:
        if problem.cause == "unreachable" and not self._probed:
            raise PlumError(f"cannot reach {self._endpoint.url}: {_brief(problem)}")
        # Conversations that are always rejected must not bar the rest on every resume.
        self._failed_in_a_row += problem.cause != "rejected" or not self._answered
        if self._failed_in_a_row >= OUTAGE:
            raise PlumError(f"{OUTAGE} requests in a row failed, the last with {_brief(problem)}")
        return Failure(_brief(problem))


def _brief(problem: Problem) -> str:
    return textwrap.shorten(problem.detail, 300, placeholder=" ...")
