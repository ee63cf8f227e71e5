"""Reads a chat log's `messages`, in OpenAI's form or ShareGPT's."""

import json
import re
from typing import Any

from plum_dataset import PlumError

USER, ASSISTANT = "user", "assistant"
_SPEAKERS = dict.fromkeys(("user", "human"), USER)
_SPEAKERS |= dict.fromkeys(("assistant", "gpt", "model", "ai", "bot"), ASSISTANT)
_NOT_SPEAKERS = ("system", "developer", "tool", "function")
_MESSAGES = re.compile(r"""\[\s*\{\s*["'](?:role|content|from|value)["']""")

# A speaker, and what was said: None if the log does not have it.
Turn = tuple[str, str | None]


def looks_like_messages(cell: Any) -> bool:
    """Say whether a cell is a list of messages that was written as text."""
    return isinstance(cell, str) and bool(_MESSAGES.match(cell))


def read_turns(messages: Any) -> list[Turn]:
    """Return what the user and the assistant said, from a list or its JSON."""
    if isinstance(messages, str):
        try:
            messages = json.loads(messages)
        except (ValueError, RecursionError):
            raise PlumError("the messages are not JSON: write the file as JSON Lines") from None
    if not isinstance(messages, list) or not all(isinstance(one, dict) for one in messages):
        raise PlumError('the messages are not a list of {"role": ..., "content": ...}')
    turns = []
    for message in messages:
        role = str(message.get("role") or message.get("from")).lower()
        if role in _NOT_SPEAKERS or _is_tool_result(message.get("content")):
            continue
        if role not in _SPEAKERS:
            raise PlumError(f"a message has the role {role[:30]!r}: use user and assistant")
        if not (fields := [name for name in ("content", "value", "refusal") if name in message]):
            if message.get("tool_calls"):
                continue
            raise PlumError("a message has no `content`")
        texts = [_text(message[name]) for name in fields if message[name] is not None]
        turns.append((_SPEAKERS[role], "".join(texts) if texts else None))
    return turns


def last_exchange(turns: list[Turn]) -> tuple[list[str], str, str | None]:
    """Return the earlier user turns, the last one, and the answer to it."""
    asked = [place for place, (speaker, _) in enumerate(turns) if speaker == USER]
    if not asked:
        raise PlumError("the messages have no user turn")
    *earlier, prompt = (turns[place][1] or "" for place in asked)
    said = [text for _, text in turns[asked[-1] + 1 :] if text is not None]
    return earlier, prompt, "\n\n".join(said) if said else None


def _is_tool_result(content: Any) -> bool:
    parts = content if isinstance(content, list) else []
    return {isinstance(p, dict) and p.get("type") == "tool_result" for p in parts} == {True}


def _text(content: Any) -> str:
    if isinstance(content, list):  # Parts, of which only text is scored.
        parts = [part if isinstance(part, dict) else {"text": part} for part in content]
        written = (part for part in parts if str(part.get("type", "text")).endswith("text"))
        return "\n".join(str(part.get("text") or "") for part in written)
    if isinstance(content, dict):
        raise PlumError("a message's `content` is neither text nor a list of parts")
    return str(content)
