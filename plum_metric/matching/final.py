"""Finds the answer that a reply settles on, without sight of the right one."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

import regex

from plum_metric.matching import cues
from plum_metric.matching.claims import Claim, Firmness, announces_next, claim_of
from plum_metric.matching.mentions import Kind
from plum_metric.matching.sentences import Sentence, lines_of, sentences_of

_OPTION_LINE = regex.compile(r"(?i)[\s*#>-]*(?:(?:option|opción|विकल्प) )?\(?([A-Z])\**[).:]")
# So many answers in a row are a list, not a change of mind.
_LIST = 3
# The least firmness of an answer after second thoughts, for it to replace the one before.
_REPLACES = {"retracts": Firmness.PLAIN, "hesitates": Firmness.STRESSED}


def final_answer(text: str, kind: Kind) -> Hashable | None:
    """Return the last of the firmest claims. The reply is read from its end, and no further."""
    best: Claim | None = None
    in_a_row: set[Hashable] = set()
    has_concluded = False
    for sentence, claim in _claims(text, kind):
        if best and best.firmness == Firmness.STATED:
            if not claim or claim.firmness < Firmness.STATED or claim.value in in_a_row:
                break
            in_a_row.add(claim.value)
            if len(in_a_row) >= min(kind.count or _LIST, _LIST):
                return None
        elif claim:
            was_a_step = has_concluded and claim.firmness == Firmness.STRESSED
            if not best or (claim.firmness > best.firmness and not was_a_step):
                best, in_a_row = claim, {claim.value}
            elif kind.count and claim.firmness == best.firmness <= Firmness.PLAIN:
                # Options that are only discussed are not chosen.
                best = best if claim.value == best.value else Claim(None, best.firmness)
            has_concluded |= claim.concludes
        if best and sentence.turn and best.firmness >= _REPLACES[sentence.turn]:
            break
    return best.value if best else None


def _claims(text: str, kind: Kind) -> Iterator[tuple[Sentence, Claim | None]]:
    lines = lines_of(text)
    if kind.count:
        lines = _without_listed_options(lines)
    backwards = (one for line in reversed(lines) for one in reversed(sentences_of(line)))
    start = Sentence("", True, None)
    for sentence, before in pairwise(_then(backwards, start)):
        is_announced = sentence.starts_line and announces_next(before.text)
        follows_turn = bool(sentence.turn or before.turn)
        if sentence.text.strip() or sentence.turn:
            yield sentence, claim_of(sentence.text, kind, is_announced, follows_turn)


def _then(sentences: Iterator[Sentence], last: Sentence) -> Iterator[Sentence]:
    yield from sentences
    yield last


def _without_listed_options(lines: list[str]) -> list[str]:
    """Going through the options chooses none, unless one is called right."""
    labels = [found[1].upper() if (found := _OPTION_LINE.match(line)) else "" for line in lines]
    if len(set(labels) - {""}) < 2:
        return lines
    kept = []
    for place, (line, label) in enumerate(zip(lines, labels, strict=True)):
        is_chosen = label in labels[:place] or (place and announces_next(lines[place - 1]))
        is_alone = not any(labels[max(place - 1, 0) : place] + labels[place + 1 : place + 2])
        if not label or (is_chosen and (is_alone or label in labels[:place])):
            kept.append(line)
        elif any(cues.AFFIRMED.match(one.text) for one in sentences_of(line)):
            kept.append(label)
        elif announced := cues.ANNOUNCES.search(line):
            kept.append(line[announced.start() :])
    return kept
