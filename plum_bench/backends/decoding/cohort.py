"""Attention for rows that start with the same tokens, whose keys and values are kept once.

Tensors are (heads, tokens, head size) unless a comment says otherwise.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from itertools import takewhile

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from plum_bench.backends.decoding.rows import Row

# Room for generated tokens is added in steps, since most answers end far below their limit.
_GROWTH = 128


@dataclass(frozen=True)
class Layer:
    """Which layer asks, and how it attends."""

    index: int
    scale: float | None
    window: int | None


class Cohort:
    """Rows with a shared prefix. Their own tokens are right-aligned, so a step fills one column."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = list(rows)
        texts = [row.tokens for row in rows]
        # Each row keeps a token of its own, whose logits give its next one.
        columns = zip(*(text[:-1] for text in texts), strict=False)
        self.prefix = [same[0] for same in takewhile(lambda one: len(set(one)) == 1, columns)]
        self._columns = max(map(len, texts)) - len(self.prefix)
        self._padding = [self._columns + len(self.prefix) - len(text) for text in texts]
        self._places = len(rows)  # Rows that have ended keep theirs for a while.
        # By layer: (keys or values, heads, tokens, size), and the same with rows after the first.
        self._shared: dict[int, Tensor] = {}
        self._own: dict[int, Tensor] = {}
        self._masks: dict[int | None, Tensor] = {}

    @property
    def held_tokens(self) -> int:
        """How many tokens' keys and values it has room for, at most."""
        return len(self.prefix) + self._places * (self._columns + _GROWTH)

    def read_prefix(self, layer: Layer, query: Tensor, pairs: Tensor) -> Tensor:
        """Attend within the prefix; `pairs` stacks its keys and values."""
        self._shared[layer.index] = pairs
        return _causal(layer, query, pairs)

    def read(self, place: int, layer: Layer, query: Tensor, pairs: Tensor) -> Tensor:
        """Attend from several tokens at the end of one row: the rest of its prompt, or a guess."""
        shared = self._shared.setdefault(layer.index, pairs[:, :, :0])
        _, heads, count, size = pairs.shape
        if layer.index not in self._own:
            shape = 2, len(self.rows), heads, self._columns + _GROWTH, size
            self._own[layer.index] = pairs.new_zeros(shape)
        own = self._own[layer.index][:, place, :, self._padding[place] : self._columns]
        own[:, :, -count:] = pairs
        return _causal(layer, query, torch.cat([shared, own], dim=2))

    def advance(self, columns: int) -> None:
        """Open columns for each row's latest tokens, or take back those of a wrong guess."""
        self._columns += columns
        self._masks.clear()
        for index, own in self._own.items():
            if (missing := self._columns - own.shape[3]) > 0:
                room = (0, 0, 0, missing + _GROWTH)
                self._own[index] = torch.nn.functional.pad(own[:, : len(self.rows)], room)
                self._places = len(self.rows)

    def step(self, layer: Layer, query: Tensor, pairs: Tensor) -> Tensor:
        """Attend from each row's latest token; the tokens are in the order of the rows."""
        heads, count, size = pairs.shape[1:]
        own = self._own[layer.index][:, :count, :, : self._columns]
        own[:, :, :, -1] = pairs.transpose(1, 2)
        shared = self._shared[layer.index]
        # Scores are in float32, since Qwen 2's overflow float16, and bfloat16 blurs them.
        query = query.float() * (layer.scale or size**-0.5)
        # (key heads, rows, queries per key head, size)
        query = query.unflatten(0, (heads, -1)).transpose(1, 2)
        to_shared = (query.flatten(1, 2) @ shared[0].float().mT).unflatten(1, (count, -1))
        to_own = (query.transpose(0, 1) @ own[0].float().mT).transpose(0, 1)
        scores = torch.cat([to_shared, to_own], dim=-1).add_(self._mask(layer.window, query))
        weights = scores.softmax(-1).to(own.dtype)
        on_shared, on_own = weights.split([len(self.prefix), self._columns], dim=-1)
        context: Tensor = (on_shared.flatten(1, 2) @ shared[1]).unflatten(1, (count, -1))
        context += (on_own.transpose(0, 1) @ own[1]).transpose(0, 1)
        return context.transpose(1, 2).flatten(0, 1)

    def keep(self, going: Sequence[bool]) -> None:
        """Drop the rows that have ended, by moving the last row into each gap."""
        for place in reversed(range(len(going))):
            if going[place]:
                continue
            row, padding = self.rows.pop(), self._padding.pop()
            if place < len(self.rows):
                self.rows[place], self._padding[place] = row, padding
                for own in self._own.values():
                    own[:, place] = own[:, len(self.rows)]
        if len(self.rows) <= self._places // 2:
            self._places = len(self.rows)
            for index, own in self._own.items():
                self._own[index] = own[:, : self._places].clone()

    def copy_of_row(self, place: int) -> "Cohort":
        """Return a cohort of one of the rows, which can then advance at a pace of its own."""
        lone = copy(self)
        lone.rows, lone._padding, lone._masks = [self.rows[place]], [self._padding[place]], {}
        lone._places = 1
        lone._own = {index: own[:, place, None].clone() for index, own in self._own.items()}
        return lone

    def _mask(self, window: int | None, like: Tensor) -> Tensor:
        """Return (rows, 1, keys): minus infinity for padding and for keys outside the window."""
        if window not in self._masks:
            start = len(self.prefix)
            padding = torch.tensor(self._padding)[:, None]
            keys = torch.arange(start + self._columns)
            hidden = (keys >= start) & (keys < start + padding)
            if window:
                distance = keys[-1] - keys - padding * (keys < start)
                hidden |= distance >= window
            self._masks[window] = torch.where(hidden, -torch.inf, 0)[:, None].to(like)
        return self._masks[window]


def _causal(layer: Layer, query: Tensor, pairs: Tensor) -> Tensor:
    """Attend from the last tokens of a sequence to those up to each."""
    queries, keys = query.shape[1], pairs.shape[2]
    seen = torch.ones(queries, keys, dtype=torch.bool, device=query.device).tril(keys - queries)
    if layer.window:
        seen = seen.triu(keys - queries - layer.window + 1)
    return scaled_dot_product_attention(
        query[None], pairs[:1], pairs[1:], attn_mask=seen, scale=layer.scale, enable_gqa=True
    )[0]
