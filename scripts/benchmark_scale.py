"""Measure how `plum score`'s time and memory grow with the number of answers, and their length.

python -m scripts.benchmark_scale DATA
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import typer

from scripts.benchmarking.answers import real_answers, real_phrases
from scripts.benchmarking.timing import PLUM, usage_of

_ENDING_CHARACTERS = 500


def main(data: Path, counts: str = "4500,45000", lengths: str = "10000,40000,160000") -> None:
    """Many answers each have six words of their own and one shared ending, to keep this short."""
    real = real_answers(data, "en", 500)
    ending = next(row["response"] for row in real if len(row["response"]) > _ENDING_CHARACTERS)
    text = "\n\n".join(row["response"] for row in real)
    cases = {"One word": ["Yes."]}
    for length in map(int, lengths.split(",")):
        cases[f"One answer of {length:,} characters"] = [text[:length]]
    for count in map(int, filter(None, counts.split(","))):
        phrases = real_phrases(data, count)
        cases[f"{count:,} answers"] = [f"{p}\n\n{ending[:_ENDING_CHARACTERS]}" for p in phrases]
    with TemporaryDirectory() as folder:
        source, out = Path(folder) / "answers.jsonl", Path(folder) / "scored.csv"
        for name, answers in cases.items():
            rows = pd.DataFrame({"prompt": real[0]["prompt"], "response": answers})
            rows.to_json(source, orient="records", lines=True)
            used = usage_of(*PLUM, "score", source, "--out", out, "--language=en")
            print(f"{name}: {used.seconds:.1f} s, {used.peak_gigabytes:.2f} GB", flush=True)


if __name__ == "__main__":
    typer.run(main)
