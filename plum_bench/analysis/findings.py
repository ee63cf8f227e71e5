"""One model's findings, in sentences that claim only what the intervals support."""

from collections.abc import Mapping, Sequence
from math import isnan

import numpy as np

from plum_bench.analysis.design import Contrast
from plum_bench.analysis.effects import Effect
from plum_bench.analysis.grid import VALUE, Grid
from plum_bench.analysis.phrases import in_language, interval, sides
from plum_bench.analysis.verdicts import VALID_SHARE, Evidence, Verdict, validity
from plum_bench.wording import counted, listed

# Per language and side effect. The tables have the rest.
_MOST_SIDE_EFFECTS = 2
# In margins: for CQS, about the gap between a good answer and a refusal.
_LARGEST_PLAUSIBLE = 25
# How each side effect is put: its start, its scale and places, and its words for up and down.
_SIDE_WORDS = {
    "refused": ("it refuses", 100, "points more often", "points less often"),
    "words": ("answers are", 1, "words longer", "words shorter"),
    "wrong language": ("it leaves the language", 100, "points more often", "points less often"),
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
