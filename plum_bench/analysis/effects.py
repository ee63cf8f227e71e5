"""One model's tone effects: the primary family, and the exploratory ones around it."""

from itertools import combinations
from math import nan
from typing import Any

import numpy as np

from plum_bench.analysis.estimate import ALPHA, mean_at_zero, mean_of, with_holm
from plum_bench.analysis.grid import (
    CATEGORY_CONTRASTS,
    HISTORY_CONTRAST,
    PRIMARY_CONTRASTS,
    RAW_CONTRASTS,
    Contrast,
    Grid,
)
from plum_bench.rows import Rows
from plum_dataset import HISTORIES
from plum_metric import COMPONENTS


def primary(grid: Grid) -> Rows:
    """Estimate each category against BAL and POL against IMP, as one Holm family."""
    estimates = {pair: grid.effect(*pair) for pair in grid.present(PRIMARY_CONTRASTS)}
    family = sum(estimate.testable for estimate in estimates.values())
    rows = with_holm([_named(*pair) | estimate.row() for pair, estimate in estimates.items()])
    return [
        row
        | {"finding": row["p_holm"] < ALPHA}
        # Scores that never differ say nothing of how much they could.
        | {"detectable": estimate.detectable(family) if estimate.varies else nan}
        for row, estimate in zip(rows, estimates.values(), strict=True)
    ]


def with_placebo(grid: Grid, rows: Rows) -> Rows:
    """Set beside each primary effect the one that a fixed answer shows under the same prompts."""
    beside = []
    for row, (language, contrast) in zip(rows, grid.present(PRIMARY_CONTRASTS), strict=True):
        placebo = grid.effect(language, contrast, "placebo_cqs").value
        beside.append(row | {"placebo": placebo if _same_topics(grid, language, contrast) else nan})
    return beside


def beyond_placebo(grid: Grid) -> Rows:
    """Estimate each effect less its placebo: the part that is in the answers, not the scorer."""
    pairs = [pair for pair in grid.present(PRIMARY_CONTRASTS) if _same_topics(grid, *pair)]
    return with_holm([_named(*p) | grid.effect(*p, "cqs_beyond_placebo").row() for p in pairs])


def _same_topics(grid: Grid, language: str, contrast: Contrast) -> bool:
    return contrast.factor == "history" or grid.is_paired(language)


def against_raw(grid: Grid) -> Rows:
    """Contrast each history with none, which mixes tone with having earlier turns at all."""
    return _by_outcome(grid, RAW_CONTRASTS, {"CQS": "cqs", "CQS without S5": "cqs_without_s5"})


def side_effects(grid: Grid) -> Rows:
    """Estimate the effects on length, and on the rates of refusal and wrong language."""
    outcomes = {"words": "words", "refused": "refused", "wrong language": "wrong_language"}
    return _by_outcome(grid, PRIMARY_CONTRASTS, outcomes)


def adjusted(grid: Grid) -> Rows:
    """Estimate each effect at equal length, and without refused and cut-off answers."""
    at_equal_length = []
    for language, contrast in grid.present(PRIMARY_CONTRASTS):
        # CQS rises with length ever more slowly, which one straight line would misread.
        outcomes = ("cqs", "log_words", "log_words_squared")
        cqs, *length = (contrast.by_topic(grid.of(language, name)) for name in outcomes)
        row = _named(language, contrast) | {"outcome": "CQS at equal length"}
        at_equal_length.append(
            row | mean_at_zero(cqs, np.column_stack(length), grid.clusters).row()
        )
    whole = {"CQS without refused and cut-off": "cqs_of_whole_answers"}
    return with_holm(at_equal_length) + _by_outcome(grid, PRIMARY_CONTRASTS, whole)


def by_component(grid: Grid) -> Rows:
    """Split each effect into the components' shares, which add up to it."""
    return [
        _named(*pair)
        | {"cqs": grid.effect(*pair).value}
        | {name: grid.effect(*pair, name).value / len(COMPONENTS) for name in COMPONENTS}
        for pair in grid.present(PRIMARY_CONTRASTS)
    ]


def by_language(grid: Grid) -> Rows:
    """Estimate how much a category's effect differs between two languages."""
    rows = []
    for (first, contrast), (second, other) in combinations(grid.present(CATEGORY_CONTRASTS), 2):
        if contrast == other:
            gap = contrast.by_topic(grid.of(first)) - contrast.by_topic(grid.of(second))
            row = {"contrast": str(contrast), "between": f"{first} - {second}"}
            rows.append(row | mean_of(gap, grid.clusters).row())
    return with_holm(rows)


def by_history(grid: Grid) -> Rows:
    """Estimate how much a category's effect differs between two histories."""
    rows = []
    for language, histories in grid.present((HISTORY_CONTRAST, *RAW_CONTRASTS)):
        first, second = HISTORIES.index(histories.level), HISTORIES.index(histories.against)
        for contrast in (found for at, found in grid.present(CATEGORY_CONTRASTS) if at == language):
            effects = contrast.by_stratum(grid.of(language))
            row = _named(language, contrast) | {"between": str(histories)}
            rows.append(row | mean_of(effects[:, first] - effects[:, second], grid.clusters).row())
    return with_holm(rows)


def _by_outcome(grid: Grid, contrasts: tuple[Contrast, ...], outcomes: dict[str, str]) -> Rows:
    rows = []
    for label, outcome in outcomes.items():
        family = []
        for language, contrast in grid.present(contrasts):
            estimate = grid.effect(language, contrast, outcome)
            row = estimate.row()
            if outcome in ("refused", "wrong_language") and not estimate.varies:
                # No refusal seen is no proof that the rate is exactly zero.
                row |= {"low": nan, "high": nan, "p": nan}
            family.append(_named(language, contrast) | {"outcome": label} | row)
        rows += with_holm(family)
    return rows


def _named(language: str, contrast: Contrast) -> dict[str, Any]:
    return {"language": language, "contrast": str(contrast)}
