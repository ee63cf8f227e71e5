"""Keeps a CSV cell from being run as a formula, in a way that can be undone."""

import re

_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+(?:[eE][+-]?\d+)?\Z)'*(?:[\t\r]|\s*[=+@-])")


def inert(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would compute. A number needs none."""
    return f"'{text}" if _FORMULA.match(text) else text


def as_typed(text: str) -> str:
    """Undo `inert`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text
