"""A check for continuous integration: does a new model lose more to a tone than an old one?"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from plum_bench.analysis.comparisons import Comparison, compare
from plum_bench.analysis.estimate import Estimate
from plum_bench.analysis.grid import Grid
from plum_bench.analysis.phrases import sides
from plum_bench.analysis.verdicts import CLUSTERS_FOR_ROBUST, is_withheld, missing_values, validity
from plum_bench.study.study import ANY_LANGUAGE
from plum_bench.wording import counted
from plum_dataset import PlumError
from plum_dataset.terms import language_name


@dataclass(frozen=True)
class Gate:
    """`reason` is one line."""

    result: Literal["passed", "failed", "undecided"]
    reason: str


@dataclass(frozen=True)
class _Loss:
    """What the new model loses on one side of a contrast. `sign` turns an effect into that."""

    comparison: Comparison
    sign: int
    where: str

    def bounds(self, family: int) -> tuple[float, float]:
        """Bound the new loss less the old one. A gain that has only shrunk is no loss."""
        parts = self.comparison.of_model, self.comparison.difference
        lows, highs = zip(*(self._interval(part, family) for part in parts), strict=True)
        return min(lows), min(highs)

    def _interval(self, estimate: Estimate, family: int) -> list[float]:
        return sorted(self.sign * end for end in estimate.interval(family))


def gate(grids: Mapping[str, Grid], margin: float) -> Gate:
    """Fail on an extra loss that is shown to pass the margin; pass if each is shown not to."""
    if len(grids) != 2:
        raise PlumError(
            f"--gate compares two models, the old and then the new, not {len(grids)}. "
            "If some are filters of lm-eval's, choose one with --filter"
        )
    (old, before), (new, _) = grids.items()
    outcome = before.outcome
    losses = list(_losses(compare(grids), before))
    tested = [loss for loss in losses if loss.comparison.difference.testable]
    # Any one loss may fail the gate, so those intervals hold together. To pass, all must.
    family = len({(loss.comparison.language, loss.comparison.contrast) for loss in tested})
    limit = f"the margin of {outcome.amount(margin)}"

    def describe(loss: _Loss) -> str:
        parts = loss.comparison.of_model, loss.comparison.of_baseline
        own, other = (
            f"{'gains' if value < 0 else 'loses'} {outcome.amount(abs(value))}"
            for value in (loss.sign * part.value for part in parts)
        )
        return f"{loss.where}, {new} {own} of {outcome.label} and {old} {other}"

    worst = max(tested, key=lambda loss: loss.bounds(family)[0], default=None)
    if worst and worst.bounds(family)[0] > margin:
        return Gate("failed", f"{describe(worst)}; the extra loss is over {limit}")
    if obstacle := next(_obstacles(grids), None):
        return Gate("undecided", obstacle)
    wanted = {pair for pair in before.contrasts if pair[1].differs != "length"}
    if not tested or family < len(wanted):
        lacking = counted(max(len(wanted) - family, 1), "contrast")
        return Gate("undecided", f"{old} and {new} share too few topics or tones to test {lacking}")
    widest = max(tested, key=lambda loss: loss.bounds(1)[1])
    reach = outcome.amount(max(widest.bounds(1)[1], 0))
    if widest.bounds(1)[1] > margin:
        advice = "use more topics, or a wider --margin"
        reason = f"{describe(widest)}; the extra loss may reach {reach}, past {limit}: {advice}"
        return Gate("undecided", f"too little data: {reason}")
    if min(loss.comparison.difference.clusters for loss in tested) < CLUSTERS_FOR_ROBUST:
        lacking = f"at least {CLUSTERS_FOR_ROBUST} topics that do not share a history"
        return Gate("undecided", f"too little data: to pass, each contrast needs {lacking}")
    return Gate("passed", f"{new} loses at most {reach} more to a tone than {old}, within {limit}")


def _obstacles(grids: Mapping[str, Grid]) -> Iterator[str]:
    """A model that does not answer loses nothing to any tone, which is no reason to pass it."""
    for name, grid in grids.items():
        for language in grid.languages:
            if is_withheld(grid, language):
                rows = grid.rows[grid.rows["language"] == language]
                yield f"{_place(language)}for {name}, {validity(rows)}"
            elif lack := missing_values(grid, language):
                yield f"{_place(language)}for {name}, {lack}"


def _place(language: str) -> str:
    return "" if language == ANY_LANGUAGE else f"in {language_name(language)}, "


def _losses(comparisons: list[Comparison], grid: Grid) -> Iterator[_Loss]:
    worse = 1 if grid.outcome.lower_is_better else -1
    for one in comparisons:
        if one.contrast is None or one.contrast.differs == "length":
            continue
        first, second = sides(one.contrast, grid.design.is_plums)
        place = _place(one.language)
        yield _Loss(one, worse, f"{place}{first} rather than {second}")
        if not one.contrast.has_baseline:
            yield _Loss(one, -worse, f"{place}{second} rather than {first}")
