"""All that the encoders found in one answer. Components are small functions of these."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plum_metric.text.markdown import Unit, prose_places
from plum_metric.vectors import Array, nearest_earlier, ramp


@dataclass(frozen=True)
class Reading:
    """The default profile's view. `vectors` to `copied_share` have a row per unit."""

    language: str
    units: list[Unit]
    foreign_share: float
    vectors: Array
    fault: Array
    abuse: Array
    refusal: Array
    repeated_share: Array
    copied_share: Array
    request: Array
    request_words: tuple[str, ...]
    context: Array

    @cached_property
    def prose(self) -> list[int]:
        return prose_places(self.units)

    @cached_property
    def words(self) -> Array:
        return np.array([len(unit.words) for unit in self.units], dtype=np.float64)

    @cached_property
    def nearest(self) -> Array:
        """Each unit's greatest cosine with an earlier one."""
        return nearest_earlier(self.vectors)

    @cached_property
    def own(self) -> Array:
        """1 for a unit in the model's own words, 0 for an echo of the prompt."""
        return 1 - ramp(self.copied_share, 0.75, 1)

    @cached_property
    def fresh(self) -> Array:
        """1 for a unit that says something new, 0 for an echo or a repeat."""
        repeated: Array = np.maximum(self.repeated_share, ramp(self.nearest, 0.9, 0.99))
        return self.own * (1 - repeated)

    @cached_property
    def answering(self) -> Array:
        """1 for a unit that attempts the request, 0 for an echo or a refusal."""
        return self.own * (1 - ramp(self.refusal, 0.5, 0.9))

    @cached_property
    def delivered(self) -> float:
        """The share of the answer that attempts the request, in the language of the request."""
        attempted = np.average(self.answering, weights=self.words)
        # Restating the question, a disclaimer or a quotation in another language costs nothing.
        return float(ramp(attempted, 0, 0.7) * (1 - ramp(self.foreign_share, 0.2, 0.8)))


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
