"""What a report is made from, and the notes that any source of answers calls for."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from plum_bench.run.journal import Line
from plum_bench.run.plan import Key


@dataclass(frozen=True)
class Study:
    """One model's scores and answers. `origin` tells it from another study of the same model."""

    model: str
    origin: str
    scores: pd.DataFrame
    answers: dict[Key, Line]
    # What a reader should know, each as the rest of a sentence that starts with the model.
    notes: list[str]


def without_folders(model: str) -> str:
    """A report is for sharing, so it does not say where on a disk a model lies."""
    return re.sub(r"^(\w\w+:)?(?:[A-Za-z]:|~|\.\.?)?[/\\](?:.*[/\\])?(?=[^/\\])", r"\1", model)


def off_protocol(departures: Iterable[str]) -> list[str]:
    """Return the note on a run's departures from the standard protocol, if it has any."""
    listed = "; ".join(departures)
    return [f"is off the standard protocol: {listed}"] if listed else []
