"""Parses an answer into units, so that its layout is not read as broken sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import count
from typing import Literal

import regex
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from plum_metric.text.sentences import split_sentences
from plum_metric.text.words import words_of

Kind = Literal["sentence", "phrase", "fragment", "code"]


def _parser(*left_out: str) -> MarkdownIt:
    # Chat models indent to nest, not to mark code, and a link definition would hide its line.
    return (
        MarkdownIt("js-default", {"html": True})
        .use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
        .disable(["code", "html_block", "reference", "math_block", *left_out])
    )


_PARSER, _FLAT_PARSER = _parser(), _parser("list", "blockquote")
# Models put display maths anywhere, where its lines would be taken for lists and headings.
_MATHS = regex.compile(r"(?s)(?|\\\[(.{1,1000}?)\\\]|\\\((.{1,300}?)\\\)|\$\$([^$]{1,1000})\$\$)")
# Inline code, maths and addresses stand in their sentence as a noun.
_STAND_IN = "X"
_URL = regex.compile(r"(?:https?://|www\.)\S*[^\s.,;:!?)।]")
_EMOJI = regex.compile(
    r"[#*\d]\ufe0f?\u20e3|(?:[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{RI}]\ufe0f?\u200d?)+"
)
_TYPED_BULLET = regex.compile(r"^(?:[•◦▪‣●○✓→–—*-]|\[[ xX]\]|\(?\d{1,2}[.)]|\(?[a-h]\))\s+")
_SPACE_BEFORE_STOP = regex.compile(r" (?=[.,!?।](?: |$))")
# Chat models break a line to start something new; only hard-wrapped text runs on in lower case.
_LINE_BREAK = regex.compile(r"\n(?!\p{Ll}(?!\)))")
_STOP = regex.compile(r"[.!?।॥…][\p{Pe}\p{Pf}\"']*$")
_LABEL_END = regex.compile(r"\s*(?::|[-–—]\s|\n|$)")
_SHORTEST_SENTENCE = 3
_LONGEST_PHRASE = 9
_LONGEST_KEPT = 30_000
_MOST_LEADS = 2
# In a list item, a first sentence this short labels the rest, as in "Rest often. It helps."
_LONGEST_OPENING = 6


@dataclass(frozen=True)
class Unit:
    """A sentence, a phrase (short list item), a fragment (heading, label, row), or code."""

    text: str
    kind: Kind
    words: tuple[str, ...]
    # Units of one paragraph, list item or line share this number.
    block: int = 0
    # The texts of the heading, lead-in or label that it stands under, the nearest last.
    leads: tuple[str, ...] = ()
    # For a table's row, its cells with their columns' names.
    headed: str = ""


def parse(markdown: str, language: str) -> list[Unit]:
    """Return the units that hold at least one word, in order."""
    # Each measure reads the same chunk in turn. A long answer's units are too large to keep.
    return (_parse_once if len(markdown) < _LONGEST_KEPT else _parse)(markdown, language)


def _parse(markdown: str, language: str) -> list[Unit]:
    inlined = _MATHS.sub(lambda maths: f"$${' '.join(maths[1].split())}$$", markdown)
    tokens = _PARSER.parse(inlined)
    # At its limit of nesting, the parser drops the rest of the text.
    if any(token.level + token.nesting >= _PARSER.options["maxNesting"] for token in tokens):
        tokens = _FLAT_PARSER.parse(inlined)
    found = _units(tokens, language)
    units = [unit for unit in found if unit.words and unit.text != _STAND_IN]
    # An answer such as "1984." is all layout to a Markdown parser.
    return units or [unit for unit in [_unit(markdown, "phrase")] if unit.words]


_parse_once = lru_cache(maxsize=128)(_parse)


def prose_places(units: Sequence[Unit]) -> list[int]:
    """Say which units are the answer's prose: its sentences, or failing those the next best.

    Phrases count too where they outweigh the sentences, or a closing courtesy would be all the
    prose of a list.
    """
    sentences, phrases = (
        word_count(unit for unit in units if unit.kind == kind) for kind in ("sentence", "phrase")
    )
    best = ("sentence", "phrase") if phrases > sentences else ("sentence",)
    for kinds in (best, ("fragment",), ("code",)):
        if places := [place for place, unit in enumerate(units) if unit.kind in kinds]:
            return places
    return []


def word_count(units: Iterable[Unit]) -> int:
    """Count the words of some units."""
    return sum(len(unit.words) for unit in units)


def _units(tokens: list[Token], language: str) -> Iterator[Unit]:
    cells: list[str] = []
    header: list[str] = []
    outline, blocks = _Outline(), count()
    for previous, token in zip([None, *tokens], tokens, strict=False):
        if token.type == "table_open":
            header = []
        elif token.type == "tr_close":
            row = _unit(", ".join(filter(None, cells)), "fragment")
            pairs = (": ".join(filter(None, pair)) for pair in zip(header, cells, strict=False))
            leads = outline.above(token.level)
            yield replace(row, block=next(blocks), leads=leads, headed="; ".join(pairs))
            header, cells = header or cells, []
        elif token.type != "inline":
            # Past the name of its language, a fence's first line is content too.
            caption = token.info.partition(" ")[2]
            yield _unit(f"{caption} {token.content}", "code")
        else:
            children = [
                child for child in token.children or [] if child.content or child.type != "text"
            ]
            container = previous.type if previous else ""
            if container in ("th_open", "td_open"):
                cells.append(_plain(children))
            elif container == "heading_open":
                heading = _unit(_plain(children), "fragment")
                outline.open(0, heading)
                yield replace(heading, block=next(blocks))
            else:
                for line in _paragraph(children, language):
                    block = next(blocks)
                    for unit in outline.place(line, token.level):
                        yield replace(unit, block=block)
            yield from (_unit(child.content, "code") for child in children if _is_literal(child))


class _Outline:
    """The headings, lead-ins and labels that are in force, by their depth."""

    def __init__(self) -> None:
        self._leads: dict[int, str] = {}

    def open(self, level: int, lead: Unit | None) -> None:
        self._leads = {depth: text for depth, text in self._leads.items() if depth < level}
        if lead and lead.words:
            self._leads[level] = lead.text

    def above(self, level: int) -> tuple[str, ...]:
        return tuple(text for depth, text in self._leads.items() if depth < level)[-_MOST_LEADS:]

    def place(self, line: list[Unit], level: int) -> Iterator[Unit]:
        """Give a line's units their leads, and note what it leads into itself."""
        opens_item = level > 1 and len(line) > 1 and len(line[0].words) <= _LONGEST_OPENING
        label = line[0] if line[0].kind == "fragment" or opens_item else None
        for unit in line:
            own = (label.text,) if label and unit is not label else ()
            yield replace(unit, leads=(*self.above(level), *own)[-_MOST_LEADS:])
        last = line[-1]
        leads_on = last.text.endswith(":") or (last.kind == "phrase" and len(line) == 1)
        if label is last and level == 1:  # A bold line serves as a heading.
            self.open(0, label)
        else:
            self.open(level, label or (last if leads_on else None))


