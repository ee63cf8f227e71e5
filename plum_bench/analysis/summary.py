"""Every number that a report shows, as a function of a study and an outcome."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import nan

import numpy as np
import pandas as pd

from plum_bench.analysis import effects
from plum_bench.analysis.caveats import caveats
from plum_bench.analysis.columns import FAULTS, UNREADABLE, grids_of, one_signature
from plum_bench.analysis.comparisons import compare, tabulate
from plum_bench.analysis.design import Design
from plum_bench.analysis.effects import Effect
from plum_bench.analysis.findings import Finding, findings
from plum_bench.analysis.flips import flips
from plum_bench.analysis.grid import VALUE, Grid, mean_present
from plum_bench.analysis.means import balanced_cells, margins
from plum_bench.analysis.sensitivity import sensitivity
from plum_bench.analysis.verdicts import Evidence, Name, Verdict, overall, verdict_in
from plum_bench.rows import Row, Rows, as_json, records
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import Model, Study
from plum_bench.wording import counted
from plum_dataset import PlumError

RATES = ("valid", *FAULTS, UNREADABLE)
# What a report keeps of its other primary outcomes.
TABLES_BESIDE = ("effects", "verdicts", "category_means")
_TOLD_BESIDE = ("signature", "margin", "findings")

_UNLIKE_SELECTIONS = (
    "The models do not have the same answers, so their means cannot be set side by side. "
    "Comparisons and the tables of means use only the topics that they share."
)


@dataclass(frozen=True)
class ModelSummary:
    """What was found of one model."""

    name: str
    verdict: Name
    sentence: str
    verdicts: list[Verdict]
    effects: list[Effect]
    findings: list[Finding]
    topics: int
    answers: int
    mean: float
    # The tone with the worst mean, and that mean.
    worst: tuple[str, float] | None
    valid: float | None


@dataclass(frozen=True)
class Summary:
    """`tables` holds, by name and with JSON's types, each table that a report lays out."""

    outcome: Outcome
    design: Design
    signature: str | None
    margin: float
    notes: list[str]
    models: list[ModelSummary]
    comparison_findings: list[str]
    tables: Mapping[str, Rows]
    # The other primary outcomes, in brief. `tables` has their main ones too, under their names.
    beside: Sequence["Summary"] = ()

    def document(self) -> dict[str, object]:
        """Return the contents of `summary.json`."""
        document: dict[str, object] = {
            "outcome": self.outcome.column if self.signature else self.outcome.label,
            "is_share": self.outcome.is_share,
            "signature": self.signature,
            "margin": self.margin,
            "notes": self.notes,
            "findings": {m.name: [one.sentence for one in m.findings] for m in self.models},
            "comparison_findings": self.comparison_findings,
            **self.tables,
        }
        for beside in self.beside:
            told = beside.document()
            document |= {f"{beside.outcome.column}_{name}": told[name] for name in _TOLD_BESIDE}
        return document


def summarize(
    study: Study,
    outcome: Outcome,
    baseline: str | None = None,
    margin: float | None = None,
    beside: Sequence[Outcome] = (),
) -> Summary:
    """Analyse each model of a study, and compare them."""
    margin = checked_margin(margin, outcome)
    grids = grids_of(study, outcome, baseline)
    design = next(iter(grids.values())).design
    models, tables = _of_models(study, grids, margin, in_brief=False)
    tables["comparisons"], compared = tabulate(compare(grids), outcome)
    cells = balanced_cells(grids)
    tables |= margins(cells, design.tones)
    if design.is_plums and outcome.parts:
        from plum_bench.analysis.paper import paper_tables

        tables |= paper_tables(cells, grids)
    others = [_in_brief(study, one, baseline) for one in beside]
    tables |= {f"{one.outcome.column}_{n}": one.tables[n] for one in others for n in TABLES_BESIDE}
    signature, notes = one_signature(study, outcome), _notes(study, outcome, grids)
    return Summary(
        outcome, design, signature, margin, notes, models, compared, as_json(tables), others
    )


def _in_brief(study: Study, outcome: Outcome, baseline: str | None) -> Summary:
    """Find the primary effects and the verdicts, in a Holm family of their own."""
    grids = grids_of(study, outcome, baseline)
    design = next(iter(grids.values())).design
    models, tables = _of_models(study, grids, outcome.margin, in_brief=True)
    tables |= margins(balanced_cells(grids), design.tones)
    signature = one_signature(study, outcome)
    return Summary(outcome, design, signature, outcome.margin, [], models, [], as_json(tables))


def _of_models(
    study: Study, grids: Mapping[str, Grid], margin: float, in_brief: bool
) -> tuple[list[ModelSummary], dict[str, Rows]]:
    models, tables = [], defaultdict[str, Rows](list)
    for model in study.models:
        summary, own = _of_model(model, grids[model.name], margin, in_brief)
        models.append(summary)
        for name, rows in own.items():
            tables[name] += [{"model": model.name} | row for row in rows]
    return models, tables


def checked_margin(margin: float | None, outcome: Outcome) -> float:
    """Return the margin that was given, or the outcome's own."""
    if margin is None:
        return outcome.margin
    if not 0 <= margin < (1 if outcome.is_share or outcome.parts else np.inf):
        hint = ", so 2 percentage points are 0.02" if outcome.is_share else ""
        raise PlumError(f"--margin {margin:g} is out of range: it is in the outcome's units{hint}")
    return margin


