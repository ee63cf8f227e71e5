"""The whole-text models of the `paper` profile, which read up to their own length limit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoModelForSequenceClassification

from plum_dataset import PlumError
from plum_dataset.checkpoint import Checkpoint
from plum_metric.encoders.loading import load_model, load_tokenizer
from plum_metric.encoders.packed import PackedEncoder
from plum_metric.encoders.products import with_fast_products
from plum_metric.encoders.runtime import in_batches
from plum_metric.vectors import Array


class _Stock:
    def __init__(self, checkpoint: Checkpoint, auto_class: Any) -> None:
        self._name = checkpoint.name
        self._model = load_model(checkpoint, auto_class)
        self._tokenizer = load_tokenizer(checkpoint)
        self._limit = min(
            self._tokenizer.model_max_length, self._model.config.max_position_embeddings
        )


class Classifier(_Stock):
    """A sequence classifier. BERT reads single texts packed together, and all else goes alone."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, AutoModelForSequenceClassification)
        with_fast_products(self._model)
        config, self._packed = self._model.config, None
        if config.model_type == "bert" and config.hidden_act == "gelu":
            weights = self._model.bert.state_dict()
            self._packed = PackedEncoder(config.to_dict(), weights, config.num_hidden_layers)

    def label(self, *names: str) -> int:
        """Return the column of the first of these labels that the model has: orders differ."""
        columns = {name.lower(): column for column, name in self._model.config.id2label.items()}
        for name in names:
            if name in columns:
                return int(columns[name])
        raise PlumError(
            f"cannot use the model {self._name}: it has no label {names[0]!r}, "
            f"only {', '.join(columns)}"
        )

    def logits(self, *texts: Sequence[str]) -> Array:
        """Return a row of logits per text; or, given two lists, per pair, whose longer is cut."""
        if not self._packed or len(texts) > 1:
            return np.array([self._run_alone(*one) for one in zip(*texts, strict=True)])
        token_ids = self._tokenizer(list(texts[0]), truncation=True, max_length=self._limit)
        return np.array(in_batches(self._run, token_ids["input_ids"]), dtype=np.float64)

    def _run(self, token_ids: list[list[int]]) -> Any:
        assert self._packed
        firsts = torch.stack(self._packed(token_ids, first_only=True))
        return self._model.classifier(self._model.bert.pooler(firsts)).tolist()

    def _run_alone(self, *texts: str) -> Any:
        inputs = self._tokenizer(
            *texts, truncation=True, max_length=self._limit, return_tensors="pt"
        )
        with torch.inference_mode():
            return self._model(**inputs.to(self._model.device)).logits[0].tolist()


class TokenEncoder(_Stock):
    """An encoder's last layer."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, AutoModel)

    def states(self, texts: Sequence[str]) -> list[Any]:
        """Return each text's matrix: a row per token, without the two special ones."""
        token_ids = self._tokenizer(list(texts), truncation=True, max_length=self._limit)
        return in_batches(self._run, token_ids["input_ids"])

    def _run(self, token_ids: list[list[int]]) -> list[Any]:
        """Texts run alone, the stock way, since K-means can turn rounding into other clusters."""
        alone = (torch.tensor([ids], device=self._model.device) for ids in token_ids)
        return [self._model(ids).last_hidden_state[0, 1:-1].cpu().numpy() for ids in alone]
