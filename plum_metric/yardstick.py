"""What the default profile holds an answer against: the same for every tone of a topic."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from plum_dataset.histories import tone_free_questions
from plum_metric.bundled import every_tone, find_prompt, find_request
from plum_metric.inputs import Item


@dataclass(frozen=True)
class Yardstick:
    """The request, the tone-free turns before it, and the wordings that count as an echo."""

    request: str
    earlier: tuple[str, ...]
    wordings: tuple[str, ...]
    # A bundled request stands alone. Another, such as "Tell me more", may need the earlier turns.
    may_follow_up: bool = False

    @property
    def subjects(self) -> list[tuple[str, ...]]:
        """The sets of turns of which an answer must be about one."""
        whole = [(*self.earlier, self.request)] if self.may_follow_up else []
        return [(self.request,), *whole]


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
    wordings = (request,) if item.request else (item.prompt, request)
    if bundled is None:
        earlier = tuple(tone_free[turn] for turn in item.contexts)
        return Yardstick(request, earlier, wordings, may_follow_up=bool(earlier))
    topic = bundled.language, bundled.number
    return Yardstick(request, tone_free_questions(*topic), every_tone(*topic))
