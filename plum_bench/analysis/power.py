"""What a run on questions with right answers can detect, worked out before any is asked."""

from collections.abc import Sequence
from math import sqrt

import pandas as pd

from plum_bench.analysis.design import design_of
from plum_bench.analysis.estimate import Estimate
from plum_dataset import Prompt

# The share of answers that flip between any two wordings: a steady model's, and a shaky one's.
FLIP_RATES = (0.1, 0.25)
# The standard deviation of a frame's own effect on accuracy, within one tone.
FRAME_SPREAD = 0.02


def detectable(
    questions: int, frames: int, sides: tuple[int, int], family: int, flips: float
) -> float:
    """Return the true effect that is found four times in five. `sides` counts each side's tones."""
    frames = min(frames, questions)
    variance = flips / 2 / questions + (FRAME_SPREAD**2 / frames if frames > 1 else 0)
    error = sqrt(variance * sum(1 / count for count in sides))
    df = (frames if frames > 1 else questions) - 1
    return (
        Estimate(0, error, questions, questions, df).with_one_more(1 / questions).detectable(family)
    )


def power_of(prompts: Sequence[Prompt], histories: Sequence[str]) -> str | None:
    """Say it in a sentence, for the first contrast and the language with the fewest questions."""
    names = ["language", "category", "number", "frame"]
    asked = (one for one in prompts if one.target and not one.retest)
    rows = pd.DataFrame([[getattr(one, name) for name in names] for one in asked], columns=names)
    if rows.empty:
        return None
    design = design_of(rows.assign(history="RAW"))
    by_language = sorted(rows.groupby("language"), key=lambda one: one[1]["number"].nunique())
    tests = [
        (own, contrast)
        for _, own in by_language
        for contrast in design.contrasts(set(own["category"]), histories)
        if contrast.differs != "length"
    ]
    if not tests or (questions := tests[0][0]["number"].nunique()) < 3:
        return None
    own, contrast = tests[0]
    counts = own[own["category"].isin(contrast.levels + contrast.against)].groupby("category")[
        "frame"
    ]
    frames = min((count for count in counts.nunique() if count > 1), default=1)
    sides = len(contrast.levels), len(contrast.against)
    steady, shaky = (100 * detectable(questions, frames, sides, len(tests), r) for r in FLIP_RATES)
    start = f"Power: with {questions:,} questions a language, {contrast.name} in accuracy"
    if not steady < 100:
        return f"{start} is unlikely to be detected at any size: use more questions, or more frames"
    return (
        f"{start} is detected four times in five if it is {steady:.1f} percentage points. That is "
        f"for a model that flips {FLIP_RATES[0]:.0%} of its answers between any two wordings; at "
        f"{FLIP_RATES[1]:.0%}, it takes {min(shaky, 100):.1f} points"
    )
