"""Reads an answer's key facts from a cell, however the file's writer has listed them."""

from typing import Any

import regex

from plum_bench.sources.tables.formats.table import as_text
from plum_bench.sources.tables.list_cells import list_in
from plum_dataset import PlumError
from plum_metric.facts.inputs import checked_facts
from plum_metric.text.sentences import split_sentences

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


def _listed(text: str) -> list[Any]:
    if (found := list_in(text)) is None:
        raise PlumError(
            f"the facts {text[:40]!r} are no list of quoted texts: "
            "give a JSON list, or a fact a line"
        )
    return found
