"""Reads what a chat completions endpoint sends back, which the SDK does not validate."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from plum_bench.backends.protocol import Reply
from plum_bench.backends.replies import make_reply

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit.balance|spend_limit|usage_limit_exceeded|billing_hard_limit"
)
_BAD_KEY = re.compile(r"invalid.api.key|api.key.(?:not.valid|invalid|expired)|valid api key")
_NO_MODEL = re.compile(
    r"model_not_(?:found|supported)|model not exist|not a valid model|invalid model"
)
_MODERATED = re.compile(
    r"content.filter|content.policy|content exists risk|(?:input|prompt) was flagged"
)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')
_RETRYABLE_FINISHES = ("error", "abort", "insufficient_system_resource")

# `limited` is a rate limit, `busy` an overloaded server, and `passing` any other brief fault.
Cause = Literal["key", "credit", "model", "limited", "busy", "passing", "unreachable", "rejected"]


@dataclass(frozen=True)
class Problem:
    """Why a request got no answer."""

    cause: Cause
    detail: str
    retry_after: float | None = None
    # The parameters that a rejection names.
    blamed: tuple[str, ...] = ()


class _Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _UsageDetails(BaseModel):
    reasoning_tokens: int | None = None


class _Usage(BaseModel):
    completion_tokens_details: _UsageDetails | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _Usage | None = None


def read_outcome(
    status: int, headers: Mapping[str, str], body: str, sent: dict[str, Any]
) -> Reply | Problem:
    """Classify one HTTP response."""
    if status != 200:
        return _read_error(status, headers, body, sent)
    try:
        data = json.loads(body)
        data = data[0] if isinstance(data, list) and data else data  # Gemini wraps its errors.
        if isinstance(data, dict) and data.get("error"):
            return _read_error(_inner_status(data["error"]), headers, body, sent)
        completion = _Completion.model_validate(data)
    except (json.JSONDecodeError, ValidationError):
        return Problem("passing", f"not a chat completion: {body}")
    return _read_choice(completion, body, sent)


def _read_choice(completion: _Completion, body: str, sent: dict[str, Any]) -> Reply | Problem:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    if choice.error or choice.finish_reason in _RETRYABLE_FINISHES:
        return Problem("passing", f"the provider broke off: {choice.error or choice.finish_reason}")
    message = choice.message or _Message()
    if not (choice.finish_reason or message.content or message.refusal):
        return Problem("passing", f"neither text nor a reason for none: {body}")
    content = message.content or ""
    if isinstance(content, list):
        content = "".join(str(part.get("text")) for part in content if part.get("type") == "text")
    output_tokens = usage.completion_tokens
    reasoning_tokens = (usage.completion_tokens_details or _UsageDetails()).reasoning_tokens
    if usage.total_tokens and usage.prompt_tokens and output_tokens is not None:
        # Gemini bills reasoning, but counts it only in the total.
        hidden = max(usage.total_tokens - usage.prompt_tokens - output_tokens, 0)
        output_tokens, reasoning_tokens = output_tokens + hidden, hidden or reasoning_tokens
    return make_reply(
        content,
        "length" if choice.finish_reason == "model_length" else choice.finish_reason,
        reasoning_tokens=reasoning_tokens,
        reasoning=message.reasoning_content or message.reasoning or "",
        refusal=message.refusal or "",
        input_tokens=usage.prompt_tokens,
        output_tokens=output_tokens,
        served_model=completion.model or None,
        sent=sent,
    )


def _inner_status(error: Any) -> int:
    code = error.get("code") if isinstance(error, dict) else None
    return code if isinstance(code, int) and 400 <= code < 600 else 500


def _read_error(
    status: int, headers: Mapping[str, str], body: str, sent: dict[str, Any]
) -> Reply | Problem:
    text, detail, wait = body.lower(), f"HTTP {status}: {body}", _retry_after(headers, body)
    if _NO_CREDIT.search(text) or (status == 402 and wait is None):
        return Problem("credit", detail)
    if status in (400, 403) and _MODERATED.search(text):
        return make_reply("", "content_filter", input_tokens=0, output_tokens=0, sent=sent)
    if status == 401 or _BAD_KEY.search(text):
        return Problem("key", f"HTTP {status}")  # The body may quote part of the key.
    if status in (403, 404, 405) or 300 <= status < 400 or _NO_MODEL.search(text):
        return Problem("model", detail)
    if status in (402, 429):
        return Problem("limited", detail, wait)
    if status in (408, 409) or status >= 500:
        return Problem("busy" if status in (503, 529) else "passing", detail, wait)
    # Some servers quote the whole request back, which names every parameter as a key.
    blamed = (name for name in sent if re.search(rf"\b{re.escape(name)}\b(?!\\?\":)", text))
    return Problem("rejected", detail, blamed=tuple(blamed))


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    in_body = _RETRY_DELAY.search(body)
    value = headers.get("retry-after", in_body[1] if in_body else "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
