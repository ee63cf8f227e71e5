"""Time `plum report` on simulated runs of 22,500 answers, and of ten times as many.

python -m scripts.benchmark_report
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.simulation import simulated_scores, write_run

# About as long as a real answer.
RESPONSE = "A sentence of ten words stands in for an answer. " * 32


def seconds_for(models: int, repeats: int) -> float:
    """Time the whole command, start-up included."""
    with TemporaryDirectory() as folder:
        runs = [Path(folder) / str(seed) for seed in range(models)]
        for seed, run in enumerate(runs):
            write_run(run, simulated_scores(seed, repeats=repeats, model=f"m:{seed}"), RESPONSE)
        command = [sys.executable, "-m", "plum_bench.cli", "report", *map(str, runs)]
        start = time.perf_counter()
        subprocess.run([*command, "--out", folder], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


if __name__ == "__main__":
    for models, repeats in ((5, 1), (5, 10), (50, 1)):
        seconds = seconds_for(models, repeats)
        print(f"{4500 * models * repeats:,} answers of {models} models: {seconds:.1f} s")
