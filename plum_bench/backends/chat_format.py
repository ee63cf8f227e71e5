"""A local model's own way of writing a conversation, and of marking its reasoning."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from jinja2 import TemplateError

from plum_bench.study.reasoning import CHANNEL_MARKERS, MARKERS, Parts, opening_in, split
from plum_dataset import PlumError

# The longest opening marker, with white space after it, takes fewer.
_PROMPT_END = 16


class ChatFormat:
    """Turns conversations into tokens, and tokens into an answer and its reasoning."""

    def __init__(self, name: str, tokenizer: Any, options: dict[str, Any], today: datetime) -> None:
        self._name, self._tokenizer = name, tokenizer
        self._options = {"chat_template": _dated(tokenizer.get_chat_template(), today)} | options
        markers = (*MARKERS, *MARKERS.values(), *CHANNEL_MARKERS)
        special = {n: t.content for n, t in tokenizer.added_tokens_decoder.items() if t.special}
        self._special = set(special.values())
        self._hidden = {n for n, t in special.items() if not any(m.startswith(t) for m in markers)}

    def prompt(self, messages: list[dict[str, str]]) -> list[int]:
        """Return the tokens after which the model answers."""
        try:
            encoded = self._tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, return_dict=True, **self._options
            )
        except (TemplateError, TypeError) as error:
            raise PlumError(f"the chat template of {self._name} fails: {error}") from error
        return list(encoded["input_ids"])

    def read(self, prompt: list[int], generated: list[int]) -> tuple[str, Parts]:
        """Return the generated text, and its parts."""
        text = self._tokenizer.decode([token for token in generated if token not in self._hidden])
        parts = split(opening_in(self._tokenizer.decode(prompt[-_PROMPT_END:])) + text)
        # The tokenizer's parser would take a marker that the answer quotes for a real one.
        is_quoting = any(marker in parts.answer for marker in MARKERS)
        if getattr(self._tokenizer, "response_template", None) and generated and not is_quoting:
            # It parses tool calls too, and one that is cut off is no JSON.
            with suppress(ValueError):
                if (parsed := self._parsed(prompt, generated)).reasoning:
                    return self._tokenizer.decode(generated), parsed
        return text, parts

    def _parsed(self, prompt: list[int], generated: list[int]) -> Parts:
        message = self._tokenizer.parse_response(generated, prefix=prompt)
        answer = message.get("content") or ""
        for token in self._special:
            answer = answer.replace(token, "")
        thoughts = (message.get(name) for name in ("reasoning_content", "reasoning", "thinking"))
        return Parts(answer.strip(), next(filter(None, thoughts), "").strip())


def _dated(template: str, today: datetime) -> str:
    """Stop the clock for a template that tells the model the date, so that a run can resume."""
    if "strftime_now" not in template:
        return template
    # transformers hands a template no function, so a macro of the same name takes its place.
    codes = sorted(set(re.findall(r"%-?[A-Za-z]", template)))
    filled = "".join(f" | replace({code!r}, {today.strftime(code)!r})" for code in codes)
    return "{% macro strftime_now(format) %}{{ format" + filled + " }}{% endmacro %}" + template
