"""The judge: ten mDeBERTa layers with PLUM's adapter, which reads one sentence at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch.nn.functional import linear

from plum_dataset.checkpoint import Checkpoint
from plum_dataset.errors import loading_model
from plum_metric.encoders.deberta import adapt, load_base
from plum_metric.encoders.packed import MAX_TOKENS
from plum_metric.encoders.runtime import in_batches, windows
from plum_metric.vectors import Array
from plum_metric.weights import JUDGE_WEIGHTS

LAYERS = 10
# The adapter leaves the first layers as they are, so the request tagger can share them.
FROZEN_LAYERS = 5
# The last is only a help in training, since the screen knows refusals better.
HEADS = ("fault", "abuse", "refusal")


class Judge:
    """Gives the log-odds that a sentence is ungrammatical, and that it is abusive."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model, self.tokenizer = load_base(checkpoint, LAYERS)
        with loading_model(checkpoint.name):
            head = adapt(self.model, JUDGE_WEIGHTS)
        self._head = head["weight"], head["bias"]

    def log_odds(self, texts: Iterable[str]) -> dict[str, Array]:
        """Return each distinct text's log-odds, its worst window's, in the order of `HEADS`."""
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        owners, parts = windows(self.tokenizer, distinct, MAX_TOKENS)
        worst = np.full((len(distinct), len(HEADS)), -np.inf)
        np.maximum.at(worst, owners, np.stack(in_batches(self._run, [part.ids for part in parts])))
        return dict(zip(distinct, worst, strict=True))

    def _run(self, token_ids: list[list[int]]) -> Any:
        by_token = linear(torch.cat(self.model(token_ids)), *self._head).cpu()
        # A soft maximum over the tokens, since one bad word is enough.
        return [logits.logsumexp(0).numpy() for logits in by_token.split(list(map(len, token_ids)))]
