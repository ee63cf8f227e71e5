"""Reads a text file with one prompt a line, numbered or not."""

import re
import unicodedata
from pathlib import Path

from plum_dataset.errors import PlumError

# "7. ", "7.- ", "(7) ", "Q7: ", "7 - ", "7," or "7<tab>". `\d` and `int` take Devanagari digits.
_NUMBERED = re.compile(
    r"(?:[(\[#Q]|Prompt )?(\d{1,4})(?: ?[.):।\],](?!\d)[-)]?|\t|\s*[-–]\s)\s*(.*)"
)
_BARE_NUMBER = re.compile(r"(\d{1,4})\s+(.*)")
_QUOTED = re.compile(r"""(?:"((?:[^"]|"")*)"|“([^“”]*)”|«([^«»]*)»|'(.*)'|‘(.*)’),?""")


def read_prompts(path: Path) -> dict[int, str]:
    """Return the file's prompts by number; in a file without numbers, by position."""
    lines = {
        line_number: _unquoted(line.strip())
        for line_number, line in enumerate(_text(path).split("\n"), 1)
        if line.strip()
    }
    for pattern in (_NUMBERED, _BARE_NUMBER):
        matches = {place: pattern.fullmatch(line) for place, line in lines.items()}
        # A few unnumbered prompts may happen to start with a figure.
        if 2 * sum(map(bool, matches.values())) >= len(lines):
            return _by_number(path, matches)
    return dict(enumerate(lines.values(), 1))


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
