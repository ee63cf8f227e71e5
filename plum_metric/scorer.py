"""The one scorer behind `plum_metric.score`, the `evaluate` metric and the command line."""

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from plum_dataset.checkpoint import download
from plum_metric import COMPONENTS, SCORES
from plum_metric.encoders.runtime import MODELS_LOCK
from plum_metric.inputs import Item, chunks
from plum_metric.profiles import Profile
from plum_metric.text.markdown import Unit, parse
from plum_metric.traits import traits


class Scorer:
    """A profile with its models loaded. Models are loaded once per process."""

    def __init__(self, profile: Profile) -> None:
        download(profile.models.values())
        self._reader = import_module(f"plum_metric.profiles.{profile.name}").Reader(profile.models)
        self._formulas = [
            getattr(import_module(f"plum_metric.components.{name}"), profile.name)
            for name in COMPONENTS
        ]
        self.profile = profile
        self.signature = profile.signature()

    def score(self, items: Sequence[Item]) -> pd.DataFrame:
        """Return a row of `SCORES` per item, with the signature in `attrs`."""
        parts = [self._score(chunk, parsed)[0] for chunk, parsed in _parsed_chunks(items)]
        scores = pd.concat(parts, ignore_index=True) if parts else _table(np.zeros((0, 8)))
        scores.attrs["signature"] = self.signature
        return scores

    def assess(self, items: Sequence[Item]) -> Iterator[pd.DataFrame]:
        """Yield `SCORES` and `TRAITS` a chunk at a time, so that a caller can save as it goes."""
        for chunk, parsed in _parsed_chunks(items):
            with MODELS_LOCK:
                scores, readings = self._score(chunk, parsed)
                found = traits(chunk, parsed, readings)
            yield scores.join(found)

    def _score(
        self, items: Sequence[Item], parsed: list[list[Unit]]
    ) -> tuple[pd.DataFrame, list[Any]]:
        # An answer without a word scores 0 on every component.
        values = np.zeros((len(items), len(COMPONENTS)))
        worded = [row for row, units in enumerate(parsed) if units]
        readings = [None] * len(items)
        if worded:
            with MODELS_LOCK:
                found = self._reader.read([items[n] for n in worded], [parsed[n] for n in worded])
            for row, reading in zip(worded, found, strict=True):
                readings[row] = reading
                values[row] = [formula(reading) for formula in self._formulas]
        return _table(values), readings


def _parsed_chunks(items: Sequence[Item]) -> Iterator[tuple[Sequence[Item], list[list[Unit]]]]:
    for chunk in chunks(items):
        yield chunk, [parse(item.response, item.language) for item in chunk]


def _table(components: Any) -> pd.DataFrame:
    return pd.DataFrame(np.column_stack([components.mean(1), components]), columns=SCORES)
