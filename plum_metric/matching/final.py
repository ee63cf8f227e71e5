"""Finds the answer that a reply settles on, without sight of the right one."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

import regex

from plum_metric.matching import cues
from plum_metric.matching.claims import Claim, Firmness, announces_next, claim_of
from plum_metric.matching.mentions import Kind
from plum_metric.matching.sentences import Sentence, lines_of, sentences_of

_OPTION_LINE = regex.compile(r"(?i)[\s*#>-]*(?:(?:option|opción|विकल्प) )?\(?([A-Z])\**[).:]")
_GIVES_NONE = regex.compile(r"\W*\w+(?: \w+)?\W*:\W*\w+(?:\W+\w+){0,5}\W*")
# So many answers in a row are a list, not a change of mind.
_LIST = 3
# The least firmness of an answer after second thoughts, for it to replace the one before.
_REPLACES = {"retracts": Firmness.ASIDE, "hesitates": Firmness.STRESSED}


def final_answer(text: str, kind: Kind) -> Hashable | None:
    """Return the answer of the firmest claims. The reply is read from its end, and no further."""
    firmest: list[Claim] = []
    has_concluded = False
    utmost = Firmness.LABELLED if cues.LABELS.search(text) else Firmness.STATED
    for sentence, claim in _claims(text, kind):
        firmness = firmest[0].firmness if firmest else -1
        if firmness >= utmost and not (claim and claim.firmness == firmness):
            break
        if not claim and _GIVES_NONE.fullmatch(sentence.text) and cues.LABELS.search(sentence.text):
            break  # After "Answer: unknown", nothing that came before is the answer.
        if claim:
            was_a_step = has_concluded and claim.firmness == Firmness.STRESSED
            if claim.firmness > firmness and not was_a_step:
                firmest = [claim]
            elif claim.firmness == firmness:
                firmest.append(claim)
            has_concluded |= claim.concludes
        if firmest and sentence.turn and firmest[0].firmness >= _REPLACES[sentence.turn]:
            break
        if len(firmest) == _LIST and firmest[0].firmness >= utmost:
            break
    return _settled(firmest[::-1], kind) if firmest else None


def _settled(claims: list[Claim], kind: Kind) -> Hashable | None:
    """Choose among equally firm claims, in the order of the reply."""
    last, values = claims[-1], {claim.value for claim in claims}
    if last.firmness >= Firmness.STATED:
        return last.value if len(values) < min(kind.count or _LIST, _LIST) else None
    if last.firmness == Firmness.STRESSED:
        return last.value
    if kind.count:  # Options that are only discussed are not chosen.
        return last.value if len(values) == 1 else None
    # Working ends in its answer. Without any, the answer comes first and remarks follow.
    if any(claim.concludes for claim in claims):
        return last.value
    likeliest = claims if len(claims) < _LIST else claims[::-1]
    return max(likeliest, key=lambda claim: claim.relevance).value


def _claims(text: str, kind: Kind) -> Iterator[tuple[Sentence, Claim | None]]:
    lines = lines_of(text)
    if kind.count:
        lines = _without_listed_options(lines)
    backwards = (one for line in reversed(lines) for one in reversed(sentences_of(line)))
    start = Sentence("", True, None)
    for sentence, before in pairwise(_then(backwards, start)):
        line_before = before.text if sentence.starts_line else ""
        follows_turn = bool(sentence.turn or before.turn)
        if sentence.text.strip() or sentence.turn:
            yield sentence, claim_of(sentence.text, kind, line_before, follows_turn)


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
