"""Loads models: pinned encoders straight from their files, and others through transformers."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from plum_dataset.checkpoint import Checkpoint, quiet_loading
from plum_dataset.errors import PlumError, loading_model
from plum_metric.encoders.packed import PackedEncoder
from plum_metric.encoders.runtime import best_device


def load_model(
    checkpoint: Checkpoint,
    auto_class: Any,
    dtype: torch.dtype = torch.float32,
    device: torch.device | None = None,
    **options: Any,
) -> Any:
    """Load a model, refusing a checkpoint that would leave some of its weights random."""
    options |= {"dtype": dtype, "output_loading_info": True, "trust_remote_code": False}
    with quiet_loading():
        model, report = checkpoint.load(auto_class.from_pretrained, **options)
    # A bare encoder's pooler is never read.
    missing = sorted(name for name in report["missing_keys"] if not name.startswith("pooler."))
    if missing:
        raise PlumError(
            f"cannot use the model {checkpoint.name}: it has no weights for {missing[0]}"
        )
    with loading_model(checkpoint.name):
        return model.eval().to(device or best_device())


def load_tokenizer(checkpoint: Checkpoint) -> Any:
    """Return a transformers tokenizer."""
    from transformers import AutoTokenizer

    with quiet_loading():
        return checkpoint.load(AutoTokenizer.from_pretrained, trust_remote_code=False)


def load_pinned(checkpoint: Checkpoint, depth: int | None = None) -> tuple[PackedEncoder, Any]:
    """Return a pinned encoder, or its first layers, and its `tokenizers.Tokenizer`."""
    folder = checkpoint.folder()
    with loading_model(checkpoint.name):
        config = read_json(folder / "config.json")
        stored = load_file(path := folder / "model.safetensors")
        vocabulary = next(name for name in stored if name.endswith("word_embeddings.weight"))
        del stored[vocabulary]
        weights = {name.removeprefix("deberta."): weight for name, weight in stored.items()}
        encoder = PackedEncoder(config, weights, depth or config["num_hidden_layers"])
        encoder.embeddings.word_embeddings = _RowsOnDisk(path, vocabulary)
        return encoder.to(best_device()), Tokenizer.from_file(str(folder / "tokenizer.json"))


def read_json(path: Path) -> dict[str, Any]:
    """Read one of a model's configuration files."""
    settings: dict[str, Any] = json.loads(path.read_bytes())
    return settings


class _RowsOnDisk(nn.Module):
    """Looks up tokens in a model's file, of which the vocabulary is most."""

    def __init__(self, path: Path, name: str) -> None:
        super().__init__()
        self._path, self._name = path, name

    def forward(self, token_ids: Tensor) -> Tensor:
        # A file that stayed open would keep every page in memory that was ever read from it.
        with safe_open(self._path, "pt") as file:
            rows: Tensor = file.get_tensor(self._name)[token_ids.cpu()]
        return rows.to(token_ids.device)
