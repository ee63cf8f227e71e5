"""Time how soon a report of 5,400 answers and a board of 100 entries can be used, in Chromium.

python -m scripts.benchmark_pages DATA
"""

import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

import plum_bench
from plum_bench.analysis.columns import grids_of
from plum_bench.hub.board_page import board_page
from plum_bench.hub.standing import figures_by_language, standing_of
from plum_bench.measures.cqs import CQS
from plum_bench.sources.entry.reading import read_entry_folder
from plum_dataset.terms import TONES
from scripts.public_data import read
from scripts.simulation import as_study, simulated_scores, write_run
from scripts.validation.harness import TINY_ENTRIES

_DRAWN = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def write_report(folder: Path, data: Path) -> Path:
    """Give made-up scores real answers, which fill the page to its limit."""
    write_run(folder / "run", simulated_scores(0, effects={("hi", "NEI"): -0.03}, tones=TONES), "")
    study, real = plum_bench.load(folder / "run"), read(data, "alpaca_eval_en")
    study.answers["response"] = [real[n % len(real)]["response"] for n in range(len(study.answers))]
    return plum_bench.report(study).save(folder / "report")


def write_board(folder: Path) -> Path:
    """Give each model all three outcomes in all three languages."""
    entry = read_entry_folder(TINY_ENTRIES[0])
    first, standings = standing_of(entry, entry.study(), True), []
    for seed in range(100):
        (grid,) = grids_of(as_study(simulated_scores(seed, tones=TONES)), CQS).values()
        figures = dict.fromkeys(("cqs", "facts", "correct"), figures_by_language(grid))
        manifest = first.manifest.model_copy(update={"name": f"some-lab/model-{seed}-instruct"})
        standings.append(replace(first, manifest=manifest, figures=figures))
    (folder / "index.html").write_text(board_page(standings, {}, None), encoding="utf-8")
    return folder / "index.html"


def seconds_for(browser: Browser, path: Path, first_step: str) -> tuple[float, float]:
    """Return the time until the page is drawn and answers, and then that to change its language."""
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.evaluate(first_step)
    page.evaluate(_DRAWN)
    opened = time.perf_counter()
    page.select_option("#language", "hi")
    page.evaluate(_DRAWN)
    changed = time.perf_counter()
    page.close()
    return opened - start, changed - opened


def main() -> None:
    """Print the median of five visits to each page."""
    with TemporaryDirectory() as work, sync_playwright() as playwright:
        pages = {
            write_report(
                Path(work), Path(sys.argv[1])
            ): "document.querySelector('#cards .card').id",
            write_board(Path(work)): "document.querySelectorAll('[role=tab]')[1].click()",
        }
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path, step in pages.items():
            times = [seconds_for(browser, path, step) for _ in range(5)]
            opened, changed = (median(one) for one in zip(*times, strict=True))
            size = path.stat().st_size / 1e6
            print(
                f"{path.name}, {size:.1f} MB: usable in {opened:.2f} s, a change in {changed:.2f} s"
            )


if __name__ == "__main__":
    main()
