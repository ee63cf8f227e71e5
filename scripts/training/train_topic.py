"""Fit the model that tells an answer to its request from one to another. About five minutes.

python -m scripts.training.train_topic DATA
"""

import argparse
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import softplus

from plum_dataset import LANGUAGES, pairing
from plum_metric.attempts import attempts_of
from plum_metric.encoders.screen import Glance, Screen
from plum_metric.text.content import stems
from plum_metric.text.markdown import Unit
from plum_metric.topic import BUCKETS, TopicModel, bucket_of
from plum_metric.weights import TOPIC_WEIGHTS
from scripts.training.adapters import SEED
from scripts.training.screen_examples import Reply, fitted_and_held_out

# Each answer is also set beside this many requests that are not its own.
OTHERS = 12
EPOCHS, BATCH, LEARNING_RATE = 12, 64, 6e-3

Real = Mapping[Reply, Sequence[Unit]]


def rarity_in(real: Real) -> Tensor:
    """Return how rare each bucket's stems are among the answers, from 0 to 1."""
    counts = np.zeros(BUCKETS)
    for reply, units in real.items():
        own = {bucket_of(stem) for unit in units for stem in stems(unit.words, reply.language)}
        counts[list(own)] += 1
    # What few answers have counts as unseen, or each would find its own words less rare than new.
    return torch.from_numpy(1 - np.log(np.maximum(counts / 4, 1)) / np.log(len(real) / 4)).float()


def pairs_of(
    model: TopicModel, screen: Screen, real: Real, glances: Mapping[str, Glance]
) -> list[Tensor]:
    """Return the model's inputs, with a row per answer whose first request is its own."""
    rng = random.Random(SEED)
    sides = {
        code: {
            r.request: model.request_side([r.request], code, glances)
            for r in real
            if r.language == code
        }
        for code in LANGUAGES
    }
    nearness, requests, answers = [], [], []
    for reply, units in real.items():
        attempt = attempts_of(screen, units, reply.request, reply.language, glances).by_unit
        answer, own = (
            model.answer_side(units, attempt, reply.language, glances),
            sides[reply.language],
        )
        others = [one for one in rng.sample(list(own), OTHERS + 1) if one != reply.request]
        asked = [own[request] for request in (reply.request, *others[:OTHERS])]
        nearness.append([model.nearness(one, answer) for one in asked])
        requests.append([one.profile for one in asked])
        answers.append([answer.profile])
    return [
        torch.from_numpy(np.array(one, dtype=np.float32)) for one in (nearness, requests, answers)
    ]


def fit(model: TopicModel, inputs: Sequence[Tensor]) -> None:
    """An answer's own request weighs as much as all the others."""
    count = len(inputs[0])
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.15)
    steps = EPOCHS * (count // BATCH + 1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, steps)
    for _ in range(EPOCHS):
        for rows in torch.randperm(count).split(BATCH):
            log_odds = model(*(one[rows] for one in inputs))
            torch.autograd.backward(
                softplus(-log_odds[:, 0]).mean() + softplus(log_odds[:, 1:]).mean()
            )
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()


def main() -> None:
    """Fit, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    examples, _ = fitted_and_held_out(parser.parse_args().data)
    real = {reply: reply.units for reply in examples.replies if reply.kind == "real"}
    screen = Screen(pairing.ENCODER)
    texts = [unit.text for units in real.values() for unit in units]
    glances = screen.glances(texts + [reply.request for reply in real])
    torch.manual_seed(SEED)
    model = TopicModel()
    model.centre = torch.from_numpy(np.mean([one.vector for one in glances.values()], 0)).float()
    model.rarity = rarity_in(real)
    fit(model, pairs_of(model, screen, real, glances))
    save_file(model.state_dict(), TOPIC_WEIGHTS)


if __name__ == "__main__":
    main()
