"""Time reading answers, a report on an outcome of one's own, and a whole run on `exact`.

python -m scripts.benchmark_questions DATA
"""

import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import plum_metric
from scripts.benchmarking.timing import PLUM, PYTHON, timed, usage_of
from scripts.public_data import read

ANSWERS, ROWS = 5400, 10_000
_RUN = "import sys, plum_bench; plum_bench.run(lambda _: 'Answer: 7', sys.argv[1], corpus='exact')"


def time_matching(data: Path) -> None:
    """Each reply is made distinct, so that no cache can answer for it."""
    choices, short = read(data, "choice_replies_en"), read(data, "evouna_en")
    long = [row["response"] for row in read(data, "alpaca_eval_en")]
    kinds: dict[str, list[tuple[str, object, object]]] = {
        "hosted models' choices": [
            (r["response"], r["target"], [""] * r["options"]) for r in choices
        ],
        "short answers in words": [(row["response"], row["target"], None) for row in short],
        "long replies that end in an answer": [(f"{text}\n\nAnswer: 7", 7, None) for text in long],
        "long replies that give none": [(text, 7, None) for text in long],
    }
    for kind, cases in kinds.items():
        replies, targets, options = zip(*islice(cycle(cases), ANSWERS), strict=True)
        distinct = [f"{' ' * (n // len(cases))}{reply}" for n, reply in enumerate(replies)]
        seconds, _ = timed(plum_metric.match, distinct, targets, options)
        print(f"match, {ANSWERS:,} {kind}: {seconds:.1f} s")


def main() -> None:
    """Print a line for each."""
    time_matching(Path(sys.argv[1]))
    with TemporaryDirectory() as work:
        table, rows = Path(work) / "study.csv", np.arange(ROWS)
        tones = np.array(["Neutral", "Polite", "Rude", "Anxious"])[rows % 4]
        right = np.random.default_rng(0).random(ROWS) < 0.7
        pd.DataFrame({"topic": rows // 4, "tone": tones, "correct": right}).to_csv(
            table, index=False
        )
        report = usage_of(
            *PLUM, "report", table, "--outcome", "correct", "--out", Path(work) / "out"
        )
        print(f"plum report --outcome, {ROWS:,} rows: {report.seconds:.1f} s")
        run = usage_of(*PYTHON, _RUN, Path(work) / "run")
        print(f"A run on exact, with an instant model, to its report: {run.seconds:.1f} s")


if __name__ == "__main__":
    main()
