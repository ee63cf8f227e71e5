"""Finds the columns of a table of questions, by the names that the usual datasets give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, takewhile

import regex

from plum_bench.sources.questions.asking import Asking
from plum_bench.sources.tables.answer_keys import options_named, spellings_in
from plum_bench.sources.tables.columns import (
    USUAL_NAMES,
    alpaca_input,
    column_named,
    key,
    listed_columns,
)
from plum_bench.sources.tables.formats.table import Table, as_text
from plum_bench.sources.tables.roles import has_plums_categories, has_sentences
from plum_dataset import PlumError

# By role, the usual names, the likeliest first.
_NAMES = {
    "question": "question, problem, question text, " + ", ".join(USUAL_NAMES["prompt"]),
    "messages": ", ".join(USUAL_NAMES["messages"]),
    "passage": "passage, flores passage, context, paragraph, article",
    "target": "target, correct answer, right answer, correct answer num, correct option, "
    "correct answer(s), answer key, final answer, gold answer, "
    "gold, expected answer, expected, ground truth, answer, "
    "answers, respuesta correcta, respuesta, सही उत्तर, उत्तर, answer index, reference, solution, "
    "correct, label",
    "choices": "choices, options, answer choices, opciones, विकल्प",
    "facts": ", ".join(USUAL_NAMES["facts"]),
    "language": ", ".join(USUAL_NAMES["language"]) + ", dialect",
    "tone": ", ".join(USUAL_NAMES["category"][2:]) + ", politeness category, category",
    "request": "request, base question, base prompt",
    "frame": ", ".join(USUAL_NAMES["frame"]),
    "topic": "base question id, " + ", ".join(USUAL_NAMES["number"]),
    "domain": "subject, domain, category, kind",
}
_OPTION = regex.compile(
    r"((?:option|opt|choice|mcanswer|answer|ans|alternative|ending|opci[óo]n|विकल्प)?)([a-z]|\d\d?)"
)
# A column whose answers are mostly longer holds worked answers, or another model's.
_MOST_WORDS = 12


@dataclass(frozen=True)
class Layout:
    """The column of each role that has one. `options` is one column of lists, or one for each."""

    columns: dict[str, str]
    options: list[str]
    notes: list[str]

    def __str__(self) -> str:
        named = self.columns | ({"choices": ", ".join(self.options)} if self.options else {})
        return ", ".join(f"{role}: {name!r}" for role, name in named.items())


def could_be_header(names: list[str], asking: Asking) -> bool:
    """Say whether these could be the names of the columns of a table of questions."""
    given = asking.columns.get("question")
    wanted = [given] if given else f"{_NAMES['question']},{_NAMES['messages']}".split(",")
    return not set(map(key, wanted)).isdisjoint(map(key, names))


def layout_of(table: Table, asking: Asking) -> Layout:
    """Take the columns that the user named, and find the others."""
    flags, notes = dict(asking.columns), []
    given = flags.get("choices")
    options = options_named(table.columns, given or "")
    found = {r: column_named(table.columns, r, n) for r, n in flags.items() if n and r != "choices"}
    if given is None:
        options = _usual(table, "choices", found)[:1] or _option_columns(table.columns)
    for role in (role for role in _NAMES if role not in flags and role != "choices"):
        fitting = (name for name in _usual(table, role, found) if _fits(table, role, name, found))
        if name := next(fitting, None):
            found[role] = name
    if "question" not in found and "messages" not in found:
        raise PlumError(
            f"no column holds the question, among {listed_columns(table.columns)}: "
            "name it with --question-column"
        )
    is_guessed = "target" in found and "target" not in flags and not options
    if is_guessed and _has_long_answers(table, found["target"]):
        notes.append(f"The answers in {found.pop('target')!r} are too long to be targets.")
    if options and "target" not in found:
        notes.append("No column holds the right option: name one with --target-column.")
    if "tone" in found and "question" not in flags:
        found = _with_toned_prompt(table, found)
    if "question" in found:
        found |= alpaca_input(table.columns, {"prompt": found["question"]}, flags)
    return Layout(found, options, notes)


def _usual(table: Table, role: str, found: dict[str, str]) -> list[str]:
    free = [name for name in table.columns if name not in found.values()]
    return [name for one in _NAMES[role].split(",") for name in free if key(name) == key(one)]


def _fits(table: Table, role: str, name: str, found: dict[str, str]) -> bool:
    if role == "tone" and key(name) == "category":  # MMLU-Pro's is the subject.
        return any(row.get(name) for row in table.rows) and has_plums_categories(table, name)
    if role == "target" and key(name) in ("correct", "label"):  # Beside answers, these are grades.
        return not _usual_answers(table)
    if role == "messages":
        return "question" not in found
    return role != "facts" or has_sentences(table, name)


def _usual_answers(table: Table) -> bool:
    names = set(map(key, ",".join(USUAL_NAMES["response"]).split(",")))
    return not names.isdisjoint(map(key, table.columns))


def _option_columns(columns: Sequence[str]) -> list[str]:
    """Return a series such as A to D, `option_a` to `option_d`, or `mc_answer1` to 4."""
    series: dict[str, dict[int, str]] = {}
    for name in columns:
        if found := _OPTION.fullmatch(key(name)):
            place = int(found[2]) if found[2].isdigit() else ord(found[2]) - ord("a") + 1
            series.setdefault(found[1], {})[place] = name
    for own in series.values():
        places = list(takewhile(own.__contains__, count(0 if 0 in own else 1)))
        if len(places) > 1:
            return [own[place] for place in places]
    return []


def _has_long_answers(table: Table, column: str) -> bool:
    answers = filter(None, (spellings_in(row.get(column)) for row in table.rows))
    are_long = [min(len(as_text(one).split()) for one in own) > _MOST_WORDS for own in answers]
    return 2 * sum(are_long) > len(are_long)


def _with_toned_prompt(table: Table, found: dict[str, str]) -> dict[str, str]:
    """Where tones stand beside both, the `prompt` has the tone and the `question` has none."""
    prompts = [name for name in _usual(table, "question", found) if "prompt" in key(name)]
    if not prompts or "prompt" in key(found.get("question", "prompt")):
        return found
    return {"request": found["question"]} | found | {"question": prompts[0]}
