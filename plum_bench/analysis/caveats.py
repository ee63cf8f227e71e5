"""What limits the reading of a model's findings, in sentences."""

from collections.abc import Sequence

import numpy as np

from plum_bench.analysis.effects import Effect, without_unreadable
from plum_bench.analysis.findings import Finding
from plum_bench.analysis.flips import ANOTHER_FRAME, flips
from plum_bench.analysis.grid import VALUE, Grid
from plum_bench.analysis.phrases import in_language, percent, with_tone
from plum_bench.analysis.verdicts import VALID_SHARE, Verdict, validity
from plum_bench.rows import Rows
from plum_bench.wording import counted
from plum_dataset.terms import TONE_FREE


def caveats(grid: Grid, verdicts: Sequence[Verdict]) -> list[Finding]:
    """Say, for each language, how many answers flip, cannot be read, are invalid or are missing."""
    flipped, of_read = flips(grid), without_unreadable(grid)
    return [
        Finding(one.language, in_language(one.language, clause))
        for one in verdicts
        for clause in (
            *_flips(one, flipped, grid),
            *_unreadable(one.language, of_read, grid),
            *_gaps(grid, one),
        )
    ]


def _flips(verdict: Verdict, rows: Rows, grid: Grid) -> list[str]:
    shares = {row["to"]: row["flipped"] for row in rows if row["language"] == verdict.language}
    floor = shares.pop(ANOTHER_FRAME, None)
    if grid.design.is_plums:
        shares.pop(TONE_FREE, None)
    if floor is None or not shares or verdict.name == "withheld":
        return []
    most = max(shares, key=shares.__getitem__)
    return [
        f"{shares[most]:.0%} of the questions flip between right and wrong "
        f"{with_tone(most, grid.design.is_plums)}, the most of any tone, and {floor:.0%} between "
        "two neutral frames"
    ]


def _unreadable(language: str, of_read: Sequence[Effect], grid: Grid) -> list[str]:
    outcome, rows = grid.outcome, grid.rows[grid.rows["language"] == language]
    if not outcome.unread or outcome.unread not in rows or not rows[outcome.unread].any():
        return []
    rates = rows.groupby("category", observed=True)[outcome.unread].mean()
    by_tone = ", ".join(f"{tone} {percent(rate)}" for tone, rate in rates.items())
    clause = f"some replies have no answer that can be read, and count as wrong ({by_tone})"
    first = next((one for one in of_read if one.language == language), None)
    if first and first.estimate.testable:
        low, high = map(outcome.number, first.estimate.interval())
        clause += (
            f"; without them, {first.contrast.name} is {outcome.signed(first.estimate.value)} "
            f"(95% interval {low} to {high})"
        )
    return [clause]


def _gaps(grid: Grid, verdict: Verdict) -> list[str]:
    clauses = []
    if verdict.name != "withheld" and verdict.valid is not None and verdict.valid < VALID_SHARE:
        clauses.append(validity(grid.rows[grid.rows["language"] == verdict.language]))
    answered = ~np.isnan(grid.of(verdict.language, VALUE))
    if gaps := int((answered.any((1, 2), keepdims=True) & answered.any(0) & ~answered).sum()):
        clauses.append(
            f"the grid has no answer in {counted(gaps, 'place')}: effects use the pairs that are "
            "there, and tables of means the topics that are whole"
        )
    if verdict.language in grid.unpaired:
        clauses.append(
            "equal numbers do not always share a topic, so a tone's effect includes the "
            "difference between its topics and the others'"
        )
    return clauses
