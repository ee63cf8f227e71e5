"""Sentence embeddings."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from sentence_transformers import SentenceTransformer

from plum_metric.encoders.checkpoint import Checkpoint
from plum_metric.encoders.runtime import best_device, in_batches, padded, quiet_loading, windows
from plum_metric.vectors import Array, unit_length


class Embedder:
    """A Sentence-BERT model."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        with quiet_loading():
            self._model = checkpoint.load(
                SentenceTransformer, device=best_device(), model_kwargs={"dtype": torch.float32}
            ).eval()

    def embed(self, texts: Iterable[str], *, whole: bool = True) -> dict[str, Array]:
        """Return each distinct text's unit vector.

        A text past the model's limit is the mean of its windows, or without `whole` its first.
        """
        distinct = list(dict.fromkeys(texts))
        encoded = windows(self._model.tokenizer, distinct, self._model.max_seq_length)
        owners = encoded["overflow_to_sample_mapping"]
        read = [n for n, owner in enumerate(owners) if whole or n == 0 or owner != owners[n - 1]]
        token_ids = [encoded["input_ids"][n] for n in read]
        vectors = np.stack(in_batches(self._run, token_ids))
        totals = np.zeros((len(distinct), vectors.shape[1]))
        sizes = np.array([len(ids) for ids in token_ids])
        np.add.at(totals, [owners[n] for n in read], vectors * sizes[:, None])
        return dict(zip(distinct, unit_length(totals), strict=True))

    def _run(self, token_ids: list[list[int]]) -> Any:
        batch = padded(self._model.tokenizer, token_ids, self._model.device)
        return self._model(batch)["sentence_embedding"].cpu().numpy()
