"""How many questions flip between right and wrong with tone, and with the wording alone."""

import numpy as np

from plum_bench.analysis.grid import RETEST, Grid, mean_present
from plum_bench.rows import Rows
from plum_dataset.terms import neutral_among
from plum_metric.vectors import Array

ANOTHER_FRAME = "another neutral frame"


def flips(grid: Grid) -> Rows:
    """Count the flips from the neutral tone to each other one, and to its own second asking."""
    neutral = neutral_among(grid.tones)
    if not (grid.outcome.is_share and neutral and grid.has_retests):
        return []
    rows: Rows = []
    for language in grid.languages:
        by_tone = dict(zip(grid.design.tones, grid.of(language).swapaxes(0, 1), strict=True))
        plain = by_tone.pop(neutral)
        again = grid.of(language, RETEST)[:, grid.design.tones.index(neutral)]
        floor = np.add(*_changes(plain, again))
        for name, values in {ANOTHER_FRAME: again, **by_tone}.items():
            lost, won = _changes(plain, values)
            if np.isnan(lost).all():
                continue
            row = {
                "language": language,
                "to": name,
                "questions": int((~np.isnan(lost)).any(1).sum()),
            }
            shares = {"flipped": lost + won, "right_to_wrong": lost, "wrong_to_right": won}
            row |= {n: float(np.nanmean(mean_present(one, 1))) for n, one in shares.items()}
            if name != ANOTHER_FRAME:
                frames = grid.frames_of([language], [neutral, name])
                beyond = grid.estimate_of_share(lost + won - floor, frames=frames)
                low, high = beyond.interval()
                row |= {"beyond_wording": beyond.value, "low": low, "high": high}
            rows.append(row)
    return rows


def _changes(first: Array, second: Array) -> tuple[Array, Array]:
    """With repeats, a cell holds the chance of being right."""
    return first * (1 - second), (1 - first) * second
