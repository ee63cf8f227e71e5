"""Reads a list that was written into one cell as text."""

import ast
import json
from contextlib import suppress
from typing import Any

import regex

# pandas writes a list into a CSV as Python would, and `datasets` as NumPy would, without commas.
_QUOTED = regex.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_LONGEST_LITERAL = 10_000


def list_in(text: str) -> list[Any] | None:
    """Return the list, or None if the text is not one."""
    with suppress(ValueError, RecursionError):
        found = json.loads(text)
        return found if isinstance(found, list) else None
    if regex.fullmatch(r"\[[\s,]*\]", _QUOTED.sub("", text)):
        with suppress(SyntaxError, ValueError):
            return [ast.literal_eval(quoted) for quoted in _QUOTED.findall(text)]
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError, TypeError):
        found = ast.literal_eval(text) if len(text) < _LONGEST_LITERAL else None
        return found if isinstance(found, list) else None
    return None
