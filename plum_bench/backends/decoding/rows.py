"""One conversation being continued, and how its next token is chosen."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor
from transformers import MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

from plum_bench.study.settings import Settings
from plum_dataset import PlumError


@dataclass(eq=False)
class Row:
    """One conversation, tokenized. Rows with equal `history` start with the same turns."""

    place: int
    prompt: list[int]
    history: Hashable
    seed: int
    limit: int
    generated: list[int] = field(default_factory=list)
    _generator: torch.Generator | None = field(default=None, init=False)

    @property
    def tokens(self) -> list[int]:
        """All that the model must read to go on: the prompt, and the answer so far."""
        return self.prompt + self.generated

    def uniform(self, count: int, device: torch.device) -> Tensor:
        """Draw the row's next random numbers where they are needed, since moving them is slow."""
        self._generator = self._generator or torch.Generator(device).manual_seed(self.seed)
        return torch.rand(count, generator=self._generator, device=device)

    def take(self, token: int, end_tokens: Sequence[int] | None, finish: "Finish") -> bool:
        """Add a token, and return whether the row goes on."""
        self.generated.append(token)
        ended = token in (end_tokens or ())
        if ended or len(self.generated) >= self.limit:
            finish(self, ended)
            return False
        return True


# Called with a finished row, and whether the model itself ended it.
Finish = Callable[[Row, bool], None]


def perturbed(logits: Tensor, rows: Sequence[Row], settings: Settings) -> Tensor:
    """Return scores whose largest is each row's next token.

    Sampling adds Gumbel noise from the row's own generator, so no row draws another's numbers.
    """
    # The largest of NaNs is the first token, which would pass for the model's choice.
    if not logits.amax(-1).isfinite().all():
        raise PlumError(
            "the model's logits are NaN or infinite: its weights are damaged, or they overflow. "
            "Start again with --dtype float32 or bfloat16"
        )
    if not settings.temperature:
        return logits
    scores = logits.float() / settings.temperature
    for warper, value in (
        (TopKLogitsWarper, settings.extra_body.get("top_k")),
        (TopPLogitsWarper, settings.top_p),
        (MinPLogitsWarper, settings.extra_body.get("min_p")),
    ):
        if value:
            scores = warper(value)(None, scores)
    uniform = torch.stack([row.uniform(scores.shape[1], scores.device) for row in rows])
    return scores - (-uniform.log()).log()
