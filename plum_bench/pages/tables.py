"""The summary's tables: their captions, and their text as cells, CSV and LaTeX."""

from typing import Any

import pandas as pd

from plum_bench.analysis.summary import RATES
from plum_bench.rows import Rows
from plum_bench.spreadsheets import inert
from plum_bench.study.outcome import Outcome

_BESIDE = "Each printed figure stands to the left of its recomputation."
# Each table's title, and what a reader needs in order to read it.
CAPTIONS = {
    "models": ("Models", "Valid answers are whole, not refused, and in the prompt's language."),
    "verdicts": ("Verdicts", "A verdict is withheld where most answers are not valid."),
    "effects": (
        "Primary effects",
        "Differences in OUTCOME, paired by topic. A finding has a Holm-corrected p below 0.05. "
        "Detectable is the true effect that this run would find four times in five. "
        "A contrast that differs in length alone is shown, and is never a finding.",
    ),
    "beyond_placebo": (
        "Effects beyond the placebo",
        "Each effect less the one on a fixed answer: the part that is not the scorer's.",
    ),
    "components": ("Which components carry each effect", "The shares add up to the effect."),
    "sensitivity": (
        "Tone sensitivity",
        "The range of the tones' means. It is above zero even when tone does nothing: "
        "noise alone gives the mean and the 95th percentile shown.",
    ),
    "adjusted": (
        "Adjusted effects",
        "Tone may itself change length and refusals, so these describe an effect, not replace it.",
    ),
    "side_effects": (
        "Effects on length, refusals and language",
        "In words, and in shares of answers. A rate that never varies has no interval.",
    ),
    "against_raw": (
        "Histories against none",
        "These mix tone with having earlier turns at all. S5 is context retention.",
    ),
    "flips": ("Flips", ""),
    "unreadable": ("Unreadable answers by tone", ""),
    "by_language": ("Tone × language", "How much an effect differs between two languages."),
    "by_history": ("Tone × history", "How much an effect differs between two histories."),
    "languages": ("Each language", "Means over all answers in each language."),
    "cells": ("Every cell", "Means over the answers of each language, tone and history."),
    "comparisons": (
        "Model minus baseline",
        "In OUTCOME and in each tone effect, on the answers that both have, as one Holm family.",
    ),
    "facts_effects": (
        "Primary effects on key facts",
        "Differences in the share of a request's key facts that an answer states, as a Holm family "
        "of their own. `plum report --outcome facts` gives the rest of their analysis.",
    ),
    "facts_verdicts": ("Verdicts on key facts", ""),
    "facts_category_means": ("Share of key facts by tone", ""),
    "category_means": ("OUTCOME by tone", ""),
    "history_means": ("OUTCOME by history", ""),
    "best_components": ("The best cell for each component (Table VI)", ""),
    "model_averages": ("Figure 1's values", ""),
    "anova": ("Two-way ANOVA", "Models are the replicates, and are treated as independent."),
    "repeated_anova": ("Repeated-measures ANOVA", "Model is the subject; sphericity is assumed."),
    "tukey": ("Tukey HSD", "With the two-way model's residual mean square."),
    "not_testable": ("Not testable", ""),
    "hypotheses": (
        "Hypotheses H1 to H6",
        "The verdict reads each statement literally, which noise alone can satisfy, H3 nearly "
        "always. Go by what the intervals say.",
    ),
    "hypotheses_beside_printed": ("Hypotheses H1 to H6", "Each formal statement, read literally."),
    "anova_beside_printed": ("Two-way ANOVA", _BESIDE),
    "tukey_beside_printed": ("Tukey HSD", _BESIDE),
    "category_means_beside_printed": ("CQS by category (Table IV)", _BESIDE),
    "history_means_beside_printed": ("CQS by history (Table V)", _BESIDE),
    "best_components_beside_printed": ("The best cell for each component (Table VI)", _BESIDE),
}

_P_VALUES = ("p", "p_holm", "p_printed")
_SIGNED = ("estimate", "placebo")
# Where the outcome is a share, these columns hold differences of it, and these something else.
_DIFFERENCES = (*_SIGNED, "low", "high", "detectable", "range", "noise_mean", "noise_95")
_OTHER_FIGURES = (*_P_VALUES, "df", "words")


def in_shares(name: str, outcome: Outcome | None) -> bool:
    """Say whether a table's figures are shares and their differences."""
    return bool(outcome and outcome.is_share) and name != "side_effects"


def columns_of(rows: Rows) -> list[str]:
    """Return every column that any row has."""
    return list(dict.fromkeys(column for row in rows for column in row))


def cell_text(column: str, value: Any, places: int = 4, in_shares: bool = False) -> str:
    """Format one value for reading."""
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if column in RATES:
        return f"{value:.1%}"
    if column in _P_VALUES and value < 10**-places:
        return f"<{10**-places:.{places}f}"
    sign = "+" if column in _SIGNED else ""
    if in_shares and column not in _OTHER_FIGURES:
        is_difference = column in _DIFFERENCES or column.startswith("of_")
        return f"{100 * value:{sign}z.1f}{' points' if is_difference else '%'}"
    return f"{value:{sign}z.{1 if column in ('words', 'df') else places}f}"


def as_text(
    rows: Rows, places: int = 4, in_shares: bool = False
) -> tuple[list[str], list[list[str]]]:
    """Format a table's header and its cells for reading."""
    columns = columns_of(rows)
    cells = [
        [cell_text(name, row.get(name), places, in_shares) for name in columns] for row in rows
    ]
    return [column.replace("_", " ") for column in columns], cells


def as_csv(rows: Rows) -> str:
    """Write a table at full precision; no text can pass for a spreadsheet formula."""
    safe = [{inert(column): _inert(value) for column, value in row.items()} for row in rows]
    return pd.DataFrame(safe).to_csv(index=False, lineterminator="\n")


def as_latex(rows: Rows, in_shares: bool = False) -> str:
    """Write a table as a booktabs `tabular`."""
    columns, cells = as_text(rows, in_shares=in_shares)
    header, *body = (
        " & ".join(cell.translate(_LATEX) for cell in line) + r" \\" for line in [columns, *cells]
    )
    layout = "".join("l" if is_text(rows, column) else "r" for column in columns_of(rows))
    top = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", header, r"\midrule"]
    return "\n".join([*top, *body, r"\bottomrule", r"\end{tabular}", ""])


def is_text(rows: Rows, column: str) -> bool:
    """Say whether a column holds words rather than figures."""
    return any(isinstance(row.get(column), str) for row in rows)


def _inert(value: Any) -> Any:
    return inert(value) if isinstance(value, str) else value


# pandas' escaping leaves out < and >, which LaTeX would print as ¡ and ¿.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": "$<$", ">": "$>$", "|": "$|$", "±": r"$\pm$"}
)
