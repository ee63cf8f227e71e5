"""Train the fact checker's adapter. About two hours; run it again to resume.

python -m scripts.training.train_checker DATA WORK
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import softplus

from plum_dataset import LANGUAGES, pairing
from plum_metric.encoders import checker
from plum_metric.encoders.checker import VERDICTS, Claim, VerdictHead, token_ids
from plum_metric.encoders.deberta import load_base
from plum_metric.encoders.embedder import Embedder
from plum_metric.encoders.runtime import Recent, shared
from plum_metric.facts.evidence import evidence, passages_of
from plum_metric.weights import BASE, CHECKER_WEIGHTS
from scripts.training.adapters import SEED, Student, Tokens, train
from scripts.training.checker_cases import Case, natural_cases, reworded_cases, summary_cases

# The cases of a group are about one fact. If there are several, the first states it.
Group = list[Case]


@dataclass(frozen=True)
class Round:
    """One pass over some groups of cases."""

    groups: list[Group]
    frozen_layers: int
    groups_in_batch: int
    learning_rate: float


def rounds(data: Path) -> list[Round]:
    """Begin with hard rewordings, and go on to natural answers with some earlier cases again."""
    summaries = [[case] for case in summary_cases(data)]
    reworded = [[case] for language in LANGUAGES for case in reworded_cases(language)]
    natural, varied = (
        [group for language in LANGUAGES for group in natural_cases(kind, language)]
        for kind in ("natural", "varied")
    )
    rng = random.Random(SEED)
    second = natural + rng.sample(summaries, 700) + rng.sample(reworded, 500)
    last = varied + rng.sample(summaries, 1600) + rng.sample(reworded, 400)
    return [
        Round(summaries + reworded, 7, 16, 5e-4),
        Round(second, 5, 7, 6e-4),
        Round(second[::-1], 5, 7, 6e-4),
        Round(last, 5, 9, 5e-4),
    ]


def claims_of(cases: Sequence[Case]) -> dict[Case, Claim]:
    """Find each case's evidence, as the measure does."""
    claims, embed = {}, Recent(shared(Embedder, pairing.ENCODER).embed)
    for start in range(0, len(cases), 256):
        chunk = {one: passages_of(one.answer, one.language) for one in cases[start : start + 256]}
        texts = [text for passages in chunk.values() for one in passages for text in one.embedded]
        vectors = embed([*texts, *(case.fact for case in chunk)])
        for case, passages in chunk.items():
            (found,) = evidence([case.fact], passages, vectors, case.language)
            claims[case] = found.together, case.fact
    return claims


def encoded(groups: Sequence[Group], tokenizer: Any) -> dict[Case, Tokens]:
    """Encode the cases whose evidence has the words that decide them."""
    others = {case: replace(case, answer=case.unlike) for group in groups for case in group}
    claims = claims_of([one for pair in others.items() for one in pair])
    fair = [case for case, other in others.items() if claims[case][0] not in ("", claims[other][0])]
    ids = token_ids(tokenizer, [claims[case] for case in fair])
    return dict(zip(fair, map(tuple, ids), strict=True))


def loss_of(group: Group, chances: Sequence[Tensor]) -> Tensor:
    """Each case must get its verdict, and one that states the fact must outdo those that do not."""
    right = (
        own[[VERDICTS.index(verdict) for verdict in case.verdicts]].logsumexp(0)
        for case, own in zip(group, chances, strict=True)
    )
    loss = -torch.stack(list(right)).sum()
    if "stated" in group[0].verdicts:
        stated = torch.stack([own[0] - own[1:].logsumexp(0) for own in chances])
        loss = loss + softplus(stated[1:] - stated[0]).sum()
    return loss


def fit(own: Round, before: dict[str, Tensor], work: Path) -> Student:
    """Train one round, from the weights of the one before."""
    work.mkdir(parents=True, exist_ok=True)
    model, tokenizer = load_base(BASE, checker.LAYERS)
    ids = encoded(own.groups, tokenizer)
    student = Student(model, own.frozen_layers, ids.values(), work / "frozen.pt")
    student.head = VerdictHead(BASE)
    student.load_state_dict(before, strict=False)

    def batch_loss(batch: list[Group]) -> Tensor:
        logits = student((ids[case] for group in batch for case in group), first_only=True)
        losses = [
            loss_of(group, [logits[ids[case]][0].log_softmax(0) for case in group])
            for group in batch
        ]
        return torch.stack(losses).sum() / sum(map(len, batch))

    groups = list(filter(None, ([case for case in group if case in ids] for group in own.groups)))
    random.Random(SEED).shuffle(groups)
    size = own.groups_in_batch
    batches = [groups[n : n + size] for n in range(0, len(groups), size)]
    train(student, batches, batch_loss, own.learning_rate, work / "checkpoint.pt")
    return student


def main() -> None:
    """Train, and write the weights into the package."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("work", type=Path, help="a folder for 5 GB of checkpoints")
    arguments = parser.parse_args()
    weights: dict[str, Tensor] = {}
    for number, own in enumerate(rounds(arguments.data), 1):
        student = fit(own, weights, arguments.work / f"checker-{number}")
        weights = student.trained()
    save_file({name: one.half() for name, one in student.shipped().items()}, CHECKER_WEIGHTS)


if __name__ == "__main__":
    main()
