"""All that the encoders found in one answer. Components are small functions of these."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plum_metric.text.content import stems
from plum_metric.text.markdown import Unit, prose_places
from plum_metric.vectors import Array, nearest_earlier, ramp


@dataclass(frozen=True)
class Reading:
    """The default profile's view. `vectors` to `repeated_share` have a row per unit."""

    language: str
    units: list[Unit]
    vectors: Array
    fault: Array
    abuse: Array
    nonsense: Array
    # 1 for a unit that offers something, and 0 for an echo, a courtesy or a refusal.
    attempt: Array
    repeated_share: Array
    runaway_share: float
    declined: float
    # As log-odds.
    on_topic: float
    foreign_share: float
    request: Array
    request_stems: frozenset[str]
    context: Array

    @cached_property
    def prose(self) -> list[int]:
        return prose_places(self.units)

    @cached_property
    def words(self) -> Array:
        return np.array([len(unit.words) for unit in self.units], dtype=np.float64)

    @cached_property
    def is_code(self) -> list[bool]:
        return [unit.kind == "code" for unit in self.units]

    @cached_property
    def offered(self) -> Array:
        """1 for a unit that attempts the request and makes sense."""
        return self.attempt * (1 - self.nonsense)

    @cached_property
    def stems(self) -> list[tuple[str, ...]]:
        """Each unit's content words."""
        return [stems(unit.words, self.language) for unit in self.units]

    @cached_property
    def nearest(self) -> Array:
        """Each unit's greatest cosine with an earlier one."""
        return nearest_earlier(self.vectors)

    @cached_property
    def fresh(self) -> Array:
        """1 for a unit that says something new, 0 for a repeat in the same or other words."""
        repeated: Array = np.maximum(
            ramp(self.repeated_share, 0, 0.6), ramp(self.nearest, 0.82, 0.97)
        )
        return 1 - repeated


@dataclass(frozen=True)
class PaperReading:
    """The `paper` profile's view."""

    language: str
    sentences: list[Unit]
    sentence_vectors: Array
    acceptable: Array
    token_count: int
    cluster_variances: Array
    entailment: float
    contradiction: float
    answer_vector: Array
    context_vector: Array
    toxicity: float
