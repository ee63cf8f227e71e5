"""Finds the column that a user wants analysed, and describes it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from plum_bench.measures import measures_for
from plum_bench.measures.measure import Measure
from plum_bench.study.answer import DESIGN
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import PLACE, TOPIC_NAME, Study
from plum_dataset import PlumError

_SHARE_MARGIN = 0.01
PRIMARY_OUTCOMES = [
    one for measure in measures_for() for one in measure.outcomes() if one.is_primary
]


def outcome_of(study: Study, name: str | None, lower_is_better: bool = False) -> Outcome:
    """Return the named outcome, or by default the primary one that most answers have."""
    answers, measures = study.answers, measures_for()
    primary = [outcome.column for outcome in primary_outcomes(study)]
    column = next(iter(primary), "") if name is None else _column(study, str(name))
    if column not in answers or answers[column].isna().all():
        lack = "scores: run `plum score` on a file, or `plum rescore` on a run. Or"
        raise PlumError(
            f"it has no {lack if name is None else f'{name!r}:'} choose an --outcome among its "
            f"columns of numbers{_choices(study)}"
        )
    values = _values(answers, column, name or column)
    owner = next((one for one in measures if _is_of(one, column, answers)), None)
    declared = [one for one in (owner.outcomes() if owner else []) if one.column == column]
    label = next((old for old, new in study.renamed.items() if new == column), column)
    is_count = owner is not None and owner.columns[column] is int
    if declared:
        outcome = declared[0]
    elif values.isin((0, 1)).all() and not is_count:
        outcome = Outcome(column, label, _SHARE_MARGIN, is_share=True)
    else:
        outcome = Outcome(column, label, _margin(values, answers["model"]))
    outcome = replace(outcome, signature=owner.signature_column if owner else None)
    return replace(outcome, lower_is_better=True) if lower_is_better else outcome


def primary_outcomes(study: Study) -> list[Outcome]:
    """Return those that the study has values of, the one with the most first."""
    answers = study.answers
    signed = (one for one in PRIMARY_OUTCOMES if {one.column, one.signature} <= set(answers))
    counts = {outcome: answers[outcome.column].count() for outcome in signed}
    return sorted(filter(counts.get, counts), key=lambda outcome: -counts[outcome])


def outcomes_beside(study: Study) -> list[Outcome]:
    """Return the other primary outcomes, where every model has them under one signature."""
    by_model = study.answers.groupby("model")
    return [
        outcome
        for outcome in primary_outcomes(study)[1:]
        if study.answers[outcome.signature].nunique() == 1
        and by_model[outcome.column].count().all()
    ]


def _is_of(measure: Measure, column: str, answers: pd.DataFrame) -> bool:
    return column in measure.columns and measure.signature_column in answers


def _column(study: Study, name: str) -> str:
    columns = {str(column): str(column) for column in study.answers} | dict(study.renamed)
    alike = [
        new for old, new in columns.items() if old.strip().casefold() == name.strip().casefold()
    ]
    return columns.get(name) or next(iter(alike), name)


def _values(answers: pd.DataFrame, column: str, name: str) -> "pd.Series[float]":
    cells = answers[column].dropna()
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    if unfit := list(cells.index[~np.isfinite(values)]):
        row = answers.loc[unfit[0]]
        place = row[PLACE] if isinstance(row.get(PLACE), str) else row["id"]
        raise PlumError(
            f"{place} (topic {str(row.get(TOPIC_NAME, row['number']))[:40]!r}): {name} is "
            f"{str(row[column])[:40]!r}, which is not plainly a number, or true or false"
        )
    return values


def _margin(values: "pd.Series[float]", models: "pd.Series[str]") -> float:
    """A tenth of the spread, as a round figure. Neither outliers nor another model may widen it."""
    spreads = [
        own.clip(*own.quantile([0.05, 0.95])).std(ddof=0) or own.std(ddof=0)
        for _, own in values.groupby(models)
    ]
    size = values.abs().max()
    least = min((one for one in spreads if one > 1e-9 * size), default=size or 1)
    return float(f"{least / 10:.1g}")


def _choices(study: Study) -> str:
    numeric = study.answers.select_dtypes(["number", "bool"]).dropna(axis=1, how="all")
    known_as = {new: old for old, new in study.renamed.items()}
    names = [known_as.get(name, name) for name in numeric.columns if name not in DESIGN]
    return f": {', '.join(map(str, names[:20]))}" if names else ", of which it has none"
