"""What a user can set that changes an answer, and the standard protocol."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, field_validator

PROTOCOL = "standard-2"
STANDARD_MAX_TOKENS = 2048
# What a model's name starts with, if it runs in this process.
LOCAL, FUNCTION = "hf", "python"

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
    system: str | None = Field(default=None, pattern=r"\S")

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

    def departures(self, overlong: int = 0, model: str = "") -> list[str]:
        """List how these settings, and any answers past `max_tokens`, leave the standard."""
        standard = Settings()
        changed = [
            f"{name} is {getattr(self, name)}"
            for name in ("max_tokens", "temperature", "top_p")
            if getattr(self, name) != getattr(standard, name)
        ]
        if self.shaping_body:
            changed.append(f"extra_body is {self.shaping_body}")
        if self.system:
            changed.append("it has a system prompt")
        if model.partition(":")[0] == FUNCTION:
            changed.append("the model is a function, whose settings PLUM cannot see")
        if overlong:
            changed.append(f"{overlong:,} answers ran on into the budget for reasoning")
        return changed

    def more_reasoning(self) -> str:
        """Say how to leave a model room to answer."""
        return (
            "Start again with another --out and --reasoning-tokens "
            f"{max(8192, 2 * self.reasoning_tokens)}, or turn reasoning down with --extra-body"
        )
