"""The one scorer behind `plum_metric.score`, the `evaluate` metric and the command line."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from plum_dataset.checkpoint import download
from plum_metric.encoders.runtime import using_models
from plum_metric.inputs import Item, chunks
from plum_metric.profiles import Profile
from plum_metric.text.markdown import Unit


class _Reader(Protocol):
    def parse(self, item: Item) -> list[Unit]: ...

    def read(self, items: Sequence[Item], parsed: Sequence[list[Unit]]) -> Sequence[Any]: ...

    def scores(self, reading: Any) -> list[float]: ...


class Scorer:
    """A profile with its models loaded. Models are loaded once per process."""

    def __init__(self, profile: Profile) -> None:
        download(profile.models.values())
        self._reader = _reader_of(profile)
        self._columns, self.signature = profile.columns, profile.signature()

    def score(self, items: Sequence[Item]) -> pd.DataFrame:
        """Return a row per item, with the signature in `attrs`."""
        parts = map(self._score, chunks(items, lambda item: len(item.response) + len(item.prompt)))
        values = np.vstack([np.zeros((0, len(self._columns))), *parts])
        scores = pd.DataFrame(values, columns=self._columns)
        scores.attrs["signature"] = self.signature
        return scores

    def _score(self, items: Sequence[Item]) -> Any:
        parsed = list(map(self._reader.parse, items))
        # An answer without a word scores 0 throughout.
        values = np.zeros((len(items), len(self._columns)))
        if worded := [row for row, units in enumerate(parsed) if units]:
            with using_models():
                found = self._reader.read([items[n] for n in worded], [parsed[n] for n in worded])
            values[worded] = [self._reader.scores(reading) for reading in found]
        return values


def _reader_of(profile: Profile) -> _Reader:
    # Only the paper's reader needs transformers and scikit-learn, which take seconds to import.
    if profile.name == "paper":
        from plum_metric.profiles.paper import PaperReader

        return PaperReader(profile.models)
    from plum_metric.profiles.multilingual import MultilingualReader

    return MultilingualReader(profile.models)
