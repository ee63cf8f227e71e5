"""Turns what a model produced into a reply with a status, its reasoning kept apart."""

from typing import Any

from plum_bench.study.answer import status_of
from plum_bench.study.reasoning import Parts, split
from plum_bench.study.reply import Reply
from plum_metric.text.words import without_surrogates


def make_reply(
    text: str,
    finish_reason: str | None,
    reasoning: str = "",
    refusal: str = "",
    parts: Parts | None = None,
    **facts: Any,
) -> Reply:
    """Build a reply. `parts` is the text as the model's own parser splits it, if it has one."""
    parts = parts or split(text)
    if parts.unmarked and reasoning.strip():  # The server has taken the reasoning out already.
        parts = Parts(text.strip())
    answer = parts.answer or refusal.strip()
    thoughts = "\n\n".join(filter(None, (reasoning.strip(), parts.reasoning)))
    return Reply(
        response=without_surrogates(answer),
        status=status_of(answer, [finish_reason or "", "refused" if refusal.strip() else ""]),
        reasoning=without_surrogates(thoughts) or None,
        raw=without_surrogates(text) if parts.answer != text.strip() else None,
        reasoning_unmarked=parts.unmarked,
        finish_reason=finish_reason,
        **facts,
    )
