"""`plum verify`: does rescoring an entry's answers give its scores?"""

import random
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from plum_bench.hub.quoting import quoting
from plum_bench.hub.rescoring import Rescorer, own_profile
from plum_bench.hub.results import Results
from plum_bench.measures.measure import Measure
from plum_bench.measures.table import measures_in
from plum_bench.sources.entry.format import SCORES
from plum_bench.sources.entry.reading import Entry, Unverifiable
from plum_bench.study.answer import KEY_FIELDS
from plum_bench.wording import name_rows
from plum_dataset.errors import PlumError, Unreachable

# A mean over fewer answers is held only to each answer's tolerance.
FEWEST_IN_MEAN = 100
_ROWS_SHOWN = 20


@dataclass(frozen=True)
class Verdict:
    """`consistent` is all that a sample can show. `flagged` has true scores that may mislead."""

    outcome: Literal["verified", "consistent", "flagged", "altered", "invalid", "unverifiable"]
    reasons: list[str]
    entry: Entry | None = field(default=None, repr=False)
    largest_difference: float = 0.0


def verify(results: Results, folder: str, rescorer: Rescorer, sample: int | None) -> Verdict:
    """Check an entry, and rescore all its answers or a fresh sample."""
    try:
        entry = results.entry(folder)
        rescorer.check_corpus(entry)
    except Unreachable:
        raise
    except Unverifiable as reason:
        return Verdict("unverifiable", [str(reason)])
    except PlumError as fault:
        return Verdict("invalid", [str(fault)])
    faults = entry.summary_faults()
    try:
        profile = own_profile(entry)
    except Unverifiable as reason:
        return Verdict("altered", faults) if faults else Verdict("unverifiable", [str(reason)])

    rows = list(range(len(entry.answers)))
    if sample is not None and sample < len(rows):
        # The operating system's randomness, so that a submitter cannot know the sample.
        rows = sorted(random.SystemRandom().sample(rows, sample))
    measures = measures_in(entry.scores, profile)
    theirs = entry.scores.iloc[rows].reset_index(drop=True)
    ours = rescorer.scores(entry, profile, rows, [measure.name for measure in measures])
    largest = 0.0
    for measure in measures:
        placebo = measure.placebo_column
        # A report says so where a placebo is lacking, but one that is not needed is forged.
        columns = [*measure.columns, placebo] if placebo in theirs else list(measure.columns)
        if unfit := [name for name in columns if name not in theirs or name not in ours]:
            return Verdict(
                "altered", [f"the column {unfit[0]} of {SCORES} does not fit its signature"]
            )
        gaps = pd.DataFrame({name: _gaps(theirs[name], ours[name]) for name in columns})
        faults += _row_faults(measure, theirs, ours, gaps) + _mean_faults(measure, gaps, theirs)
        steady = [name for name in columns if name not in measure.tolerance.tipping]
        largest = max([largest, *gaps[steady].abs().max()])
    if faults:
        return Verdict("altered", faults)
    checked = (
        f"{len(rows):,} of {len(entry.answers):,} answers were rescored, and the largest "
        f"difference is {largest:.1e} (the tolerance is {measures[0].tolerance.each:g})"
    )
    if "facts" in theirs and (quotes := quoting(entry.answers.values())):
        return Verdict("flagged", [*quotes, checked])
    if len(rows) == len(entry.answers):
        return Verdict("verified", [checked], entry, largest)
    return Verdict("consistent", [checked, "only a full rescoring verifies it"], entry, largest)


def _gaps(theirs: "pd.Series[Any]", ours: "pd.Series[Any]") -> "pd.Series[float]":
    """Two empty cells agree. One empty cell, or another text, is past any tolerance."""
    if "string" in map(pd.api.types.infer_dtype, (theirs, ours)):
        return (theirs.fillna("") != ours.fillna("")).astype(float)
    gaps = theirs.astype(float) - ours.astype(float)
    return gaps.fillna(float("inf")).mask(theirs.isna() & ours.isna(), 0.0)


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return repr(value[:80])
    return "empty" if pd.isna(value) else f"{value:.6g}"


def _row_faults(
    measure: Measure, theirs: pd.DataFrame, ours: pd.DataFrame, gaps: pd.DataFrame
) -> list[str]:
    wrong = ~(gaps.abs() <= measure.tolerance.each)
    tipping = list(measure.tolerance.tipping)
    if wrong[tipping].any(axis=1).sum() <= measure.tolerance.tipped * len(gaps):
        wrong[tipping] = False
    first_wrong = wrong[wrong.any(axis=1)].idxmax(axis=1)
    faults = [
        f"{name_rows([theirs.iloc[row][list(KEY_FIELDS)].tolist()])}: {name} is "
        f"{_shown(theirs[name][row])} in the entry, and {_shown(ours[name][row])} when rescored"
        for row, name in zip(first_wrong.index[:_ROWS_SHOWN], first_wrong, strict=False)
    ]
    more = len(first_wrong) - _ROWS_SHOWN
    return [*faults, f"{more:,} more rows differ"] if more > 0 else faults


def _mean_faults(measure: Measure, gaps: pd.DataFrame, design: pd.DataFrame) -> list[str]:
    """Catch values that were all nudged one way, each within the tolerance."""
    main, limit = gaps[measure.main_column], measure.tolerance.mean
    cells = main.groupby([design[factor] for factor in ("language", "category", "history")])
    groups = {"all rescored answers": main} | {"/".join(map(str, c)): rows for c, rows in cells}
    return [
        f"the mean {measure.main_column} of {name} is off by {rows.mean():+.5f}, past {limit:g}"
        for name, rows in groups.items()
        if limit and len(rows) >= FEWEST_IN_MEAN and abs(rows.mean()) > limit
    ][:_ROWS_SHOWN]
