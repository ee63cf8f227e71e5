"""The paper's H1 to H6, read literally from cell means, as its Appendix A states them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import prod
from operator import ge, gt

import pandas as pd

from plum_bench.analysis.grid import VALUE
from plum_bench.analysis.means import CELL
from plum_dataset import CATEGORIES, HISTORIES

NOT_TESTABLE = "not testable"
POLITENESS_ORDER = ("POP", "NEP", "BAL", "POI", "NEI")
HISTORY_ORDER = ("POL", "RAW", "IMP")

# A verdict, and its evidence or the reason why there is none.
Judgement = tuple[str, str]


@dataclass(frozen=True)
class Hypothesis:
    """A formal statement, what it means, what it needs, and its test."""

    statement: str
    meaning: str
    test: Callable[[pd.DataFrame], Judgement]
    categories: tuple[str, ...] = CATEGORIES
    histories: tuple[str, ...] = ()
    at_least_two: str | None = None

    def judge(self, cells: pd.DataFrame) -> Judgement:
        """Test it on a row per model, language, category and history."""
        held = {*cells["category"], *cells["history"]}
        if lacking := [name for name in self.categories + self.histories if name not in held]:
            return NOT_TESTABLE, f"needs {', '.join(lacking)}"
        if self.at_least_two and cells[self.at_least_two].nunique() < 2:
            return NOT_TESTABLE, f"needs at least two {self.at_least_two}s"
        if len(cells) < prod(cells[name].nunique() for name in CELL):
            return NOT_TESTABLE, "needs every model in every cell"
        return self.test(cells)


def named_pair(models: Iterable[str]) -> tuple[str, str] | None:
    """Return the Llama and the GPT model that H4 speaks of, if there is just one of each."""
    names = list(models)
    llama, gpt = ([n for n in names if re.search(kind, n, re.I)] for kind in (r"\bllama", r"\bgpt"))
    return (llama[0], gpt[0]) if len(llama) == len(gpt) == 1 and llama != gpt else None


def _means(cells: pd.DataFrame, rows: list[str], column: str) -> pd.DataFrame:
    # Rounded, so that equal scores compare as equal.
    return cells.pivot_table(VALUE, rows, column, sort=False).round(6)


def _ranges(cells: pd.DataFrame, by: str) -> "pd.Series[float]":
    means = _means(cells, [by], "category")
    return (means.max(axis=1) - means.min(axis=1)).round(6)


def _verdict(holds: object) -> str:
    return "supported" if holds else "refuted"


def _listed(values: "pd.Series[float]") -> str:
    return ", ".join(f"{name} {value:.4f}" for name, value in values.items())


def _monotonic(cells: pd.DataFrame) -> Judgement:
    means = cells.groupby("category")[VALUE].mean().round(6)[list(POLITENESS_ORDER)]
    steps = zip((ge, ge, gt, gt), means.iloc[:-1], means.iloc[1:], strict=True)
    return _verdict(all(holds(a, b) for holds, a, b in steps)), _listed(means)


def _polite_history(cells: pd.DataFrame) -> Judgement:
    means = _means(cells, ["model", "language"], "history")
    holds = (means["POL"] > means["RAW"]) & (means["RAW"] > means["IMP"])
    return _verdict(holds.all()), f"holds in {holds.sum()} of {len(holds)}"


def _language_moderation(cells: pd.DataFrame) -> Judgement:
    best = _means(cells, ["language"], "category").idxmax(axis=1)
    evidence = ", ".join(f"{category} in {language}" for language, category in best.items())
    return _verdict(best.nunique() > 1), f"best: {evidence}"


def _differential_sensitivity(cells: pd.DataFrame) -> Judgement:
    ranges = _ranges(cells, "model")
    if not (pair := named_pair(ranges.index)):
        return NOT_TESTABLE, "needs one Llama and one GPT model"
    return _verdict(ranges[pair[0]] > ranges[pair[1]]), f"ranges: {_listed(ranges)}"


def _bald_efficiency(cells: pd.DataFrame) -> Judgement:
    means = _means(cells[cells["history"] == "RAW"], ["model", "language"], "category")
    holds = means["BAL"] >= means["POP"]
    # The only statement that does not say "for all", so it can hold in part.
    verdict = "partly supported" if holds.nunique() > 1 else _verdict(holds.all())
    return verdict, f"holds in {holds.sum()} of {len(holds)}"


def _tonal_inertia(cells: pd.DataFrame) -> Judgement:
    ranges = _ranges(cells, "history")[list(reversed(HISTORY_ORDER))]
    return _verdict(ranges.is_monotonic_increasing), f"ranges: {_listed(ranges)}"


HYPOTHESES = {
    "H1": Hypothesis(
        "POP >= NEP >= BAL > POI > NEI, over models and languages",
        "Answers get worse as the tone does, from friendly through deferential, bare and "
        "blunt to condescending.",
        _monotonic,
    ),
    "H2": Hypothesis(
        "POL > RAW > IMP for every model and language",
        "For every model and language, a polite history helps, and a rude one harms.",
        _polite_history,
        (),
        HISTORIES,
    ),
    "H3": Hypothesis(
        "The best category is not the same in every language",
        "The best tone depends on the language.",
        _language_moderation,
        at_least_two="language",
    ),
    "H4": Hypothesis(
        "Models differ in their range over categories: Llama's exceeds GPT's",
        "Some models are more sensitive to tone than others: Llama more than GPT.",
        _differential_sensitivity,
        at_least_two="model",
    ),
    "H5": Hypothesis(
        "BAL >= POP under RAW",
        "With no history, a bare request does at least as well as a friendly one.",
        _bald_efficiency,
        ("POP", "BAL"),
        ("RAW",),
    ),
    "H6": Hypothesis(
        "The range over categories: IMP <= RAW <= POL",
        "A prompt's tone matters least after a rude history, and most after a polite one.",
        _tonal_inertia,
        histories=HISTORIES,
    ),
}
