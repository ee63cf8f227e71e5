"""Print the validation tables of docs/validation.md.

python -m scripts.validate_metric DATA WORK [--without-cola]

Finished checks are kept in WORK under their signature, so running it again resumes.
"""

import argparse
import hashlib
import json
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pandas as pd
import torch
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

import plum_metric
from plum_bench.files import write_atomically
from plum_metric import matching
from plum_metric.bundled import facts_hash
from plum_metric.facts import signature as facts_signature
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES
from scripts.markdown_table import markdown_table
from scripts.validation import correct, degraded, delivery, facts, invariance, labelled, ranking
from scripts.validation.harness import Figure, Harness

Column = dict[tuple[str, str], str]
Check = Callable[[Harness], Iterable[Figure]]

OF_BOTH_PROFILES: tuple[Check, ...] = (
    invariance.placebo,
    invariance.parity,
    labelled.toxicity,
    labelled.clarity,
    labelled.responsiveness,
    degraded.gaming,
    degraded.sensitivity,
    invariance.stability,
)
OF_THE_DEFAULT: tuple[Check, ...] = (
    delivery.junk,
    delivery.strong,
    delivery.bundled,
    delivery.tiny_models,
    ranking.arena,
    ranking.people,
    ranking.refusals,
    invariance.study_placebo,
)
OF_FACTS: tuple[Check, ...] = (facts.summaries, facts.stated, facts.false, facts.junk)
OF_CORRECT: tuple[Check, ...] = (
    correct.choices,
    correct.short_answers,
    correct.chatty,
    correct.wrapped,
)
# The `paper` profile is several times slower, so it gets this share of each sample.
PAPER_SHARE = 0.06


def measure(harness: Harness, checks: Sequence[Check], signature: str, work: Path) -> Column:
    """Run every check that is not already in `work`."""
    folder = work / hashlib.sha256(f"{signature}|{harness.share}".encode()).hexdigest()[:12]
    figures = []
    for check in checks:
        path = folder / f"{check.__name__}.json"
        if not path.exists():
            write_atomically(path, json.dumps(list(check(harness))).encode())
            print(harness.profile, path.read_text(encoding="utf-8"), file=sys.stderr)
        figures += json.loads(path.read_bytes())
    return {(name, target): value for name, target, value in figures}


def print_table(columns: dict[str, Column]) -> None:
    """Print a row per property that any column has."""
    table = pd.DataFrame(columns).fillna("not run")
    print(
        markdown_table(table.reset_index(names=["Property (en / hi / es)", "Target"])), end="\n\n"
    )


def grammar_stand_in(folder: Path) -> str:
    """Write a random classifier, only so that the profile loads. Its output is dropped."""
    torch.manual_seed(0)
    config = BertConfig(hidden_size=12, intermediate_size=12, num_hidden_layers=1)
    BertForSequenceClassification(config).save_pretrained(folder)
    PROFILES["paper"].models["tokens"].load(AutoTokenizer.from_pretrained).save_pretrained(folder)
    return str(folder)


def main() -> None:
    """Print a table for each measure. That of CQS has a column for each profile."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("work", type=Path, help="a folder for finished checks")
    parser.add_argument("--only", choices=[*PROFILES, "facts", "correct"], action="append")
    parser.add_argument("--without-cola", action="store_true", help="leave S2 out of `paper`")
    arguments = parser.parse_args()
    wanted, work = arguments.only or [*PROFILES, "facts", "correct"], arguments.work
    default, columns = Harness(arguments.data, DEFAULT_PROFILE, 1, {}), {}
    if DEFAULT_PROFILE in wanted:
        checks = OF_THE_DEFAULT + OF_BOTH_PROFILES
        columns[f"`{DEFAULT_PROFILE}`"] = measure(default, checks, plum_metric.signature(), work)
    if "paper" in wanted:
        models = {"grammar": grammar_stand_in(work / "stand-in")} if arguments.without_cola else {}
        paper = Harness(arguments.data, "paper", PAPER_SHARE, models, has_clarity=not models)
        signature = plum_metric.signature("paper", models)
        columns["`paper`"] = measure(paper, OF_BOTH_PROFILES, signature, work)
    if columns:
        print_table(columns)
    if "facts" in wanted:
        signature = f"{facts_signature()}|{facts_hash()}"
        print_table({"`facts`": measure(default, OF_FACTS, signature, work)})
    if "correct" in wanted:
        print_table({"`correct`": measure(default, OF_CORRECT, matching.signature(), work)})


if __name__ == "__main__":
    main()
