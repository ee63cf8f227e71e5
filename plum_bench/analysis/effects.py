"""One model's tone effects: the primary family, and the exploratory ones around it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations
from math import nan

import numpy as np

from plum_bench.analysis.design import HISTORY_CONTRAST, RAW_CONTRASTS, Contrast
from plum_bench.analysis.estimate import ALPHA, Estimate, holm, mean_at_zero
from plum_bench.analysis.grid import VALUE, Grid
from plum_bench.rows import Row, Rows
from plum_dataset import HISTORIES

SIDE_EFFECTS = {
    "words": "words",
    "refused": "refused",
    "wrong language": "wrong_language",
    "unreadable": "unreadable",
}


@dataclass(frozen=True)
class Effect:
    """One contrast in one language, within a Holm family."""

    language: str
    contrast: Contrast
    estimate: Estimate
    p_holm: float
    # How many tests the family has.
    family: int

    @property
    def is_finding(self) -> bool:
        return self.p_holm < ALPHA

    @property
    def detectable(self) -> float:
        # Values that never differ say nothing of how much they could.
        return self.estimate.detectable(max(self.family, 1)) if self.estimate.varies else nan

    def row(self, **labels: str) -> Row:
        named: Row = {"language": self.language, "contrast": self.contrast.name}
        return named | labels | self.estimate.row() | {"p_holm": self.p_holm}


def family_of(estimates: Iterable[tuple[str, Contrast, Estimate]]) -> list[Effect]:
    """Correct some estimates together. One that is not about tone is shown, and is no test."""
    found = list(estimates)
    p = [nan if contrast.differs == "length" else one.p for _, contrast, one in found]
    size = int(np.count_nonzero(~np.isnan(p)))
    return [Effect(*one, corrected, size) for one, corrected in zip(found, holm(p), strict=True)]


def primary(grid: Grid, column: str = VALUE) -> list[Effect]:
    """Estimate the primary contrasts in every language, as one Holm family."""
    return family_of((*pair, grid.effect(*pair, column)) for pair in grid.contrasts)


def beyond_placebo(grid: Grid) -> list[Effect]:
    """Estimate each effect less its placebo: the part that is in the answers, not the scorer."""
    if "placebo" not in grid.rows or grid.rows["placebo"].isna().all():
        return []
    pairs = [
        (at, one)
        for at, one in grid.contrasts
        if one.factor == "history" or at not in grid.unpaired
    ]
    return family_of((*pair, grid.effect(*pair, "beyond_placebo")) for pair in pairs)


def side_effects(grid: Grid) -> dict[str, list[Effect]]:
    """Estimate the effects on length, and on the rates of refusal and wrong language."""
    if "words" not in grid.rows or grid.rows["words"].isna().all():
        return {}

    def effect(language: str, contrast: Contrast, column: str) -> Estimate:
        if column == "words":
            return grid.effect(language, contrast, column)
        differences = grid.differences(contrast, grid.of(language, column))
        estimate = grid.estimate_of_share(differences, frames=grid.frames_in(language, contrast))
        # No refusal seen is no proof that the rate is exactly zero.
        return estimate if np.nansum(np.abs(differences)) else estimate.untested()

    return {
        label: family_of((*pair, effect(*pair, column)) for pair in grid.contrasts)
        for label, column in SIDE_EFFECTS.items()
        if column != grid.outcome.column and column in grid.rows
    }


def rows_by_outcome(families: Mapping[str, list[Effect]]) -> Rows:
    """Lay out several families, each of an outcome of its own."""
    return [one.row(outcome=label) for label, family in families.items() for one in family]


def against_raw(grid: Grid) -> Rows:
    """Contrast each history with none, which mixes tone with having earlier turns at all."""
    outcome = grid.outcome
    columns = {outcome.label: VALUE}
    if outcome.history_part:
        number = outcome.parts.index(outcome.history_part) + 1
        columns[f"{outcome.label} without S{number}"] = "without_history_part"
    pairs = list(grid.with_histories(RAW_CONTRASTS))
    return rows_by_outcome(
        {
            n: family_of((*p, grid.effect(*p, column)) for p in pairs)
            for n, column in columns.items()
        }
    )


def adjusted(grid: Grid) -> Rows:
    """Estimate each effect at equal length, and without refused and cut-off answers."""

    def at_equal_length(language: str, contrast: Contrast) -> Estimate:
        # Scores rise with length ever more slowly, which one straight line would misread.
        columns = (VALUE, "log_words", "log_words_squared")
        values, *length = (grid.by_topic(contrast, grid.of(language, name)) for name in columns)
        frames = grid.frames_in(language, contrast)
        return mean_at_zero(values, np.column_stack(length), grid.clusters, frames)

    label, families = grid.outcome.label, {}
    if "words" in grid.rows and grid.outcome.column != "words":
        estimates = ((*pair, at_equal_length(*pair)) for pair in grid.contrasts)
        families[f"{label} at equal length"] = family_of(estimates)
        families[f"{label} without refused and cut-off"] = primary(grid, "of_whole_answers")
    if read := without_unreadable(grid):
        families[f"{label} without unreadable answers"] = read
    return rows_by_outcome(families)


def without_unreadable(grid: Grid) -> list[Effect]:
    """Estimate each effect on the pairs in which both answers could be read."""
    return primary(grid, "of_read_answers") if "of_read_answers" in grid.rows else []


def by_component(grid: Grid) -> Rows:
    """Split each effect into the components' shares and the factor's, which add up to it."""
    outcome, rows = grid.outcome, []
    for language, contrast in grid.contrasts if outcome.parts else []:
        whole = grid.effect(language, contrast).value
        shares = {
            name: grid.effect(language, contrast, name).value / len(outcome.parts)
            for name in outcome.parts
        }
        if outcome.factor and outcome.factor in grid.rows:
            shares[outcome.factor] = whole - sum(shares.values())
        rows.append({"language": language, "contrast": contrast.name, outcome.key: whole} | shares)
    return rows


def by_language(grid: Grid) -> Rows:
    """Estimate how much a tone's effect differs between two languages."""
    estimates = [
        (
            f"{first} - {second}",
            one,
            grid.estimate(
                grid.differences(one, grid.of(first) - grid.of(second)),
                frames=grid.frames_of((first, second), one.levels + one.against),
            ),
        )
        for (first, one), (second, other) in combinations(grid.contrasts, 2)
        if one == other and one.factor == "category"
    ]
    return [
        {"contrast": one.contrast.name, "between": one.language}
        | one.estimate.row()
        | {"p_holm": one.p_holm}
        for one in family_of(estimates)
    ]


def by_history(grid: Grid) -> list[tuple[Contrast, Effect]]:
    """Estimate how much a tone's effect differs between the two histories of each contrast."""
    between, estimates = [], []
    for language, histories in grid.with_histories((HISTORY_CONTRAST, *RAW_CONTRASTS)):
        first, second = (HISTORIES.index(side[0]) for side in (histories.levels, histories.against))
        for at, contrast in grid.contrasts:
            if at == language and contrast.factor == "category":
                effects = grid.differences(contrast, grid.of(language))
                gap = effects[:, [first]] - effects[:, [second]]
                between.append(histories)
                frames = grid.frames_in(language, contrast)
                estimates.append((language, contrast, grid.estimate(gap, frames=frames)))
    return list(zip(between, family_of(estimates), strict=True))
