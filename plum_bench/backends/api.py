"""Answers many requests through an API: concurrently, with bounded retries."""

import asyncio
import random
import re
import textwrap
import warnings
from collections import Counter
from datetime import datetime
from functools import partial
from typing import Any

import openai

from plum_bench.backends.blocking import run_to_end
from plum_bench.backends.dispatch import CONCURRENCY, FALSE_START, OUTAGE, Dispatcher
from plum_bench.backends.endpoint import Endpoint
from plum_bench.backends.problems import Cause, Problem
from plum_bench.backends.protocol import Access, Agenda, Failure, Request
from plum_bench.backends.throttle import Throttle
from plum_bench.study.reply import Details, Reply
from plum_bench.study.settings import Settings
from plum_dataset import PlumError

ATTEMPTS = 6
FIRST_BACKOFF = 0.5
# Backoff doubles; under a rate limit it grows faster, to outlast a window of a minute.
LIMITED_GROWTH = 3.3
LONGEST_WAIT = 120

# A request that is given up on may be billed all the same, and a rejected one stays rejected.
_REFUSALS: tuple[Cause, ...] = ("rejected", "forbidden", "blocked", "starved")
_FEWER_ATTEMPTS: dict[Cause, int] = {"late": 3, **dict.fromkeys(_REFUSALS, 1)}
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unknown|unrecogni[sz]ed|unexpected|not (?:allowed|permitted)"
)


class ApiBackend:
    """A model behind any provider in the table."""

    is_remote = True

    def __init__(self, prefix: str, name: str, settings: Settings, access: Access) -> None:
        self._endpoint = Endpoint(prefix, access)
        self.name, self._name = f"{prefix}:{name}", name
        self._settings = settings
        self._concurrency = access.concurrency or CONCURRENCY
        self._dispatcher = Dispatcher(self._concurrency, self._endpoint.timeout)
        provider = self._endpoint.provider
        self._limit_field = provider.limit_field
        self._omitted = set() if provider.takes_seed else {"seed"}
        # Whether the run holds a reply, from this command or an earlier one.
        self._answered = False
        self._reached = False
        self._failed_in_a_row = 0

    def identity(self) -> dict[str, str]:
        return {"model": self.name, "endpoint": self._endpoint.place}

    def prepare(self, earlier: Details | None, started: datetime) -> None:
        self._endpoint.find_key()
        if earlier:
            self._answered = True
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

    def answer(self, agenda: Agenda) -> None:
        run_to_end(self._answer(agenda))

    async def _answer(self, agenda: Agenda) -> None:
        throttle = Throttle(self._concurrency)
        async with self._endpoint.connect() as client:
            await self._dispatcher.work(agenda, partial(self._ask, client, throttle))

    async def _ask(
        self, client: openai.AsyncOpenAI, throttle: Throttle, request: Request
    ) -> Reply | Failure:
        conversation = {"model": self._name, "messages": request.messages}
        attempts: Counter[Cause] = Counter()
        while True:
            async with throttle.slot() as sent_at:
                if self._dispatcher.stop:
                    raise self._dispatcher.stop
                sent = self._parameters(request)
                outcome = await self._endpoint.send(client, conversation, sent)
                if isinstance(outcome, Reply):
                    throttle.recover()
                    self._answered, self._reached, self._failed_in_a_row = True, True, 0
                    return outcome
                self._stop_if_hopeless(outcome)
                cause = outcome.cause
                if cause in ("limited", "busy", "late"):
                    throttle.ease(sent_at, outcome.retry_after or 0)
            # Another request may have met the same rejection first, and changed the wording.
            if cause == "rejected" and (sent != self._parameters(request) or self._reword(outcome)):
                continue
            attempts[cause] += 1
            if attempts.total() == ATTEMPTS or attempts[cause] == _FEWER_ATTEMPTS.get(cause):
                return self._give_up(outcome)
            growth = LIMITED_GROWTH if cause == "limited" else 2
            backoff = FIRST_BACKOFF * growth ** (attempts.total() - 1) * random.uniform(0.75, 1.25)
            await asyncio.sleep(backoff if outcome.retry_after is None else outcome.retry_after)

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
            warnings.warn(f"{self.name} rejects temperature 0, so its own applies", stacklevel=1)
        else:
            raise PlumError(f"{self.name} rejects {blamed[-1]}: change it. {_brief(problem)}")
        return True

    def _stop_if_hopeless(self, problem: Problem) -> None:
        endpoint, again = self._endpoint, "then run this again"
        reasons: dict[Cause, str] = {
            "key": f"{endpoint.url} refuses the key: check "
            f"{endpoint.provider.key_variable or 'the server'}",
            "credit": f"the credit for {self.name} is used up: add some, {again}",
            "cap": f"the key or its account has reached a spending limit: raise it, {again}",
            "daily": f"the daily quota of {self.name} is used up: run this again tomorrow",
            "model": f"{endpoint.url} does not serve {self._name!r} to you: check the name",
            "address": endpoint.wrong_address(),
        }
        # Once the run has an answer, these are more likely about one conversation than about all.
        if not self._answered:
            reasons["forbidden"] = f"{endpoint.url} forbids this key to ask {self._name!r}"
            reasons["blocked"] = f"a proxy or firewall blocks {endpoint.url}: get access, {again}"
        if problem.cause in reasons:
            raise PlumError(f"{reasons[problem.cause]}. {_brief(problem)}")
        if problem.retry_after and problem.retry_after > LONGEST_WAIT:
            raise PlumError(
                f"the provider asks for a wait of {problem.retry_after:.0f} s: "
                f"run this again after that. {_brief(problem)}"
            )

    def _give_up(self, problem: Problem) -> Failure:
        reason = _brief(problem)
        if problem.cause == "unreachable" and not self._reached:
            raise PlumError(f"cannot reach {self._endpoint.url}: {reason}")
        if problem.cause == "unreadable" and not self._reached:
            raise PlumError(f"{self._endpoint.wrong_address()}. What it sends is {reason}")
        if problem.cause == "starved":
            return Failure(f"{reason}. {self._settings.more_reasoning()}", starved=True)
        # Conversations that are always rejected must not bar the rest on every resume.
        self._failed_in_a_row += problem.cause != "rejected" or not self._answered
        if self._failed_in_a_row >= (most := OUTAGE if self._answered else FALSE_START):
            raise PlumError(f"{most} requests in a row failed, the last with {reason}")
        return Failure(reason)


def _brief(problem: Problem) -> str:
    return textwrap.shorten(problem.detail, 300, placeholder=" ...")
