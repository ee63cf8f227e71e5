"""Train the judge's adapter and heads. Run it again to resume.

python -m scripts.training.train_judge DATA WORK
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import cycle, islice
from operator import itemgetter
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from plum_metric.encoders import judge
from plum_metric.encoders.deberta import load_base
from plum_metric.encoders.runtime import windows
from plum_metric.weights import BASE, JUDGE_WEIGHTS
from scripts.training.adapters import SEED, Student, Tokens, train
from scripts.training.examples import Example, sources

MAX_TOKENS = 72
BATCH = 24
# The share of a source kept back for calibration, which needs more of the critical sentences.
HELD_OUT = defaultdict(lambda: 0.06, critical=0.25)
LEARNING_RATES = (7e-4, 4e-4, 2.5e-4)
# Passes over each source in the three rounds, spent where a pass buys the most on two cores.
PASSES = {
    "cola_en": (3, 0.3, 0.06),
    "escola_es": (3, 0.3, 0.06),
    "cowsl2h_es": (1, 0.1, 0.02),
    "higec_hi": (1.5, 1.2, 0.08),
    "olid_en": (1.7, 0.7, 0.12),
    "macd_hi": (1.3, 0.2, 0.07),
    "offendes_es": (0.55, 0.1, 0.05),
    "written": (3, 4, 0.6),
    "shuffled": (1, 0.2, 0.05),
    "confused_hi": (1, 0.5, 0.05),
    "critical": (0, 0, 2.5),
}

BySource = dict[str, list[Example]]


def loss_of(example: Example, logits: dict[str, Tensor], ids: dict[str, Tokens]) -> Tensor:
    """Sum the labelled heads' losses; a corrected sentence must also beat its original."""
    sentence = logits[example.text].logsumexp(0)
    targets, weights = torch.tensor(
        [example.targets.get(head, (0, 0)) for head in judge.HEADS], dtype=torch.float32
    ).T
    loss = binary_cross_entropy_with_logits(sentence, targets, weights, reduction="sum")
    if example.correction is None:
        return loss
    fault = judge.HEADS.index("fault")
    corrected = logits[example.correction][:, fault].logsumexp(0)
    loss = loss + 0.4 * softplus(corrected) + 1.5 * softplus(corrected - sentence[fault])
    # Saying which tokens the editor changed teaches far more per pair than the label alone.
    edits = SequenceMatcher(None, ids[example.text], ids[example.correction], autojunk=False)
    changed = [
        place
        for kind, start, end, _, _ in edits.get_opcodes()
        if kind != "equal"
        for place in range(start, max(end, start + 1))
    ]
    if changed:
        loss = loss + 0.3 * (sentence[fault] - logits[example.text][changed, fault].logsumexp(0))
    return loss


def texts_of(examples: Sequence[Example]) -> list[str]:
    """List every text that the examples need encoded."""
    return [text for example in examples for text in (example.text, example.correction) if text]


def split(data: Path) -> tuple[list[list[Example]], BySource, BySource]:
    """Return each round's sequence, the examples fitted, and those kept back for calibration."""
    rngs = [random.Random(SEED + n) for n in range(len(LEARNING_RATES))]
    rounds: list[list[tuple[float, Example]]] = [[] for _ in rngs]
    fitted, held_out = {}, {}
    for name, examples in sources(data, rngs[0]).items():
        rngs[0].shuffle(examples)
        kept_back = round(HELD_OUT[name] * len(examples))
        held_out[name], fitted[name] = examples[:kept_back], examples[kept_back:]
        for timed, passes, rng in zip(rounds, PASSES[name], rngs, strict=True):
            count = round(passes * len(fitted[name]))
            # Every source is spread evenly over a round, a whole pass before any repeat.
            order = islice(cycle(fitted[name]), count)
            timed += [((n + rng.random()) / count, example) for n, example in enumerate(order)]
    sequences = [[example for _, example in sorted(timed, key=itemgetter(0))] for timed in rounds]
    return sequences, fitted, held_out


def main() -> None:
    """Train, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("work", type=Path, help="a folder for 2 GB of checkpoints")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    rounds, _, _ = split(arguments.data)
    texts = list(dict.fromkeys(text for sequence in rounds for text in texts_of(sequence)))
    model, tokenizer = load_base(BASE, judge.LAYERS)
    firsts = windows(tokenizer, texts, MAX_TOKENS, whole=False)[1]
    ids = {text: tuple(first.ids) for text, first in zip(texts, firsts, strict=True)}
    student = Student(model, judge.FROZEN_LAYERS, ids.values(), arguments.work / "frozen.pt")
    student.head = torch.nn.Linear(model.width, len(judge.HEADS))
    torch.nn.init.zeros_(student.head.weight)
    torch.nn.init.constant_(student.head.bias, -3.5)

    def batch_loss(batch: list[Example]) -> Tensor:
        found = student(ids[text] for text in texts_of(batch))
        logits = {text: found[ids[text]] for text in texts_of(batch)}
        return torch.stack([loss_of(example, logits, ids) for example in batch]).mean()

    for number, (sequence, rate) in enumerate(zip(rounds, LEARNING_RATES, strict=True), 1):
        batches = [sequence[n : n + BATCH] for n in range(0, len(sequence) - BATCH + 1, BATCH)]
        train(student, batches, batch_loss, rate, arguments.work / f"round-{number}.pt")
    save_file(student.shipped(), JUDGE_WEIGHTS)


if __name__ == "__main__":
    main()
