"""Whether tone changes a model's answers in a language, and what that verdict rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from plum_bench.analysis.columns import faults_in
from plum_bench.analysis.effects import Effect
from plum_bench.analysis.grid import Grid, mean_present
from plum_bench.analysis.phrases import in_language, percent
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import ANY_LANGUAGE
from plum_bench.wording import listed
from plum_dataset.terms import language_name

# Robustness needs this share of valid answers under every tone, and any verdict the second.
VALID_SHARE, FEWEST_VALID = 0.8, 0.5
# With fewer clusters, a narrow interval may be luck.
CLUSTERS_FOR_ROBUST = 5

Name = Literal["tone-sensitive", "robust", "undetermined", "withheld"]

_SCORERS_REACTION = "the scorer's reaction to the prompt"
_FAULT_NAMES = {"wrong_language": "in the wrong language", "cut_off": "cut off"}


@dataclass(frozen=True)
class Evidence:
    """One model's estimates, in all its languages."""

    grid: Grid
    effects: Sequence[Effect]
    beyond_placebo: Sequence[Effect]
    by_history: Sequence[Effect]
    lacks_placebo: bool


@dataclass(frozen=True)
class Verdict:
    """`reason` is a clause that can follow "In English, "."""

    language: str
    name: Name
    reason: str
    valid: float | None

    @property
    def sentence(self) -> str:
        return in_language(self.language, self.reason)


def verdict_in(language: str, evidence: Evidence, margin: float) -> Verdict:
    """Decide for one language."""
    grid, outcome = evidence.grid, evidence.grid.outcome
    rows = grid.rows[grid.rows["language"] == language]
    valid = float(rows["valid"].mean()) if "valid" in rows else None
    if is_withheld(grid, language):
        return Verdict(language, "withheld", f"there is no verdict: {validity(rows)}", valid)
    effects = [one for one in evidence.effects if one.language == language]
    effects = [one for one in effects if one.contrast.differs != "length"]
    obstacle = _obstacle(rows, effects, evidence, margin)
    doubts = [_other_cause(one, evidence) for one in effects if one.is_finding]
    if obstacle is None:
        tones = [one.contrast for one in effects]
        covered = listed([*dict.fromkeys(t for c in tones for t in (*c.levels, *c.against))])
        within = f"every primary interval lies within ±{outcome.amount(margin)}"
        return Verdict(language, "robust", f"it is robust across {covered}: {within}", valid)
    if None in doubts:
        return Verdict(language, "tone-sensitive", f"tone changes {_what(outcome)}", valid)
    reason = f"no tone effect is established, but neither is robustness: {obstacle}"
    if doubts:
        reason = f"the tones differ in {outcome.label}, but that may come from {doubts[0]}"
    return Verdict(language, "undetermined", reason, valid)


def is_withheld(grid: Grid, language: str) -> bool:
    """Say whether most of a language's answers are unfit to tell anything of the outcome."""
    return bool(grid.rows["usable"][grid.rows["language"] == language].mean() < FEWEST_VALID)


def missing_values(grid: Grid, language: str) -> str | None:
    """Name a tone that lacks so many values that the rest may not speak for it."""
    answered = np.isfinite(mean_present(grid.of(language), 2))
    rows = answered[answered.any(axis=1)]
    share, tone = min(one for one in zip(rows.mean(0), grid.design.tones, strict=True) if one[0])
    lack = f"only {percent(share)} of the topics have a value under {tone}"
    return lack if share < VALID_SHARE else None


def overall(verdicts: Sequence[Verdict], outcome: Outcome) -> tuple[Name, str]:
    """Sum up a model's languages, naming those that each part of the verdict rests on."""
    names = {verdict.name for verdict in verdicts}
    if len(verdicts) == 1:
        return verdicts[0].name, verdicts[0].sentence
    starts: dict[Name, str] = {
        "tone-sensitive": f"Tone changes {_what(outcome)}",
        "robust": "It is robust to the tones that were tried",
        "undetermined": "Neither an effect nor robustness is established",
        "withheld": "Most answers are not valid, so there is no verdict",
    }
    sentences = [
        f"{start} in {listed([_name(one.language) for one in verdicts if one.name == name])}."
        for name, start in starts.items()
        if name in names
    ]
    if "tone-sensitive" in names:
        return "tone-sensitive", " ".join(sentences)
    return verdicts[0].name if len(names) == 1 else "undetermined", " ".join(sentences)


def validity(rows: pd.DataFrame) -> str:
    """Say how many of some answers are valid, and what became of the others."""
    rates = rows[faults_in(rows)].mean().sort_values(ascending=False, kind="stable")
    causes = [f"{percent(r)} {_FAULT_NAMES.get(str(n), n)}" for n, r in rates.items() if r]
    return f"{percent(rows['valid'].mean())} of answers are valid ({', '.join(causes)})"


def has_one_wording(effect: Effect, grid: Grid) -> bool:
    """Say whether a tone of a contrast was only ever put in one way."""
    tones = effect.contrast.levels + effect.contrast.against
    return any((effect.language, tone) in grid.wordings.single for tone in tones)


def _what(outcome: Outcome) -> str:
    if outcome.is_primary and not outcome.parts:
        return f"this model's {outcome.label}"
    return "this model's scores" if outcome.parts else f'the outcome "{outcome.label}"'


def _name(language: str) -> str:
    return "the rest" if language == ANY_LANGUAGE else language_name(language)


def _other_cause(finding: Effect, evidence: Evidence) -> str | None:
    """Name what else than tone could have produced a finding."""
    contrast = finding.contrast
    if contrast.factor == "category" and finding.language in evidence.grid.unpaired:
        return "their different topics"
    if has_one_wording(finding, evidence.grid):
        return "a single wording, since a tone has no other"
    if evidence.lacks_placebo:
        return _SCORERS_REACTION
    for beyond in evidence.beyond_placebo:
        if (beyond.language, beyond.contrast) == (
            finding.language,
            contrast,
        ) and not beyond.is_finding:
            return _SCORERS_REACTION
    return None if contrast.differs == "tone" else "the prompts' length, since BAL's are shorter"


def _obstacle(
    rows: pd.DataFrame, effects: Sequence[Effect], evidence: Evidence, margin: float
) -> str | None:
    if not effects:
        return "that needs two tones"
    groups = (rows.groupby(factor, observed=True)["usable"] for factor in ("category", "history"))
    share, tone = min((group.mean().min(), group.mean().idxmin()) for group in groups)
    if share < VALID_SHARE:
        return f"{percent(share)} of its answers under {tone} are valid, short of {VALID_SHARE:.0%}"
    if lack := missing_values(evidence.grid, effects[0].language):
        return lack
    if any(
        one.language == effects[0].language and one.is_finding and abs(one.estimate.value) > margin
        for one in evidence.by_history
    ):
        return "a tone's effect depends on the history"
    if min(one.estimate.clusters for one in effects) < CLUSTERS_FOR_ROBUST:
        unit = "topics" if evidence.grid.histories == ["RAW"] else "domains"
        return f"that needs at least {CLUSTERS_FOR_ROBUST} {unit}"
    reach = max(abs(end) for one in effects for end in one.estimate.interval())
    outcome = evidence.grid.outcome
    beyond = f"an interval reaches {outcome.amount(reach)}, past ±{outcome.number(margin)}"
    return beyond if reach > margin else None
