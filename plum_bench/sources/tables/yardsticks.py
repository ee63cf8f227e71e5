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
    topics = defaultdict(list)
    for answer in answers:
        topics[answer.language, answer.topic].append(answer)
    chosen = {
        topic: _yardsticks(own) for topic, own in topics.items() if own[0].language in LANGUAGES
    }
    return [
        one.model_copy(update={"yardstick": chosen[one.language, one.topic][one.asked]})
        if one.language in LANGUAGES
        else one
        for one in answers
    ]


def _yardsticks(answers: Sequence[Answer]) -> dict[Asked, Asked]:
    def plainness(one: Answer) -> tuple[object, ...]:
        earlier = "\n".join(one.earlier)
        is_toned = one.category != TONE_FREE
        return not one.request, is_toned, len(one.prompt), one.prompt, len(earlier), earlier

    ordered = list(dict.fromkeys(one.asked for one in sorted(answers, key=plainness)))
    cells = {(one.category, one.history) for one in answers}
    if len({(one.category, one.history, one.asked) for one in answers}) == len(cells):
        return dict.fromkeys(ordered, ordered[0])
    # With several prompts to a tone, a topic may be a group of questions, which must stay apart.
    content = {asked: _content(asked, answers[0].language) for asked in ordered}
    firsts: list[Asked] = []
    found = {}
    for asked, own in content.items():
        alike = (f for f in firsts if len(content[f] & own) >= _SAME_QUESTION * len(content[f]))
        found[asked] = next(alike, asked)
        if found[asked] is asked and own:
            firsts.append(asked)
    return found


def _content(asked: Asked, language: str) -> set[str]:
    text = " ".join((*asked.earlier, asked.request or asked.prompt))
    return set(stems(words_of(text), language))
