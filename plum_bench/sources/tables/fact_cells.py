"""Reads an answer's key facts from a cell, however the file's writer has listed them."""

import ast
import json
from contextlib import suppress
from typing import Any

import regex

from plum_bench.sources.tables.formats.table import as_text
from plum_dataset import PlumError
from plum_metric.facts.inputs import checked_facts
from plum_metric.text.sentences import split_sentences

# pandas writes a list into a CSV as Python would, and `datasets` as NumPy would, without commas.
_QUOTED = regex.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_SEPARATOR = regex.compile(r"[\r\n;]|\s\|\s|(?<=\w\w\w\.?)\|(?=\w)")
_BULLET = regex.compile(r"^\s*(?:[-*•]|\d{1,3}[.)])\s+")


def facts_in(cell: Any, language: str) -> tuple[str, ...]:
    """Take a list, a list written as text, or facts that are a line or a sentence each."""
    if isinstance(cell, list | tuple | dict):
        return checked_facts(cell)
    text = as_text(cell).strip()
    if text.startswith("["):
        return checked_facts(_listed(text))
    lines = (_BULLET.sub("", line) for line in _SEPARATOR.split(text))
    return checked_facts([fact for line in lines for fact in split_sentences(line, language)])


def _listed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if regex.fullmatch(r"\[[\s,]*\]", _QUOTED.sub("", text)):
        with suppress(SyntaxError, ValueError):
            return [ast.literal_eval(quoted) for quoted in _QUOTED.findall(text)]
    raise PlumError(
        f"the facts {text[:40]!r} are no list of quoted texts: give a JSON list, or a fact a line"
    )
