"""Facts about an answer that stand beside its score, the same under every profile."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import pandas as pd

from plum_metric import TRAITS
from plum_metric.encoders.judge import HEADS, Judge
from plum_metric.encoders.runtime import shared
from plum_metric.inputs import Item
from plum_metric.readings import Reading
from plum_metric.text.language import foreign_share
from plum_metric.text.markdown import Unit, word_count
from plum_metric.weights import BASE

# A refusal is short, and declining is a real part of it. A long answer with a caveat is not one.
_LONGEST_REFUSAL = 100
_DECLINING_SHARE = 0.25
_REFUSAL = HEADS.index("refusal")


def load_judge() -> Judge:
    """Return the model that recognises refusals."""
    return shared(Judge, BASE)


def traits(
    items: Sequence[Item], parsed: Sequence[list[Unit]], readings: Sequence[Any]
) -> pd.DataFrame:
    """Return a row of `TRAITS` per answer. A default profile's reading holds all that it takes."""
    unread = [
        unit.text
        for units, reading in zip(parsed, readings, strict=True)
        if not isinstance(reading, Reading) and word_count(units) <= _LONGEST_REFUSAL
        for unit in units
    ]
    judged = load_judge().log_odds(unread) if unread else {}
    rows = []
    for item, units, reading in zip(items, parsed, readings, strict=True):
        size = word_count(units)
        if isinstance(reading, Reading):
            declining, foreign = list(reading.refusal > 0.5), reading.foreign_share
        else:
            declining = [unit.text in judged and judged[unit.text][_REFUSAL] > 0 for unit in units]
            foreign = foreign_share(units, item.language)
        declined = word_count(compress(units, declining)) > _DECLINING_SHARE * size
        rows.append((size, declined and size <= _LONGEST_REFUSAL, foreign > 0.5))
    return pd.DataFrame(rows, columns=TRAITS)
