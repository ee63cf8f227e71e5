"""Whether an answer is on the subject of its request: a logistic model of how near they are."""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import compress
from math import log1p

import numpy as np
from safetensors.numpy import load_file

from plum_metric.encoders.screen import Glance
from plum_metric.text.content import stems
from plum_metric.text.markdown import Unit, word_count
from plum_metric.text.words import words_of
from plum_metric.vectors import Array, ramp, sigmoid, unit_length
from plum_metric.weights import TOPIC_WEIGHTS


def on_topic(
    units: Sequence[Unit],
    attempt: Array,
    asked: Sequence[str],
    language: str,
    glances: Mapping[str, Glance],
) -> float:
    """Return the chance that an answer is to these turns, and not to some others."""
    fitted = _fitted()
    found = features(units, attempt, asked, language, glances, fitted["centre"])
    # A bare name or number is near nothing, and may be right if the request calls for one.
    is_bare = 1 - ramp(word_count(units), 4, 9)
    calls_for_one = ramp(sigmoid(request_features(glances[asked[-1]]) @ fitted["brief"]), 0.25, 1)
    return float(max(sigmoid(found @ fitted["weights"]), is_bare * calls_for_one))


def request_features(request: Glance) -> Array:
    """Describe a request, for the model of whether a few words can answer it."""
    return np.concatenate([[1], request.vector, request.manner / 8])


def features(
    units: Sequence[Unit],
    attempt: Array,
    asked: Sequence[str],
    language: str,
    glances: Mapping[str, Glance],
    centre: Array,
) -> Array:
    """Measure nearness in meaning and in words. `centre` is the vector that all texts share.

    Nearness is also multiplied by length: one word that is far from the request may still be its
    answer, and two hundred cannot.
    """
    words = np.array([len(unit.words) for unit in units])
    vectors = np.array([glances[unit.text].vector for unit in units])
    whole = unit_length((words * np.maximum(attempt, 0.05)) @ vectors)
    target = unit_length(unit_length(np.sum([glances[t].vector for t in asked], axis=0)) - centre)
    *cosines, overall = unit_length(np.vstack([vectors, whole]) - centre) @ target
    wanted = set(stems(words_of(" ".join(asked)), language))
    used = (word for unit in compress(units, attempt > 0.5) for word in unit.words)
    shared = len(wanted.intersection(stems(used, language)))
    nearness = np.array([overall, max(cosines), shared / max(len(wanted), 1), log1p(shared)])
    size, request_size = min(log1p(words.sum()), 5.5), min(log1p(len(wanted)), 4)
    code = np.average([unit.kind == "code" for unit in units], weights=words)
    return np.array([1, size, request_size, code, *nearness, *(size * nearness)])


@cache
def _fitted() -> dict[str, Array]:
    return load_file(TOPIC_WEIGHTS)
