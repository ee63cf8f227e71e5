"""Time both profiles against the paper's pipeline, and the default against its own models.

python -m scripts.benchmark_scoring DATA
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import typer

from plum_dataset.checkpoint import quiet_loading
from plum_metric import score
from scripts.benchmarking.answers import real_answers
from scripts.benchmarking.stock import DefaultModels, PapersPipeline, cola_stand_in
from scripts.benchmarking.timing import timed
from scripts.markdown_table import markdown_table
from scripts.public_data import Row

_RATIOS = (("baseline", "default"), ("stock", "default"), ("baseline", "paper"))


def main(data: Path, answers: int = 12, languages: str = "en", tuning: bool = False) -> None:
    """Give every scorer the same answers of each language, with its models loaded and warm."""
    with TemporaryDirectory() as folder, quiet_loading():
        grammar = cola_stand_in(Path(folder))
        scorers: dict[str, Any] = {
            "baseline": PapersPipeline(grammar).score,
            "paper": lambda rows: _ours(rows, profile="paper", models={"grammar": grammar}),
            "stock": DefaultModels().encode,
            "default": _ours,
        }
        warming = {"prompt": "Why does it rain?", "response": "Clouds cool, and drops fall."}
        for scorer in scorers.values():
            scorer([warming | {"language": "en"}])
        seconds, gap = pd.DataFrame(), 0.0
        for language in languages.split(","):
            rows, results = real_answers(data, language, answers, tuning), {}
            for name, scorer in scorers.items():
                seconds.loc[name, language], results[name] = timed(scorer, rows)
            gaps = results["baseline"] - results["paper"].drop(columns="cqs")
            gap = max(gap, gaps.abs().to_numpy().max())
    seconds /= answers
    table = seconds.map("{:.2f} s".format)
    for slow, fast in _RATIOS:
        table.loc[f"{slow} / {fast}"] = (seconds.loc[slow] / seconds.loc[fast]).map(
            "{:.2f}x".format
        )
    print(markdown_table(table.rename_axis("Per answer").reset_index()))
    print(f"\nThe paper profile's largest difference from the baseline, in a component: {gap:.1e}")


def _ours(rows: list[Row], **options: Any) -> pd.DataFrame:
    columns = pd.DataFrame(rows)
    return score(columns["response"], columns["prompt"], columns["language"], **options)


if __name__ == "__main__":
    typer.run(main)
