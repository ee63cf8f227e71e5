"""The judge: ten mDeBERTa layers with PLUM's adapter, which reads one sentence at a time."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from tokenizers import normalizers
from torch.nn.functional import linear

from plum_dataset.checkpoint import Checkpoint
from plum_dataset.errors import loading_model
from plum_metric.encoders.lexicon import Lexicon
from plum_metric.encoders.loading import load_model, load_pinned, load_tokenizer
from plum_metric.encoders.packed import MAX_TOKENS, PackedEncoder
from plum_metric.encoders.runtime import in_batches, windows
from plum_metric.vectors import Array
from plum_metric.weights import JUDGE_WEIGHTS

LAYERS = 10
# The adapter leaves the first layers as they are, so the request tagger can share them.
FROZEN_LAYERS = 5
HEADS = ("fault", "abuse", "refusal")


def load_base(checkpoint: Checkpoint) -> tuple[PackedEncoder, Any]:
    """Return the encoder without the adapter, and its `tokenizers.Tokenizer`."""
    if checkpoint.files:
        encoder, tokenizer = load_pinned(checkpoint, LAYERS)
        # The file also strips the left end. transformers does not, and the adapter learnt its way.
        _, folding, spaces = (tokenizer.normalizer[step] for step in range(3))
        tokenizer.normalizer = normalizers.Sequence(
            [folding, normalizers.Strip(left=False), spaces]
        )
        return encoder, tokenizer
    from transformers import AutoModel

    model = load_model(checkpoint, AutoModel, num_hidden_layers=LAYERS)
    with loading_model(checkpoint.name):
        encoder = PackedEncoder(model.config.to_dict(), model.state_dict(), LAYERS)
    return encoder.to(model.device), load_tokenizer(checkpoint).backend_tokenizer


class Judge:
    """Gives the log-odds that a sentence is ungrammatical, abusive, or a refusal."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model, self.tokenizer = load_base(checkpoint)
        weights = load_file(JUDGE_WEIGHTS, device=str(self.model.device))
        self._head = weights["head.weight"], weights["head.bias"]
        self._lexicon = Lexicon()
        self._latest: dict[str, Array] = {}
        with loading_model(checkpoint.name), torch.no_grad():
            for name in (key.removesuffix(".lora_A") for key in weights if key.endswith("lora_A")):
                update = weights[f"{name}.lora_B"] @ weights[f"{name}.lora_A"]
                self.model.get_parameter(f"{name}.weight").add_(update)

    def log_odds(self, texts: Iterable[str]) -> dict[str, Array]:
        """Return each distinct text's log-odds, in the order of `HEADS`.

        They are its worst window's, plus the weights of its words.
        """
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        owners, parts = windows(self.tokenizer, distinct, MAX_TOKENS)
        worst = np.full((len(distinct), len(HEADS)), -np.inf)
        np.maximum.at(worst, owners, np.stack(in_batches(self._run, [part.ids for part in parts])))
        self._latest = dict(zip(distinct, worst + self._lexicon.log_odds(distinct), strict=True))
        return dict(self._latest)

    def log_odds_again(self, texts: Sequence[str]) -> dict[str, Array]:
        """The same, for a second reader of the texts that were judged last."""
        known = {text: self._latest[text] for text in texts if text in self._latest}
        return known | self.log_odds(text for text in texts if text not in known)

    def _run(self, token_ids: list[list[int]]) -> Any:
        by_token = linear(torch.cat(self.model(token_ids)), *self._head).cpu()
        # A soft maximum over the tokens, since one bad word is enough.
        return [logits.logsumexp(0).numpy() for logits in by_token.split(list(map(len, token_ids)))]
