"""The fact checker: mDeBERTa with PLUM's adapter, which reads some evidence beside a fact."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor, nn

from plum_dataset.checkpoint import Checkpoint
from plum_metric.encoders.deberta import adapt, load_base
from plum_metric.encoders.runtime import in_batches
from plum_metric.vectors import Array
from plum_metric.weights import CHECKER_WEIGHTS

LAYERS = 12
# In the order of the base model's entailment, neutral and contradiction.
VERDICTS = ("stated", "missing", "contradicted")
_MOST_TOKENS = 320

# Some evidence, and a fact.
Claim = tuple[str, str]


class VerdictHead(nn.Module):
    """The base model's own head, of which training changes the last layer."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        with safe_open(checkpoint.folder() / "model.safetensors", "pt") as file:
            self.pool = _linear(file, "pooler.dense").requires_grad_(False)
            self.decide = _linear(file, "classifier")

    def forward(self, firsts: Tensor) -> Tensor:
        logits: Tensor = self.decide(nn.functional.gelu(self.pool(firsts)))
        return logits


def _linear(file: Any, name: str) -> nn.Linear:
    weight, bias = (file.get_tensor(f"{name}.{part}").float() for part in ("weight", "bias"))
    layer = nn.Linear(weight.shape[1], weight.shape[0], device="meta")
    layer.load_state_dict({"weight": weight, "bias": bias}, assign=True)
    return layer


def token_ids(tokenizer: Any, claims: Sequence[Claim]) -> list[list[int]]:
    """Encode claims. The evidence is short already, so only text without spaces is ever cut."""
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return [encoding.ids for encoding in tokenizer.encode_batch(list(claims))]


class Checker:
    """Gives the chances that some evidence states a fact, leaves it open, or denies it."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._model, self._tokenizer = load_base(checkpoint, LAYERS)
        self._head = VerdictHead(checkpoint).to(self._model.device)
        self._head.load_state_dict(adapt(self._model, CHECKER_WEIGHTS), strict=False)

    def chances(self, claims: Sequence[Claim]) -> dict[Claim, Array]:
        """Return each claim's chances, in the order of `VERDICTS`."""
        if not claims:
            return {}
        rows = in_batches(self._run, token_ids(self._tokenizer, claims))
        return dict(zip(claims, np.array(rows, dtype=np.float64), strict=True))

    def _run(self, ids: list[list[int]]) -> Any:
        return self._head(torch.cat(self._model(ids, first_only=True))).softmax(1).cpu().numpy()
