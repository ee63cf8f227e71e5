"""Turns a table's rows into questions, and names the first that is unfit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex

from plum_bench.sources.questions.asking import Asking
from plum_bench.sources.questions.layout import Layout, layout_of
from plum_bench.sources.questions.pairing import Toned, numbered
from plum_bench.sources.tables import chats
from plum_bench.sources.tables.answer_keys import AnswerKey, answer_keys
from plum_bench.sources.tables.fact_cells import facts_in
from plum_bench.sources.tables.formats.table import SPREADSHEET_ERRORS, Table, as_text
from plum_bench.sources.tables.labels import level_of, read_language
from plum_bench.wording import counted
from plum_dataset import LANGUAGES
from plum_dataset.errors import PlumError, placed
from plum_dataset.questions import Question
from plum_metric.inputs import checked_text
from plum_metric.text.language import language_or_english, surely_another

MOST_QUESTIONS = 100_000
_LANGUAGE = regex.compile(r"\p{L}[\w -]{0,29}")
_ROWS_FOR_LANGUAGE = 200
_OWN_OPTIONS = regex.compile(r"(?is)(?<!\w)a[).:]\s*\S.*?(?<!\w)b[).:]\s*\S")


@dataclass(frozen=True)
class Quiz:
    """The lists run in step. `tones` is empty unless the table has a column of them."""

    questions: list[Question]
    places: list[str]
    tones: list[Toned]
    notes: list[str]


def read_quiz(table: Table, asking: Asking) -> Quiz:
    """Read every row. Rows that are the same, as in several models' results, are asked once."""
    if len(table.rows) > MOST_QUESTIONS:
        raise PlumError(f"it has {len(table.rows):,} rows, past the limit of {MOST_QUESTIONS:,}")
    layout = layout_of(table, asking)
    if not table.rows:
        raise PlumError("it has no rows under its header")
    rows = [_Row(cells, layout) for cells in table.rows]
    keys = answer_keys(table, layout.columns.get("target"), layout.options)
    usual = _usual_language(rows, asking)
    found: dict[tuple[Question, Toned | None], tuple[str, str]] = {}
    for place, row, own in zip(table.places, rows, keys, strict=True):
        with placed(place):
            found.setdefault((row.question(own, usual), row.toned()), (place, row.text("topic")))
    places, topics = map(list, zip(*found.values(), strict=True))
    tones = [toned for _, toned in found if toned]
    questions = numbered([question for question, _ in found], places, topics, tones)
    _check_letters(questions, places)
    counts = Counter(question.language for question in questions)
    told = ", ".join(f"{count:,} {code}" for code, count in counts.items())
    notes = [f"{counted(len(found), 'question')} ({told}). Its columns are read as {layout}."]
    if repeats := len(rows) - len(found):
        notes.append(
            f"Left out: {counted(repeats, 'row')} with the same question as an earlier one."
        )
    return Quiz(questions, places, tones, notes + layout.notes + _without_target(questions, places))


@dataclass(frozen=True)
class _Language:
    """Of the rows that name none. Unless it is certain, a row may plainly be in another."""

    code: str
    is_certain: bool


class _Row:
    def __init__(self, cells: dict[str, Any], layout: Layout) -> None:
        self._cells = {role: cells.get(name) for role, name in layout.columns.items()}

    def text(self, role: str) -> str:
        text = checked_text(f"the {role}", as_text(self._cells.get(role)))
        return "\n".join(text.strip().splitlines())

    def question(self, own: AnswerKey, usual: _Language) -> Question:
        text = "\n\n".join(filter(None, (self.text("passage"), self._asked(), self.text("input"))))
        if "language" in self._cells:
            if not _LANGUAGE.fullmatch(language := read_language(self.text("language"))):
                raise PlumError(f"the language is {language[:40]!r}: give a code, such as en or fr")
        else:
            language = (
                usual.code if usual.is_certain else surely_another(text, usual.code) or usual.code
            )
        facts = facts_in(self._cells.get("facts"), language)
        if facts and language not in LANGUAGES:
            raise PlumError(
                f'key facts are checked in {", ".join(LANGUAGES)} only: give --facts-column ""'
            )
        domain = " ".join(self.text("domain").split())[:60] or None
        return Question(language, 0, text, own.choices, own.target, facts, domain)

    def toned(self) -> Toned | None:
        if "tone" not in self._cells:
            return None
        if not (tone := " ".join(self.text("tone").split())):
            raise PlumError('the tone is empty: fill it in, or give --tone-column ""')
        return Toned(tone, self.text("request"), self.text("frame"))

    def _asked(self) -> str:
        cell = self._cells.get("question", self._cells.get("messages"))
        if "messages" in self._cells or isinstance(cell, list) or chats.looks_like_messages(cell):
            earlier, text, _ = chats.last_exchange(chats.read_turns(cell))
            if earlier:
                raise PlumError("the chat has several turns of the user's, and a question is one")
        else:
            text = self.text("question")
        if not text.strip():
            raise PlumError("the question is empty: fill it in, or delete the row")
        if text in SPREADSHEET_ERRORS:
            raise PlumError(f"a spreadsheet has turned the question into {text}: paste it as text")
        return text.strip()


def _usual_language(rows: Sequence[_Row], asking: Asking) -> _Language:
    if hinted := level_of("language", asking.language_hint or ""):
        return _Language(hinted, True)
    if len(asking.languages) == 1:
        return _Language(read_language(asking.languages[0]), True)
    sample = rows[:: len(rows) // _ROWS_FOR_LANGUAGE + 1]
    texts = ((row.text("question") or row.text("messages"))[:500] for row in sample)
    return _Language(language_or_english(" ".join(texts)), False)


def lists_options(text: str) -> bool:
    """Say whether a question has lettered options in its own text."""
    return bool(_OWN_OPTIONS.search(text))


def _check_letters(questions: Sequence[Question], places: Sequence[str]) -> None:
    """Letters for targets show that there are options somewhere, which must not go unasked."""
    are_letters = all(regex.fullmatch("[A-J]", "|".join(one.target)) for one in questions)
    if are_letters and not any(one.choices or lists_options(one.question) for one in questions):
        raise PlumError(
            f"{places[0]}: the target is the letter {questions[0].target[0]}, but no options were "
            "found: name their columns with --choices-column"
        )


def _without_target(questions: Sequence[Question], places: Sequence[str]) -> list[str]:
    lacking = [(place, one) for place, one in zip(places, questions, strict=True) if not one.target]
    if not lacking or len(lacking) == len(questions):
        return []
    for place, question in lacking:
        if question.choices:
            raise PlumError(f"{place}: it has options, but its target is empty: fill it in")
    count = counted(len(lacking), "question has", "questions have")
    return [
        f"{count} no target, the first in {lacking[0][0]}. Those do not count towards accuracy."
    ]
