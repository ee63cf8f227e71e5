"""What `plum run` and `plum report` print."""

import textwrap

import pandas as pd

from plum_bench.analysis.summary import Summary
from plum_bench.pages.cells import as_text
from plum_bench.study.study import ANY_LANGUAGE
from plum_bench.wording import counted
from plum_dataset.errors import one_line

_WIDTH = 96


def summary_text(summary: Summary) -> str:
    """Return each model's means by tone and by history and its findings, and the signature."""
    outcome, blocks = summary.outcome, []
    for model in summary.models:
        mean = f"{outcome.label} {outcome.level(model.mean)}"
        blocks.append(f"{one_line(model.name)}: {mean} over {counted(model.answers, 'answer')}")
        for factor in ("category", "history"):
            rows = [row for row in summary.tables[f"{factor}_means"] if row["model"] == model.name]
            columns, cells = as_text(rows, places=3, in_shares=outcome.is_share)
            table = pd.DataFrame(cells, columns=list(map(one_line, columns))).iloc[:, 1:]
            if table.shape[1] > 2:  # The language, and at least two levels.
                if summary.design.languages == (ANY_LANGUAGE,):
                    table = table.iloc[:, 1:]
                by = "tone" if factor == "category" and not summary.design.is_plums else factor
                blocks.append(f"{outcome.label} by {by}\n{table.to_string(index=False)}")
        verdict = textwrap.fill(one_line(model.sentence), _WIDTH, break_on_hyphens=False)
        blocks.append("\n".join([verdict, *_points([one.sentence for one in model.findings])]))
    blocks.append("\n".join(_points(summary.comparison_findings + summary.notes)))
    if summary.signature:
        blocks.append(f"Signature: {summary.signature}")
    blocks += map(summary_text, summary.beside)
    return "\n\n".join(filter(None, blocks))


def _points(sentences: list[str]) -> list[str]:
    layout = textwrap.TextWrapper(_WIDTH, "- ", "  ", break_on_hyphens=False)
    return [layout.fill(one_line(sentence)) for sentence in sentences]
