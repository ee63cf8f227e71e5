"""Facts about an answer that stand beside its score, the same under every profile."""

from collections.abc import Sequence

import pandas as pd

from plum_metric.encoders.judge import HEADS, Judge
from plum_metric.encoders.runtime import shared
from plum_metric.inputs import Item
from plum_metric.text.language import foreign_share
from plum_metric.text.markdown import Unit, word_count
from plum_metric.weights import BASE

TRAITS = ("words", "refused", "wrong_language")

# A refusal is short, and declining is a real part of it. A long answer with a caveat is not one.
_LONGEST_REFUSAL = 100
_DECLINING_SHARE = 0.25


def load_judge() -> Judge:
    """Return the model that recognises refusals."""
    return shared(Judge, BASE)


def traits(
    items: Sequence[Item], parsed: Sequence[list[Unit]], declining: dict[str, bool]
) -> pd.DataFrame:
    """Return a row of `TRAITS` per answer; `declining` holds the units already judged."""
    sizes = [word_count(units) for units in parsed]
    short = [
        units if size <= _LONGEST_REFUSAL else [] for units, size in zip(parsed, sizes, strict=True)
    ]
    unjudged = (unit.text for units in short for unit in units if unit.text not in declining)
    judged = load_judge().log_odds(unjudged)
    declining = declining | {
        text: log_odds[HEADS.index("refusal")] > 0 for text, log_odds in judged.items()
    }
    refused = [
        word_count(unit for unit in units if declining[unit.text]) > _DECLINING_SHARE * size
        for units, size in zip(short, sizes, strict=True)
    ]
    wrong_language = [
        foreign_share(units, item.language) > 0.5 for item, units in zip(items, parsed, strict=True)
    ]
    return pd.DataFrame(dict(zip(TRAITS, (sizes, refused, wrong_language), strict=True)))
