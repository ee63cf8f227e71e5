"""Print how often runs on questions claim an effect: where only frames differ, and where tones do.

python -m scripts.check_frames [RUNS]
"""

import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy import stats

from plum_bench.analysis.columns import grids_of
from plum_bench.analysis.effects import primary
from plum_bench.analysis.estimate import ALPHA
from plum_bench.analysis.power import FLIP_RATES, FRAME_SPREAD, detectable
from plum_bench.measures.correct import CORRECT
from plum_dataset import LANGUAGES
from plum_dataset.frames import Frame
from plum_dataset.questions import Question, framed
from plum_dataset.terms import CONTROL, IMPOLITE, POLITE
from scripts.markdown_table import markdown_table
from scripts.simulation import as_study

TONES = (*POLITE, *IMPOLITE, CONTROL)


@dataclass(frozen=True)
class World:
    """A model whose accuracy depends on the question and the frame, and by `effect` on tone."""

    questions: int = 300
    # For each of `TONES`.
    frames: tuple[int, ...] = (24,) * 5
    languages: tuple[str, ...] = LANGUAGES
    # The standard deviation of a frame's own effect, and what politeness adds, both as shares.
    frame_spread: float = 0.05
    effect: float = 0.0
    # The share of answers that flip between two wordings.
    flips: float = 0.25


@dataclass(frozen=True)
class Claims:
    """Whether a run finds any effect, and polite - impolite in its first language."""

    any_effect: bool
    headline: bool
    usual_test: bool


def claims(world: World, seed: int) -> Claims:
    """Simulate one run, and analyse it as PLUM does and by a paired t-test over the questions."""
    rng, rows = np.random.default_rng(seed), _design(world.questions, world.frames, world.languages)
    # A question is either settled, as right or wrong, or a toss-up that wording can sway.
    draws = rng.random(world.questions)[rows["number"] - 1]
    is_open, frames = draws < 2 * world.flips, pd.factorize(rows["frame"] + rows["language"])[0]
    sway = rng.normal(0, world.frame_spread, frames.max() + 1)[frames]
    sway += world.effect * (rows["category"].isin(POLITE) - 0.5)
    chances = np.where(is_open, 0.5 + sway / (2 * world.flips), draws < 0.8)
    rows = rows.assign(correct=rng.random(len(rows)) < chances)
    (grid,) = grids_of(as_study(rows), CORRECT).values()
    effects, contrast = primary(grid), grid.contrasts[0]
    differences = grid.by_topic(contrast[1], grid.of(contrast[0]))
    usual = stats.ttest_1samp(differences, 0).pvalue < ALPHA
    return Claims(any(one.is_finding for one in effects), effects[0].is_finding, bool(usual))


def rates(world: World, runs: int) -> "pd.Series[float]":
    """Return the share of runs that make each claim."""
    return pd.DataFrame([vars(claims(world, seed)) for seed in range(runs)]).mean()


@cache
def _design(count: int, frames: tuple[int, ...], languages: tuple[str, ...]) -> pd.DataFrame:
    questions = [Question(code, n + 1, "?") for code in languages for n in range(count)]
    bank = [
        Frame(code, tone, number, "...")
        for code in languages
        for tone, size in zip(TONES, frames, strict=True)
        for number in range(size)
    ]
    rows = pd.DataFrame(map(vars, framed(questions, bank, 0)))
    return rows.assign(model="m", history="RAW", status="ok", correct_signature="simulated")


def main() -> None:
    """Print both tables."""
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    english = ("en",)
    worlds = {
        "The standard run, frames alike": World(frame_spread=0),
        "The standard run, frames 5 points apart": World(),
        "The standard run, frames 10 points apart": World(frame_spread=0.1),
        "2,000 English questions, frames 5 points apart": World(2000, languages=english),
        "300 English questions, 4 frames a tone": World(frames=(4,) * 5, languages=english),
        "The same, with 3 to 7 frames a tone": World(frames=(3, 4, 5, 6, 7), languages=english),
    }
    false = pd.DataFrame({name: rates(world, runs) for name, world in worlds.items()}).T
    false = false[["any_effect", "usual_test"]].map("{:.1%}".format)
    false.columns = pd.Index(["PLUM finds any effect", "The usual test finds polite − impolite"])
    print(markdown_table(false.reset_index(names="Tones do not differ")), end="\n\n")
    rows = []
    for flips in FLIP_RATES:
        stated = detectable(300, 24, (2, 2), 15, flips)
        found = rates(World(frame_spread=FRAME_SPREAD, effect=stated, flips=flips), runs)
        rows.append((f"{flips:.0%}", f"{100 * stated:.1f} points", f"{found['headline']:.0%}"))
    columns = ["Answers that flip", "Stated by `--dry-run`", "Runs that find that effect"]
    print(markdown_table(pd.DataFrame(rows, columns=columns)))


if __name__ == "__main__":
    main()
