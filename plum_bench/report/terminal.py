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
        points = [
            textwrap.fill(sentence, _WIDTH, initial_indent="- ", subsequent_indent="  ")
            for sentence in summary["findings"][name]
        ]
        blocks.append("\n".join([textwrap.fill(model["sentence"], _WIDTH), *points]))
    return "\n\n".join([*blocks, f"Signature: {summary['signature']}"])
