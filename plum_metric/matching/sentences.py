"""Strips a reply of its typesetting, and cuts it into sentences."""

import unicodedata
from dataclasses import dataclass
from typing import Literal

import regex

from plum_metric.matching.cues import BOX_END, BOX_START, TURN

_SAME = str.maketrans({"’": "'", "−": "-", "\u00a0": " ", "\r": "\n", "\u200c": "", "\u200d": ""})
_OTHER_DIGIT = regex.compile(r"(?V1)[\d--[0-9]]")
_VULGAR, _POWER = regex.compile("[¼-¾⅐-⅞]"), regex.compile(r"(?<=\d)⁻?[⁰¹²³⁴-⁹]+")
_DASH = regex.compile(r"(?<=^|[:=*(] ?|\b(?:is|es) )–(?=\d)")
_BRACED = r"\s*\{((?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+)\}"
BOXED = regex.compile(rf"\\(?:boxed|fbox){_BRACED}")
_STYLED = regex.compile(rf"\\(?:text(?:bf|rm|it)?|math(?:bf|rm)|mbox){_BRACED}")
_FRACTION = regex.compile(r"\\[dt]?frac\s*(?:\{(-?\d+)\}|(\d))(?:\{(\d+)\}|(\d))")
_TYPESETTING = regex.compile(r"\\[,!;()\[\]$]|\\(?=%)|\$|\\left|\\right|\{(?=,\})|(?<=\{,)\}")
_NUMBERED = regex.compile(r"(?m)^[ \t*#]*(\d{1,2})[.)](?=\**[ \t]+\S)")
_SENTENCE_END = regex.compile(r"(?<=[.!?।…][*\"')]*)(?<!\b(?i:rs|no|approx|mr|dr)\.(?= \d))[ \t]+")

Turn = Literal["retracts", "hesitates"]


@dataclass(frozen=True)
class Sentence:
    """`turn` says how it goes back on what came before, if it does."""

    text: str
    starts_line: bool
    turn: Turn | None


def plain(reply: str) -> str:
    """Write digits as ASCII, and LaTeX as one would type it."""
    text = reply.translate(_SAME)
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text)
        text = _VULGAR.sub(lambda m: _fraction(m, *_compatible(m[0]).split("⁄")), text)
        text = _DASH.sub("-", _POWER.sub(lambda m: f"^{_compatible(m[0])}".replace("−", "-"), text))
    if "\\" in text:
        text = _STYLED.sub(r"\1", BOXED.sub(rf"{BOX_START}\1{BOX_END}", text))
        text = _FRACTION.sub(lambda m: _fraction(m, m[1] or m[2], m[3] or m[4]), text)
    return _TYPESETTING.sub("", text)


def _fraction(found: regex.Match[str], top: str, bottom: str) -> str:
    is_mixed = found.string[found.start() - 1 : found.start()].isdigit()
    return f"{' ' if is_mixed else ''}{top}/{bottom}"


def _compatible(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def lines_of(text: str) -> list[str]:
    """Return the lines that are not blank, without the numbers of a list."""
    if {"1", "2"} <= set(_NUMBERED.findall(text)):  # Otherwise "42. Here is why" has none.
        text = _NUMBERED.sub("", text)
    return [line for line in map(str.strip, text.split("\n")) if line]


def sentences_of(line: str) -> list[Sentence]:
    """Cut a line at the ends of its sentences, and where the writer has second thoughts."""
    sentences: list[Sentence] = []
    for text in _SENTENCE_END.split(line):
        start = 0
        turn: Turn | None = None
        for found in TURN.finditer(text):
            sentences.append(Sentence(text[start : found.start()], not sentences, turn))
            start, turn = found.end(), "retracts" if found["retracts"] else "hesitates"
        sentences.append(Sentence(text[start:], not sentences, turn))
    return sentences
