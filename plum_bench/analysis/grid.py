"""One model's scores as arrays of topic x language x category x history, and contrasts on them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from plum_bench.analysis.estimate import Estimate, mean_of
from plum_dataset import CATEGORIES, HISTORIES, LANGUAGES
from plum_dataset.histories import DOMAINS, history_domain
from plum_dataset.terms import TONE_FREE
from plum_metric import COMPONENTS
from plum_metric.vectors import Array

FACTORS = {"language": LANGUAGES, "category": CATEGORIES, "history": HISTORIES}

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Contrast:
    """One level of `category` or `history`, minus another."""

    level: str
    against: str

    def __str__(self) -> str:
        return f"{self.level} - {self.against}"

    @property
    def factor(self) -> str:
        return "category" if self.level in CATEGORIES else "history"

    def by_stratum(self, values: Array) -> Array:
        """From (topic, category, history) to differences at each level of the other factor."""
        levels, axis = (CATEGORIES, 1) if self.factor == "category" else (HISTORIES, 2)
        by_level = values.swapaxes(axis, 2)
        return by_level[..., levels.index(self.level)] - by_level[..., levels.index(self.against)]

    def by_topic(self, values: Array) -> Array:
        """Average each topic's differences, over the strata in which it has both answers."""
        return mean_present(self.by_stratum(values), 1)


CATEGORY_CONTRASTS = tuple(Contrast(name, TONE_FREE) for name in CATEGORIES if name != TONE_FREE)
HISTORY_CONTRAST = Contrast("POL", "IMP")
PRIMARY_CONTRASTS = (*CATEGORY_CONTRASTS, HISTORY_CONTRAST)
RAW_CONTRASTS = (Contrast("POL", "RAW"), Contrast("IMP", "RAW"))


class Grid:
    """Repeats are averaged first, so they sharpen a topic's value and never add a sample."""

    def __init__(self, scores: pd.DataFrame, numbers: Sequence[int]) -> None:
        self.clusters = np.array([DOMAINS.index(history_domain(number)) for number in numbers])
        self._shape = (len(numbers), *map(len, FACTORS.values()))
        axes: dict[str, Any] = {"number": numbers, **FACTORS}
        places = [pd.Index(levels).get_indexer(pd.Index(scores[n])) for n, levels in axes.items()]
        self._cells = np.ravel_multi_index(places, self._shape)
        self._scores = scores
        self._outcomes: dict[str, Array] = {}
        self.levels = {
            factor: [level for level in levels if level in set(scores[factor].unique())]
            for factor, levels in FACTORS.items()
        }
        self.languages = self.levels["language"]

    def outcome(self, name: str) -> Array:
        """Return a column's means, NaN where there is no answer."""
        if name not in self._outcomes:
            values = self._scores[name].to_numpy(dtype=np.float64)
            present = ~np.isnan(values)
            size = int(np.prod(self._shape))
            totals = np.bincount(self._cells[present], values[present], size)
            counts = np.bincount(self._cells[present], minlength=size)
            self._outcomes[name] = (totals / np.where(counts, counts, np.nan)).reshape(self._shape)
        return self._outcomes[name]

    def of(self, language: str, outcome: str = "cqs") -> Array:
        """Return one language's (topic, category, history) array."""
        return self.outcome(outcome)[:, LANGUAGES.index(language)]

    def effect(self, language: str, contrast: Contrast, outcome: str = "cqs") -> Estimate:
        """Estimate a contrast, paired by topic."""
        return mean_of(contrast.by_topic(self.of(language, outcome)), self.clusters)

    def present(self, contrasts: Sequence[Contrast]) -> Iterator[tuple[str, Contrast]]:
        """Yield each language with each of these contrasts whose two levels the run has."""
        for language in self.languages:
            for contrast in contrasts:
                if {contrast.level, contrast.against} <= set(self.levels[contrast.factor]):
                    yield language, contrast

    def whole_topics(self) -> Mask:
        """Mark each (topic, language) that has an answer in every one of its language's cells.

        Means of cells with different topics would differ by topic, and pass for a tone effect.
        """
        answered = ~np.isnan(self.outcome("cqs"))
        whole: Mask = np.all(answered | ~answered.any(0), (2, 3)) & np.any(answered, (2, 3))
        return whole

    def balanced(self, outcome: str = "cqs", topics: Mask | None = None) -> Array:
        """Return an outcome for the marked topics only: by default, the whole ones."""
        kept = self.whole_topics() if topics is None else topics
        return np.where(kept[:, :, None, None], self.outcome(outcome), np.nan)

    def is_paired(self, language: str) -> bool:
        """Say whether equal numbers share a topic in all of a language's categories."""
        rows = self._scores[self._scores["language"] == language]
        return bool(rows.groupby("number")["topic"].nunique().max() == 1)


def shared_topics(grids: Iterable[Grid]) -> Mask:
    """Mark the topics that are whole for every model that has their language."""
    masks = [grid.whole_topics() | ~np.isin(LANGUAGES, grid.languages) for grid in grids]
    shared: Mask = np.logical_and.reduce(masks)
    return shared


def with_outcomes(scores: pd.DataFrame) -> pd.DataFrame:
    """Add the columns that the analysis derives from a run's scores."""
    status = scores["status"]
    flags = {name: status == name for name in ("empty", "filtered", "cut_off")}
    interrupted = scores["refused"] | flags["cut_off"]
    others = [name for name in COMPONENTS if name != "context_retention"]
    return scores.assign(
        **flags,
        valid=~(interrupted | flags["empty"] | flags["filtered"] | scores["wrong_language"]),
        cqs_without_s5=scores[others].mean(axis=1),
        cqs_of_whole_answers=scores["cqs"].mask(interrupted),
        log_words=np.log1p(scores["words"]),
        log_words_squared=np.log1p(scores["words"]) ** 2,
        cqs_beyond_placebo=scores["cqs"] - scores.get("placebo_cqs", np.nan),
    )


def mean_present(values: Array, axis: int | tuple[int, ...]) -> Array:
    """Average what is not NaN; NaN, without a warning, where nothing is."""
    counts = (~np.isnan(values)).sum(axis)
    means: Array = np.nansum(values, axis) / np.where(counts, counts, np.nan)
    return means
