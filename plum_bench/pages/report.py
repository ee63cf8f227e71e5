"""A report: a study's summary, with its page and its files."""

from collections.abc import Mapping
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd

from plum_bench.analysis.columns import grids_of
from plum_bench.analysis.gate import Gate, gate
from plum_bench.analysis.published import recompute
from plum_bench.analysis.summary import Summary
from plum_bench.pages import page, terminal
from plum_bench.pages.browser import sample_topics
from plum_bench.pages.captions import TABLE_NAMES
from plum_bench.pages.exports import as_csv, as_latex
from plum_bench.pages.folder import PAGE, SUMMARY, ReportFolder, as_summary
from plum_bench.pages.summary_tables import table_of
from plum_bench.rows import Rows
from plum_bench.study.study import Study

# How much of the answers a page carries. A notebook stores its outputs, so it gets less.
ANSWER_BYTES, _NOTEBOOK_BYTES = 10_000_000, 200_000


class Report:
    """What `plum_bench.report` returns. It prints as text, and shows itself in a notebook."""

    def __init__(self, study: Study, summary: Summary) -> None:
        self._study, self.summary = study, summary

    @property
    def effects(self) -> pd.DataFrame:
        """The primary effects, as in `tables/effects.csv`."""
        return self.table("effects")

    def table(self, name: str) -> pd.DataFrame:
        """Return any table of `summary.json`, such as `verdicts` or `comparisons`."""
        return pd.DataFrame(self.summary.tables[name]).fillna(float("nan")).infer_objects()

    def gate(self) -> Gate:
        """Say whether the second model loses more to a tone than the first, by over the margin."""
        summary = self.summary
        return gate(grids_of(self._study, summary.outcome, summary.design.baseline), summary.margin)

    def save(self, folder: str | Path) -> Path:
        """Write the page, the summary, the tables and the figures, and return the page's path."""
        out = ReportFolder(Path(folder).expanduser())
        out.check()
        summary = as_summary(self.summary.document())
        out.write(self._files | {SUMMARY: summary, PAGE: self.page(ANSWER_BYTES)})
        return out.path / PAGE

    def page(self, answer_bytes: int, home: str | None = None) -> str:
        """Render the page; `home` is a leaderboard to link back to."""
        sample = sample_topics(self._study, self.summary, answer_bytes)
        return page.study_page(self._study, self.summary, self._files, sample, home)

    @cached_property
    def _files(self) -> dict[str, str]:
        from plum_bench.pages import figures

        return _files_of(figures.study_figures(self.summary), self.summary.tables, self.summary)

    def __repr__(self) -> str:
        return terminal.summary_text(self.summary)

    def _repr_html_(self) -> str:
        html = escape(self.page(_NOTEBOOK_BYTES))
        # A frame keeps the page's styles and the notebook's apart.
        return (
            '<iframe title="PLUM report" sandbox="allow-scripts allow-downloads" '
            f'style="width:100%;height:80vh;border:0" srcdoc="{html}"></iframe>'
        )


def paper_files(home: str | None = None) -> tuple[list[str], dict[str, str]]:
    """Recompute the paper, and return what that shows and the files of its report."""
    from plum_bench.pages import figures

    paper = recompute()
    drawn = figures.averaged_figures(paper.tables["model_averages"], "The paper's five models")
    files = _files_of(drawn, paper.tables, None)
    files |= {PAGE: page.paper_page(paper, files, home)}
    files |= {f"{name}.csv": as_csv(paper.tables[name]) for name in ("anova", "tukey")}
    return paper.facts, files | {SUMMARY: as_summary({"facts": paper.facts, **paper.tables})}


def report_paper(out: Path) -> str:
    """Write the paper's recomputation into a folder, and return the text for the terminal."""
    folder = ReportFolder(out, "anova.csv", "tukey.csv")
    folder.check()
    facts, files = paper_files()
    folder.write(files)
    return "\n".join([*facts, "", f"Report: {out / PAGE}"])


def _files_of(
    drawn: Mapping[str, str], tables: Mapping[str, Rows], summary: Summary | None
) -> dict[str, str]:
    files = {f"figures/{name}.svg": svg for name, svg in drawn.items()}
    for name in (name for name in TABLE_NAMES if tables.get(name)):
        files[f"tables/{name}.csv"] = as_csv(tables[name])
        files[f"tables/{name}.tex"] = as_latex(table_of(name, tables[name], summary))
    return files