def _of_model(
    of: Model, grid: Grid, margin: float, in_brief: bool
) -> tuple[ModelSummary, dict[str, Rows]]:
    outcome, rows = grid.outcome, grid.rows
    primary, beyond = effects.primary(grid), effects.beyond_placebo(grid)
    by_history = effects.by_history(grid)
    side_effects = {} if in_brief else effects.side_effects(grid)
    interactions = [effect for _, effect in by_history]
    lacks_placebo = of.lacks_placebo and bool(outcome.parts)
    evidence = Evidence(grid, primary, beyond, interactions, lacks_placebo)
    verdicts = [verdict_in(language, evidence, margin) for language in grid.languages]
    told = findings(evidence, verdicts, side_effects) + (
        [] if in_brief else caveats(grid, verdicts)
    )
    model = ModelSummary(
        of.name,
        *overall(verdicts, outcome),
        verdicts,
        primary,
        sorted(told, key=lambda one: grid.languages.index(one.language)),
        topics=rows["number"].nunique(),
        answers=len(rows),
        mean=rows[VALUE].mean(),
        worst=_worst_tone(grid),
        valid=rows["valid"].mean() if "valid" in rows else None,
    )
    tables = {
        "models": [_model_row(model, grid)],
        "verdicts": [
            {"language": v.language, "verdict": v.name, "valid": v.valid, "sentence": v.sentence}
            for v in verdicts
        ],
        "effects": [_effect_row(effect, evidence) for effect in primary],
    }
    if in_brief:
        return model, tables
    whole = mean_present(grid.balanced(), 0)
    factors = grid.design.factors.items()
    return model, tables | {
        "beyond_placebo": [effect.row() for effect in beyond],
        "languages": _means(grid, ["language"]),
        "cells": [
            row | {f"{outcome.key}_of_whole_topics": whole[*(v.index(row[n]) for n, v in factors)]}
            for row in _means(grid, list(grid.design.factors))
        ],
        "unreadable": _means(grid, ["language", "category"]) if outcome.unread in rows else [],
        "flips": flips(grid),
        "sensitivity": sensitivity(grid),
        "components": effects.by_component(grid),
        "adjusted": effects.adjusted(grid),
        "side_effects": effects.rows_by_outcome(side_effects),
        "against_raw": effects.against_raw(grid),
        "by_language": effects.by_language(grid),
        "by_history": [effect.row(between=histories.name) for histories, effect in by_history],
    }


def _model_row(model: ModelSummary, grid: Grid) -> Row:
    key, (tone, lowest) = grid.outcome.key, model.worst or (None, None)
    return {
        "verdict": model.verdict,
        "languages": " ".join(grid.languages),
        "topics": model.topics,
        "answers": model.answers,
        key: model.mean,
        "worst_tone": tone,
        f"worst_{key}": lowest,
        "valid": model.valid,
        "sentence": model.sentence,
    }


def _effect_row(effect: Effect, evidence: Evidence) -> Row:
    grid, pair = evidence.grid, (effect.language, effect.contrast)
    row = effect.row() | {"finding": effect.is_finding, "detectable": effect.detectable}
    if evidence.beyond_placebo:
        has_own = any((one.language, one.contrast) == pair for one in evidence.beyond_placebo)
        row["placebo"] = grid.effect(*pair, "placebo").value if has_own else nan
    outcome = grid.outcome.column if grid.outcome.signature else grid.outcome.label
    return row | {"differs_in": effect.contrast.differs, "outcome": outcome}


def _worst_tone(grid: Grid) -> tuple[str, float] | None:
    # Languages count equally, as in the paper's tables, if they have every tone that was run.
    by_language = mean_present(grid.balanced(), (0, 3))
    lacking = np.isnan(by_language[:, np.isin(grid.design.tones, grid.tones)]).any(1)
    by_tone = mean_present(by_language[~lacking], 0)
    if np.isnan(by_tone).all():
        return None
    place = int(np.nanargmax(by_tone) if grid.outcome.lower_is_better else np.nanargmin(by_tone))
    return grid.design.tones[place], float(by_tone[place])


def _means(grid: Grid, by: list[str]) -> Rows:
    groups = grid.rows.groupby(by, observed=True)
    wanted = VALUE, *grid.outcome.parts, grid.outcome.factor, "words", *RATES
    columns = [name for name in wanted if name and name in grid.rows]
    means = groups[columns].mean().rename(columns={VALUE: grid.outcome.key})
    means.insert(0, "answers", groups.size())
    return records(means.reset_index())


def _notes(study: Study, outcome: Outcome, grids: Mapping[str, Grid]) -> list[str]:
    answers, notes = study.answers, []
    is_absent = answers[outcome.column].isna()
    if outcome.skips_topics:
        is_absent &= ~is_absent.groupby([answers["language"], answers["topic"]]).transform("all")
    absent = answers[is_absent]
    for model in study.models:
        remarks = list(model.notes)
        tones: pd.Series[int] = absent["category"][absent["model"] == model.name].value_counts(
            sort=False
        )
        if len(tones):
            by_tone = ", ".join(f"{count:,} under {tone}" for tone, count in tones.items())
            remarks.append(
                f"has no {outcome.label} for {counted(tones.sum(), 'answer')}: {by_tone}"
            )
        if model.lacks_placebo and outcome.parts:
            remarks.append(
                "has no placebo for its present labels, so a difference may come from the scorer's "
                "reaction to the prompts: score it again, as one file"
            )
        notes += [f"{model.name} {remark}." for remark in remarks]
    lacking = [np.isnan(grid.means()) for grid in grids.values()]
    unlike = [_UNLIKE_SELECTIONS] if any((one != lacking[0]).any() for one in lacking) else []
    if unlike and (np.sum(np.logical_not(lacking), axis=0) < 2).all():
        unlike = ["The models have no topic and tone in common, so they are not compared."]
    return [*notes, *study.notes, *unlike]
