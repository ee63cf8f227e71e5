"""A finding must hold over wordings as well as over questions."""

import numpy as np
import pytest
from scipy import stats

from plum_bench.analysis.estimate import mean_of
from plum_bench.analysis.power import FRAME_SPREAD, detectable
from scripts.check_frames import World, rates

ENGLISH = ("en",)


@pytest.mark.parametrize("frames", [(24,) * 5, (3, 4, 5, 6, 7)], ids=["in step", "unequal"])
def test_frames_that_differ_are_no_effect_of_tone(frames):
    found = rates(World(frames=frames, languages=ENGLISH, frame_spread=0.12), 100)
    assert found["any_effect"] <= 0.06 and found["usual_test"] > 0.12


def test_the_stated_power_is_reached():
    effect = detectable(300, 24, (2, 2), 5, 0.25)
    world = World(languages=ENGLISH, frame_spread=FRAME_SPREAD, effect=effect)
    assert 0.68 < rates(world, 100)["headline"] < 0.9


def test_where_frames_matter_it_is_a_t_test_on_their_means():
    rng, frames = np.random.default_rng(0), np.arange(240) % 24
    values = rng.normal(0, 1, 24)[frames] + rng.normal(0.3, 1, 240)
    estimate = mean_of(values, np.arange(240), frames=[frames])
    expected = stats.ttest_1samp(values.reshape(10, 24).mean(0), 0)
    assert (estimate.p, estimate.df) == pytest.approx((expected.pvalue, 23))
