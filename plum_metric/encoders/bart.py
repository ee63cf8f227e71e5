"""BART's sequence classifier over texts packed end to end, with transformers' own modules.

One text's tokens are too few to keep a processor's matrix products at full speed, and padding
would waste what a batch gains.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def bart_logits(model: Any, token_ids: Sequence[list[int]]) -> Tensor:
    """Return a row per text. Each must end in the end token, from which the verdict is read."""
    encoder, decoder = model.model.encoder, model.model.decoder
    lengths = [len(ids) for ids in token_ids]
    memory = _embedded(encoder, token_ids)
    for layer in encoder.layers:
        attended = _attend(layer.self_attn, memory, lengths, memory, lengths)
        memory = _feed_forward(layer, layer.self_attn_layer_norm(attended))

    start = model.config.decoder_start_token_id
    states, asking = _embedded(decoder, [[start, *ids[:-1]] for ids in token_ids]), lengths
    for layer in decoder.layers:
        earlier, is_last = states, layer is decoder.layers[-1]
        if is_last:  # Nothing reads its other tokens.
            states, asking = states[torch.tensor(lengths).cumsum(0) - 1], [1] * len(lengths)
        attended = _attend(layer.self_attn, states, asking, earlier, lengths, causal=not is_last)
        states = layer.self_attn_layer_norm(attended)
        attended = _attend(layer.encoder_attn, states, asking, memory, lengths)
        states = _feed_forward(layer, layer.encoder_attn_layer_norm(attended))
    logits: Tensor = model.classification_head(states)
    return logits


def _embedded(stack: Any, token_ids: Sequence[list[int]]) -> Tensor:
    positions = stack.embed_positions
    tokens = torch.tensor([token for ids in token_ids for token in ids], device=stack.device)
    places = torch.cat([positions.weight[positions.offset :][: len(ids)] for ids in token_ids])
    states: Tensor = stack.layernorm_embedding(stack.embed_tokens(tokens) + places)
    return states


def _attend(
    attention: Any,
    states: Tensor,
    asking: list[int],
    source: Tensor,
    lengths: list[int],
    causal: bool = False,
) -> Tensor:
    """Return `states` plus what each text's `asking` rows take from its rows of `source`."""

    def by_text(projected: Tensor, sizes: list[int]) -> Any:
        return (
            projected.unflatten(1, (attention.num_heads, -1)).transpose(0, 1)[None].split(sizes, 2)
        )

    queries = by_text(attention.q_proj(states), asking)
    keys, values = (by_text(one(source), lengths) for one in (attention.k_proj, attention.v_proj))
    contexts = [
        scaled_dot_product_attention(query, key, value, is_causal=causal)[0].transpose(0, 1)
        for query, key, value in zip(queries, keys, values, strict=True)
    ]
    attended: Tensor = attention.out_proj(torch.cat(contexts).flatten(1)).add_(states)
    return attended


def _feed_forward(layer: Any, states: Tensor) -> Tensor:
    widened = layer.activation_fn(layer.fc1(states))
    result: Tensor = layer.final_layer_norm(layer.fc2(widened).add_(states))
    return result
