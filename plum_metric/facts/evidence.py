"""Finds the few passages of an answer that bear on a fact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from plum_metric.text.content import stems
from plum_metric.text.markdown import Unit
from plum_metric.text.mending import units_of
from plum_metric.text.words import words_of
from plum_metric.vectors import Array, unit_length

# Without these marks, inline maths and code stay in their sentence.
_LITERAL_MARKS = regex.compile(r"\$|\\[()\[\]]|(?<!`)`(?!`)")
_ENDED = regex.compile(r"[.!?।:;]$")
# In words.
_LONGEST_PASSAGE, _LONGEST_LEAD, _LONGEST_EVIDENCE = 48, 14, 72
# A passage's nearness is its cosine with the fact, plus this much of the fact's words that it has.
_WORD_MATCH = 0.4
# A fact is not looked for if nothing is this near it, nor in passages this far behind the nearest.
_NEAR, _RIVAL = 0.25, 0.4
# One this near is never too far behind: it may deny what the nearest says word for word.
_CLOSE = 0.6
_MOST_PASSAGES = 4
# A passage this near all but repeats the fact or its opposite, and the others would only distract.
_DIRECT, _AS_DIRECT = 1.05, 1.0


@dataclass(frozen=True)
class Passage:
    """A unit, or a piece of a long one, with what it stands under."""

    text: str
    leads: tuple[str, ...]
    # The texts whose vectors stand for it, so that CQS's serve here too.
    embedded: tuple[str, ...]
    stems: frozenset[str]


@dataclass(frozen=True)
class Evidence:
    """The passages near a fact as one text, and singly those that speak to it directly."""

    together: str = ""
    direct: tuple[str, ...] = ()

    @property
    def texts(self) -> tuple[str, ...]:
        """What to judge the fact by: none, if nothing is near it."""
        return self.direct or ((self.together,) if self.together else ())


def passages_of(answer: str, language: str) -> list[Passage]:
    """Return an answer's distinct passages, in order."""
    units = units_of(_LITERAL_MARKS.sub("", answer), language)
    # A label, a lead-in or a table's header is read with what follows it.
    own = (
        unit
        for unit, after in zip(units, [*units[1:], None], strict=False)
        if not (after and (unit.text in _leads(after) or (after.headed and not unit.headed)))
    )
    return list(dict.fromkeys(one for unit in own for one in _passages(unit, language)))


def _leads(unit: Unit) -> tuple[str, ...]:
    return tuple(lead for lead in unit.leads if lead.count(" ") < _LONGEST_LEAD)


def _passages(unit: Unit, language: str) -> list[Passage]:
    leads = _leads(unit)
    words = (unit.headed or unit.text).split()
    if len(words) <= _LONGEST_PASSAGE:
        pieces = {" ".join(words): unit.text}
    else:  # The pieces overlap, so that no claim is only ever seen in halves.
        step = _LONGEST_PASSAGE * 2 // 3
        starts = range(0, len(words) - _LONGEST_PASSAGE + step, step)
        pieces = {(cut := " ".join(words[n : n + _LONGEST_PASSAGE])): cut for n in starts}
    return [
        Passage(
            text,
            leads,
            (*leads[-1:], embedded),
            frozenset(stems(words_of(" ".join((*leads, text))), language)),
        )
        for text, embedded in pieces.items()
    ]


def evidence(
    facts: Sequence[str], passages: Sequence[Passage], vectors: Mapping[str, Array], language: str
) -> list[Evidence]:
    """Return each fact's evidence."""
    if not passages:
        return [Evidence()] * len(facts)
    meanings = np.array([_meaning(passage, vectors) for passage in passages])
    # A label may be the fact itself, and the first passage under it only an elaboration.
    labels = meanings.copy()
    for place, passage in enumerate(passages):
        if passage.leads and (place == 0 or passage.leads != passages[place - 1].leads):
            labels[place] = vectors[passage.leads[-1]]
    cosines = (np.maximum(meanings @ vectors[fact], labels @ vectors[fact]) for fact in facts)
    found = []
    for fact, own in zip(facts, cosines, strict=True):
        nearness = _nearest(fact, passages, own, language)
        is_direct = max(nearness.values(), default=0) >= _DIRECT
        direct = [n for n, near in nearness.items() if is_direct and near >= _AS_DIRECT]
        together = _joined([passages[n] for n in nearness])
        found.append(Evidence(together, tuple(_joined([passages[n]]) for n in direct)))
    return found


def _meaning(passage: Passage, vectors: Mapping[str, Array]) -> Array:
    """A lead says most about a passage that is short."""
    *leads, own = passage.embedded
    weight = 3 / (3 + len(passage.text.split()))
    return unit_length(vectors[own] + weight * np.sum([vectors[lead] for lead in leads], axis=0))


def _nearest(
    fact: str, passages: Sequence[Passage], cosines: Array, language: str
) -> dict[int, float]:
    """Take the two nearest, since one may deny the other, and then those with words they lack."""
    wanted = set(stems(words_of(fact), language))

    def nearness(words: set[str]) -> Array:
        found = np.array([len(words & passage.stems) for passage in passages])
        near: Array = cosines + _WORD_MATCH * found / max(len(wanted), 1)
        return near

    whole = nearness(wanted)
    if whole.max() < _NEAR:
        return {}
    floor = min(whole.max() - _RIVAL, _CLOSE)
    chosen: list[int] = []
    room = _LONGEST_EVIDENCE
    while len(chosen) < _MOST_PASSAGES:
        lacking = wanted.difference(*(passages[n].stems for n in chosen))
        free = [
            n
            for n in np.flatnonzero(whole >= floor).tolist()
            if n not in chosen and (len(chosen) < 2 or passages[n].text.count(" ") < room)
        ]
        if not free:
            break
        ranks = whole if len(chosen) < 2 else nearness(lacking)
        chosen.append(max(free, key=lambda n: ranks[n]))
        room -= len(passages[chosen[-1]].text.split())
    return {n: float(whole[n]) for n in sorted(chosen)}


def ended(text: str) -> str:
    """Close a text as a sentence: the checker is less sure of one that breaks off."""
    return text if _ENDED.search(text) else f"{text}."


def _joined(passages: Sequence[Passage]) -> str:
    """Write passages as running text, with each lead once."""
    pieces: list[str] = []
    before: tuple[str, ...] = ()
    for passage in passages:
        pieces += [f"{lead.rstrip(':')}:" for lead in passage.leads if lead not in before]
        pieces.append(ended(passage.text))
        before = passage.leads
    return " ".join(pieces)
