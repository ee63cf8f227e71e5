"""Tells a reply's reasoning from its answer, by that reply's text alone."""

from dataclasses import dataclass

import regex

# What opens a block of reasoning, and what closes it.
MARKERS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
}
# gpt-oss writes messages on channels, of which `final` is the answer.
CHANNEL_MARKERS = ("<|start|>", "<|channel|>", "<|message|>", "<|end|>")

_OPENING = regex.compile(r"\s*(\L<openers>)", openers=MARKERS)
_CHANNELS = regex.compile(r"\s*(?:<\|start\|>assistant)?<\|channel\|>")
_MESSAGE = regex.compile(
    r"(?s)<\|channel\|>(\w+)[^\n]{0,200}?<\|message\|>(.*?)(?=<\|(?:end|return|call|start)\|>|\Z)"
)
# The same, from a server that drops special tokens.
_BARE_CHANNELS = regex.compile(
    r"(?s)\s*analysis(?:(?P<thought>.*?)assistantfinal(?P<answer>.*)|(?P<thought>\p{Lu}\p{Ll}.*))"
)
# Code and quotation marks hold a marker that is only mentioned.
_QUOTED = r"""(?s:```.*?(?:```|\Z))|`[^`\n]{1,80}`|["'“‘«(*]\L<markers>["'”’»)*]"""
_ALL_MARKERS = [*MARKERS, *MARKERS.values()]
_MARKER = regex.compile(rf"(?:{_QUOTED})(*SKIP)(*FAIL)|\L<markers>", markers=_ALL_MARKERS)
_ANY_MARKER = regex.compile(r"(?<!\S)`\L<markers>`(*SKIP)(*FAIL)|\L<markers>", markers=_ALL_MARKERS)
# A closing marker that is in use starts a line, ends a sentence or touches a word. One that is
# mentioned stands in a sentence like a noun.
_IN_USE = regex.compile(r"(?<=(?:\A|\n)[ \t]*|\S|[.!?।] +)")
_SENTENCE_GOES_ON = regex.compile(r" +\p{Ll}|[.,;:)]")
_LINE_START = regex.compile(r"(?<=\n[ \t]*)")


@dataclass(frozen=True)
class Parts:
    """A reply's answer, and its reasoning."""

    answer: str
    reasoning: str = ""
    # The reasoning had an end but no start, so a chat template must have opened it.
    unmarked: bool = False


def split(text: str) -> Parts:
    """Take the reasoning out of a reply. Text that only mentions a marker is left whole."""
    if _CHANNELS.match(text):
        messages = _MESSAGE.findall(text)
        answer = _joined([said for channel, said in messages if channel == "final"])
        return Parts(answer, _joined([said for channel, said in messages if channel != "final"]))
    if bare := _BARE_CHANNELS.fullmatch(text):
        return Parts((bare["answer"] or "").strip(), bare["thought"].strip())
    thoughts, start = [], 0
    if closing := _lone_closing(text):
        thoughts, start = [text[: closing.start()]], closing.end()
    while opening := _OPENING.match(text, start):
        end, start = _end_of_block(text, opening[1], opening.end()) or (len(text), len(text))
        thoughts.append(text[opening.end() : end])
    said, later = _later_blocks(text[start:])
    return Parts(said.strip(), _joined(thoughts + later), unmarked=bool(closing))


def opening_in(prompt_end: str) -> str:
    """Return the marker with which a chat template has opened the reasoning, or ""."""
    return next((marker for marker in MARKERS if prompt_end.rstrip().endswith(marker)), "")


def _lone_closing(text: str) -> regex.Match[str] | None:
    if _OPENING.match(text):
        return None
    opened = set()
    for marker in _MARKER.finditer(text):
        if marker[0] in MARKERS:
            opened.add(MARKERS[marker[0]])
        elif marker[0] in opened:
            opened.remove(marker[0])
        elif _IN_USE.match(text, marker.start()) and not _SENTENCE_GOES_ON.match(
            text, marker.end()
        ):
            return marker
    return None


def _end_of_block(text: str, opener: str, start: int) -> tuple[int, int] | None:
    """Return the span of the marker that closes a block, in which others may nest."""
    depth, first = 1, None
    for marker in _ANY_MARKER.finditer(text, start):
        if marker[0] == opener:
            depth += 1
        elif marker[0] == MARKERS[opener]:
            depth, first = depth - 1, first or marker.span()
            if depth == 0:
                return marker.span()
    return first  # The inner opening was only mentioned.


def _later_blocks(text: str) -> tuple[str, list[str]]:
    """Past the start, only a whole block that begins a line of its own is reasoning."""
    said, thoughts, start = [], [], 0
    opening = None
    for marker in _MARKER.finditer(text):
        if opening and marker[0] == MARKERS[opening[0]]:
            said.append(text[start : opening.start()])
            thoughts.append(text[opening.end() : marker.start()])
            opening, start = None, marker.end()
        elif not opening and marker[0] in MARKERS and _LINE_START.match(text, marker.start()):
            opening = marker
    return "".join([*said, text[start:]]), thoughts


def _joined(pieces: list[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, pieces)))
