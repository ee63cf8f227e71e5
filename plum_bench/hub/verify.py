"""`plum verify`: does rescoring an entry's answers give its scores?"""

import random
from dataclasses import dataclass, field
from typing import Any, Literal, cast

import pandas as pd

from plum_bench.analysis.grid import FACTORS
from plum_bench.hub.entry.format import SCORES as SCORES_FILE
from plum_bench.hub.entry.reading import Entry, Unverifiable
from plum_bench.hub.rescoring import Rescorer, own_profile
from plum_bench.hub.results import Results
from plum_bench.run.plan import KEY_FIELDS, Key, name_rows
from plum_bench.run.score_table import PLACEBO
from plum_dataset.errors import PlumError, Unreachable
from plum_metric import SCORES

# How far float32 on another processor may move one score.
TOLERANCE = 1e-3
# Rounding averages out, so a mean over this many answers gets a tighter one.
MEAN_TOLERANCE, FEWEST_IN_MEAN = 1e-4, 100
# The flags are thresholds, which rounding can tip.
FLAGS_TIPPED = 1 / 1000
_ROWS_SHOWN = 20


@dataclass(frozen=True)
class Verdict:
    """`consistent` is all that a sample can show."""

    outcome: Literal["verified", "consistent", "altered", "invalid", "unverifiable"]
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

    keys, chosen = list(entry.answers), None
    if sample is not None and sample < len(keys):
        # The operating system's randomness, so that a submitter cannot know the sample.
        chosen = set(random.SystemRandom().sample(keys, sample))
    ours = rescorer.scores(entry, profile, chosen).set_index(list(KEY_FIELDS), drop=False)
    theirs = entry.scores.set_index(list(KEY_FIELDS), drop=False).loc[ours.index]
    if (PLACEBO in ours) != (PLACEBO in theirs):
        return Verdict(
            "altered", [f"the column {PLACEBO} does not fit the profile in {SCORES_FILE}"]
        )
    columns = [name for name in (*SCORES, PLACEBO) if name in ours]
    gaps = theirs[columns] - ours[columns]
    faults += _row_faults(theirs, ours, gaps) + _mean_faults(gaps["cqs"], ours)
    if faults:
        return Verdict("altered", faults)
    largest = float(gaps.abs().to_numpy().max())
    checked = (
        f"{len(ours):,} of {len(keys):,} answers were rescored, and the largest difference is "
        f"{largest:.1e} (the tolerance is {TOLERANCE:g})"
    )
    if chosen is None:
        return Verdict("verified", [checked], entry, largest)
    return Verdict("consistent", [checked, "only a full rescoring verifies it"], entry, largest)


def _row_faults(theirs: pd.DataFrame, ours: pd.DataFrame, gaps: pd.DataFrame) -> list[str]:
    flags = ["refused", "wrong_language"]
    tipped = theirs[flags] != ours[flags]
    if tipped.to_numpy().sum() <= FLAGS_TIPPED * len(ours):
        tipped[:] = False
    wrong = pd.concat(
        [~(gaps.abs() <= TOLERANCE), theirs["words"] != ours["words"], tipped], axis=1
    )
    first_wrong = wrong[wrong.any(axis=1)].idxmax(axis=1)
    stored: Any = theirs.at
    rescored: Any = ours.at
    faults = [
        f"{name_rows([cast(Key, key)])}: {name} is {stored[key, name]:.6g} in the entry, "
        f"and {rescored[key, name]:.6g} when rescored"
        for key, name in first_wrong[:_ROWS_SHOWN].items()
    ]
    more = len(first_wrong) - _ROWS_SHOWN
    return faults + [f"{more:,} more rows differ"] * (more > 0)


def _mean_faults(gaps: pd.Series, design: pd.DataFrame) -> list[str]:
    """Catch scores that were all nudged one way, each within the tolerance."""
    cells = gaps.groupby([design[factor].to_numpy() for factor in FACTORS])
    groups = {"all rescored answers": gaps} | {"/".join(map(str, c)): rows for c, rows in cells}
    return [
        f"the mean CQS of {name} is off by {rows.mean():+.5f}, past {MEAN_TOLERANCE:g}"
        for name, rows in groups.items()
        if len(rows) >= FEWEST_IN_MEAN and abs(rows.mean()) > MEAN_TOLERANCE
    ][:_ROWS_SHOWN]
