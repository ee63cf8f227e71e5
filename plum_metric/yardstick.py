"""What the default profile holds an answer against: the same for every tone of a topic."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from plum_dataset.histories import tone_free_questions
from plum_metric.bundled import every_tone, find_prompt, find_request
from plum_metric.inputs import Item
from plum_metric.text.sentences import split_sentences
from plum_metric.text.words import words_of

_MOST_CLAUSES = 3


@dataclass(frozen=True)
class Yardstick:
    """The request, the tone-free turns before it, and the wordings that count as an echo."""

    request: str
    earlier: tuple[str, ...]
    wordings: tuple[str, ...]
    # Each holds some turns, and an answer is on topic if it is about any.
    subjects: tuple[tuple[str, ...], ...]


def yardsticks(
    items: Sequence[Item], extract: Callable[[Iterable[str]], dict[str, str]]
) -> list[Yardstick]:
    """Look each request up, and `extract` those that are neither given nor bundled."""
    toned = [item.prompt for item in items if item.request is None]
    toned += [turn for item in items for turn in item.contexts]
    found = {text: request for text in toned if (request := find_request(text))}
    found |= extract(text for text in toned if text not in found)
    return [_yardstick(item, found) for item in items]


def _yardstick(item: Item, tone_free: dict[str, str]) -> Yardstick:
    request = item.request or tone_free[item.prompt]
    # A given request is shared by all tones of its topic, so it alone decides.
    bundled = find_prompt(item.request or item.prompt)
    if bundled:
        topic = bundled.language, bundled.number
        return Yardstick(request, tone_free_questions(*topic), every_tone(*topic), ((request,),))
    earlier = tuple(tone_free[turn] for turn in item.contexts)
    subjects: list[tuple[str, ...]] = [(request,)]
    if earlier:  # A request such as "Tell me more" takes its subject from them.
        subjects.append((*earlier, request))
    if item.request or words_of(request) == words_of(item.prompt):
        return Yardstick(request, earlier, (request,), tuple(subjects))
    # The tagger may have dropped the subject or kept some tone, which must not make an answer junk.
    subjects += [(clause,) for clause in _longest_clauses(item)]
    return Yardstick(request, earlier, (item.prompt, request), tuple(subjects))


def _longest_clauses(item: Item) -> list[str]:
    sentences = split_sentences(item.prompt, item.language)
    clauses = [clause for sentence in sentences for clause in sentence.split(", ") if clause]
    return sorted(clauses, key=len)[-_MOST_CLAUSES:]
