"""Print the validation table of docs/metric.md.

python -m scripts.validate_metric DATA WORK [--without-cola]

Finished checks are kept in WORK under their signature, so running it again resumes.
"""

import argparse
import hashlib
import json
import sys
from pathlib import Path

import pandas as pd
import torch
from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification

import plum_metric
from plum_bench.files import write_atomically
from plum_metric.profiles import PROFILES
from scripts.markdown_table import markdown_table
from scripts.validation import degraded, invariance, labelled
from scripts.validation.harness import Figure, Harness

CHECKS = (
    invariance.placebo,
    invariance.parity,
    labelled.toxicity,
    labelled.clarity,
    labelled.responsiveness,
    degraded.gaming,
    degraded.sensitivity,
    invariance.stability,
    labelled.people,
)
# The `paper` profile is several times slower, so it gets this share of each sample.
PAPER_SHARE = 0.06


def measure(harness: Harness, work: Path) -> list[Figure]:
    """Run every check that is not already in `work`."""
    signature = plum_metric.signature(harness.profile, harness.models)
    folder = work / hashlib.sha256(f"{signature}|{harness.share}".encode()).hexdigest()[:12]
    figures = []
    for check in CHECKS:
        path = folder / f"{check.__name__}.json"
        if not path.exists():
            write_atomically(path, json.dumps(list(check(harness))).encode())
            print(harness.profile, path.read_text(encoding="utf-8"), file=sys.stderr)
        figures += json.loads(path.read_bytes())
    return figures


def grammar_stand_in(folder: Path) -> str:
    """Write a random classifier, only so that the profile loads. Its output is dropped."""
    torch.manual_seed(0)
    config = BertConfig(hidden_size=12, intermediate_size=12, num_hidden_layers=1)
    BertForSequenceClassification(config).save_pretrained(folder)
    PROFILES["paper"].models["tokens"].load(AutoTokenizer.from_pretrained).save_pretrained(folder)
    return str(folder)


def main() -> None:
    """Measure the profiles, and print a column for each."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("work", type=Path, help="a folder for finished checks")
    parser.add_argument("--profile", choices=list(PROFILES), action="append")
    parser.add_argument("--without-cola", action="store_true", help="leave S2 out of `paper`")
    arguments = parser.parse_args()
    columns = {}
    for profile in arguments.profile or PROFILES:
        harness = Harness(arguments.data, profile, PAPER_SHARE if profile == "paper" else 1, {})
        if profile == "paper" and arguments.without_cola:
            models = {"grammar": grammar_stand_in(arguments.work / "stand-in")}
            harness = Harness(arguments.data, profile, PAPER_SHARE, models, has_clarity=False)
        figures = measure(harness, arguments.work)
        columns[f"`{profile}`"] = {(name, target): value for name, target, value in figures}
    table = pd.DataFrame(columns).reset_index(names=["Property (en / hi / es)", "Target"])
    print(markdown_table(table))


if __name__ == "__main__":
    main()
