"""What stands beside an answer's score, the same under every profile."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from plum_dataset.checkpoint import download
from plum_dataset.pairing import ENCODER
from plum_metric.attempts import attempts_of
from plum_metric.encoders.runtime import Recent, shared, using_models
from plum_metric.encoders.screen import Glance, Screen
from plum_metric.inputs import Item
from plum_metric.text.language import is_in_another_language, may_be_in_any_language
from plum_metric.text.markdown import Unit, word_count
from plum_metric.text.mending import units_of


@dataclass(frozen=True)
class Flags:
    """One answer's length, and whether it declines or is in another language."""

    words: int
    refused: bool
    wrong_language: bool


class Flagger:
    """Holds the screen."""

    def __init__(self) -> None:
        download([ENCODER])
        self._screen = shared(Screen, ENCODER)
        self._glances = Recent(self._screen.glances_again)

    def flags(self, items: Sequence[Item]) -> list[Flags]:
        """Flag a chunk of answers."""
        parsed = [units_of(item.response, item.language) for item in items]
        texts = [unit.text for units in parsed for unit in units]
        with using_models():
            glances = self._glances(
                texts + [i.prompt for i, u in zip(items, parsed, strict=True) if u]
            )
            return [self._flags(*pair, glances) for pair in zip(items, parsed, strict=True)]

    def _flags(self, item: Item, units: list[Unit], glances: Mapping[str, Glance]) -> Flags:
        if not units:
            return Flags(0, False, False)
        prompt, language = item.prompt, item.language
        declined = attempts_of(self._screen, units, prompt, language, glances).declined
        is_foreign = is_in_another_language(units, language)
        is_wrong = is_foreign and not may_be_in_any_language(prompt, language)
        return Flags(word_count(units), declined > 0.5, is_wrong)
