"""The judge: ten mDeBERTa layers with PLUM's adapter, which reads one sentence at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import linear
from transformers import AutoModel, AutoTokenizer

from plum_dataset.errors import loading_model
from plum_metric.encoders import deberta
from plum_metric.encoders.checkpoint import Checkpoint
from plum_metric.encoders.lexicon import Lexicon
from plum_metric.encoders.runtime import in_batches, load_model, quiet_loading, windows
from plum_metric.vectors import Array
from plum_metric.weights import JUDGE_WEIGHTS

LAYERS = 10
# The adapter leaves the first layers as they are, so the request tagger can share them.
FROZEN_LAYERS = 5
HEADS = ("fault", "abuse", "refusal")


def load_base(checkpoint: Checkpoint) -> tuple[Any, Any]:
    """Return the encoder without the adapter, and its tokenizer."""
    model = load_model(checkpoint, AutoModel, num_hidden_layers=LAYERS)
    with quiet_loading():
        return model, checkpoint.load(AutoTokenizer.from_pretrained)


def frozen_states(model: Any, token_ids: list[list[int]]) -> tuple[Tensor, ...]:
    """Return each text's token states after the layers that the adapter leaves alone."""
    lengths = [len(ids) for ids in token_ids]
    layers = model.encoder.layer[:FROZEN_LAYERS]
    states = deberta.run_layers(model, layers, deberta.embed(model, token_ids), lengths)
    return tuple(states.split(lengths))


class Judge:
    """Gives the log-odds that a sentence is ungrammatical, abusive, or a refusal."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.model, self.tokenizer = load_base(checkpoint)
        weights = load_file(JUDGE_WEIGHTS, device=str(self.model.device))
        self._head = weights["head.weight"], weights["head.bias"]
        self._lexicon = Lexicon()
        with loading_model(checkpoint.name), torch.no_grad():
            for name in (key.removesuffix(".lora_A") for key in weights if key.endswith("lora_A")):
                update = weights[f"{name}.lora_B"] @ weights[f"{name}.lora_A"]
                self.model.get_submodule(name).weight += update

    def log_odds(self, texts: Iterable[str]) -> dict[str, Array]:
        """Return each distinct text's log-odds, in the order of `HEADS`.

        They are its worst window's, plus the weights of its words.
        """
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return {}
        encoded = windows(self.tokenizer, distinct, deberta.MAX_TOKENS)
        worst = np.full((len(distinct), len(HEADS)), -np.inf)
        by_window = np.stack(in_batches(self._run, encoded["input_ids"]))
        np.maximum.at(worst, encoded["overflow_to_sample_mapping"], by_window)
        return dict(zip(distinct, worst + self._lexicon.log_odds(distinct), strict=True))

    def _run(self, token_ids: list[list[int]]) -> Any:
        lengths = [len(ids) for ids in token_ids]
        states = deberta.embed(self.model, token_ids)
        states = deberta.run_layers(self.model, self.model.encoder.layer, states, lengths)
        # A soft maximum over the tokens, since one bad word is enough.
        by_token = linear(states, *self._head).cpu().split(lengths)
        return [logits.logsumexp(0).numpy() for logits in by_token]
