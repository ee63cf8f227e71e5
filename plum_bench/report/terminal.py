"""What `plum run` and `plum report` print."""

import textwrap

from plum_bench.analysis.summary import Summary
from plum_bench.report.tables import as_text

_WIDTH = 96


def run_text(summary: Summary) -> str:
    """Return each model's category and history tables and findings, and the signature."""
    blocks = []
    for model in summary["models"]:
        name = model["model"]
        blocks.append(f"{name}: CQS {model['cqs']:.3f} over {model['answers']:,} answers")
        for factor in ("category", "history"):
            rows = [row for row in summary[f"{factor}_means"] if row["model"] == name]
            if rows:
                table = as_text(rows, places=3).drop(columns="model").to_string(index=False)
                blocks.append(f"CQS by {factor}\n{table}")
        points = _points(summary["findings"][name])
        blocks.append("\n".join([textwrap.fill(model["sentence"], _WIDTH), *points]))
    blocks.append("\n".join(_points(summary["comparison_findings"] + summary["notes"])))
    return "\n\n".join([*filter(None, blocks), f"Signature: {summary['signature']}"])


def _points(sentences: list[str]) -> list[str]:
    layout = textwrap.TextWrapper(_WIDTH, "- ", "  ", break_on_hyphens=False)
    return [layout.fill(sentence) for sentence in sentences]
