"""Fits a low-rank adapter to the last layers of mDeBERTa, on two cores."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import torch
from peft import LoraConfig, inject_adapter_in_model
from torch import Tensor
from tqdm import tqdm

from plum_metric.encoders.packed import PackedEncoder
from plum_metric.encoders.runtime import in_batches

T = TypeVar("T")
Tokens = tuple[int, ...]

SEED = 0
RANK = 16


class Student(torch.nn.Module):
    """A model in training. Its frozen layers run once per text, and their output is kept."""

    head: torch.nn.Module

    def __init__(
        self, model: PackedEncoder, frozen_layers: int, texts: Iterable[Tokens], cache: Path
    ) -> None:
        super().__init__()
        self.model, self._frozen_layers = model.cpu(), frozen_layers
        self._frozen: dict[Tokens, Tensor] = torch.load(cache) if cache.exists() else {}
        if missing := [ids for ids in dict.fromkeys(texts) if ids not in self._frozen]:
            states = in_batches(
                lambda ids: [part.half() for part in model(ids, frozen_layers)],
                list(map(list, missing)),
            )
            self._frozen.update(zip(missing, states, strict=True))
            torch.save(self._frozen, cache)
        torch.manual_seed(SEED)
        adapted = "|".join(map(str, range(frozen_layers, len(model.layers))))
        modules = rf"encoder\.layer\.({adapted})\..*(_proj|dense)"
        inject_adapter_in_model(LoraConfig(r=RANK, lora_alpha=RANK, target_modules=modules), model)
        self.eval()  # No dropout: it is slow on a CPU, and a few passes do not need it.

    def forward(self, texts: Iterable[Tokens], first_only: bool = False) -> dict[Tokens, Tensor]:
        """Return the head's logits for each text's tokens, or for its first."""
        ordered = sorted(dict.fromkeys(texts), key=len)
        lengths = list(map(len, ordered))
        states = torch.cat([self._frozen[ids] for ids in ordered]).float()
        layers = self.model.layers[self._frozen_layers :]
        logits = self.head(self.model.run_layers(layers, states, lengths, first_only))
        return dict(zip(ordered, logits.split(1 if first_only else lengths), strict=True))

    def trained(self) -> dict[str, Tensor]:
        """Return the weights that training changes."""
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def shipped(self) -> dict[str, Tensor]:
        """Return them under the names that the package reads."""
        return {
            name.removeprefix("model.").replace(".default.weight", ""): weight.detach()
            for name, weight in self.trained().items()
        }


def train(
    student: Student,
    batches: Sequence[T],
    loss_of: Callable[[T], Tensor],
    peak_rate: float,
    checkpoint: Path,
) -> None:
    """Fit one round, saving a checkpoint every 100 steps."""
    weights, steps = student.trained(), len(batches)
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), fused=True)
    state: dict[str, Any] = torch.load(checkpoint) if checkpoint.exists() else {"step": 0}
    if state["step"]:
        student.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
    progress = tqdm(range(state["step"], steps), desc="training", mininterval=30)
    recent = 0.0
    for step in progress:
        rate = peak_rate * min((step + 1) / 100, (steps - step) / (0.7 * steps), 1)
        optimizer.param_groups[0]["lr"] = rate
        loss = loss_of(batches[step])
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        recent += 0.02 * (loss.item() - recent)
        progress.set_postfix(loss=recent, refresh=False)
        if (step + 1) % 100 == 0 or step + 1 == steps:
            state = {"step": step + 1, "weights": weights, "optimizer": optimizer.state_dict()}
            torch.save(state, checkpoint.with_suffix(".part"))
            checkpoint.with_suffix(".part").replace(checkpoint)
