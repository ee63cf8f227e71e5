"""The screen: small heads on the sentence encoder's states, which cost next to nothing.

They settle the sentences that are plainly fine, so that the judge reads only the others.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from plum_dataset.checkpoint import Checkpoint
from plum_metric.encoders.loading import load_pinned
from plum_metric.encoders.packed import MAX_TOKENS, PackedEncoder
from plum_metric.encoders.runtime import in_batches, windows
from plum_metric.text.novelty import NOVELTY_FEATURES
from plum_metric.vectors import Array, sigmoid, unit_length
from plum_metric.weights import SCREEN_WEIGHTS

HEADS = ("fault", "abuse", "refusal", "nonsense")
# The encoder's last layer has kept the meaning and lost the word order, which earlier ones hold.
_LAYERS_READ = (3, 7, 12)
_TOKEN_WIDTH, _MANNER_WIDTH, _REQUEST_WIDTH, _PAIR_WIDTH = 160, 64, 8, 48


@dataclass(frozen=True)
class Glance:
    """What one pass through the sentence encoder tells of a text."""

    vector: Array
    # What kind of thing it says, as the heads see it.
    manner: Array
    # In the order of `HEADS`.
    log_odds: Array


class ScreenHeads(nn.Module):
    """All that PLUM trains on the sentence encoder."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.token = nn.Sequential(nn.Linear(width * len(_LAYERS_READ), _TOKEN_WIDTH), nn.GELU())
        self.manner = nn.Sequential(
            nn.Dropout(0.2), nn.Linear(2 * _TOKEN_WIDTH, _MANNER_WIDTH), nn.GELU()
        )
        self.decide = nn.Linear(_MANNER_WIDTH, len(HEADS))
        self.request = nn.Sequential(nn.Dropout(0.3), nn.Linear(_MANNER_WIDTH, _REQUEST_WIDTH))
        pair = _MANNER_WIDTH + _REQUEST_WIDTH + 1 + NOVELTY_FEATURES
        self.pair = nn.Sequential(
            nn.Linear(pair, _PAIR_WIDTH), nn.GELU(), nn.Linear(_PAIR_WIDTH, 1)
        )

    def forward(self, states: Tensor, lengths: Sequence[int]) -> Tensor:
        """Return each text's manner, from its tokens' states packed end to end."""
        by_text = self.token(states).split(list(lengths))
        pooled = torch.stack([torch.cat([tokens.mean(0), tokens.amax(0)]) for tokens in by_text])
        manners: Tensor = self.manner(pooled)
        return manners

    def attempts(self, units: Tensor, requests: Tensor, cosines: Tensor, novelty: Tensor) -> Tensor:
        """Return the log-odds that each unit offers something. The first two are manners."""
        pairs = torch.cat([units, self.request(requests), 4 * cosines[:, None] - 2, novelty], 1)
        log_odds: Tensor = self.pair(pairs).squeeze(1)
        return log_odds


def states_read(encoder: PackedEncoder, token_ids: list[list[int]]) -> Tensor:
    """Return a row per token: its states after each of the layers that the heads read."""
    lengths = list(map(len, token_ids))
    found = [encoder.embed(token_ids)]
    for start, end in zip((0, *_LAYERS_READ), _LAYERS_READ, strict=False):
        found.append(encoder.run_layers(encoder.layers[start:end], found[-1], lengths))
    return torch.cat(found[1:], 1)


class Screen:
    """The sentence encoder with its heads."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._encoder, self._tokenizer = load_pinned(checkpoint)
        self._heads = ScreenHeads(self._encoder.width).eval()
        self._heads.load_state_dict(load_file(SCREEN_WEIGHTS))
        self._latest: dict[str, Glance] = {}

    def glances(self, texts: Iterable[str]) -> dict[str, Glance]:
        """Read each distinct text, and keep the results for the next measure."""
        self._latest = self._read(list(dict.fromkeys(texts)))
        return dict(self._latest)

    def glances_again(self, texts: Sequence[str]) -> dict[str, Glance]:
        """The same, for a later reader of the texts that were read last."""
        known = {text: self._latest[text] for text in texts if text in self._latest}
        return known | self._read([text for text in dict.fromkeys(texts) if text not in known])

    def attempts(self, units: Sequence[Glance], request: Glance, novelty: Array) -> Array:
        """Return the chance that each unit offers something: no echo, courtesy or refusal does."""
        manners = np.array([unit.manner for unit in units])
        cosines = np.array([unit.vector for unit in units]) @ request.vector
        inputs = manners, np.tile(request.manner, (len(units), 1)), cosines, novelty
        with torch.inference_mode():
            log_odds = self._heads.attempts(*(torch.from_numpy(one).float() for one in inputs))
        return sigmoid(log_odds.double().numpy())

    def _read(self, texts: list[str]) -> dict[str, Glance]:
        """A text past the window has the mean of its windows, and the log-odds of its worst."""
        if not texts:
            return {}
        owners, parts = windows(self._tokenizer, texts, MAX_TOKENS)
        rows = np.array(in_batches(self._run, [part.ids for part in parts]), dtype=np.float64)
        sizes = np.array([[len(part.ids)] for part in parts])
        starts, width = np.flatnonzero(np.diff(owners, prepend=-1)), self._encoder.width
        means = np.add.reduceat(rows * sizes, starts) / np.add.reduceat(sizes, starts)
        worst = np.maximum.reduceat(rows[:, -len(HEADS) :], starts)
        return {
            text: Glance(unit_length(mean[:width]), mean[width : -len(HEADS)].copy(), own.copy())
            for text, mean, own in zip(texts, means, worst, strict=True)
        }

    def _run(self, token_ids: list[list[int]]) -> Any:
        lengths = list(map(len, token_ids))
        states = states_read(self._encoder, token_ids).cpu()
        last = states[:, -self._encoder.width :].split(lengths)
        manners = self._heads(states, lengths)
        vectors = torch.stack([tokens.mean(0) for tokens in last])
        return torch.cat([vectors, manners, self._heads.decide(manners)], 1).numpy()
