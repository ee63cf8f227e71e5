"""Prints the scripts' figures in the form that the docs hold them."""

import pandas as pd


def markdown_table(table: pd.DataFrame) -> str:
    """Write a table of strings as Markdown."""
    header, *rows = (
        f"| {' | '.join(map(str, row))} |" for row in [table.columns, *table.to_numpy()]
    )
    return "\n".join([header, "|---" * len(table.columns) + "|", *rows])
