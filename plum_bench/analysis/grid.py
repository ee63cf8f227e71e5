"""One model's values as arrays of topic x language x category x history, and contrasts on them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plum_bench.analysis.design import Contrast, Design
from plum_bench.analysis.estimate import Estimate, Frames, mean_of
from plum_bench.analysis.wordings import Wordings
from plum_bench.study.outcome import Outcome
from plum_dataset import HISTORIES
from plum_metric.vectors import Array

# The column of the outcome, among those that the analysis derives.
VALUE = "value"
# The column of its value in the second neutral asking, on the row of the first.
RETEST = "retest_value"

Mask = NDArray[np.bool_]


class Grid:
    """Repeats are averaged first, so they sharpen a topic's value and never add a sample."""

    def __init__(self, rows: pd.DataFrame, design: Design, outcome: Outcome) -> None:
        self.rows, self.design, self.outcome = rows, design, outcome
        self.clusters = design.clusters
        axes: dict[str, Any] = {"number": design.numbers, **design.factors}
        self._shape = tuple(map(len, axes.values()))
        places = [pd.Index(levels).get_indexer(pd.Index(rows[n])) for n, levels in axes.items()]
        self._cells = np.ravel_multi_index(places, self._shape)
        self._means: dict[str, Array] = {}
        self.languages, self.tones, self.histories = (
            [levels[place] for place in np.unique(used)]
            for levels, used in zip(design.factors.values(), places[1:], strict=True)
        )

    def means(self, column: str = VALUE) -> Array:
        """Return a column's means, NaN where there is no answer."""
        if column not in self._means:
            values = self.rows[column].to_numpy(dtype=np.float64)
            present = ~np.isnan(values)
            size = int(np.prod(self._shape))
            totals = np.bincount(self._cells[present], values[present], size)
            counts = np.bincount(self._cells[present], minlength=size)
            self._means[column] = (totals / np.where(counts, counts, np.nan)).reshape(self._shape)
        return self._means[column]

    def of(self, language: str, column: str = VALUE) -> Array:
        """Return one language's (topic, category, history) array."""
        return self.means(column)[:, self.design.languages.index(language)]

    def differences(self, contrast: Contrast, values: Array) -> Array:
        """From (topic, category, history) to differences at each level of the other factor."""
        levels, axis = (self.design.tones, 1) if contrast.factor == "category" else (HISTORIES, 2)
        first, second = (
            mean_present(values.take([levels.index(level) for level in side], axis), axis)
            if side[1:]
            else values.take(levels.index(side[0]), axis)
            for side in (contrast.levels, contrast.against)
        )
        return np.asarray(first - second)

    def by_topic(self, contrast: Contrast, values: Array) -> Array:
        """Average each topic's differences, over the strata in which it has both sides."""
        return mean_present(self.differences(contrast, values), 1)

    def effect(self, language: str, contrast: Contrast, column: str = VALUE) -> Estimate:
        """Estimate a contrast, paired by topic."""
        differences = self.differences(contrast, self.of(language, column))
        frames = self.frames_in(language, contrast)
        if column == VALUE:
            return self.estimate(differences, frames=frames)
        if self.outcome.is_share and column.startswith("of_"):  # Of some of the answers.
            return self.estimate_of_share(differences, self.step, frames)
        return mean_of(mean_present(differences, 1), self.clusters, frames=frames)

    def estimate(
        self, differences: Array, step: float | None = None, frames: Frames = ()
    ) -> Estimate:
        """Average paired differences in the outcome, given as (topic, stratum)."""
        if self.outcome.is_share:
            return self.estimate_of_share(differences, step or self.step, frames)
        # On a coarse scale a few pairs may all agree by chance, which is no proof of precision.
        least = self.outcome.resolution or _one_pair(differences, step or self.step)
        return mean_of(mean_present(differences, 1), self.clusters, least, frames)

    def estimate_of_share(
        self, differences: Array, step: float = 1.0, frames: Frames = ()
    ) -> Estimate:
        """The same, for a column that is true or false."""
        pair = _one_pair(differences, step)
        by_topic = mean_present(differences, 1)
        return mean_of(by_topic, self.clusters, pair / 100, frames).with_one_more(pair)

    def frames_in(self, language: str, contrast: Contrast) -> Frames:
        """Return the rotations of frames that a contrast depends on."""
        is_of_tones = contrast.factor == "category"
        return self.frames_of([language], contrast.levels + contrast.against) if is_of_tones else ()

    def frames_of(self, languages: Iterable[str], tones: Iterable[str]) -> Frames:
        """Return the distinct rotations of frames in these cells."""
        return self.wordings.rotations(product(languages, tones))

    @cached_property
    def wordings(self) -> Wordings:
        return Wordings(self.rows, self.design.numbers)

    @property
    def has_retests(self) -> bool:
        return RETEST in self.rows

    @cached_property
    def step(self) -> float:
        """The least by which two cells' values can be seen to differ."""
        values = np.unique(self.means())
        values = values[~np.isnan(values)]
        if self.outcome.is_share:
            values = np.union1d(values, [0, 1])
        gaps = np.diff(values)
        gaps = gaps[gaps > 1e-9 * np.abs(values).max()]
        return float(gaps.min()) if len(gaps) else 10 * self.outcome.margin

    @cached_property
    def contrasts(self) -> list[tuple[str, Contrast]]:
        """Each language, with each primary contrast between levels that it has."""
        found = []
        for language in self.languages:
            answered = ~np.isnan(self.of(language))
            tones = np.array(self.design.tones, dtype=object)[answered.any((0, 2))]
            histories = np.array(HISTORIES)[answered.any((0, 1))]
            found += [(language, one) for one in self.design.contrasts(set(tones), set(histories))]
        return found

    def with_histories(self, contrasts: Sequence[Contrast]) -> Iterator[tuple[str, Contrast]]:
        """Yield each language with each of these contrasts whose two histories the model has."""
        for language in self.languages:
            for contrast in contrasts:
                if {*contrast.levels, *contrast.against} <= set(self.histories):
                    yield language, contrast

    def whole_topics(self) -> Mask:
        """Mark each (topic, language) that has an answer in every one of its language's cells.

        Means of cells with different topics would differ by topic, and pass for a tone effect.
        """
        answered = ~np.isnan(self.means())
        whole: Mask = np.all(answered | ~answered.any(0), (2, 3)) & np.any(answered, (2, 3))
        return whole

    def balanced(self, column: str = VALUE, topics: Mask | None = None) -> Array:
        """Return a column's means for the marked topics only: by default, the whole ones."""
        kept = self.whole_topics() if topics is None else topics
        return np.where(kept[:, :, None, None], self.means(column), np.nan)

    @cached_property
    def unpaired(self) -> set[str]:
        """The languages in which equal numbers do not always share a topic."""
        topics = self.rows.groupby(["language", "number"], observed=True)["topic"].nunique()
        return set(topics[topics > 1].index.get_level_values(0))


def _one_pair(differences: Array, step: float) -> float:
    """How far the mean would move if one pair differed by one step more."""
    return step / max(int(np.count_nonzero(~np.isnan(differences))), 1)


def shared_topics(grids: Iterable[Grid]) -> Mask:
    """Mark the topics that are whole for every model that has their language."""
    masks = [one.whole_topics() | ~np.isin(one.design.languages, one.languages) for one in grids]
    shared: Mask = np.logical_and.reduce(masks)
    return shared


def mean_present(values: Array, axis: int | tuple[int, ...]) -> Array:
    """Average what is not NaN; NaN, without a warning, where nothing is."""
    counts = (~np.isnan(values)).sum(axis)
    means: Array = np.nansum(values, axis) / np.where(counts, counts, np.nan)
    return means
