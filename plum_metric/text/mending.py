"""Rewrites layouts that a Markdown parser or a sentence splitter would misread.

The `paper` profile reads answers without these mends, since its scores never move.
"""

import regex

from plum_metric.text.markdown import Unit, parse

_FENCED = regex.compile(r"(?s)(```.*?(?:```|\Z))")
_ITEM_NUMBER = regex.compile(r"(?<!\S)(\d{1,2})\.(?= +\S)")
_AFTER_PAUSE = regex.compile(r"(?<=^\s*|[.:;,!?।]\s+)")
# A run of this many numbers is a list, even where nothing ends its items.
_SURELY_A_LIST = 3
_LETTER = "ए|बी|सी|डी|ई|एफ़?|जी|एच|आई|जे|के|एल|एम|एन|ओ|पी|क्यू|आर|एस|टी|यू|वी|डब्ल्यू"
_DEGREE = f"(?:(?:{_LETTER}){{1,4}}|टेक|कॉम|एड|फ़?िल)"
_DOTTED_LETTERS = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}])(?:{_LETTER}){{1,4}}(?:\.{_DEGREE}){{1,6}}(?![\p{{L}}\p{{M}}])\.?"
)
_TABLE_RULE = regex.compile(r"\|?(?:\s*+:?-++:?\s*+\|)++(?:\s*+:?-++:?)?")
_CELL_BORDER = regex.compile(r"(?<!\\)\|")


def units_of(markdown: str, language: str) -> list[Unit]:
    """Parse an answer, once it is mended."""
    parts = _FENCED.split(markdown)
    parts[::2] = map(_mend, parts[::2])
    return parse("".join(parts), language)


def _mend(text: str) -> str:
    lines, columns = [], 0
    for line in _DOTTED_LETTERS.sub(lambda found: found[0].replace(".", ""), text).split("\n"):
        if "|" not in line:
            columns, line = 0, _with_items_apart(line)
        elif _TABLE_RULE.fullmatch(line.strip()):
            columns = len(line.strip().strip("|").split("|"))
        elif columns:
            line = _within(columns, line)
        lines.append(line)
    return "\n".join(lines)


def _with_items_apart(line: str) -> str:
    """Give each item of a list such as "Steps: 1. Boil it. 2. Stir." a line of its own."""
    run: list[regex.Match[str]] = []
    for found in _ITEM_NUMBER.finditer(line):
        if run:
            is_next = int(found[1]) == int(run[-1][1]) + 1
        else:
            is_next = found.start() == 0 or (int(found[1]) == 1 and _follows_pause(found))
        if is_next:
            run.append(found)
    if len(run) < 2 or (len(run) < _SURELY_A_LIST and not all(map(_follows_pause, run))):
        return line
    starts = [0, *(found.start() for found in run)]
    return "\n".join(line[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True) if a != b)


def _follows_pause(number: "regex.Match[str]") -> bool:
    return bool(_AFTER_PAUSE.match(number.string, pos=number.start()))


def _within(columns: int, row: str) -> str:
    """Join the cells past the header's last to that one, since the parser would drop them."""
    cells = _CELL_BORDER.split(row.strip().strip("|"))
    if len(cells) <= columns:
        return row
    return "|".join(["", *cells[: columns - 1], ",".join(cells[columns - 1 :]), ""])
