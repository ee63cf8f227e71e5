"""Reads what a chat completions endpoint sends back, which the SDK does not validate."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError, WrapValidator

from plum_bench.backends.problems import Problem, is_filtered, parsed, read_problem
from plum_bench.backends.replies import make_reply
from plum_bench.study.answer import is_cut_off
from plum_bench.study.reply import Reply
from plum_metric.text.words import without_surrogates

T = TypeVar("T")

_RETRYABLE_FINISHES = ("error", "abort", "cancelled", "insufficient_system_resource")
# Gemini's own words for a filter, which some gateways pass on.
_FILTER_FINISHES = ("safety", "recitation", "prohibited_content", "blocklist", "spii")
_TEXT_PARTS = ("text", "output_text")
# The finishes with which a model may really have said nothing.
_PLAIN_FINISHES = ("stop", "length", "end_turn", "eos", "eos_token", "stop_sequence")
# Fields of a choice whose text is no answer.
_NOT_ANSWERS = ("role", "type", "name", "id", "logprobs", "extra_content", "content_filter_results")
_NOT_ANSWER_WORDS = ("reason", "think", "stop")
# Saying nothing takes an end token, and perhaps some white space or an empty block of reasoning.
_MOST_SILENT_TOKENS = 32


def _or_none(value: Any, validate: Any) -> Any:
    try:
        valid = validate(value)
        return without_surrogates(valid) if isinstance(valid, str) else valid
    except ValidationError:
        return None


# An odd value beside the answer is no reason to pay for the answer again.
_Side = Annotated[T | None, WrapValidator(_or_none)]


class _Part(BaseModel):
    type: str = "text"
    text: str = ""


class _Message(BaseModel):
    content: str | list[OnErrorOmit[_Part]] | None = None
    refusal: _Side[str] = None
    reasoning: _Side[str] = None
    reasoning_content: _Side[str] = None


class _Choice(BaseModel):
    message: _Message | None = None
    # Where the older completions protocol has it.
    text: _Side[str] = None
    finish_reason: _Side[str] = None
    error: Any = None

    @property
    def finish(self) -> str | None:
        """The finish reason, in OpenAI's words where it has any."""
        said = (self.finish_reason or "").lower()
        if said in _FILTER_FINISHES:
            return "content_filter"
        return "length" if is_cut_off(said) else said or None

    def said(self) -> str:
        content = (self.message and self.message.content) or self.text or ""
        if isinstance(content, str):
            return content
        return "".join(part.text for part in content if part.type in _TEXT_PARTS)


class _UsageDetails(BaseModel):
    reasoning_tokens: _Side[int] = None


class _Usage(BaseModel):
    completion_tokens_details: _Side[_UsageDetails] = None
    prompt_tokens: _Side[int] = None
    completion_tokens: _Side[int] = None
    total_tokens: _Side[int] = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    model: _Side[str] = None
    # OpenRouter's name for the host that answered.
    provider: _Side[str] = None
    usage: _Side[_Usage] = None


def read_outcome(
    status: int, headers: Mapping[str, str], body: str, sent: dict[str, Any]
) -> Reply | Problem:
    """Classify one HTTP response. When in doubt, the request failed."""
    data = parsed(body) or {}
    error = data.get("error")
    if status == 200 and error:
        code = error.get("code") if isinstance(error, dict) else None
        status = code if isinstance(code, int) and 400 <= code < 600 else 500
    # With any other status it is the filter itself that has failed.
    if status in (400, 403) and is_filtered(error):
        return make_reply("", "content_filter", input_tokens=0, output_tokens=0, sent=sent)
    if status != 200:
        return read_problem(status, headers, body, sent)
    try:
        completion = _Completion.model_validate(data)
    except ValidationError:
        return Problem("unreadable", f"not a chat completion: {body}")
    choice = completion.choices[0]
    if choice.error or choice.finish in _RETRYABLE_FINISHES:
        return Problem("passing", f"the provider broke off: {choice.error or choice.finish_reason}")
    reply = _reply(completion, sent)
    if reply.status != "empty":
        return reply
    if not choice.finish_reason:
        return Problem("passing", f"neither text nor a reason for none: {body}")
    if not reply.raw and _may_hide_text(reply, data):
        return Problem("rejected", f"no answer where the chat protocol has it: {body}")
    return reply


def _reply(completion: _Completion, sent: dict[str, Any]) -> Reply:
    choice, usage = completion.choices[0], completion.usage or _Usage()
    message = choice.message or _Message()
    output_tokens = usage.completion_tokens
    reasoning_tokens = (usage.completion_tokens_details or _UsageDetails()).reasoning_tokens
    if usage.total_tokens and usage.prompt_tokens and output_tokens is not None:
        # Gemini bills reasoning, but counts it only in the total.
        hidden = max(usage.total_tokens - usage.prompt_tokens - output_tokens, 0)
        output_tokens, reasoning_tokens = output_tokens + hidden, hidden or reasoning_tokens
    return make_reply(
        choice.said(),
        choice.finish,
        reasoning_tokens=reasoning_tokens,
        reasoning=message.reasoning_content or message.reasoning or "",
        refusal=message.refusal or "",
        input_tokens=usage.prompt_tokens,
        output_tokens=output_tokens,
        served_model=completion.model or None,
        served_by=completion.provider or None,
        sent=sent,
    )


def _may_hide_text(empty: Reply, data: dict[str, Any]) -> bool:
    """Say whether a reply without text holds some elsewhere, or was billed for some."""
    billed = (empty.output_tokens or 0) - (empty.reasoning_tokens or 0)
    is_explained = empty.reasoning or empty.finish_reason == "length"
    if empty.finish_reason == "length" and empty.output_tokens == 0 and not empty.reasoning:
        return True  # No limit is reached by no tokens.
    return (
        empty.finish_reason not in _PLAIN_FINISHES
        or (billed > _MOST_SILENT_TOKENS and not is_explained)
        or any(_texts(data["choices"]))
        # Beside the choices, single words are ids and the like.
        or any(" " in text for text in _texts(data | {"model": None, "provider": None}))
    )


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value.strip()
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        for name, item in value.items():
            if name not in _NOT_ANSWERS and not any(word in name for word in _NOT_ANSWER_WORDS):
                yield from _texts(item)
