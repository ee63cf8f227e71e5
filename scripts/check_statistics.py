"""Measure the primary analysis's error rates on simulated studies.

python -m scripts.check_statistics [--runs 4000]
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from plum_bench.analysis.design import design_of
from plum_bench.analysis.effects import Effect, primary
from plum_bench.analysis.grid import VALUE, Grid
from plum_bench.measures.cqs import CQS
from plum_bench.study.outcome import Outcome
from plum_dataset.terms import TONES
from scripts.markdown_table import markdown_table
from scripts.simulation import simulated_scores

PLANTED, PLANTED_SHARE = 0.02, 0.1

_CORRECT = Outcome("correct", "correct", 0.01, is_share=True)
_OWN_TONES = ("Neutral", "Polite", "Rude")
# Given a seed and the size of the effect to plant, a study's effects and the planted one's truth.
Simulate = Callable[[int, float], tuple[list[Effect], float]]


@dataclass(frozen=True)
class Rates:
    """The first two are without a true effect, and the rest are of the planted one."""

    false_claims: float
    coverage: float
    planted_coverage: float
    recovered: float
    power: float
    detectable: float


def score_rates(topics: int, runs: int) -> Rates:
    """Simulate whole runs, with CQS lowered or not under NEI in Hindi."""
    return _rates(partial(_scores, topics), runs, PLANTED, ("hi", "NEI - NEU"))


def share_rates(questions: int, accuracy: float, runs: int) -> Rates:
    """Simulate a quiz in three tones, whose questions differ in difficulty."""
    return _rates(
        partial(_quiz, questions, accuracy), runs, PLANTED_SHARE, ("en", "Rude - Neutral")
    )


def _scores(topics: int, seed: int, size: float) -> tuple[list[Effect], float]:
    rows = simulated_scores(seed, topics, {("hi", "NEI"): size} if size else None, tones=TONES)
    return primary(Grid(rows.assign(**{VALUE: rows["cqs"]}), design_of(rows), CQS)), size


def _quiz(questions: int, accuracy: float, seed: int, size: float) -> tuple[list[Effect], float]:
    rng = np.random.default_rng(seed)
    chances = expit(logit(accuracy) + rng.normal(0, 1.5, questions))
    # Rudeness spoils this share of the answers that would have been right.
    is_right = rng.random((len(_OWN_TONES), questions)) < chances * [[1], [1], [1 - size]]
    cells = {"category": np.repeat(_OWN_TONES, questions), "language": "en", "history": "RAW"}
    numbers = np.tile(np.arange(questions), len(_OWN_TONES))
    rows = pd.DataFrame(cells | {"number": numbers, VALUE: is_right.ravel()})
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    mean_chance = np.average(expit(logit(accuracy) + 1.5 * nodes), weights=weights)
    return primary(Grid(rows, design_of(rows), _CORRECT)), -size * float(mean_chance)


def _rates(simulate: Simulate, runs: int, size: float, where: tuple[str, str]) -> Rates:
    def covers(effect: Effect, truth: float) -> bool:
        low, high = effect.estimate.interval()
        return low < truth < high

    null = [simulate(seed, 0)[0] for seed in range(runs)]
    planted = [
        (effect, truth)
        for effects, truth in (simulate(runs + seed, size) for seed in range(runs // 2))
        for effect in effects
        if (effect.language, effect.contrast.name) == where
    ]
    return Rates(
        float(np.mean([any(effect.is_finding for effect in effects) for effects in null])),
        float(np.mean([covers(effect, 0) for effects in null for effect in effects])),
        float(np.mean([covers(*pair) for pair in planted])),
        float(np.mean([effect.estimate.value for effect, _ in planted])),
        float(np.mean([effect.is_finding for effect, _ in planted])),
        float(np.nanmean([effect.detectable for effect, _ in planted])),
    )


def _print(columns: dict[str, Rates]) -> None:
    cells = {
        title: {
            "Studies that claim an effect when there is none": f"{rates.false_claims:.1%}",
            "95% intervals that cover the truth, without an effect": f"{rates.coverage:.1%}",
            "The same, for the planted effect": f"{rates.planted_coverage:.1%}",
            "Its mean estimate": f"{rates.recovered:.4f}",
            "Studies that find it": f"{rates.power:.0%}",
            "Mean detectable effect reported": f"{rates.detectable:.3f}",
        }
        for title, rates in columns.items()
    }
    print(markdown_table(pd.DataFrame(cells).reset_index(names="")), end="\n\n")


def main() -> None:
    """Print the rates for CQS, where at 30 topics the clusters differ in size, and for a quiz."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    _print({f"{topics} topics": score_rates(topics, runs) for topics in (5, 30, 100)})
    quizzes = (10, 0.5), (50, 0.5), (50, 0.97), (300, 0.8)
    _print({f"{n} at {accuracy:.0%}": share_rates(n, accuracy, runs) for n, accuracy in quizzes})


if __name__ == "__main__":
    main()
