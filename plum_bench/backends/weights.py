"""Where a local model comes from: the Hub or a folder, or the caller's memory."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.utils import cached_file

from plum_bench.backends.decoding.packed import ARCHITECTURES
from plum_bench.backends.placement import Placement, place
from plum_bench.backends.protocol import Access
from plum_dataset.checkpoint import Checkpoint, quiet_loading
from plum_dataset.errors import PlumError, loading_model
from plum_metric.encoders.loading import load_model, load_tokenizer
from plum_metric.encoders.products import with_fast_products, with_packed_weights


class StoredModel:
    """A transformers model or PEFT adapter, by its Hub id or its folder."""

    def __init__(self, name: str, access: Access) -> None:
        self.name, self._access = name, access

    def identity(self) -> dict[str, str]:
        identity = {"weights": self._checkpoint.identity(), "dtype": self._placement.dtype_name}
        return identity | ({"base_weights": self._base.identity()} if self._base else {})

    def load(self) -> Any:
        placement, source = self._placement, self._base or self._checkpoint
        placement.check_room(self._config, self.name)
        model = load_model(source, AutoModelForCausalLM, placement.dtype, placement.device)
        if self._base:
            from peft import PeftModel

            adapted = self._checkpoint.load(
                lambda name, revision: PeftModel.from_pretrained(model, name, revision=revision)
            )
            with loading_model(self._checkpoint.name):
                model = adapted.merge_and_unload()
        # Another architecture's own code may read its layers' weights.
        is_known = model.config.model_type in ARCHITECTURES
        return with_packed_weights(model) if is_known else with_fast_products(model)

    @cached_property
    def tokenizer(self) -> Any:
        if self._base and not _optional_file(self._checkpoint, "tokenizer_config.json"):
            return load_tokenizer(self._base)
        return load_tokenizer(self._checkpoint)

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        folder = Path(self.name).expanduser()
        if folder.is_dir():
            return Checkpoint(str(folder))
        if folder.is_absolute() or self.name.startswith("."):
            raise PlumError(f"there is no model folder {self.name}")
        repo, _, revision = self.name.partition("@")
        return Checkpoint(repo, revision or None)

    @cached_property
    def _base(self) -> Checkpoint | None:
        """The model under a PEFT adapter."""
        path = _optional_file(self._checkpoint, "adapter_config.json")
        if path is None:
            return None
        with loading_model(self._checkpoint.name):
            config = json.loads(path.read_text(encoding="utf-8"))
            return Checkpoint(config["base_model_name_or_path"], config.get("revision"))

    @cached_property
    def _config(self) -> Any:
        with quiet_loading():
            source = self._base or self._checkpoint
            return source.load(AutoConfig.from_pretrained, trust_remote_code=False)

    @cached_property
    def _placement(self) -> Placement:
        return place(self._config, self._access.device, self._access.dtype)


class LoadedModel:
    """A model or a pipeline that the caller has loaded. It runs where and as it is."""

    def __init__(self, loaded: Any, tokenizer: Any) -> None:
        model: Any = loaded if isinstance(loaded, torch.nn.Module) else loaded.model
        if not hasattr(model, "generate") or model.config.is_encoder_decoder:
            raise PlumError(f"{type(model).__name__} cannot chat: load a causal language model")
        # An adapter's layers are inside the model that it wraps.
        self._model = model.get_base_model() if hasattr(model, "get_base_model") else model
        self.name = self._model.name_or_path or type(self._model).__name__
        self._tokenizer = tokenizer or getattr(loaded, "tokenizer", None)

    def identity(self) -> dict[str, str]:
        """Hash the weights themselves, since training changes them under the same name."""
        digest = hashlib.sha256()
        for weight in self._model.state_dict().values():
            digest.update(weight.detach().cpu().contiguous().view(-1).view(torch.uint8).numpy())
        dtype = str(self._model.dtype).removeprefix("torch.")
        return {"weights": f"memory@{digest.hexdigest()[:12]}", "dtype": dtype}

    def load(self) -> Any:
        return self._model

    @cached_property
    def tokenizer(self) -> Any:
        if not (self._tokenizer or self._model.name_or_path):
            raise PlumError("this model has no name to find its tokenizer by: give `tokenizer`")
        return self._tokenizer or load_tokenizer(Checkpoint(self.name))


@contextmanager
def borrowed(model: Any, generation_config: Any) -> Iterator[None]:
    """Set a model up for decoding, and leave it as it was."""
    own, attention = model.generation_config, model.config._attn_implementation
    training = [module for module in model.modules() if module.training]
    model.eval().generation_config = generation_config
    try:
        yield
    finally:
        model.generation_config = own
        if model.config._attn_implementation != attention:
            model.set_attn_implementation(attention)
        for module in training:
            module.training = True


def _optional_file(checkpoint: Checkpoint, name: str) -> Path | None:
    found = checkpoint.load(
        cached_file,
        filename=name,
        _raise_exceptions_for_missing_entries=False,
        _raise_exceptions_for_connection_errors=False,
    )
    return Path(found) if found else None
