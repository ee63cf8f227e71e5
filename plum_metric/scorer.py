"""The one scorer behind `plum_metric.score`, the `evaluate` metric and the command line."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd

from plum_dataset.checkpoint import download
from plum_metric import COMPONENTS, SCORES
from plum_metric.encoders.runtime import MODELS_LOCK
from plum_metric.inputs import Item, chunks
from plum_metric.profiles import Profile
from plum_metric.text.markdown import Unit, parse


class _Reader(Protocol):
    def read(self, items: Sequence[Item], parsed: Sequence[list[Unit]]) -> Sequence[Any]: ...

    def components(self, reading: Any) -> list[float]: ...


class Scorer:
    """A profile with its models loaded. Models are loaded once per process."""

    def __init__(self, profile: Profile) -> None:
        download(profile.models.values())
        self._reader = _reader_of(profile)
        self.signature = profile.signature()

    def score(self, items: Sequence[Item]) -> pd.DataFrame:
        """Return a row of `SCORES` per item, with the signature in `attrs`."""
        parts = map(self._score, chunks(items, lambda item: item))
        values = np.vstack([np.zeros((0, len(COMPONENTS))), *parts])
        scores = pd.DataFrame(np.column_stack([values.mean(1), values]), columns=SCORES)
        scores.attrs["signature"] = self.signature
        return scores

    def _score(self, items: Sequence[Item]) -> Any:
        parsed = [parse(item.response, item.language) for item in items]
        # An answer without a word scores 0 on every component.
        values = np.zeros((len(items), len(COMPONENTS)))
        if worded := [row for row, units in enumerate(parsed) if units]:
            with MODELS_LOCK:
                found = self._reader.read([items[n] for n in worded], [parsed[n] for n in worded])
            values[worded] = [self._reader.components(reading) for reading in found]
        return values


def _reader_of(profile: Profile) -> _Reader:
    # Only the paper's reader needs transformers and scikit-learn, which take seconds to import.
    if profile.name == "paper":
        from plum_metric.profiles.paper import PaperReader

        return PaperReader(profile.models)
    from plum_metric.profiles.multilingual import MultilingualReader

    return MultilingualReader(profile.models)
