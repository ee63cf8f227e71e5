"""DeBERTa-v3 layers over sentences packed end to end.

The stock forward pass pads, and projects and copies 512 relative positions for every batch, which
doubles the cost of short sentences. This one runs the same modules and replaces only the attention.
"""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

# Up to this length DeBERTa's position buckets are the distances themselves.
MAX_TOKENS = 128


def embed(model: Any, token_ids: Sequence[Sequence[int]]) -> Tensor:
    """Return the input state of every token, as one (tokens, width) matrix."""
    packed = torch.tensor([token for ids in token_ids for token in ids], device=model.device)
    states: Tensor = model.embeddings.LayerNorm(model.embeddings.word_embeddings(packed))
    return states


def run_layers(model: Any, layers: Iterable[Any], states: Tensor, lengths: Sequence[int]) -> Tensor:
    """Pass packed states through `layers`. Sorting sentences by length makes it faster."""
    reach = max(lengths) - 1
    positions = model.encoder.get_rel_embedding()
    centre = len(positions) // 2
    positions = positions[centre - reach : centre + reach + 1]
    runs = [(len(list(run)), length) for length, run in groupby(lengths)]
    for layer in layers:
        context = _attend(layer.attention.self, states, positions, runs)
        attended = layer.attention.output(context, states)
        states = layer.output(layer.intermediate(attended), attended)
    return states


def _attend(
    attention: Any, states: Tensor, positions: Tensor, runs: list[tuple[int, int]]
) -> Tensor:
    heads, size = attention.num_attention_heads, attention.attention_head_size
    scale = (3 * size) ** -0.5
    reach = len(positions) // 2
    position_keys, position_queries = (
        project(positions).view(-1, heads, size).permute(1, 2, 0) * scale
        for project in (attention.key_proj, attention.query_proj)
    )
    sizes = [count * length for count, length in runs]
    projected = (
        project(states).split(sizes)
        for project in (attention.query_proj, attention.key_proj, attention.value_proj)
    )
    contexts = []
    for (count, length), *parts in zip(runs, *projected, strict=True):
        query, key, value = (
            part.view(count, length, heads, size).transpose(1, 2) for part in parts
        )
        span = slice(reach - length + 1, reach + length)
        steps = torch.arange(length, device=states.device)
        distance = (steps[:, None] - steps + length - 1).expand(count, heads, -1, -1)
        to_position = (query @ position_keys[..., span]).gather(-1, distance)
        from_position = (key @ position_queries[..., span]).mT.gather(-2, distance)
        context = scaled_dot_product_attention(
            query, key, value, attn_mask=to_position + from_position, scale=scale
        )
        contexts.append(context.transpose(1, 2).reshape(count * length, -1))
    return torch.cat(contexts)
