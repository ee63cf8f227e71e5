"""`report.html`: one file that needs no network."""

from collections.abc import Mapping
from functools import partial

from plum_bench.analysis.published import Recomputed
from plum_bench.analysis.summary import Summary
from plum_bench.pages.browser import Sample, as_script, link_to
from plum_bench.pages.environment import TEMPLATES
from plum_bench.pages.methods import citation_of, methods_of
from plum_bench.pages.overview import overview_of
from plum_bench.pages.summary_tables import table_of
from plum_bench.pages.table import Table
from plum_bench.rows import Rows
from plum_bench.study.study import Study

# By its path in a report's folder, the text of each figure and each table.
Files = Mapping[str, str]


def study_page(
    study: Study, summary: Summary, files: Files, sample: Sample, home: str | None
) -> str:
    """Render the report on a study; `home` is a leaderboard to link back to."""
    more = {
        "summary": summary,
        "overview": overview_of(study, summary),
        "methods": methods_of(study, summary),
        "citation": citation_of(summary),
        "sample": sample,
        "link_to": partial(link_to, summary=summary),
    }
    return _render("study.html", summary.tables, summary, files, more | {"home": home})


def paper_page(paper: Recomputed, files: Files, home: str | None) -> str:
    """Render the paper's recomputation."""
    return _render("paper.html", paper.tables, None, files, {"facts": paper.facts, "home": home})


def _render(
    template: str,
    found: Mapping[str, Rows],
    summary: Summary | None,
    files: Files,
    more: Mapping[str, object],
) -> str:
    def table(name: str, model: str | None = None) -> Table:
        return table_of(name, found.get(name, []), summary, model)

    def figures_of(prefix: str) -> dict[str, str]:
        return {path: svg for path, svg in files.items() if path.startswith(f"figures/{prefix}-")}

    tables = as_script({path: text for path, text in files.items() if path.startswith("tables/")})
    page = TEMPLATES.get_template(template)
    return page.render(table=table, figures_of=figures_of, table_files=tables, **more)
