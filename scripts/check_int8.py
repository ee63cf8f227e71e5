"""Measure what int8 would do to the default profile's scores. PLUM itself runs in float32.

python -m scripts.check_int8 DATA
"""

from pathlib import Path

import pandas as pd
import torch
import typer
from torch import Tensor, nn

from plum_dataset import LANGUAGES
from plum_metric import score
from plum_metric.encoders.embedder import Embedder
from plum_metric.encoders.runtime import shared
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES
from plum_metric.traits import load_judge
from scripts.benchmarking.answers import real_answers


class Int8Linear(nn.Module):
    """Each token and each output has its own scale, so that no text sets another's."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        (self.weight, self.scale), self.bias = _quantized(linear.weight), linear.bias

    def forward(self, states: Tensor) -> Tensor:
        whole, scale = _quantized(states)
        return torch._int_mm(whole, self.weight.T) * scale * self.scale.T + self.bias


def _quantized(rows: Tensor) -> tuple[Tensor, Tensor]:
    scale = rows.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
    return (rows / scale).round().to(torch.int8), scale


def _cqs(rows: pd.DataFrame) -> pd.Series:
    return score(rows["response"], rows["prompt"], rows["language"])["cqs"]


def main(data: Path, answers: int = 20) -> None:
    """Score in float32, then in int8 together, then in int8 one answer at a time."""
    rows = pd.DataFrame([row for code in LANGUAGES for row in real_answers(data, code, answers)])
    exact = _cqs(rows)
    embedder = shared(Embedder, PROFILES[DEFAULT_PROFILE].models["sentences"])
    for parent in [*load_judge().model.modules(), *embedder._encoder.modules()]:
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, Int8Linear(child))
    together = _cqs(rows)
    alone = pd.concat([_cqs(rows[n : n + 1]) for n in range(0, len(rows), 4)], ignore_index=True)
    drift = together - exact
    print(
        f"Mean CQS moves by {drift.mean():+.4f}, and an answer's by up to {drift.abs().max():.4f}"
    )
    print(f"Its batch moves one by up to {abs(alone - together[::4].to_numpy()).max():.4f}")


if __name__ == "__main__":
    typer.run(main)
