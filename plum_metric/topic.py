"""Whether an answer is on the subject of its request.

A small network weighs how near the two are, in meaning and in words, by what kinds of text they
are: a joke or a bare name may be far from its request, and an explanation may not.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from math import log1p

import mmh3
import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from plum_metric.encoders.screen import Glance
from plum_metric.text.content import stems
from plum_metric.text.markdown import Unit
from plum_metric.text.words import words_of
from plum_metric.vectors import Array, unit_length
from plum_metric.weights import TOPIC_WEIGHTS

BUCKETS = 2**15
_MEANING, _MANNER, _NEARNESS = 384, 64, 16
# Of each text's projection, a part says what kind it is, and a part is matched with the other's.
_KIND, _MATCHED, _HIDDEN = 4, 32, 32
_RARE, _NAME, _FEW = 0.75, 0.97, 4


@dataclass(frozen=True)
class Side:
    """A request or an answer. `profile` is its meaning and its manner."""

    profile: Array
    stems: frozenset[str]
    # Of an answer alone: its units' vectors, its words, and the share of those that is code.
    vectors: Array | None = None
    words: int = 0
    code: float = 0.0


class TopicModel(nn.Module):
    """`centre` is the vector that all texts share, and `rarity` that of each bucket of stems."""

    centre: Tensor
    rarity: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(_MEANING))
        self.register_buffer("rarity", torch.zeros(BUCKETS))
        self.request, self.answer = (
            nn.Sequential(nn.Dropout(0.35), nn.Linear(_MEANING + _MANNER, _KIND + _MATCHED))
            for _ in range(2)
        )
        self.direct = nn.Linear(_NEARNESS, 1)
        self.mixed = nn.Sequential(
            nn.Linear(_NEARNESS + 2 * _KIND + 1, _HIDDEN), nn.GELU(), nn.Linear(_HIDDEN, 1)
        )

    def forward(self, nearness: Tensor, requests: Tensor, answers: Tensor) -> Tensor:
        """Return the log-odds that each answer is to its request."""
        asked, said = torch.broadcast_tensors(3 * self.request(requests), 3 * self.answer(answers))
        match = (asked[..., _KIND:] * said[..., _KIND:]).sum(-1, keepdim=True)
        mixed = self.mixed(torch.cat([nearness, asked[..., :_KIND], said[..., :_KIND], match], -1))
        log_odds: Tensor = (self.direct(nearness) + match + mixed).squeeze(-1)
        return log_odds

    def request_side(
        self, turns: Sequence[str], language: str, glances: Mapping[str, Glance]
    ) -> Side:
        """Describe some turns, of which the last is the request."""
        meaning = unit_length(np.sum([glances[turn].vector for turn in turns], axis=0))
        profile = np.append(self._centred(meaning), glances[turns[-1]].manner / 8)
        return Side(profile, frozenset(stems(words_of(" ".join(turns)), language)))

    def answer_side(
        self, units: Sequence[Unit], attempt: Array, language: str, glances: Mapping[str, Glance]
    ) -> Side:
        """Describe an answer by the units that attempt the request."""
        words = np.array([len(unit.words) for unit in units])
        weights, own = words * np.maximum(attempt, 0.05), [glances[unit.text] for unit in units]
        vectors = np.array([glance.vector for glance in own])
        manner = np.average([glance.manner for glance in own], axis=0, weights=weights)
        used = (stems(unit.words, language) for unit in compress(units, attempt > 0.5))
        return Side(
            np.append(self._centred(unit_length(weights @ vectors)), manner / 8),
            frozenset(stem for some in used for stem in some),
            self._centred(vectors),
            int(words.sum()),
            float(np.average([unit.kind == "code" for unit in units], weights=words)),
        )

    def nearness(self, request: Side, answer: Side) -> Array:
        """Measure nearness, and multiply it by length: one word may be far, and many may not."""
        assert answer.vectors is not None
        target, shared = request.profile[:_MEANING], request.stems & answer.stems
        rarities = self.rarity.numpy()[[*map(bucket_of, sorted(shared))]]
        near = np.array(
            [
                answer.profile[:_MEANING] @ target,
                (answer.vectors @ target).max(),
                len(shared) / max(len(request.stems), 1),
                log1p(len(shared)),
                log1p(np.square(rarities).sum()),
                rarities.max(initial=0),
            ]
        )
        size, request_size = min(log1p(answer.words), 5.5), min(log1p(len(request.stems)), 4)
        return np.array([1, size, request_size, answer.code, *near, *(size * near)])

    def is_named(self, request: Side, answer: Side) -> bool:
        """Say whether the answer has most of the request's rare words, or a short one's rarest."""
        rare = {stem for stem in request.stems if self.rarity[bucket_of(stem)] > _RARE}
        shared = rare & answer.stems
        has_a_name = any(self.rarity[bucket_of(stem)] > _NAME for stem in shared)
        return len(shared) > max(len(rare) / 2, 1) or (has_a_name and len(rare) <= _FEW)

    def _centred(self, vectors: Array) -> Array:
        return unit_length(vectors - self.centre.numpy())


def bucket_of(stem: str) -> int:
    """Return the place of a stem's rarity."""
    return mmh3.hash(stem, signed=False) % BUCKETS


def on_topic(
    units: Sequence[Unit],
    attempt: Array,
    subjects: Sequence[Sequence[str]],
    language: str,
    glances: Mapping[str, Glance],
) -> float:
    """Return the log-odds that an answer is to the likeliest of these subjects, each some turns."""
    model = _fitted()
    answer = model.answer_side(units, attempt, language, glances)
    requests = [model.request_side(turns, language, glances) for turns in subjects]
    inputs = (
        [model.nearness(one, answer) for one in requests],
        [one.profile for one in requests],
        answer.profile,
    )
    with torch.inference_mode():
        log_odds = float(model(*(torch.from_numpy(np.array(one)).float() for one in inputs)).max())
    # A vector can lose a name among common words, as "Pythagoras" beside "daily life".
    return max(log_odds, 0) if any(model.is_named(one, answer) for one in requests) else log_odds


@cache
def _fitted() -> TopicModel:
    model = TopicModel().eval()
    model.load_state_dict(load_file(TOPIC_WEIGHTS))
    return model
