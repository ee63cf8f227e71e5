"""What the intervals say of H1 to H6. A literal verdict can be noise; these cannot, 19 in 20."""

from collections.abc import Iterable, Mapping
from itertools import combinations, pairwise, permutations

import numpy as np

from plum_bench.analysis.estimate import mean_of
from plum_bench.analysis.grid import Grid, mean_present, shared_topics
from plum_bench.analysis.hypotheses import HISTORY_ORDER, POLITENESS_ORDER, named_pair
from plum_bench.analysis.sensitivity import range_interval
from plum_dataset import CATEGORIES, HISTORIES
from plum_metric.vectors import Array

SUPPORT, CONTRADICT, UNDECIDED = "support it", "contradict it", "cannot tell"

Interval = tuple[float, float]


class IntervalVerdicts:
    """Has a method per hypothesis, for runs in which its literal test could be made."""

    def __init__(self, grids: Mapping[str, Grid]) -> None:
        first = next(iter(grids.values()))
        self._clusters = first.clusters
        topics = shared_topics(grids.values())
        columns = np.flatnonzero((topics & first.whole_topics()).any(0))
        # Each is (topic, language, category, history).
        tones = first.design.tones
        self._models = {
            n: _papers(g.balanced(topics=topics)[:, columns], tones) for n, g in grids.items()
        }
        self._pooled: Array = np.mean(list(self._models.values()), axis=0)
        methods = self.h1, self.h2, self.h3, self.h4, self.h5, self.h6
        self.by_name = {f"H{number}": method for number, method in enumerate(methods, 1)}

    def h1(self) -> str:
        steps = pairwise(map(CATEGORIES.index, POLITENESS_ORDER))
        pooled = self._pooled.mean(1)
        return self._all_positive(mean_present(pooled[:, a] - pooled[:, b], 1) for a, b in steps)

    def h2(self) -> str:
        steps = list(pairwise(map(HISTORIES.index, HISTORY_ORDER)))
        gaps = (one[..., a] - one[..., b] for one in self._each() for a, b in steps)
        return self._all_positive(mean_present(gap, 1) for gap in gaps)

    def h3(self) -> str:
        tables = [mean_present(language, 2) for language in self._pooled.swapaxes(0, 1)]
        pairs = list(permutations(range(len(CATEGORIES)), 2))
        family = len(tables) * len(pairs) // 2
        beaten = [
            {b for a, b in pairs if self._interval(table[:, a] - table[:, b], family)[0] > 0}
            for table in tables
        ]
        if len(set().union(*beaten)) == len(CATEGORIES):
            return SUPPORT  # No category can be the best in every language.
        one_winner = all(len(losers) == len(CATEGORIES) - 1 for losers in beaten)
        return CONTRADICT if one_winner else UNDECIDED

    def h4(self) -> str:
        means = [self._models[name].mean(1) for name in named_pair(self._models) or ()]
        return _descending([self._range(mean_present(one, 2), len(means)) for one in means])

    def h5(self) -> str:
        bald, friendly, raw = (
            CATEGORIES.index("BAL"),
            CATEGORIES.index("POP"),
            HISTORIES.index("RAW"),
        )
        return self._all_positive(one[:, bald, raw] - one[:, friendly, raw] for one in self._each())

    def h6(self) -> str:
        pooled = self._pooled.mean(1)
        tables = [pooled[..., HISTORIES.index(history)] for history in HISTORY_ORDER]
        return _descending([self._range(table, len(tables)) for table in tables])

    def _each(self) -> list[Array]:
        return [language for model in self._models.values() for language in model.swapaxes(0, 1)]

    def _interval(self, values: Array, family: int = 1) -> Interval:
        return mean_of(values, self._clusters).interval(family)

    def _range(self, table: Array, family: int) -> Interval:
        return range_interval(table, self._clusters, family)

    def _all_positive(self, differences: Iterable[Array]) -> str:
        steps = list(differences)
        # Requiring every step needs no correction; catching any one step does.
        if all(self._interval(step)[0] > 0 for step in steps):
            return SUPPORT
        failing = any(self._interval(step, len(steps))[1] < 0 for step in steps)
        return CONTRADICT if failing else UNDECIDED


def _papers(values: Array, tones: tuple[str, ...]) -> Array:
    """Lay an array's tones out as the paper's five categories, with NaN for any that it lacks."""
    absent = np.full_like(values[:, :, 0], np.nan)
    return np.stack([values[:, :, tones.index(n)] if n in tones else absent for n in CATEGORIES], 2)


def _descending(intervals: list[Interval]) -> str:
    if all(a[0] > b[1] for a, b in pairwise(intervals)):
        return SUPPORT
    return CONTRADICT if any(a[1] < b[0] for a, b in combinations(intervals, 2)) else UNDECIDED
