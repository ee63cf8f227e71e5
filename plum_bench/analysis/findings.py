"""One model's findings, in sentences that claim only what the intervals support."""

from collections.abc import Mapping, Sequence
from math import isnan

import numpy as np

from plum_bench.analysis.design import Contrast
from plum_bench.analysis.effects import Effect, without_unreadable
from plum_bench.analysis.flips import ANOTHER_FRAME, flips
from plum_bench.analysis.grid import VALUE, Grid
from plum_bench.analysis.phrases import in_language, interval, percent, sides, with_tone
from plum_bench.analysis.verdicts import VALID_SHARE, Evidence, Verdict, has_one_wording, validity
from plum_bench.wording import counted, listed
from plum_dataset.terms import TONE_FREE

# Per language and side effect. The tables have the rest.
_MOST_SIDE_EFFECTS = 2
# In margins: for CQS, about the gap between a good answer and a refusal.
_LARGEST_PLAUSIBLE = 25
# How each side effect is put: its start, its scale and places, and its words for up and down.
_SIDE_WORDS = {
    "refused": ("it refuses", 100, "points more often", "points less often"),
    "words": ("answers are", 1, "words longer", "words shorter"),
    "wrong language": ("it leaves the language", 100, "points more often", "points less often"),
    "unreadable": ("no answer can be read", 100, "points more often", "points less often"),
}


def findings(
    evidence: Evidence,
    verdicts: Sequence[Verdict],
    side_effects: Mapping[str, Sequence[Effect]],
    with_caveats: bool,
) -> list[str]:
    """Say what was found in each language, then what limits the reading."""
    sentences = []
    for verdict in verdicts:
        language, grid = verdict.language, evidence.grid
        effects = [one for one in evidence.effects if one.language == language]
        # With one language, its verdict is the model's, and stands above these.
        is_told = len(verdicts) == 1 or verdict.name == "tone-sensitive"
        clauses = [] if is_told else [verdict.reason]
        if verdict.name != "withheld":
            clauses += _effects(effects, evidence)
        for label in (label for label in _SIDE_WORDS if label in side_effects):
            own = [one for one in side_effects[label] if one.language == language]
            clauses += _side_effects(label, own, grid)
        if verdict.name != "withheld":
            clauses += _flips(language, grid)
        clauses += _unreadable(language, grid)
        if with_caveats:
            clauses += _caveats(grid, verdict)
        sentences += [in_language(language, one) for one in clauses]
    return sentences


def _effects(effects: Sequence[Effect], evidence: Evidence) -> list[str]:
    outcome = evidence.grid.outcome
    tones = [one for one in effects if one.contrast.differs != "length"]
    tested = [one for one in tones if one.estimate.testable]
    if not tested:
        clusters = "topics" if evidence.grid.histories == ["RAW"] else "domains"
        need = f"two {clusters} that have both tones" if tones else "two tones, or POL and IMP"
        return [f"tone is not testable: that needs {need}"]
    clauses = [_effect(one, evidence) for one in tested if one.is_finding]
    if rest := [one for one in tested if not one.is_finding]:
        known = [one.detectable for one in rest if not isnan(one.detectable)]
        power = "the values are the same under those tones"
        if known and max(known) > _LARGEST_PLAUSIBLE * outcome.margin:
            power = "there are too few topics to rule out even a large one"
        elif known:
            power = f"one of {outcome.amount(max(known))} or more probably would have been"
        elif any(one.estimate.value for one in rest):
            power = "there are too few topics to tell"
        clauses.append(f"no {'other ' if clauses else ''}effect was detected; {power}")
    if untested := [one.contrast.name for one in tones if not one.estimate.testable]:
        clauses.append(f"too few topics have both answers to test {listed(untested)}")
    for one in (one for one in effects if one not in tones and one.estimate.p < 0.05):
        clauses.append(f"{_effect(one, evidence)}, which is an effect of brevity and not of tone")
    return clauses


def _effect(effect: Effect, evidence: Evidence) -> str:
    grid, estimate, contrast = evidence.grid, effect.estimate, effect.contrast
    outcome = grid.outcome
    first, second = sides(contrast, grid.design.is_plums)
    size = f"{outcome.amount(abs(estimate.value))} {'higher' if estimate.value > 0 else 'lower'}"
    clause = f"{outcome.label} is {size} {first} than {second} {interval(estimate, outcome.number)}"
    clause += _mixture(contrast)
    if has_one_wording(effect, grid):
        clause += "; a tone has only one frame, so this may be an effect of that wording"
    if any(
        (one.language, one.contrast) == (effect.language, contrast)
        for one in evidence.beyond_placebo
    ):
        placebo = grid.effect(effect.language, contrast, "placebo").value
        clause += f"; one fixed answer moves by {placebo:+.3f} under the same prompts"
    return clause


def _mixture(contrast: Contrast) -> str:
    return ", which mixes tone with length" if contrast.differs == "tone and length" else ""


def _side_effects(label: str, effects: Sequence[Effect], grid: Grid) -> list[str]:
    start, scale, up, down = _SIDE_WORDS[label]
    found = sorted((one for one in effects if one.is_finding), key=lambda e: -abs(e.estimate.value))

    def number(value: float) -> str:
        return f"{scale * value:.{0 if abs(scale * value) >= 10 else 1}f}"

    clauses = []
    for one in found[:_MOST_SIDE_EFFECTS]:
        first, second = sides(one.contrast, grid.design.is_plums)
        size = f"{number(abs(one.estimate.value))} {up if one.estimate.value > 0 else down}"
        bounds = interval(one.estimate, number) + _mixture(one.contrast)
        clauses.append(f"{start} {size} {first} than {second} {bounds}")
    return clauses


def _flips(language: str, grid: Grid) -> list[str]:
    shares = {row["to"]: row["flipped"] for row in flips(grid) if row["language"] == language}
    floor = shares.pop(ANOTHER_FRAME, None)
    if grid.design.is_plums:
        shares.pop(TONE_FREE, None)
    if floor is None or not shares or grid.outcome.unread is None:
        return []
    most = max(shares, key=shares.__getitem__)
    return [
        f"up to {shares[most]:.0%} of the questions flip between right and wrong with tone "
        f"({with_tone(most, grid.design.is_plums)}), and {floor:.0%} between two neutral frames"
    ]


def _unreadable(language: str, grid: Grid) -> list[str]:
    outcome, rows = grid.outcome, grid.rows[grid.rows["language"] == language]
    if not outcome.unread or outcome.unread not in rows or not rows[outcome.unread].any():
        return []
    rates = rows.groupby("category", observed=True)[outcome.unread].mean()
    by_tone = ", ".join(f"{tone} {percent(rate)}" for tone, rate in rates.items())
    clause = f"some replies have no answer that can be read, and count as wrong ({by_tone})"
    first = next(
        one for one in [*without_unreadable(grid), None] if not one or one.language == language
    )
    if first and first.estimate.testable:
        low, high = map(outcome.number, first.estimate.interval())
        clause += (
            f"; without them, {first.contrast.name} is {outcome.signed(first.estimate.value)} "
            f"(95% interval {low} to {high})"
        )
    return [clause]


def _caveats(grid: Grid, verdict: Verdict) -> list[str]:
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
