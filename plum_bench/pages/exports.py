"""Tables as files: CSV at full precision, and LaTeX that fits a page."""

import textwrap
from collections.abc import Sequence
from typing import Any

import pandas as pd

from plum_bench.pages.cells import as_text, columns_of, is_text
from plum_bench.pages.table import Cell, Table
from plum_bench.rows import Rows
from plum_bench.spreadsheets import inert

# A float cannot break across pages, so a longer table is continued in another.
_ROWS_IN_A_FLOAT = 36
# In characters. A column with longer text wraps.
_LONG = 40
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
# pandas' escaping leaves out < and >, which LaTeX would print as ¡ and ¿.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$", "−": "$-$", "×": r"$\times$"}
    | {"≠": r"$\neq$", "η": r"$\eta$", "²": "$^2$", "\n": " "}
)


def as_csv(rows: Rows) -> str:
    """Write a table at full precision; no text can pass for a spreadsheet formula."""
    safe = [{inert(column): _inert(value) for column, value in row.items()} for row in rows]
    return pd.DataFrame(safe).to_csv(index=False, lineterminator="\n")


def as_latex(table: Table) -> str:
    """Write a table with its caption. It shrinks to the width of the text if it must."""
    cells = [list(map(_with_note, line.cells)) for line in table.lines]
    layout = "".join(
        "p{16em}" if max(map(len, texts)) > _LONG else "l" if column.is_text else "r"
        for column, texts in zip(table.columns, zip(*cells, strict=True), strict=True)
    )
    header = [_stacked(column.label) for column in table.columns]
    floats = []
    for start in range(0, len(cells), _ROWS_IN_A_FLOAT):
        told = f"{table.title}, continued." if start else f"{table.title}. {table.caption}".strip()
        label = "" if start else rf"\label{{tab:plum-{table.name.replace('_', '-')}}}"
        body = [list(map(_escaped, row)) for row in cells[start : start + _ROWS_IN_A_FLOAT]]
        lines = [
            r"\begin{table}[htbp]",
            r"\centering\small",
            rf"\caption{{{_escaped(told)}}}{label}",
        ]
        floats.append(
            "\n".join([*lines, _FIT, _tabular(layout, header, body) + "}", r"\end{table}"])
        )
    return "% Needs the packages booktabs and graphicx.\n" + "\n\\clearpage\n".join(floats) + "\n"


def bare_latex(rows: Rows, in_shares: bool) -> str:
    """Write a table as release 0.2.0 did, by which its files are told from a user's own."""
    header, cells = as_text(rows, in_shares=in_shares)
    layout = "".join("l" if is_text(rows, column) else "r" for column in columns_of(rows))
    header, *body = ([text.translate(_LATEX) for text in line] for line in [header, *cells])
    return _tabular(layout, header, body)


def _tabular(layout: str, header: Sequence[str], body: Sequence[Sequence[str]]) -> str:
    top, *rows = (" & ".join(line) + r" \\" for line in [header, *body])
    start = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", top, r"\midrule"]
    return "\n".join([*start, *rows, r"\bottomrule", r"\end{tabular}", ""])


def _with_note(cell: Cell) -> str:
    return f"{cell.text} ({cell.note})" if cell.note else cell.text


def _escaped(text: str) -> str:
    """After the end of a row, a bracket or a star would be read as part of that command."""
    return ("{}" if text.startswith(("[", "*")) else "") + text.translate(_LATEX)


def _stacked(label: str) -> str:
    lines = textwrap.wrap(label, 12, break_long_words=False, break_on_hyphens=False)
    joined = r"\\ ".join(map(_escaped, lines))
    return rf"\shortstack{{{joined}}}" if lines[1:] else joined


def _inert(value: Any) -> Any:
    return inert(value) if isinstance(value, str) else value
