"""Which frame each topic had in each language and tone, for a study whose frames recur."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from plum_bench.analysis.estimate import Clusters, Frames
from plum_dataset.frames import BARE

# A language and a tone.
Cell = tuple[str, str]


class Wordings:
    """A topic that a cell lacks has the frame 0."""

    def __init__(self, rows: pd.DataFrame, numbers: Sequence[int]) -> None:
        self._codes: dict[Cell, Clusters] = {}
        # The cells in which all topics have the same frame, and not just the bare question.
        self.single: set[Cell] = set()
        if "frame" not in rows:
            return
        asked = rows.dropna(subset="frame").drop_duplicates(["language", "category", "number"])
        for (language, tone), own in asked.groupby(["language", "category"], observed=True):
            cell, (codes, names) = (str(language), str(tone)), pd.factorize(own["frame"])
            if len(names) == 1 and len(own) > 1 and names[0] != BARE:
                self.single.add(cell)
            elif 1 < len(names) < len(own):
                self._codes[cell] = np.zeros(len(numbers), dtype=np.int64)
                self._codes[cell][pd.Index(numbers).get_indexer(pd.Index(own["number"]))] = (
                    codes + 1
                )

    def rotations(self, cells: Iterable[Cell]) -> Frames:
        """Tones whose frames rotate in step group the topics alike, and count as one."""
        found: list[Clusters] = []
        own = (self._codes[cell] for cell in cells if cell in self._codes)
        for codes in sorted(own, key=np.count_nonzero, reverse=True):
            if not any(_are_in_step(codes, other) for other in found):
                found.append(codes)
        return found


def _are_in_step(first: Clusters, second: Clusters) -> bool:
    both = (first > 0) & (second > 0)
    pairs = first[both] * (second.max() + 1) + second[both]
    return bool(both.any()) and len(set(pairs)) == len(set(first[both])) == len(set(second[both]))
