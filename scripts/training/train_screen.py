"""Train the screen's heads. About a quarter of an hour, most of it to encode the examples once.

python -m scripts.training.train_screen DATA WORK
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize, softplus
from tqdm import tqdm

from plum_dataset import pairing
from plum_metric.encoders.loading import load_pinned
from plum_metric.encoders.packed import MAX_TOKENS
from plum_metric.encoders.runtime import in_batches, windows
from plum_metric.encoders.screen import HEADS, ScreenHeads, states_read
from plum_metric.text.novelty import novelty
from plum_metric.weights import SCREEN_WEIGHTS
from scripts.training.adapters import SEED
from scripts.training.examples import Example
from scripts.training.screen_examples import (
    ORDINARY,
    SOUND,
    Reply,
    fitted_and_held_out,
    one_liners,
)

EPOCHS = 6
ATTEMPT_EPOCHS = 3
PADDED_AGAIN = 3
STEPS = 500
LEARNING_RATE = 2e-3
REFUSAL = HEADS.index("refusal")


@dataclass(frozen=True)
class Encoded:
    """A reply, with what its units have to do with its request."""

    reply: Reply
    texts: list[str]
    cosines: Tensor
    novelty: Tensor
    # Per unit, the targets and the weights of `HEADS`.
    labels: Tensor


class States:
    """Each text's token states, which never change in training."""

    def __init__(self, texts: Sequence[str], cache: Path) -> None:
        encoder, tokenizer = load_pinned(pairing.ENCODER)
        self.width = encoder.width
        self._states: dict[str, Tensor] = torch.load(cache) if cache.exists() else {}
        if missing := [text for text in dict.fromkeys(texts) if text not in self._states]:
            ids = [first.ids for first in windows(tokenizer, missing, MAX_TOKENS, whole=False)[1]]
            found = in_batches(
                lambda batch: states_read(encoder, batch).cpu().half().split([*map(len, batch)]),
                ids,
            )
            self._states.update(zip(missing, found, strict=True))
            torch.save(self._states, cache)

    def manners(self, heads: ScreenHeads, texts: Sequence[str]) -> Tensor:
        rows = [self._states[text] for text in texts]
        manners: Tensor = heads(torch.cat(rows).float(), list(map(len, rows)))
        return manners

    def encoded(self, reply: Reply) -> Encoded:
        units = reply.units
        texts = [unit.text for unit in units]
        means = [self._states[text][:, -self.width :].float().mean(0) for text in texts]
        request = self._states[reply.request][:, -self.width :].float().mean(0)
        cosines = normalize(torch.stack(means)) @ normalize(request, dim=0)
        features = torch.from_numpy(novelty(units, reply.request, reply.language)).float()
        # Which sentence of a refusal declines is not known, and code has no grammar.
        known = SOUND if reply.kind == "refusal" else ORDINARY
        if reply.kind == "echo":  # Some are made by program, and are clumsy.
            known = {"refusal": (0.0, 0.5)}
        labels = torch.stack([labels_of(known) for _ in units])
        return Encoded(reply, texts, cosines, features, labels)


def labels_of(targets: dict[str, tuple[float, float]]) -> Tensor:
    """Return the targets of `HEADS` in one row, and their weights in another."""
    return torch.tensor([targets.get(head, (0, 0)) for head in HEADS], dtype=torch.float32).T


def loss_of(
    heads: ScreenHeads, states: States, sentences: Sequence[Example], replies: Sequence[Encoded]
) -> Tensor:
    """Sum the losses of the labelled heads, and those of whole replies."""
    sizes = [len(one.texts) for one in replies]
    texts = [text for one in replies for text in one.texts] + [one.text for one in sentences]
    manners = states.manners(heads, texts + [one.reply.request for one in replies])
    log_odds = heads.decide(manners[: len(texts)])
    own = torch.stack([labels_of(one.targets) for one in sentences])
    targets, weights = torch.cat([*(one.labels for one in replies), own]).unbind(1)
    loss = binary_cross_entropy_with_logits(log_odds, targets, weights, reduction="sum")
    attempts = heads.attempts(
        manners[: sum(sizes)],
        manners[len(texts) :].repeat_interleave(torch.tensor(sizes), 0),
        torch.cat([one.cosines for one in replies]),
        torch.cat([one.novelty for one in replies]),
    )
    refusals = log_odds[: sum(sizes), REFUSAL].split(sizes)
    for one, attempt, refusal in zip(replies, attempts.split(sizes), refusals, strict=True):
        if one.reply.kind == "real":
            # Its first and last units may be courtesies, but some unit must be an attempt.
            loss = loss + 4 * softplus(-attempt.max()) + 0.5 * softplus(-attempt[1:-1]).sum()
        else:
            loss = loss + softplus(attempt).sum()
        if one.reply.kind == "refusal":
            loss = loss + 2 * softplus(-refusal.max())
    return loss / len(texts)


def fit(
    heads: ScreenHeads,
    states: States,
    sentences: list[Example],
    replies: list[Encoded],
    epochs: int,
) -> None:
    """Train the parts of the heads that are not frozen."""
    rng = random.Random(SEED)
    optimizer = torch.optim.AdamW(heads.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, epochs * STEPS)
    for _ in tqdm(range(epochs), desc="training"):
        rng.shuffle(sentences)
        rng.shuffle(replies)
        for step in range(STEPS):
            loss = loss_of(heads, states, sentences[step::STEPS], replies[step::STEPS])
            torch.autograd.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()


def main() -> None:
    """Train, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("work", type=Path, help="a folder for 5 GB of encoded examples")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    examples, _ = fitted_and_held_out(arguments.data)
    short = [reply for reply in one_liners() if not reply.is_held_out]
    texts = [one.text for one in examples.sentences]
    for reply in examples.replies + short:
        texts += [reply.request, *(unit.text for unit in reply.units)]
    states = States(texts, arguments.work / "screen-states.pt")
    replies = list(map(states.encoded, examples.replies))
    torch.manual_seed(SEED)
    heads = ScreenHeads(states.width)
    fit(heads, states, examples.sentences, replies, EPOCHS)
    # One-liners teach only what an attempt is, so the other heads stay as they are.
    for part in (heads.token, heads.manner, heads.decide):
        part.requires_grad_(False)
    # An echo with padding looks most like them, so it needs more weight beside them.
    replies += [one for one in replies if one.reply.kind == "padded"] * PADDED_AGAIN
    fit(heads, states, examples.sentences, [*replies, *map(states.encoded, short)], ATTEMPT_EPOCHS)
    save_file(heads.state_dict(), SCREEN_WEIGHTS)


if __name__ == "__main__":
    main()
