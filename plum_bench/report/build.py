"""Writes a report's folder."""

import json
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from plum_bench.analysis.findings import DEFAULT_MARGIN
from plum_bench.analysis.published import recompute
from plum_bench.analysis.summary import Summary, summarize
from plum_bench.files import write_atomically
from plum_bench.report import figures, page, tables, terminal
from plum_bench.report.browser import sample_topics
from plum_bench.report.sources import read_studies
from plum_bench.report.study import Study

# How much of the answers a report's page carries.
ANSWER_BYTES = 10_000_000


def report_runs(paths: Sequence[Path], out: Path, margin: float = DEFAULT_MARGIN) -> str:
    """Analyse runs into a folder, and return the text for the terminal."""
    summary, drawn, html = analyse(read_studies(paths), margin, ANSWER_BYTES)
    _write(out, summary, drawn, html)
    return f"{terminal.run_text(summary)}\n\nReport: {out / 'report.html'}"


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
    summary = recompute()
    drawn = figures.averaged_figures(summary)
    _write(out, summary, drawn, page.paper_page(summary, drawn))
    for name in ("anova", "tukey"):
        write_atomically(out / f"{name}.csv", tables.as_csv(summary[name]))
    return "\n".join([*summary["facts"], "", f"Report: {out / 'report.html'}"])


def _write(out: Path, summary: Summary, drawn: dict[str, str], html: str) -> None:
    files = {f"figures/{name}.svg": svg for name, svg in drawn.items()}
    for name in tables.CAPTIONS.keys() & summary.keys():
        if summary[name]:
            files[f"tables/{name}.csv"] = tables.as_csv(summary[name])
            files[f"tables/{name}.tex"] = tables.as_latex(summary[name])
    # What an earlier report left here would pass for part of this one.
    ours = [f"figures/{kind}-*.svg" for kind in figures.KINDS]
    ours += [f"tables/{name}.{suffix}" for name in tables.CAPTIONS for suffix in ("csv", "tex")]
    for stale in [path for pattern in ours for path in out.glob(pattern)]:
        stale.unlink()
    files["summary.json"] = json.dumps(summary, ensure_ascii=False, indent=1) + "\n"
    files["report.html"] = html
    for name, text in files.items():
        write_atomically(out / name, text)
