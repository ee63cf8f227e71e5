"""What the intervals say of H1 to H6. A literal verdict can be noise; these cannot, 19 in 20."""

from collections.abc import Iterable, Mapping
from itertools import combinations, pairwise, permutations

import numpy as np

from plum_bench.analysis.estimate import mean_of
from plum_bench.analysis.grid import Contrast, Grid, mean_present, shared_topics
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
        self._models = {n: grid.balanced(topics=topics)[:, columns] for n, grid in grids.items()}
        self._pooled: Array = np.mean(list(self._models.values()), axis=0)

    def h1(self) -> str:
        steps = (Contrast(*pair) for pair in pairwise(POLITENESS_ORDER))
        return self._all_positive(step.by_topic(self._pooled.mean(1)) for step in steps)

    def h2(self) -> str:
        steps = [Contrast(*pair) for pair in pairwise(HISTORY_ORDER)]
        return self._all_positive(step.by_topic(one) for one in self._each() for step in steps)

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
        pair = named_pair(self._models)
        names = pair or tuple(self._models)
        ranges = [self._range(mean_present(self._models[n].mean(1), 2), len(names)) for n in names]
        if pair:
            return _descending(ranges)
        return SUPPORT if any(a[0] > b[1] for a, b in permutations(ranges, 2)) else UNDECIDED

    def h5(self) -> str:
        bald, raw = Contrast("BAL", "POP"), HISTORIES.index("RAW")
        return self._all_positive(bald.by_stratum(one)[:, raw] for one in self._each())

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


def _descending(intervals: list[Interval]) -> str:
    if all(a[0] > b[1] for a, b in pairwise(intervals)):
        return SUPPORT
    return CONTRADICT if any(a[1] < b[0] for a, b in combinations(intervals, 2)) else UNDECIDED
