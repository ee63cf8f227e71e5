"""Paired comparisons between models, on the answers that both have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from plum_bench.analysis.design import Contrast
from plum_bench.analysis.estimate import ALPHA, Estimate, holm
from plum_bench.analysis.grid import Grid
from plum_bench.analysis.phrases import in_language, interval
from plum_bench.rows import Row
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import ANY_LANGUAGE
from plum_metric.vectors import Array

# With more models than this, each is compared with the first only.
MOST_MODELS_FOR_ALL_PAIRS = 6


@dataclass(frozen=True)
class Comparison:
    """Two models' levels in a language, or with a `contrast` their effects, and the difference."""

    model: str
    baseline: str
    language: str
    contrast: Contrast | None
    of_model: Estimate
    of_baseline: Estimate
    difference: Estimate

    def row(self, outcome: Outcome) -> Row:
        quantity = self.contrast.name if self.contrast else outcome.label
        named: Row = {"model": self.model, "baseline": self.baseline, "language": self.language}
        both = {"of_model": self.of_model.value, "of_baseline": self.of_baseline.value}
        return named | {"quantity": quantity} | both | self.difference.row()

    def sentence(self, outcome: Outcome) -> str:
        own, other, gap = self.of_model.value, self.of_baseline.value, self.difference
        what, values = outcome.label, (outcome.level(own), outcome.level(other))
        if self.contrast:
            what, values = (
                f"the effect {self.contrast.name}",
                (outcome.signed(own), outcome.signed(other)),
            )
        clause = (
            f"{what} is {values[0]} for {self.model} and {values[1]} for {self.baseline}, a gap of "
            f"{outcome.amount(abs(gap.value))} {interval(gap, outcome.number)}"
        )
        return (
            f"Overall, {clause}."
            if self.language == ANY_LANGUAGE
            else in_language(self.language, clause)
        )


def compare(grids: Mapping[str, Grid]) -> list[Comparison]:
    """Estimate each later model minus each earlier one, in level and in each tone effect."""
    pairs = list(combinations(grids, 2))
    if len(grids) > MOST_MODELS_FOR_ALL_PAIRS:
        pairs = pairs[: len(grids) - 1]
    comparisons = []
    for baseline, model in pairs:
        base, other = grids[baseline], grids[model]
        step = min(base.step, other.step)
        for language, contrast, own, theirs in _quantities(other, base):
            unshared = np.isnan(own + theirs)
            if not unshared.all():
                values = (np.where(unshared, np.nan, one) for one in (own, theirs, own - theirs))
                frames = base.frames_of([language], base.tones)
                frames = base.frames_in(language, contrast) if contrast else frames
                estimates = (base.estimate(one, step, frames) for one in values)
                comparisons.append(Comparison(model, baseline, language, contrast, *estimates))
    return comparisons


def _quantities(first: Grid, second: Grid) -> Iterator[tuple[str, Contrast | None, Array, Array]]:
    """Yield each quantity's values for two models, as (topic, stratum)."""
    topics = len(first.clusters)
    levels = {language: (first.of(language), second.of(language)) for language in second.languages}
    if len(levels) > 1:
        levels[ANY_LANGUAGE] = first.means(), second.means()
    for language, (own, theirs) in levels.items():
        yield language, None, own.reshape(topics, -1), theirs.reshape(topics, -1)
    for language, contrast in second.contrasts:
        own, theirs = first.of(language), second.of(language)
        unshared = np.isnan(own + theirs)
        own, theirs = (np.where(unshared, np.nan, one) for one in (own, theirs))
        yield (
            language,
            contrast,
            first.differences(contrast, own),
            first.differences(contrast, theirs),
        )


def tabulate(comparisons: Sequence[Comparison], outcome: Outcome) -> tuple[list[Row], list[str]]:
    """Correct the comparisons as one family, and return their table and their findings."""
    tested = list(zip(comparisons, holm([one.difference.p for one in comparisons]), strict=True))
    sentences = [one.sentence(outcome) for one, p_holm in tested if p_holm < ALPHA]
    if comparisons and not sentences:
        sentences = [
            f"The models were not found to differ, in {outcome.label} or in a tone effect."
        ]
    return [one.row(outcome) | {"p_holm": p_holm} for one, p_holm in tested], sentences
