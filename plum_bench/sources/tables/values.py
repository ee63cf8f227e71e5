"""Reads a column of the user's as numbers or truths, if that is what it holds."""

import re
from collections.abc import Sequence
from math import isfinite, nan
from typing import Any

import pandas as pd

from plum_bench.sources.tables.formats.table import as_text

_TRUE = "true|yes|y|correct|right|pass|passed|verdadero|sí|si|हाँ|सही"
_FALSE = "false|no|n|incorrect|wrong|fail|failed|falso|नहीं|ग़लत|गलत"
_TRUTHS = dict.fromkeys(_TRUE.split("|"), 1.0) | dict.fromkeys(_FALSE.split("|"), 0.0)
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "<na>")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?")
# Before three digits, a comma may as well separate thousands.
_DECIMAL_COMMA = re.compile(r"[+-]?(?:\d+,(?!\d{3}$)\d+|0,\d+)")


def numbers_in(cells: Sequence[Any]) -> "pd.Series[Any]":
    """Return the cells as floats, or with the text of any that is not plainly one left in."""
    texts = [as_text(cell).strip() for cell in cells]
    distinct = {text: text.casefold().replace("−", "-") for text in texts}
    # Percentages beside plain figures would be on two scales.
    if all(text.endswith("%") or text in _MISSING for text in distinct.values()):
        distinct = {text: plain.rstrip("% ") for text, plain in distinct.items()}
    if any(map(_DECIMAL_COMMA.fullmatch, distinct.values())) and "." not in "".join(distinct):
        distinct = {text: plain.replace(",", ".") for text, plain in distinct.items()}
    values = {text: _value(plain) for text, plain in distinct.items()}
    if all(value is None or value is nan for value in values.values()):
        return pd.Series(cells, dtype=object)
    return pd.Series([text if values[text] is None else values[text] for text in texts])


def _value(text: str) -> float | None:
    if text in _MISSING:
        return nan
    if _NUMBER.fullmatch(text):
        return float(text) if isfinite(float(text)) else None
    return _TRUTHS.get(text)
