"""The whole-text models of the `paper` profile, which read up to their own length limit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoModelForSequenceClassification

from plum_dataset import PlumError
from plum_dataset.checkpoint import Checkpoint
from plum_metric.encoders.loading import load_model, load_tokenizer
from plum_metric.encoders.runtime import in_batches, padded
from plum_metric.vectors import Array


class _Stock:
    def __init__(self, checkpoint: Checkpoint, auto_class: Any) -> None:
        self._name = checkpoint.name
        self._model = load_model(checkpoint, auto_class)
        self._tokenizer = load_tokenizer(checkpoint)
        self._limit = min(
            self._tokenizer.model_max_length, self._model.config.max_position_embeddings
        )

    def _run_alone(self, *texts: str) -> Any:
        inputs = self._tokenizer(
            *texts, truncation=True, max_length=self._limit, return_tensors="pt"
        )
        with torch.inference_mode():
            return self._model(**inputs.to(self._model.device))


class Classifier(_Stock):
    """A sequence classifier."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, AutoModelForSequenceClassification)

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

    def logits(self, texts: Sequence[str]) -> Array:
        """Return a row of logits per text."""
        token_ids = self._tokenizer(list(texts), truncation=True, max_length=self._limit)
        return np.array(in_batches(self._run, token_ids["input_ids"]), dtype=np.float64)

    def pair_logits(self, first: str, second: str) -> Array:
        """Return the logits of two texts read together; the longer is cut to fit."""
        return np.array(self._run_alone(first, second).logits[0].tolist())

    def _run(self, token_ids: list[list[int]]) -> Any:
        return self._model(**padded(self._tokenizer, token_ids, self._model.device)).logits.tolist()


class TokenEncoder(_Stock):
    """An encoder's last layer."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint, AutoModel)

    def states(self, text: str) -> Array:
        """Return a row per token, without the two special ones.

        Texts run alone, since K-means can turn a batch's rounding into other clusters.
        """
        states = self._run_alone(text).last_hidden_state[0, 1:-1]
        return np.asarray(states.cpu(), dtype=np.float64)
