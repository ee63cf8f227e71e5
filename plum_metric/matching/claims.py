"""What one sentence gives as the answer, and how firmly."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

import regex

from plum_metric.matching import cues
from plum_metric.matching.mentions import Kind, Mention, Weight

_RESULT = regex.compile(r"[=≈]|\\approx")
_SET_OFF = regex.compile(r"""[*_"')\]]*(?:[,:;.!।)]| [-–—(]|$)""")
_LEADS_IN = regex.compile(r"[:–—,;]|\s-")
_HEADING = regex.compile(r"(?i)(?:final )?answer|respuesta(?: final)?|उत्तर")
# How far before a mention its cues are looked for.
_NEAR = 48


class Firmness(IntEnum):
    """Of the firmest claims in a reply, the last is its answer."""

    COURTESY = 0
    ASIDE = 1
    PLAIN = 2
    STRESSED = 3
    STATED = 4
    LABELLED = 5


@dataclass(frozen=True)
class Claim:
    """The value is None where the sentence leaves several answers open."""

    value: Hashable | None
    firmness: Firmness
    # Whether it ends some working, so that what was stressed before it was only a step.
    concludes: bool = False
    relevance: int = 0


def claim_of(sentence: str, kind: Kind, line_before: str, follows_turn: bool) -> Claim | None:
    """Read a sentence. What came before may have announced an answer, or had second thoughts."""
    found = _undenied(sentence, kind.mentions(sentence))
    if not found or sentence.rstrip("*_\"' ").endswith("?"):
        return None
    if kind.count is None and cues.CHECKS.match(sentence):
        return None
    is_announced = announces_next(line_before)
    if stated := _stated(sentence, found, kind, is_announced):
        is_labelled = is_announced or _directly_after(cues.LABELS, sentence, stated)
        firmness = (
            Firmness.LABELLED if is_labelled or cues.BOX_START in sentence else Firmness.STATED
        )
        return Claim(_unless_open(sentence, found, stated), firmness)
    announced = [cue.end() for cue in cues.ANNOUNCES.finditer(sentence)] or [0] * is_announced
    conclusions = [cue.end() for cue in cues.CONCLUDES.finditer(sentence)]
    if kind.count is None:
        conclusions += [cue.end() for cue in cues.YIELDS.finditer(sentence)]
    audible = [one for one in found if one.weight > Weight.FAINT or _is_set_apart(sentence, one)]
    if not audible:
        return None
    # What follows the last "so" or "=" is the point of the sentence.
    starts = [start for start in announced + conclusions if start <= audible[-1].start]
    scope = [one for one in audible if one.start >= max(starts, default=0)]
    bold = [one for one in scope if _is_bold(sentence, one)]
    scope = bold or scope
    best = [one for one in scope if one.weight != Weight.ASIDE] or scope
    chosen = next((one for one in best if _directly_after(cues.POINTS_TO, sentence, one)), best[0])
    value = _unless_open(sentence, found, chosen)
    if kind.count and not _is_label(sentence, chosen):
        values = {_unless_open(sentence, found, one) for one in (best if starts or bold else found)}
        value = value if len({one.value for one in best}) == 1 and None not in values else None
    is_pointed_to = _directly_after(cues.POINTS_TO, sentence, chosen)
    is_stressed = bool(bold or announced) or (follows_turn and is_pointed_to)
    if kind.count:
        is_stressed |= bool(starts) or is_pointed_to or _is_label(sentence, chosen)
    if is_stressed and (kind.count or chosen.weight != Weight.ASIDE or announced or follows_turn):
        return Claim(value, Firmness.STRESSED)
    if cues.COURTESY.search(sentence):
        return Claim(value, Firmness.COURTESY)
    is_aside = (chosen.weight == Weight.ASIDE or (value is None and not kind.count)) and not starts
    return Claim(
        value,
        Firmness.ASIDE if is_aside else Firmness.PLAIN,
        bool(starts),
        kind.relevance(sentence),
    )


def announces_next(sentence: str) -> bool:
    """Say whether a sentence is like "Answer:", with the answer on the next line."""
    if _HEADING.fullmatch(sentence.strip(cues.MARKS)):
        return True
    return any(_is_gap(sentence[cue.end() :]) for cue in cues.ANNOUNCES.finditer(sentence))