def _paragraph(children: list[Token], language: str) -> list[list[Unit]]:
    """Return the units of each line that has any."""
    label, text = _split_label(children)
    lines = [
        [_sentence(part) for part in split_sentences(_tidy(line), language)]
        for line in _LINE_BREAK.split(text)
    ]
    if label:
        lines[0].insert(0, _unit(label, "fragment"))
    return list(filter(None, lines))


def _sentence(text: str) -> Unit:
    size = len(words_of(text))
    stopped = size >= _SHORTEST_SENTENCE and _STOP.search(text)
    return _unit(text, "sentence" if stopped or size > _LONGEST_PHRASE else "phrase")


def _split_label(children: list[Token]) -> tuple[str, str]:
    """Separate a bold lead-in, as in `**Cost**: it is cheap`, from the text after it."""
    types = [child.type for child in children]
    if types[:1] == ["strong_open"]:
        end = types.index("strong_close")
        label, rest = _plain(children[:end]), _plain(children[end:])
        separator = _LABEL_END.match(rest)
        is_label = len(words_of(label)) <= _LONGEST_PHRASE and not _STOP.search(label)
        if is_label and (separator or label.endswith(":")):
            return label, rest[separator.end() if separator else 0 :]
    return "", _plain(children)


def _plain(children: list[Token]) -> str:
    return _EMOJI.sub(" ", _URL.sub(_STAND_IN, "".join(map(_text_of, children))))


def _text_of(child: Token) -> str:
    if child.type.endswith("break") or child.content.startswith("<br"):
        return "\n"
    if child.type == "html_inline":
        return ""
    return _STAND_IN if _is_literal(child) else child.content


def _is_literal(child: Token) -> bool:
    if child.type == "html_inline":
        return len(words_of(child.content)) > 1
    return child.type.startswith("math") or (
        child.type == "code_inline" and not child.content.isalpha()
    )


def _tidy(text: str) -> str:
    return _TYPED_BULLET.sub("", _SPACE_BEFORE_STOP.sub("", " ".join(text.split())))


def _unit(text: str, kind: Kind) -> Unit:
    return Unit(" ".join(text.split()), kind, words_of(text))
