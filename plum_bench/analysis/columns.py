"""From a study to each model's grid, with the columns that the analysis derives."""

from dataclasses import replace

import numpy as np
import pandas as pd

from plum_bench.analysis.design import design_of
from plum_bench.analysis.grid import RETEST, VALUE, Grid
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import Study, retests_of
from plum_dataset import PlumError

# What keeps an answer from being valid.
FAULTS = ("refused", "cut_off", "empty", "filtered", "wrong_language")
UNREADABLE = "unreadable"


def grids_of(study: Study, outcome: Outcome, baseline: str | None = None) -> dict[str, Grid]:
    """Return a grid per model, of the answers that have a value."""
    one_signature(study, outcome)
    # The `paper` profile, or an earlier release, may have fewer than today's default.
    outcome = replace(outcome, parts=tuple(one for one in outcome.parts if one in study.answers))
    every = _without_retests(_derived(study.answers, outcome), retests_of(study.answers))
    rows = every.dropna(subset=VALUE)
    if lacking := [m.name for m in study.models if m.name not in set(rows["model"].unique())]:
        raise PlumError(f"no answer of {lacking[0][:60]!r} has a value for {outcome.label}")
    design = design_of(every, baseline)  # A missing value must not change the order of the tones.
    rows = rows.astype({n: pd.CategoricalDtype(list(v)) for n, v in design.factors.items()})
    return {
        str(name): Grid(own, design, outcome) for name, own in rows.groupby("model", sort=False)
    }


def one_signature(study: Study, outcome: Outcome) -> str | None:
    """Return the outcome's signature, if it is a measure's. Unlike ones are never pooled."""
    if outcome.signature is None:
        return None
    signed = study.answers[["model", outcome.signature]].dropna()
    (model, signature), *others = signed.drop_duplicates(outcome.signature).to_numpy().tolist()
    if others:
        parts, other_parts = signature.split("|"), others[0][1].split("|")
        own = next((part for part in parts if part not in other_parts), "less")
        other = next((part for part in other_parts if part not in parts), "less")
        raise PlumError(
            f"scores with different signatures cannot be compared: {model} has {own} and "
            f"{others[0][0]} has {other}. Score both alike, with `plum rescore` or `plum score`"
        )
    return str(signature)


def _derived(answers: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """A column that the study lacks is left out, and so is whatever is derived from it."""
    rows = answers[["model", "language", "category", "history", "number", "topic"]].copy()
    value = rows[VALUE] = _floats(answers[outcome.column])
    if "frame" in answers:
        rows["frame"] = answers["frame"]
    for name in (*outcome.parts, outcome.factor, "words", outcome.unread):
        if name and name in answers:
            rows[name] = _floats(answers[name])
    rows["usable"] = True
    if answers["status"].notna().any():
        for name in FAULTS:
            flagged = _floats(answers[name]) > 0 if name in answers else False
            rows[name] = (answers["status"] == name) | flagged
        rows["valid"] = ~rows[faults_in(rows)].any(axis=1)
        # An outcome that counts the faults themselves is spoilt only by having no text to judge.
        has_text = ~(rows["empty"] | rows["filtered"])
        rows["usable"] = has_text if outcome.column in FAULTS else rows["valid"]
        rows["of_whole_answers"] = value.mask(rows["refused"] | rows["cut_off"])
    if outcome.unread in rows:
        rows["of_read_answers"] = value.mask(rows[outcome.unread] > 0)
    if "words" in rows:
        rows["log_words"] = np.log1p(rows["words"])
        rows["log_words_squared"] = rows["log_words"] ** 2
    if outcome.history_part:
        others = [name for name in outcome.parts if name != outcome.history_part]
        rows["without_history_part"] = rows[others].mean(axis=1) * rows.get(outcome.factor, 1)
    if outcome.placebo in answers:
        rows["placebo"] = _floats(answers[outcome.placebo])
        rows["beyond_placebo"] = value - rows["placebo"]
    return rows


def faults_in(rows: pd.DataFrame) -> list[str]:
    """Name the columns that keep an answer from being valid."""
    return [name for name in (*FAULTS, UNREADABLE) if name in rows]


def _without_retests(rows: pd.DataFrame, is_retest: "pd.Series[bool]") -> pd.DataFrame:
    """A second asking shares its frame with other questions, so it stays out of every effect."""
    if not is_retest.any():
        return rows
    cell = ["model", "language", "category", "history", "number"]
    again = rows[is_retest].groupby(cell)[VALUE].mean().rename(RETEST)
    return rows[~is_retest].join(again, on=cell)


def _floats(column: "pd.Series[float]") -> "pd.Series[float]":
    return pd.Series(column.to_numpy(np.float64, na_value=np.nan), column.index)
