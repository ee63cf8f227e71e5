"""BERT and DeBERTa-v3 over sentences packed end to end.

The stock forward passes pad, and DeBERTa's projects and copies 512 relative positions for every
batch, which doubles the cost of short sentences. Importing them also takes longer than loading the
weights. The tests hold this one to their results.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby
from math import log
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from plum_metric.encoders.products import with_fast_products

# The window in which a sentence is read.
MAX_TOKENS = 128


class PackedEncoder(nn.Module):
    """The first `depth` layers of a checkpoint, with its own names for their modules."""

    embeddings: Any
    encoder: Any

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Tensor], depth: int
    ) -> None:
        super().__init__()
        self.width: int = config["hidden_size"]
        self._heads: int = config["num_attention_heads"]
        self._relative = config["model_type"] == "deberta-v2"
        kept = ("embeddings.", "encoder.rel_", "encoder.LayerNorm")
        kept_layers = tuple(f"encoder.layer.{n}." for n in range(depth))
        for name, weight in weights.items():
            if name.startswith(kept + kept_layers) and name.endswith(".weight"):
                path = name.removesuffix(".weight")
                bias = weights.get(f"{path}.bias")
                self._attach(path, _module(path, weight, bias, config["layer_norm_eps"]))
        self.layers = [self.encoder.layer.get_submodule(str(n)) for n in range(depth)]
        with_fast_products(self)

    @property
    def device(self) -> torch.device:
        device: torch.device = self.embeddings.LayerNorm.weight.device
        return device

    def forward(
        self, token_ids: Sequence[Sequence[int]], depth: int | None = None, first_only: bool = False
    ) -> list[Tensor]:
        """Return each text's token states, or its first. Sorting texts by length is faster."""
        lengths = [len(ids) for ids in token_ids]
        states = self.run_layers(self.layers[:depth], self.embed(token_ids), lengths, first_only)
        return list(states.split([1] * len(lengths) if first_only else lengths))

    def embed(self, token_ids: Sequence[Sequence[int]]) -> Tensor:
        """Return the (tokens, width) matrix that enters the first layer."""
        packed = torch.tensor([token for ids in token_ids for token in ids], device=self.device)
        tables = self.embeddings
        states = tables.word_embeddings(packed).float()
        if not self._relative:
            places = torch.tensor([n for ids in token_ids for n in range(len(ids))]).to(self.device)
            states = states + tables.token_type_embeddings.weight[0]
            states = states + tables.position_embeddings(places)
        normal: Tensor = tables.LayerNorm(states)
        return normal

    def run_layers(
        self,
        layers: Sequence[Any],
        states: Tensor,
        lengths: Sequence[int],
        first_only: bool = False,
    ) -> Tensor:
        """Pass a (tokens, width) matrix through some layers."""
        runs = [(len(list(run)), length) for length, run in groupby(lengths)]
        positions = self._relative_positions(max(lengths) - 1) if self._relative else None
        for layer in layers:
            context = self._attend(layer.attention.self, states, positions, runs)
            if first_only and layer is layers[-1]:
                firsts = [0, *accumulate(lengths[:-1])]
                states, context = states[firsts], context[firsts]
            after = layer.attention.output
            states = after.LayerNorm(after.dense(context).add_(states))
            widened = torch.ops.aten.gelu_(layer.intermediate.dense(states))
            states = layer.output.LayerNorm(layer.output.dense(widened).add_(states))
        return states

    def _relative_positions(self, reach: int) -> Tensor:
        """Return a row per distance. Far ones share buckets that widen logarithmically."""
        table = self.encoder.rel_embeddings.weight
        centre, exact = len(table) // 2, len(table) // 4
        distances = torch.arange(-reach, reach + 1, device=self.device)
        far = torch.log(distances.abs() / exact) / log((len(table) - 1) / exact) * (exact - 1)
        buckets = torch.where(
            distances.abs() <= exact, distances, (far.ceil() + exact) * distances.sign()
        )
        positions: Tensor = self.encoder.LayerNorm(table[centre + buckets.long()])
        return positions

    def _attend(
        self, attention: Any, states: Tensor, positions: Tensor | None, runs: list[tuple[int, int]]
    ) -> Tensor:
        heads, size = self._heads, self.width // self._heads
        names = ("query", "key", "value")
        projections = [getattr(attention, name + "_proj" * self._relative) for name in names]
        scale = (size * (3 if self._relative else 1)) ** -0.5
        if positions is not None:
            position_queries, position_keys = (
                project(positions).view(-1, heads, size).permute(1, 2, 0) * scale
                for project in projections[:2]
            )
        sizes = [count * length for count, length in runs]
        projected = (project(states).split(sizes) for project in projections)
        contexts = []
        for (count, length), *parts in zip(runs, *projected, strict=True):
            query, key, value = (part.view(count, length, heads, size) for part in parts)
            bias = None
            if positions is not None:
                bias = _by_distance(query, position_keys, -1) + _by_distance(
                    key, position_queries, -2
                )
            query, key, value = (part.transpose(1, 2) for part in (query, key, value))
            context = scaled_dot_product_attention(query, key, value, attn_mask=bias, scale=scale)
            contexts.append(context.transpose(1, 2).reshape(count * length, -1))
        return torch.cat(contexts) if len(contexts) > 1 else contexts[0]

    def _attach(self, path: str, module: nn.Module) -> None:
        *parents, own = path.split(".")
        parent: nn.Module = self
        for name in parents:
            if not hasattr(parent, name):
                parent.add_module(name, nn.Module())
            parent = getattr(parent, name)
        parent.add_module(own, module)


def _by_distance(tokens: Tensor, positions: Tensor, other_axis: int) -> Tensor:
    """Score (texts, tokens, heads, size) against each query's distance from each key.

    The result is (texts, heads, queries, keys); `other_axis` is the one that `tokens` is not.
    """
    count, length, heads, _ = tokens.shape
    reach = positions.shape[-1] // 2
    near = positions[..., reach - length + 1 : reach + length]
    scores: Tensor = (tokens.flatten(0, 1).transpose(0, 1) @ near).unflatten(1, (count, length))
    scores = scores.transpose(0, 1)
    steps = torch.arange(length, device=tokens.device)
    distance = (steps[:, None] - steps + length - 1).expand(count, heads, -1, -1)
    return (scores if other_axis == -1 else scores.mT).gather(other_axis, distance)


def _module(path: str, weight: Tensor, bias: Tensor | None, epsilon: float) -> nn.Module:
    if bias is None:
        embedding: nn.Module = nn.Embedding.from_pretrained(weight.float())
        return embedding
    module: nn.Module
    if path.endswith("LayerNorm"):
        module = nn.LayerNorm(len(weight), epsilon)
    else:
        module = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    module.load_state_dict({"weight": weight.float(), "bias": bias.float()}, assign=True)
    return module.requires_grad_(False)
