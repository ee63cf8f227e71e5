"""`report.html`: one file that needs no network."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from plum_bench.analysis.published import Recomputed
from plum_bench.analysis.summary import Summary
from plum_bench.pages import tables
from plum_bench.pages.browser import Sample
from plum_bench.pages.environment import TEMPLATES
from plum_bench.rows import Rows
from plum_bench.study.outcome import Outcome
from plum_dataset.terms import language_name

_PRIMARY = ("effects", "facts_effects")


@dataclass(frozen=True)
class _Table:
    title: str
    caption: str
    columns: list[str]
    is_text: list[bool]
    rows: list[list[str]]


def study_page(
    summary: Summary, figures: Mapping[str, str], sample: Sample, home: str | None
) -> str:
    """Render the report on a study."""
    design, outcome = summary.design, summary.outcome
    languages = {language: language_name(language) for language in design.languages}
    terms = {"tones": design.tones, "languages": languages, "outcome": outcome.label}
    more = {"summary": summary, "sample": sample, "terms": terms, "home": home}
    return _render("study.html", summary.tables, figures, outcome, more)


def paper_page(paper: Recomputed, figures: Mapping[str, str]) -> str:
    """Render the paper's recomputation."""
    return _render("paper.html", paper.tables, figures, None, {"facts": paper.facts})


def _render(
    template: str,
    found: Mapping[str, Rows],
    figures: Mapping[str, str],
    outcome: Outcome | None,
    more: Mapping[str, object],
) -> str:
    by_model: dict[tuple[str, str | None], Rows] = defaultdict(list)
    for name, rows in found.items():
        for row in rows:
            by_model[name, row.get("model")].append(row)

    def table(name: str, model: str | None = None) -> _Table:
        rows = by_model[name, model] if model else found.get(name, [])
        hidden = {"sentence", "model" if model else "", "outcome" if name in _PRIMARY else ""}
        rows = [{key: value for key, value in row.items() if key not in hidden} for row in rows]
        label = outcome.label if outcome else "CQS"
        title, caption = (text.replace("OUTCOME", label) for text in tables.CAPTIONS[name])
        columns, cells = tables.as_text(rows, in_shares=tables.in_shares(name, outcome))
        is_text = [tables.is_text(rows, column) for column in tables.columns_of(rows)]
        return _Table(title, caption, columns, is_text, cells)

    def figures_of(prefix: str) -> list[str]:
        return [svg for name, svg in figures.items() if name.startswith(f"{prefix}-")]

    return TEMPLATES.get_template(template).render(table=table, figures_of=figures_of, **more)
