"""What every back end takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

PROTOCOL = "standard-1"
STANDARD_MAX_TOKENS = 2048

Status = Literal["ok", "refused", "cut_off", "filtered", "empty"]
STATUSES: tuple[Status, ...] = get_args(Status)
# These score 0, and give way to a placeholder in a history.
BLANK_STATUSES = ("filtered", "empty")

_OWN_FIELDS = frozenset(
    "model messages n stream temperature top_p seed max_tokens max_completion_tokens".split()  # noqa: SIM905
)


class Settings(BaseModel):
    """All that the user can set and that changes an answer. The defaults are the standard."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    max_tokens: int = Field(default=STANDARD_MAX_TOKENS, gt=0)
    reasoning_tokens: int = Field(default=0, ge=0)
    temperature: float = Field(default=0, ge=0)
    top_p: float | None = Field(default=None, gt=0, le=1)
    seed: int = 0
    extra_body: dict[str, Any] = {}

    @field_validator("extra_body")
    @classmethod
    def _leaves_own_fields_alone(cls, body: dict[str, Any]) -> dict[str, Any]:
        if taken := sorted(_OWN_FIELDS & body.keys()):
            raise ValueError(f"PLUM sets {taken[0]!r} itself; use its option, if it has one")
        return body

    @property
    def token_limit(self) -> int:
        return self.max_tokens + self.reasoning_tokens

    @property
    def shaping_body(self) -> dict[str, Any]:
        """The extra fields, without the one by which OpenRouter is told which host to use."""
        return {name: value for name, value in self.extra_body.items() if name != "provider"}

    def departures(self, overlong: int = 0) -> list[str]:
        """List how these settings, and any answers past `max_tokens`, leave the standard."""
        standard = Settings()
        changed = [
            f"{name} is {getattr(self, name)}"
            for name in ("max_tokens", "temperature", "top_p")
            if getattr(self, name) != getattr(standard, name)
        ]
        if self.shaping_body:
            changed.append(f"extra_body is {self.shaping_body}")
        if overlong:
            changed.append(f"{overlong:,} answers ran on into the budget for reasoning")
        return changed

    def more_reasoning(self) -> str:
        """Say how to leave a model room to answer."""
        return (
            "Start again with another --out and --reasoning-tokens "
            f"{max(8192, 2 * self.reasoning_tokens)}, or turn reasoning down with --extra-body"
        )


@dataclass(frozen=True)
class Access:
    """How to reach a model. None of this is recorded, apart from the address and the dtype."""

    base_url: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    # Each as "Name: value".
    headers: Sequence[str] = field(default=(), repr=False)
    device: str | None = None
    dtype: str | None = None


@dataclass(frozen=True)
class Request:
    """A conversation that ends with a user turn."""

    name: str
    messages: list[dict[str, str]]
    seed: int


class Reply(BaseModel):
    """A final outcome, which is stored and never asked for again."""

    response: str
    status: Status
    reasoning: str | None = None
    # The text as it came, where taking the reasoning out changed it.
    raw: str | None = None
    # The chat template opened the reasoning block, so that only its end was generated.
    reasoning_unmarked: bool = False
    finish_reason: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    # The part of the output that was reasoning, where the provider says.
    reasoning_tokens: int | None = None
    # The model that the provider says answered.
    served_model: str | None = None
    # The host that answered, behind a router.
    served_by: str | None = None
    # The parameters that went with the messages.
    sent: dict[str, Any] = {}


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

    def identity(self) -> dict[str, str]:
        """Name all that makes this model this model. A run resumes only if none has changed."""

    def prepare(self, earlier: Reply | None, started: datetime) -> None:
        """Find the key or load the weights. `earlier` is a reply that the run already holds."""

    def answer(self, agenda: Agenda) -> None:
        """Answer until nothing is ready, or raise `PlumError` where going on is pointless."""

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        """Return one request's list price in US dollars, or None if it is unknown."""


def first_mistake(error: ValidationError) -> str:
    """Put a validation error in one line."""
    mistake = error.errors()[0]
    return ": ".join([*map(str, mistake["loc"]), mistake["msg"].removeprefix("Value error, ")])
