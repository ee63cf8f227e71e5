"""Reads a text file with one prompt a line, numbered or not."""

import re
import unicodedata
from itertools import pairwise
from pathlib import Path

from plum_dataset.errors import PlumError

# "7. ", "7.- ", "(7) ", "Q7: ", "7 - ", "7,", "7<tab>" or "7 ". `\d` takes Devanagari digits too.
_NUMBERED = re.compile(
    r"(?:[(\[#Q]|Prompt )?(\d{1,4})(?: ?[.):।\],](?!\d)[-)]?|\t|\s*[-–]\s|\s)\s*(.*)"
)
# How a prompt may start too, as in "12 eggs cost" or "12, 15 and 18".
_FIGURE = re.compile(r"\d+(?: +(?![ .):।\]])| ?[,:–-])")
_QUOTED = re.compile(r"""(?:"((?:[^"]|"")*)"|“([^“”]*)”|«([^«»]*)»|'(.*)'|‘(.*)’),?""")


def read_prompts(path: Path) -> dict[int, str]:
    """Return the file's prompts by number; in a file without numbers, by position."""
    lines = {
        line_number: _unquoted(line.strip())
        for line_number, line in enumerate(_text(path).split("\n"), 1)
        if line.strip()
    }
    matches = {place: _NUMBERED.fullmatch(line) for place, line in lines.items()}
    found = {place: match for place, match in matches.items() if match}
    # A few unnumbered prompts may happen to start with a figure.
    if 2 * len(found) < len(lines) or _are_figures(list(found.values())):
        return dict(enumerate(lines.values(), 1))
    bare = [place for place, match in found.items() if match[0] == f"{match[1]} {match[2]}"]
    # Figures that count up may still be text, unless they start at 1.
    starts_late = all(_FIGURE.match(one[0]) and int(one[1]) > 1 for one in found.values())
    for place in found if starts_late else bare:
        if starts_late or len(bare) < len(found) or found[place][2][:1].islower():
            raise PlumError(
                f"{path}, line {place}: cannot tell whether {found[place][1]} numbers the prompt "
                "or is part of it; number every line, as in `1. `"
            )
    return _by_number(path, matches)


def _are_figures(matches: list[re.Match[str]]) -> bool:
    """Numbers that a prompt could start with are a numbering only if they count up."""
    steps = sum(int(b[1]) == int(a[1]) + 1 for a, b in pairwise(matches))
    is_lone_first = [int(match[1]) for match in matches] == [1]
    counts_up = is_lone_first or 2 * steps >= max(len(matches) - 1, 1)
    return not counts_up and all(_FIGURE.match(match[0]) for match in matches)


def _text(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PlumError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8") from None
    if "\0" in text:
        raise PlumError(f"{path}, line 1: not UTF-8 text; save the file as UTF-8")
    return unicodedata.normalize("NFC", text)


def _by_number(path: Path, matches: dict[int, re.Match[str] | None]) -> dict[int, str]:
    prompts: dict[int, str] = {}
    for line_number, match in matches.items():
        place = f"{path}, line {line_number}"
        if match is None:
            raise PlumError(f"{place}: no number, unlike the other lines; keep one prompt a line")
        number, prompt = int(match[1]), _unquoted(match[2])
        if number == 0:
            raise PlumError(f"{place}: numbers start at 1")
        if number in prompts:
            raise PlumError(f"{place}: the number {number} is used twice")
        if not prompt:
            raise PlumError(f"{place}: a number without a prompt")
        prompts[number] = prompt
    return prompts


def _unquoted(text: str) -> str:
    match = _QUOTED.fullmatch(text)
    return match[match.lastindex].replace('""', '"').strip() if match and match.lastindex else text
