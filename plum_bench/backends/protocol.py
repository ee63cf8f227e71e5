"""What every back end takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from plum_bench.study.reply import Details, Messages, Reply
from plum_dataset import PlumError


@dataclass(frozen=True)
class Access:
    """How to reach a model. None of this is recorded, apart from the address and the dtype."""

    base_url: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    # Each as "Name: value".
    header: Sequence[str] = field(default=(), repr=False)
    device: str | None = None
    dtype: str | None = None

    def check_only(self, kind: str, *names: str) -> None:
        """Refuse any option but these, which would otherwise be ignored."""
        for name, value in vars(self).items():
            if value and name not in names:
                raise PlumError(f"--{name.replace('_', '-')} does not apply to {kind}")


@dataclass(frozen=True)
class Request:
    """A conversation that ends with a user turn."""

    name: str
    messages: Messages
    seed: int


@dataclass(frozen=True)
class Failure:
    """A request that got no answer. It is not stored, and the next run asks again."""

    reason: str
    # Its reasoning used up the token limit.
    starved: bool = False


class Agenda(Protocol):
    """The requests of a run. An outcome may make more of them ready."""

    def take(self, most: int | None = None) -> list[Request]:
        """Hand out the next ready requests, all of one stage; none, if none is ready now."""

    def deliver(self, request: Request, outcome: Reply | Failure) -> None:
        """Take an outcome, or raise `PlumError` where going on is pointless."""

    def remark(self, text: str) -> None:
        """Tell the user something."""


class Backend(Protocol):
    """A model. Constructing one is cheap: it needs no key and loads no weights."""

    # As the user gave it, such as `openai:NAME`.
    name: str
    # Whether this machine is idle while it answers.
    is_remote: bool

    def identity(self) -> dict[str, str]:
        """Name all that makes this model this model. A run resumes only if none has changed."""

    def prepare(self, earlier: Details | None, started: datetime) -> None:
        """Find the key or load the weights. `earlier` is a reply that the run already holds."""

    def answer(self, agenda: Agenda) -> None:
        """Answer until nothing is ready, or raise `PlumError` where going on is pointless."""

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        """Return one request's list price in US dollars, or None if it is unknown."""
