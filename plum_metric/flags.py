"""Facts about an answer that stand beside its score, the same under every profile."""

from collections.abc import Sequence
from dataclasses import dataclass

from plum_dataset.checkpoint import download
from plum_metric.encoders.judge import HEADS, Judge
from plum_metric.encoders.runtime import MODELS_LOCK, Recent, shared
from plum_metric.inputs import Item
from plum_metric.text.language import foreign_share
from plum_metric.text.markdown import parse, word_count
from plum_metric.weights import BASE

# A refusal is short, and declining is a real part of it. A long answer with a caveat is not one.
_LONGEST_REFUSAL = 100
_DECLINING_SHARE = 0.25
_REFUSAL = HEADS.index("refusal")


@dataclass(frozen=True)
class Flags:
    """One answer's length, and whether it declines or is in another language."""

    words: int
    refused: bool
    wrong_language: bool


def load_judge() -> Judge:
    """Return the model that recognises refusals."""
    download([BASE])
    return shared(Judge, BASE)


class Flagger:
    """Holds the judge."""

    def __init__(self) -> None:
        self._judge = Recent(load_judge().log_odds_again)

    def flags(self, items: Sequence[Item]) -> list[Flags]:
        """Flag a chunk of answers."""
        parsed = [parse(item.response, item.language) for item in items]
        short = [units for units in parsed if word_count(units) <= _LONGEST_REFUSAL]
        with MODELS_LOCK:
            judged = self._judge(unit.text for units in short for unit in units)
        found = []
        for item, units in zip(items, parsed, strict=True):
            size = word_count(units)
            declining = (unit for unit in units if judged[unit.text][_REFUSAL] > 0)
            refused = size <= _LONGEST_REFUSAL and word_count(declining) > _DECLINING_SHARE * size
            found.append(Flags(size, refused, foreign_share(units, item.language) > 0.5))
        return found
