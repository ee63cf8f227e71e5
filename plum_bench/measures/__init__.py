"""The measures. To add one, write a `Measure` and name it in `OTHERS`."""

from collections.abc import Collection

from plum_bench.measures.correct import Correct
from plum_bench.measures.cqs import Cqs
from plum_bench.measures.facts import Facts
from plum_bench.measures.flags import Flags
from plum_bench.measures.measure import Measure
from plum_bench.study.answer import Answer
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES, Profile

OTHERS: tuple[type[Measure], ...] = (Flags, Correct, Facts)


def measures_for(profile: Profile = PROFILES[DEFAULT_PROFILE]) -> list[Measure]:
    """Return CQS under this profile, and then every other measure. No model is loaded yet."""
    return [Cqs(profile), *(measure() for measure in OTHERS)]


def needed_for(answers: Collection[Answer]) -> list[str]:
    """Name the measures that cover any of these answers, so that no other's models are loaded."""
    return [measure.name for measure in measures_for() if any(map(measure.covers, answers))]
