"""Turns what a model produced into a reply with a status, its reasoning kept apart."""

import re
from typing import Any

from plum_bench.backends.protocol import Reply, Status
from plum_metric.text.words import without_surrogates

THINK_TAGS = ("<think>", "</think>")
_THOUGHT = re.compile(r"<think>(.*?)(?:</think>|\Z)", re.DOTALL)


def make_reply(
    text: str, finish_reason: str | None, reasoning: str = "", refusal: str = "", **facts: Any
) -> Reply:
    """Build a reply; `facts` are its other fields."""
    opening, closing = THINK_TAGS
    unmarked = closing in text and opening not in text.partition(closing)[0]
    if unmarked:
        text = opening + text
    thoughts = [thought.strip() for thought in (reasoning, *_THOUGHT.findall(text))]
    answer = _THOUGHT.sub("", text).strip() or refusal.strip()
    return Reply(
        response=without_surrogates(answer),
        status=_status(answer, finish_reason or "", bool(refusal.strip())),
        reasoning=without_surrogates("\n\n".join(filter(None, thoughts))) or None,
        reasoning_unmarked=unmarked,
        finish_reason=finish_reason,
        **facts,
    )


def as_unfinished_reasoning(reply: Reply) -> Reply:
    """Reread a reply of a model whose reasoning has no opening tag, if it never closed it."""
    if reply.status != "cut_off" or reply.reasoning or reply.reasoning_unmarked:
        return reply
    changes = {"response": "", "status": "empty", "reasoning": reply.response}
    return reply.model_copy(update=changes | {"reasoning_unmarked": True})


def _status(answer: str, finish_reason: str, refused: bool) -> Status:
    if finish_reason.startswith("content_filter") or (finish_reason == "refusal" and not answer):
        return "filtered"
    if not answer:
        return "empty"
    if refused or finish_reason == "refusal":
        return "refused"
    return "cut_off" if finish_reason == "length" else "ok"
