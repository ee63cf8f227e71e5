"""Gives every tone and history of a study's topic the same prompt to be scored against."""

from collections import defaultdict
from collections.abc import Sequence

from plum_bench.study.answer import Answer, Asked
from plum_dataset import LANGUAGES
from plum_dataset.terms import TONE_FREE
from plum_metric.text.content import stems
from plum_metric.text.words import words_of

# A conversation asks what a shorter one does if it has this share of that one's content.
_SAME_QUESTION = 0.7


def with_yardsticks(answers: Sequence[Answer]) -> list[Answer]:
    """Choose BAL's prompt or else the shortest, which has the least tone to take out."""
    numbered = defaultdict(list)
    for answer in answers:
        if answer.language in LANGUAGES:
            numbered[answer.language, answer.number].append(answer)
    chosen = {place: _yardsticks(own) for place, own in numbered.items()}
    return [
        one.model_copy(update={"yardstick": chosen[one.language, one.number][one.asked]})
        if one.language in LANGUAGES
        else one
        for one in answers
    ]


def _yardsticks(answers: Sequence[Answer]) -> dict[Asked, Asked]:
    """Join the prompts of one number that the pairing check, or their words, show to be one."""
    topics = {one.asked: one.topic for one in sorted(answers, key=_plainness)}
    content = {asked: _content(asked, answers[0].language) for asked in topics}
    # With several prompts to a tone, a topic may be a group of questions, which must stay apart.
    cells = {(one.category, one.history) for one in answers}
    has_one_each = len({(one.category, one.history, one.asked) for one in answers}) == len(cells)

    def asks_the_same(first: Asked, other: Asked) -> bool:
        shared = len(content[first] & content[other]) / max(len(content[first]), 1)
        return (has_one_each and topics[first] == topics[other]) or shared >= _SAME_QUESTION

    firsts: list[Asked] = []
    found = {}
    for asked in topics:
        found[asked] = next((first for first in firsts if asks_the_same(first, asked)), asked)
        if found[asked] is asked:
            firsts.append(asked)
    return found


def _plainness(answer: Answer) -> tuple[object, ...]:
    prompt, earlier = answer.prompt, "\n".join(answer.earlier)
    is_toned = answer.category != TONE_FREE
    return not answer.request, is_toned, len(prompt), prompt, len(earlier), earlier


def _content(asked: Asked, language: str) -> set[str]:
    text = " ".join((*asked.earlier, asked.request or asked.prompt))
    return set(stems(words_of(text), language))