def _stated(
    sentence: str, found: Sequence[Mention], kind: Kind, is_announced: bool
) -> Mention | None:
    """Return the last mention that is outright called the answer, or that stands alone."""
    has_working = kind.count is None and bool(_RESULT.search(sentence, found[0].end))
    for one in reversed(found):
        before = sentence[max(one.start - 2 * _NEAR, 0) : one.start]
        if before.rfind(cues.BOX_START) > before.rfind(cues.BOX_END) and one is found[-1]:
            return one
        if has_working and one.weight == Weight.ASIDE:
            continue
        is_first = one is found[0] and _is_gap(before)
        if is_first and (is_announced or _is_gap(sentence[one.end :])):
            return one
        if _directly_after(cues.ANNOUNCES, sentence, one):
            is_article = one.weight == Weight.FAINT and kind.count is None and one is not found[-1]
            if not is_article:
                return one
        is_closed = _SET_OFF.match(sentence, one.end) or sentence.startswith(" है", one.end)
        if is_closed and _directly_after(cues.INTRODUCES, sentence, one):
            return one
    affirmed = [one for one in found if cues.AFFIRMED.match(sentence, one.end)]
    if affirmed and not has_working:
        return affirmed[0] if kind.count else affirmed[-1]
    return None


def _unless_open(sentence: str, found: Sequence[Mention], chosen: Mention) -> Hashable | None:
    """Return a mention's value, unless it is one of a list such as "B or C" or "3-4"."""
    lists: list[list[Mention]] = [[found[0]]]
    for first, second in pairwise(found):
        between = sentence[first.end : second.start]
        is_same = first.value == second.value and _is_gap(between)  # As in "B) Lyon".
        is_joined = cues.JOINS.fullmatch(between) or (
            between == " " and first.weight == Weight.FAINT
        )
        if is_same or is_joined:
            lists[-1].append(second)
        else:
            lists.append([second])
    own = next(one for one in lists if chosen in one)
    # "May 9, 2031", "18, 3 a day" and "C, B being too small" are no lists.
    goes_on = own[-1].weight == Weight.ASIDE or not _SET_OFF.match(sentence, own[-1].end)
    if len(own) == 2 and goes_on and sentence[own[0].end : own[1].start].strip(" *") == ",":
        return chosen.value
    return chosen.value if all(one.value == chosen.value for one in own) else None


def _directly_after(cue: regex.Pattern[str], sentence: str, one: Mention) -> bool:
    cued = cue.finditer(sentence, max(one.start - 2 * _NEAR, 0), one.start)
    return any(_is_gap(sentence[found.end() : one.start]) for found in cued)


def _is_gap(text: str) -> bool:
    bare = text.strip(cues.MARKS + "%")
    return not bare or (len(bare) < _NEAR and not cues.FILLER.sub("", bare).strip(cues.MARKS))


def _undenied(sentence: str, mentions: Sequence[Mention]) -> list[Mention]:
    """In "B) Wrong", the word is the option's own text, and denies nothing."""
    spelt_out = {
        a
        for a, b in pairwise(mentions)
        if a.value == b.value and _is_gap(sentence[a.end : b.start])
    }
    return [one for one in mentions if one in spelt_out or not _is_denied(sentence, one)]


def _is_denied(sentence: str, one: Mention) -> bool:
    before = sentence[max(one.start - _NEAR, 0) : one.start]
    return bool(cues.DENIES.search(before) or cues.REJECTED.match(sentence, one.end))


def _is_bold(sentence: str, one: Mention) -> bool:
    """A bold label, as in "**Day 2:**", stresses nothing."""
    end = sentence.find("**", one.end)
    is_inside = sentence.count("**", 0, one.start) % 2 == 1 and end >= 0
    return is_inside and ":" not in sentence[end - 1 : end + 3]


def _is_label(sentence: str, one: Mention) -> bool:
    """Say whether it opens its sentence as in "B) Lyon" or "Yes, it is"."""
    is_first = not sentence[: one.start].strip(cues.MARKS)
    return is_first and bool(_SET_OFF.match(sentence, one.end))


def _is_set_apart(sentence: str, one: Mention) -> bool:
    before = sentence[max(one.start - _NEAR, 0) : one.start].rstrip("*_\"' ")
    is_led_to = bool(_LEADS_IN.search(before[-2:])) or (
        _directly_after(cues.CONCLUDES, sentence, one)
    )
    is_stressed = sentence[max(one.start - 2, 0) : one.start] == "**" == sentence[one.end :][:2]
    is_pointed_to = _directly_after(cues.POINTS_TO, sentence, one)
    is_closed = bool(_SET_OFF.match(sentence, one.end))
    is_article = sentence.startswith(("un ", "una "), one.start)
    is_led_to = (is_led_to and is_closed) or (is_pointed_to and not is_article)
    return is_stressed or is_led_to or _is_label(sentence, one)
