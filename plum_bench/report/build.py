"""Writes a report's folder."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from plum_bench.analysis.findings import DEFAULT_MARGIN
from plum_bench.analysis.published import recompute
from plum_bench.analysis.summary import Summary, summarize
from plum_bench.report import figures, page, tables, terminal
from plum_bench.report.browser import sample_topics
from plum_bench.report.folder import PAGE, SUMMARY, ReportFolder
from plum_bench.report.sources import read_studies
from plum_bench.report.study import Study

# How much of the answers a report's page carries.
ANSWER_BYTES = 10_000_000


def report_runs(paths: Sequence[Path], out: Path, margin: float = DEFAULT_MARGIN) -> str:
    """Analyse runs into a folder, and return the text for the terminal."""
    folder = ReportFolder(out)
    folder.check()
    summary, drawn, html = analyse(read_studies(paths), margin, ANSWER_BYTES)
    folder.write(_files(summary, drawn, html))
    return f"{terminal.run_text(summary)}\n\nReport: {out / PAGE}"


def analyse(
    studies: Sequence[Study], margin: float, answer_bytes: int, home: str | None = None
) -> tuple[Summary, dict[str, str], str]:
    """Return the summary, the figures and the page; `home` is the leaderboard to link back to."""
    scores = pd.concat([s.scores.assign(model=s.model) for s in studies], ignore_index=True)
    notes = [f"{study.model} {note}." for study in studies for note in study.notes]
    summary = summarize(scores, margin, notes)
    drawn = figures.model_figures(summary) | figures.averaged_figures(summary)
    return summary, drawn, page.run_page(summary, drawn, sample_topics(studies, answer_bytes), home)


def report_paper(out: Path) -> str:
    """Recompute the paper into a folder, and return the text for the terminal."""
    folder = ReportFolder(out, "anova.csv", "tukey.csv")
    folder.check()
    summary = recompute()
    drawn = figures.averaged_figures(summary)
    tests = {f"{name}.csv": tables.as_csv(summary[name]) for name in ("anova", "tukey")}
    folder.write(tests | _files(summary, drawn, page.paper_page(summary, drawn)))
    return "\n".join([*summary["facts"], "", f"Report: {out / PAGE}"])


def _files(summary: Summary, drawn: dict[str, str], html: str) -> dict[str, str]:
    files = {f"figures/{name}.svg": svg for name, svg in drawn.items()}
    for name in tables.CAPTIONS.keys() & summary.keys():
        if summary[name]:
            files[f"tables/{name}.csv"] = tables.as_csv(summary[name])
            files[f"tables/{name}.tex"] = tables.as_latex(summary[name])
    return files | {SUMMARY: json.dumps(summary, ensure_ascii=False, indent=1) + "\n", PAGE: html}
