"""Tells a reply's reasoning from its answer, by that reply's text alone."""

from dataclasses import dataclass

import regex

# What opens a block of reasoning, and what closes it. Case does not matter.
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

_CLOSERS = {opener.lower(): closer.lower() for opener, closer in MARKERS.items()}
_OPENING = regex.compile(r"(?i)[\s\ufeff]*(\L<openers>)", openers=MARKERS)
_MARKER = regex.compile(r"(?i)\L<markers>", markers=[*MARKERS, *MARKERS.values()])
_FENCED = regex.compile(r"(?s)```.*?```")
# A marker that is only mentioned is in quotation marks, or stands in a sentence like a noun.
_QUOTED = (
    regex.compile(r"""(?:(?<!\S)[`"'“‘«(*]+|<code>)\Z"""),
    regex.compile(r"""[`"'”’»)*]|</code>"""),
)
_AFTER_A_WORD = regex.compile(r"[^\s.!?।] +\Z")
_SENTENCE_GOES_ON = regex.compile(r" +[\p{Ll}\p{Lo}]|[.,;:)]")
_LINE_START = regex.compile(r"\n {0,3}\Z")
_CONTEXT = 12

_MESSAGE = regex.compile(
    r"(?s)<\|channel\|>(\w+)[^\n]{0,200}?<\|message\|>(.*?)(?=<\|(?:end|return|call|start)\|>|\Z)"
)
_CHANNELS = regex.compile(r"\s*(?:<\|start\|>assistant)?<\|channel\|>\w")
_FINAL_CHANNEL = "<|end|><|start|>assistant<|channel|>final<|message|>"
# The same, from a server that drops special tokens.
_BARE_CHANNELS = regex.compile(
    r"(?s)\s*analysis(?:(?P<thought>.*?)assistantfinal(?P<answer>.*)|(?P<thought>\p{Lu}\p{Ll}.*))"
)
# What some models put around the answer that follows their reasoning.
_WRAPPER = regex.compile(r"<\|(?:(?:START|END)_RESPONSE|(?:begin|end)_of_solution)\|>")

_Span = tuple[int, int]


@dataclass(frozen=True)
class Parts:
    """A reply's answer, and its reasoning."""

    answer: str
    reasoning: str = ""
    # The reasoning had an end but no start, so a chat template must have opened it.
    unmarked: bool = False


def split(text: str) -> Parts:
    """Take the reasoning out of a reply. Text that only mentions a marker is left whole."""
    if not _CHANNELS.match(text) and _FINAL_CHANNEL in text:
        text = f"<|channel|>analysis<|message|>{text}"
    if _CHANNELS.match(text):
        messages = _MESSAGE.findall(text)
        answer = _joined([said for channel, said in messages if channel == "final"])
        return Parts(answer, _joined([said for channel, said in messages if channel != "final"]))
    if bare := _BARE_CHANNELS.fullmatch(text):
        return Parts((bare["answer"] or "").strip(), bare["thought"].strip())
    thoughts, start = [], 0
    if closing := _lone_closing(text):
        thoughts, start = [text[: closing[0]]], closing[1]
    while opening := _OPENING.match(text, start):
        end = _end_of_block(text, opening[1].lower(), opening.end())
        if end is None and _SENTENCE_GOES_ON.match(text, opening.end()):
            break
        thoughts.append(text[opening.end() : end[0] if end else None])
        start = end[1] if end else len(text)
    said, later = _later_blocks(text[start:])
    said = _WRAPPER.sub("", said) if thoughts else said
    return Parts(said.strip(), _joined(thoughts + later), unmarked=bool(closing))


def opening_in(prompt_end: str) -> str:
    """Return the marker with which a chat template has opened the reasoning, or ""."""
    opened = next((marker for marker in MARKERS if prompt_end.rstrip().endswith(marker)), "")
    return f"{opened}\n" if opened else ""


def _markers(text: str, start: int = 0) -> list[regex.Match[str]]:
    """Find the markers that are neither in a block of code nor in quotation marks."""
    found = list(_MARKER.finditer(text, start))
    if found and "```" in text:
        blanked = _FENCED.sub(lambda code: " " * len(code[0]), text[start:])
        found = [marker for marker in found if blanked[marker.start() - start] != " "]
    opens, closes = _QUOTED
    return [m for m in found if not (opens.search(_before(m)) and closes.match(text, m.end()))]


def _before(marker: regex.Match[str]) -> str:
    return marker.string[max(marker.start() - _CONTEXT, 0) : marker.start()]


def _goes_on(marker: regex.Match[str]) -> bool:
    """Say whether a marker stands inside a line, and a sentence goes on after it."""
    is_spaced = _before(marker).endswith(" ") and not _LINE_START.search(_before(marker))
    return is_spaced and bool(_SENTENCE_GOES_ON.match(marker.string, marker.end()))


def _lone_closing(text: str) -> _Span | None:
    if _OPENING.match(text):
        return None
    opened = set()
    for marker in _markers(text):
        name = marker[0].lower()
        if name in _CLOSERS:
            opened.add(_CLOSERS[name])
        elif name in opened:
            opened.remove(name)
        elif not (_AFTER_A_WORD.search(_before(marker)) or _goes_on(marker)):
            is_first = marker.start() == 0
            return (
                None if is_first and _SENTENCE_GOES_ON.match(text, marker.end()) else marker.span()
            )
    return None


def _end_of_block(text: str, opener: str, start: int) -> _Span | None:
    """Return the span of the marker that closes a block, in which others may nest."""
    closer, depth = _CLOSERS[opener], 1
    own = [marker for marker in _markers(text, start) if marker[0].lower() in (opener, closer)]
    for marker in (marker for marker in own if not _goes_on(marker)):
        depth += 1 if marker[0].lower() == opener else -1
        if depth == 0:
            return marker.span()
    # The markers do not pair up, so the first closing one is the likeliest end.
    closings = (one for one in _MARKER.finditer(text, start) if one[0].lower() == closer)
    first = next(closings, None)
    is_about_markers = first and _goes_on(first) and _SENTENCE_GOES_ON.match(text, start)
    return first.span() if first and not is_about_markers else None


def _later_blocks(text: str) -> tuple[str, list[str]]:
    """Past the start, only a whole block that begins a line of its own is reasoning."""
    said, thoughts, start = [], [], 0
    opening = None
    for marker in _markers(text):
        name = marker[0].lower()
        if opening and name == _CLOSERS[opening[0].lower()]:
            said.append(text[start : opening.start()])
            thoughts.append(text[opening.end() : marker.start()])
            opening, start = None, marker.end()
        elif not opening and name in _CLOSERS and _LINE_START.search(_before(marker)):
            opening = None if _SENTENCE_GOES_ON.match(text, marker.end()) else marker
    return "".join([*said, text[start:]]), thoughts


def _joined(pieces: list[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, pieces)))
