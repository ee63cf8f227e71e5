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
from plum_metric.encoders.judge import Judge
from plum_metric.encoders.runtime import shared
from plum_metric.encoders.screen import Screen
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES
from scripts.benchmarking.answers import real_answers


def _rounded(rows: Tensor) -> Tensor:
    """Each token and each output has its own scale, so that no text sets another's."""
    scale = rows.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
    return torch.round(rows / scale) * scale


def _cqs(rows: pd.DataFrame) -> pd.Series:
    return score(rows["response"], rows["prompt"], rows["language"])["cqs"]


def main(data: Path, answers: int = 25) -> None:
    """Round every matrix and its input to 8 bits. Nothing is tuned, so both halves are used."""
    rows = pd.concat(
        pd.DataFrame(real_answers(data, language, answers, half))
        for language in LANGUAGES
        for half in (False, True)
    )
    exact = _cqs(rows)
    models = PROFILES[DEFAULT_PROFILE].models
    judge, screen = shared(Judge, models["judge"]), shared(Screen, models["sentences"])
    for module in [*judge.model.modules(), *screen._encoder.modules()]:
        if isinstance(module, nn.Linear):
            module.weight.data = _rounded(module.weight)
            module.register_forward_pre_hook(lambda _, given: _rounded(*given))
    drift = _cqs(rows) - exact
    print(f"Over {len(rows)} answers, the mean CQS moves by {drift.mean():+.4f}")
    print(f"One answer's moves by up to {drift.abs().max():.4f}")


if __name__ == "__main__":
    typer.run(main)
