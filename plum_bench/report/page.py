"""`report.html`: one file that needs no network."""

from typing import Any

from plum_bench.analysis.summary import Summary
from plum_bench.report import tables
from plum_bench.report.browser import Sample
from plum_bench.report.environment import TEMPLATES
from plum_bench.rows import Rows
from plum_dataset.terms import CATEGORIES, LANGUAGE_NAMES


def run_page(summary: Summary, figures: dict[str, str], sample: Sample, home: str | None) -> str:
    """Render the report on one or more runs."""
    terms = {"categories": CATEGORIES, "languages": LANGUAGE_NAMES}
    return _render("runs.html", summary, figures, sample=sample, terms=terms, home=home)


def paper_page(summary: Summary, figures: dict[str, str]) -> str:
    """Render the paper's recomputation."""
    return _render("paper.html", summary, figures)


def _render(template: str, summary: Summary, figures: dict[str, str], **more: Any) -> str:
    def table(name: str, model: str | None = None) -> dict[str, Any]:
        rows: Rows = [row for row in summary[name] if model in (None, row.get("model"))]
        hidden = {"sentence", "model"} if model else {"sentence"}
        rows = [{key: value for key, value in row.items() if key not in hidden} for row in rows]
        text = tables.as_text(rows)
        title, caption = tables.CAPTIONS[name]
        return {
            "title": title,
            "caption": caption,
            "columns": list(text.columns),
            "is_text": [tables.is_text(rows, column) for column in tables.columns_of(rows)],
            "rows": text.to_numpy().tolist(),
        }

    def figures_of(prefix: str) -> list[str]:
        return [svg for name, svg in figures.items() if name.startswith(f"{prefix}-")]

    page = TEMPLATES.get_template(template)
    return page.render(summary=summary, table=table, figures_of=figures_of, **more)
