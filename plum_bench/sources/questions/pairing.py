"""Decides which rows of a table are one question, in several languages or tones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from plum_dataset import PlumError
from plum_dataset.questions import Question

_ADVICE = "mend it, or choose another column of ids with --topic-column"


@dataclass(frozen=True)
class Toned:
    """What a row says of its tone, in a table that has those."""

    tone: str
    request: str
    frame: str


def numbered(
    questions: Sequence[Question], places: Sequence[str], ids: Sequence[str], tones: Sequence[Toned]
) -> list[Question]:
    """Pair rows by their id or their request, if either recurs, and otherwise by their order."""
    cells = [question.language for question in questions]
    if tones:
        cells = [f"{code} {one.tone.casefold()}" for code, one in zip(cells, tones, strict=True)]
    links = (names for names in (ids, [one.request for one in tones]) if _link(names, cells))
    if names := next(links, None):
        _check_names(names, cells, places)
    elif not tones and all(ids) and len(set(ids)) == len(ids):
        names = ids
    else:
        names = _in_order(questions, cells)
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names), 1)}
    found = [replace(one, number=numbers[name]) for one, name in zip(questions, names, strict=True)]
    _check_targets(found, places)
    return found


def _link(names: Sequence[str], cells: Sequence[str]) -> bool:
    """Say whether some name is found in two languages or tones."""
    pairs = {(name, cell) for name, cell in zip(names, cells, strict=False) if name}
    return len(pairs) > len({name for name, _ in pairs})


def _check_names(names: Sequence[str], cells: Sequence[str], places: Sequence[str]) -> None:
    firsts: dict[tuple[str, str], str] = {}
    for name, cell, place in zip(names, cells, places, strict=True):
        if not name:
            raise PlumError(f"{place}: it has no id, by which the other rows are paired: {_ADVICE}")
        if (first := firsts.setdefault((name, cell), place)) != place:
            raise PlumError(
                f"{place}: {name[:40]!r} is also that of {first}, in the same language and tone: "
                + _ADVICE
            )


def _in_order(questions: Sequence[Question], cells: Sequence[str]) -> list[str]:
    seen, names = Counter[str](), []
    for cell in cells:
        seen[cell] += 1
        names.append(str(seen[cell]))
    sizes = {(one.language, seen[cell]) for one, cell in zip(questions, cells, strict=True)}
    if len(sizes) > len({language for language, _ in sizes}):
        raise PlumError(
            "its tones have unequal numbers of rows, and no column says which are the same "
            "question: name one with --topic-column"
        )
    return names


def _check_targets(questions: Sequence[Question], places: Sequence[str]) -> None:
    firsts: dict[tuple[str, int], tuple[Question, str]] = {}
    for question, place in zip(questions, places, strict=True):
        first, where = firsts.setdefault((question.language, question.number), (question, place))
        if first.target != question.target and first.choices == question.choices:
            raise PlumError(
                f"{place} is taken for the question of {where} in another tone, but has another "
                f"target: {_ADVICE}"
            )
