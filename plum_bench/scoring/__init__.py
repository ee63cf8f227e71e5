"""Scoring for the commands: here or on a cluster, and saved as it goes."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Protocol

from plum_dataset.checkpoint import download
from plum_metric.profiles import Profile
from plum_metric.weights import BASE

if TYPE_CHECKING:
    import pandas as pd

    from plum_metric.inputs import Item


class Assessor(Protocol):
    """A profile, ready to score."""

    profile: Profile
    signature: str

    def assess(self, items: Sequence["Item"]) -> Iterator["pd.DataFrame"]:
        """Yield the items' scores and traits, in order, a chunk at a time."""


def open_assessor(profile: Profile, cluster: str | None = None) -> Assessor:
    """Load every model now, so that a missing one stops a command before any other work."""
    if cluster:
        from plum_bench.scoring.cluster import ClusterScorer

        return ClusterScorer(profile, cluster)

    from plum_metric.scorer import Scorer
    from plum_metric.traits import load_judge

    if not profile.tone_free:  # It has no judge of its own, and the flag for refusals needs one.
        download([*profile.models.values(), BASE])
        load_judge()
    return Scorer(profile)
