"""Time every interface as a whole process, on one answer and on 5,400.

python -m scripts.benchmark_interfaces DATA

The answers are six words each, so that an interface's own cost is not hidden by the encoders'.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import typer

from scripts.benchmarking.answers import real_phrases
from scripts.benchmarking.slow_server import SlowServer
from scripts.benchmarking.timing import ONE_ANSWER, PLUM, PYTHON, usage_of
from scripts.markdown_table import markdown_table

_START_UPS = {
    "plum --help": (*PLUM, "--help"),
    "import plum_metric": (*PYTHON, "import plum_metric, sys; assert 'torch' not in sys.modules"),
    "plum_dataset.load()": (*PYTHON, "import plum_dataset; plum_dataset.load()"),
    'load_dataset("plum")': (*PYTHON, "import datasets; datasets.load_dataset('plum')"),
}
_READ = """import json, sys, time
rows = list(map(json.loads, open(sys.argv[1], 'rb')))
answers, prompts = ([row[name] for row in rows] for name in ('response', 'prompt'))
"""
_SCORE = f"""{_READ}import plum_metric
plum_metric.score(answers, prompts)
start = time.perf_counter()
plum_metric.score(answers[:1], prompts[:1])
print(time.perf_counter() - start)
"""
_COMPUTE = f"""{_READ}import evaluate
evaluate.load('plum_cqs').compute(predictions=answers, prompts=prompts)
"""


def main(data: Path) -> None:
    """Run from the checkout's root, with the models in the cache."""
    for name, command in _START_UPS.items():
        median = sorted(usage_of(*command).seconds for _ in range(3))[1]
        print(f"{name}: {median:.2f} s", flush=True)
    server, seconds = SlowServer(0, real_phrases(data, 5000)), pd.DataFrame()
    with TemporaryDirectory() as folder:
        work = Path(folder)
        for size, selection in (("One answer", ONE_ANSWER), ("5,400 answers", ())):
            run, out = work / size, ("--out", work / "out")
            answers, model = run / "responses.jsonl", ("compatible:mock", "--base-url", server.url)
            commands: dict[str, tuple[object, ...]] = {
                "plum run": (*PLUM, "run", *model, "--out", run, *selection),
                "plum_metric.score": (*PYTHON, _SCORE, answers),
                "evaluate's compute": (*PYTHON, _COMPUTE, answers),
                "plum score": (*PLUM, "score", answers, "--out", work / "scored.csv"),
                "plum report": (*PLUM, "report", run, *out),
            }
            used = {name: usage_of(*command) for name, command in commands.items()}
            seconds[size] = pd.Series({name: one.seconds for name, one in used.items()})
        submitted = usage_of(*PLUM, "submit", run, "--repo", work / "results")
        entry = submitted.output.splitlines()[-1]
        seconds.loc["plum submit", size] = submitted.seconds
        seconds.loc["plum verify"] = [
            usage_of(*PLUM, "verify", entry, *sample).seconds for sample in (["--sample=1"], [])
        ]
        board = usage_of(*PLUM, "leaderboard", work / "results", *out)
        seconds.loc["plum leaderboard", size] = board.seconds
    table = seconds.map(lambda value: "" if pd.isna(value) else f"{value:.1f} s")
    print(markdown_table(table.rename_axis("Interface").reset_index()))
    print(f"A second call, of one answer: {float(used['plum_metric.score'].output):.2f} s")


if __name__ == "__main__":
    typer.run(main)
