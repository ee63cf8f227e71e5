"""Sentence embeddings."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch

from plum_dataset.checkpoint import Checkpoint, quiet_loading
from plum_metric.encoders.loading import load_pinned, read_json
from plum_metric.encoders.runtime import best_device, in_batches, padded, windows
from plum_metric.vectors import Array, unit_length


class Embedder:
    """A Sentence-BERT model. The pinned ones are BERTs that average their token states."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        if checkpoint.files:
            self._encoder, self._tokenizer = load_pinned(checkpoint)
            settings = read_json(checkpoint.folder() / "sentence_bert_config.json")
            self._limit, self._run = settings["max_seq_length"], self._run_pinned
            return
        from sentence_transformers import SentenceTransformer

        with quiet_loading():
            self._model = checkpoint.load(
                SentenceTransformer, device=best_device(), model_kwargs={"dtype": torch.float32}
            ).eval()
        self._tokenizer = self._model.tokenizer.backend_tokenizer
        self._limit, self._run = self._model.max_seq_length, self._run_other

    def embed(self, texts: Iterable[str], *, whole: bool = True) -> dict[str, Array]:
        """Return each distinct text's unit vector.

        A text past the model's limit is the mean of its windows, or without `whole` its first.
        """
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        owners, parts = windows(self._tokenizer, distinct, self._limit, whole=whole)
        token_ids = [part.ids for part in parts]
        vectors = np.stack(in_batches(self._run, token_ids))
        totals = np.zeros((len(distinct), vectors.shape[1]))
        sizes = np.array([len(ids) for ids in token_ids])
        np.add.at(totals, owners, vectors * sizes[:, None])
        return dict(zip(distinct, map(np.copy, unit_length(totals)), strict=True))

    def _run_pinned(self, token_ids: list[list[int]]) -> Any:
        return torch.stack([states.mean(0) for states in self._encoder(token_ids)]).cpu().numpy()

    def _run_other(self, token_ids: list[list[int]]) -> Any:
        batch = padded(self._model.tokenizer, token_ids, self._model.device)
        return self._model(batch)["sentence_embedding"].cpu().numpy()
