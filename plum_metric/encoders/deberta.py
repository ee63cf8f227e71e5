"""mDeBERTa, which the judge and the fact checker each adapt in their own way."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import normalizers
from torch import Tensor

from plum_dataset.checkpoint import Checkpoint
from plum_dataset.errors import loading_model
from plum_metric.encoders.loading import load_model, load_pinned, load_tokenizer
from plum_metric.encoders.packed import PackedEncoder


def load_base(checkpoint: Checkpoint, layers: int) -> tuple[PackedEncoder, Any]:
    """Return the first layers without an adapter, and their `tokenizers.Tokenizer`."""
    if checkpoint.files:
        encoder, tokenizer = load_pinned(checkpoint, layers)
        # The file also strips the left end. transformers does not, and the adapters learnt its way.
        _, folding, spaces = (tokenizer.normalizer[step] for step in range(3))
        tokenizer.normalizer = normalizers.Sequence(
            [folding, normalizers.Strip(left=False), spaces]
        )
        return encoder, tokenizer
    from transformers import AutoModel

    model = load_model(checkpoint, AutoModel, num_hidden_layers=layers)
    with loading_model(checkpoint.name):
        encoder = PackedEncoder(model.config.to_dict(), model.state_dict(), layers)
    return encoder.to(model.device), load_tokenizer(checkpoint).backend_tokenizer


def adapt(model: PackedEncoder, adapter: Path) -> dict[str, Tensor]:
    """Add an adapter's low-rank updates to a model, and return the weights of its head."""
    weights = {name: one.float() for name, one in load_file(adapter, str(model.device)).items()}
    with torch.no_grad():
        for name in (key.removesuffix(".lora_A") for key in weights if key.endswith("lora_A")):
            update = weights[f"{name}.lora_B"] @ weights[f"{name}.lora_A"]
            model.get_parameter(f"{name}.weight").add_(update)
    return {n.removeprefix("head."): one for n, one in weights.items() if n.startswith("head.")}
