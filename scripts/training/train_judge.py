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
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from tqdm import tqdm

from plum_metric.encoders import judge
from plum_metric.encoders.judge import FROZEN_LAYERS
from plum_metric.encoders.runtime import in_batches, windows
from plum_metric.weights import BASE, JUDGE_WEIGHTS
from scripts.training.examples import Example, sources

SEED = 0
RANK = 16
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


class Student(torch.nn.Module):
    """The judge in training. Its frozen layers run once per text, and their output is kept."""

    def __init__(self, texts: Sequence[str], cache: Path) -> None:
        super().__init__()
        self.model, tokenizer = judge.load_base(BASE)
        self.model.cpu()
        encoded = [first.ids for first in windows(tokenizer, texts, MAX_TOKENS, whole=False)[1]]
        self.ids: dict[str, list[int]] = dict(zip(texts, encoded, strict=True))
        self.frozen: dict[str, Tensor] = torch.load(cache) if cache.exists() else {}
        if missing := [text for text in self.ids if text not in self.frozen]:
            self._run_frozen_layers(missing)
            torch.save(self.frozen, cache)
        torch.manual_seed(SEED)
        adapted = "|".join(map(str, range(FROZEN_LAYERS, judge.LAYERS)))
        modules = rf"encoder\.layer\.({adapted})\..*(_proj|dense)"
        config = LoraConfig(r=RANK, lora_alpha=RANK, target_modules=modules)
        inject_adapter_in_model(config, self.model)
        self.head = torch.nn.Linear(self.model.width, len(judge.HEADS))
        torch.nn.init.zeros_(self.head.weight)
        torch.nn.init.constant_(self.head.bias, -3.5)
        self.eval()  # No dropout: it is slow on a CPU, and three passes do not need it.

    def _run_frozen_layers(self, texts: list[str]) -> None:
        states = in_batches(
            lambda ids: [part.half() for part in self.model(ids, FROZEN_LAYERS)],
            [self.ids[text] for text in texts],
        )
        self.frozen.update(zip(texts, states, strict=True))

    def forward(self, texts: Sequence[str]) -> dict[str, Tensor]:
        """Return each text's (tokens, heads) logits."""
        ordered = sorted(dict.fromkeys(texts), key=lambda text: len(self.ids[text]))
        lengths = [len(self.ids[text]) for text in ordered]
        states = torch.cat([self.frozen[text] for text in ordered]).float()
        layers = self.model.layers[FROZEN_LAYERS:]
        logits = self.head(self.model.run_layers(layers, states, lengths))
        return dict(zip(ordered, logits.split(lengths), strict=True))

    def trained(self) -> dict[str, Tensor]:
        """Return the weights that training changes."""
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}


def loss_of(example: Example, logits: dict[str, Tensor], ids: dict[str, list[int]]) -> Tensor:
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


def train(student: Student, sequence: list[Example], peak_rate: float, checkpoint: Path) -> None:
    """Fit the adapter and heads for one round, saving a checkpoint every 100 steps."""
    weights = student.trained()
    optimizer = torch.optim.AdamW(weights.values(), betas=(0.9, 0.98), fused=True)
    steps = len(sequence) // BATCH
    state: dict[str, Any] = torch.load(checkpoint) if checkpoint.exists() else {"step": 0}
    if state["step"]:
        student.load_state_dict(state["weights"], strict=False)
        optimizer.load_state_dict(state["optimizer"])
    progress = tqdm(range(state["step"], steps), desc="training", mininterval=30)
    recent = 0.0
    for step in progress:
        rate = peak_rate * min((step + 1) / 100, (steps - step) / (0.7 * steps), 1)
        optimizer.param_groups[0]["lr"] = rate
        batch = sequence[step * BATCH : (step + 1) * BATCH]
        logits = student(texts_of(batch))
        loss = torch.stack([loss_of(example, logits, student.ids) for example in batch]).mean()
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


def main() -> None:
    """Train, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("work", type=Path, help="a folder for 2 GB of checkpoints")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    rounds, _, _ = split(arguments.data)
    texts = dict.fromkeys(text for sequence in rounds for text in texts_of(sequence))
    student = Student(list(texts), arguments.work / "frozen.pt")
    for number, (sequence, rate) in enumerate(zip(rounds, LEARNING_RATES, strict=True), 1):
        train(student, sequence, rate, arguments.work / f"round-{number}.pt")
    shipped = {
        name.removeprefix("model.").replace(".default.weight", ""): weight.detach()
        for name, weight in student.trained().items()
    }
    save_file(shipped, JUDGE_WEIGHTS)


if __name__ == "__main__":
    main()
