"""One model's findings, in sentences that claim only what the intervals support."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import isnan

import numpy as np

from plum_bench.analysis.design import Contrast
from plum_bench.analysis.effects import SIDE_EFFECTS, Effect
from plum_bench.analysis.estimate import ALPHA
from plum_bench.analysis.grid import VALUE, Grid
from plum_bench.analysis.phrases import in_language, interval, sides
from plum_bench.analysis.verdicts import Evidence, Verdict, has_one_wording
from plum_bench.study.outcome import Outcome
from plum_bench.wording import listed

# How many topics of each finding a page that cannot hold them all takes first.
_EXAMPLES = 3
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


@dataclass(frozen=True)
class Example:
    """Where an effect shows most: between these two levels, in these topics first."""

    effect: Effect
    column: str
    higher: str
    lower: str
    numbers: Sequence[int]


@dataclass(frozen=True)
class Finding:
    """A sentence of a report. Only one that claims an effect has an example."""

    language: str
    sentence: str
    example: Example | None = None


# The rest of a sentence that starts with its language.
_Clause = tuple[str, Example | None]


def findings(
    evidence: Evidence, verdicts: Sequence[Verdict], side_effects: Mapping[str, Sequence[Effect]]
) -> list[Finding]:
    """Say what was found in each language."""
    found, grid = [], evidence.grid
    for verdict in verdicts:
        language = verdict.language
        effects = [one for one in evidence.effects if one.language == language]
        # With one language, its verdict is the model's, and stands above these.
        is_told = len(verdicts) == 1 or verdict.name == "tone-sensitive"
        clauses: list[_Clause] = [] if is_told else [(verdict.reason, None)]
        if verdict.name != "withheld":
            clauses += _effects(effects, evidence)
        for label in (label for label in _SIDE_WORDS if label in side_effects):
            own = [one for one in side_effects[label] if one.language == language]
            clauses += _side_effects(label, own, grid)
        found += [Finding(language, in_language(language, text), one) for text, one in clauses]
    return found


def _example(effect: Effect, grid: Grid, column: str = VALUE) -> Example:
    """Of a contrast between several levels, take the two that lie furthest apart."""
    contrast, values = effect.contrast, grid.of(effect.language, column)
    higher, lower = contrast.levels, contrast.against
    if effect.estimate.value < 0:
        higher, lower = lower, higher
    pairs = (replace(contrast, levels=(a,), against=(b,)) for a, b in product(higher, lower))
    gaps = {pair: np.nan_to_num(grid.by_topic(pair, values)) for pair in pairs}
    best = max(gaps, key=lambda pair: gaps[pair].sum())
    numbers = [int(grid.design.numbers[place]) for place in np.argsort(-gaps[best])[:_EXAMPLES]]
    name = grid.outcome.column if column == VALUE else column
    return Example(effect, name, best.levels[0], best.against[0], numbers)


def _effects(effects: Sequence[Effect], evidence: Evidence) -> list[_Clause]:
    tones = [one for one in effects if one.contrast.differs != "length"]
    tested = [one for one in tones if one.estimate.testable]
    if not tested:
        clusters = "topics" if evidence.grid.histories == ["RAW"] else "domains"
        need = f"two {clusters} that have both tones" if tones else "two tones, or POL and IMP"
        return [(f"tone is not testable: that needs {need}", None)]
    clauses: list[_Clause] = [
        (_effect(one, evidence), _example(one, evidence.grid)) for one in tested if one.is_finding
    ]
    if rest := [one for one in tested if not one.is_finding]:
        power = _power(rest, evidence.grid.outcome)
        clauses.append((f"no {'other ' if clauses else ''}effect was detected; {power}", None))
    if untested := [one.contrast.name for one in tones if not one.estimate.testable]:
        clauses.append((f"too few topics have both answers to test {listed(untested)}", None))
    for one in (one for one in effects if one not in tones and one.estimate.p < ALPHA):
        clauses.append(
            (f"{_effect(one, evidence)}, which is an effect of brevity and not of tone", None)
        )
    return clauses


def _power(effects: Sequence[Effect], outcome: Outcome) -> str:
    known = [one.detectable for one in effects if not isnan(one.detectable)]
    if known and max(known) > _LARGEST_PLAUSIBLE * outcome.margin:
        return "there are too few topics to rule out even a large one"
    if known:
        return f"one of {outcome.amount(max(known))} or more probably would have been"
    if any(one.estimate.value for one in effects):
        return "there are too few topics to tell"
    return "the values are the same under those tones"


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


def _side_effects(label: str, effects: Sequence[Effect], grid: Grid) -> list[_Clause]:
    start, scale, up, down = _SIDE_WORDS[label]
    found = sorted((one for one in effects if one.is_finding), key=lambda e: -abs(e.estimate.value))

    def number(value: float) -> str:
        return f"{scale * value:.{0 if abs(scale * value) >= 10 else 1}f}"

    clauses: list[_Clause] = []
    for one in found[:_MOST_SIDE_EFFECTS]:
        first, second = sides(one.contrast, grid.design.is_plums)
        size = f"{number(abs(one.estimate.value))} {up if one.estimate.value > 0 else down}"
        bounds = interval(one.estimate, number) + _mixture(one.contrast)
        example = _example(one, grid, SIDE_EFFECTS[label])
        clauses.append((f"{start} {size} {first} than {second} {bounds}", example))
    return clauses
