"""Measure the primary analysis's error rates on simulated runs.

python -m scripts.check_statistics [--runs 4000]
"""

import argparse

import pandas as pd

from plum_bench.analysis.effects import primary
from plum_bench.analysis.grid import Grid
from scripts.markdown_table import markdown_table
from scripts.simulation import simulated_scores

PLANTED = 0.02


def error_rates(topics: int, runs: int) -> dict[str, float]:
    """Simulate runs without any effect, and a quarter as many with one planted in Hindi NEI."""
    null = _effects(range(runs), topics, 0)
    planted = _effects(range(runs, runs + runs // 4), topics, PLANTED)
    planted = planted[(planted["language"] == "hi") & (planted["contrast"] == "NEI - BAL")]
    return {
        "false_claims": null.groupby("seed")["finding"].any().mean(),
        "coverage": ((null["low"] < 0) & (null["high"] > 0)).mean(),
        "recovered": planted["estimate"].mean(),
        "power": planted["finding"].mean(),
        "detectable": planted["detectable"].mean(),
    }


def _effects(seeds: range, topics: int, size: float) -> pd.DataFrame:
    rows = []
    for seed in seeds:
        scores = simulated_scores(seed, topics, {("hi", "NEI"): size} if size else None)
        grid = Grid(scores, sorted(scores["number"].unique()))
        rows += [row | {"seed": seed} for row in primary(grid)]
    return pd.DataFrame(rows)


def main() -> None:
    """Print the rates at 5, 30 and 100 topics; at 30 the clusters differ in size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=4000)
    runs = parser.parse_args().runs
    columns = {}
    for topics in (5, 30, 100):
        rates = error_rates(topics, runs)
        columns[f"{topics} topics"] = {
            "Runs that claim an effect when there is none": f"{rates['false_claims']:.1%}",
            "95% intervals that cover the truth": f"{rates['coverage']:.1%}",
            f"Mean estimate of a planted {PLANTED}": f"{rates['recovered']:.4f}",
            "Runs that find it": f"{rates['power']:.0%}",
            "Mean detectable effect reported": f"{rates['detectable']:.3f}",
        }
    print(markdown_table(pd.DataFrame(columns).reset_index(names="")))


if __name__ == "__main__":
    main()
