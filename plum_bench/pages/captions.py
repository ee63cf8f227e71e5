"""Each table's title, and what a reader needs in order to read it."""

from plum_bench.analysis.summary import TABLES_BESIDE, Summary
from plum_bench.measures.cqs import CQS
from plum_bench.measures.outcomes import PRIMARY_OUTCOMES
from plum_bench.study.outcome import Outcome

_BESIDE = "≠ marks a printed figure that the recomputation does not give, beyond rounding."
_OWN = {
    "models": ("Models", "Valid answers are whole, not refused, and in the prompt's language."),
    "verdicts": ("Verdicts on OUTCOME", "A verdict is withheld where most answers are not valid."),
    "effects": (
        "Effects on OUTCOME",
        "Each difference is paired by topic. A finding has a Holm-corrected p below 0.05. "
        "Detectable is the true effect that this run would find four times in five. "
        "A contrast that differs in length alone is shown, and is never a finding.",
    ),
    "beyond_placebo": (
        "Effects beyond the placebo",
        "Each effect less the one on a fixed answer: the part that is not the scorer's.",
    ),
    "flips": (
        "Questions that flip between right and wrong",
        "Any change of wording flips some answers, as another neutral frame shows. Beyond wording "
        "is how many more a tone flips than that.",
    ),
    "unreadable": (
        "Unreadable answers by tone",
        "A reply from which no answer can be read counts as wrong.",
    ),
    "components": ("Which components carry each effect", "The shares add up to the effect."),
    "sensitivity": (
        "Tone sensitivity",
        "The range of the tones' means. It is above zero even when tone does nothing, so it stands "
        "beside the range that noise alone gives.",
    ),
    "adjusted": (
        "Adjusted effects",
        "Tone may itself change length and refusals, so these describe an effect, not replace it.",
    ),
    "side_effects": (
        "Effects on length and on failed answers",
        "In words, and in shares of answers. A rate that never varies has no interval.",
    ),
    "against_raw": (
        "Histories against none",
        "These mix tone with having earlier turns at all. S5 is context retention.",
    ),
    "by_language": ("Tone × language", "How much an effect differs between two languages."),
    "by_history": ("Tone × history", "How much an effect differs between two histories."),
    "languages": ("Each language", "Means over all answers in each language."),
    "cells": ("Every cell", "Means over the answers of each language, tone and history."),
    "comparisons": (
        "Model minus baseline",
        "In OUTCOME and in each tone effect, on the answers that both have, as one Holm family.",
    ),
    "category_means": ("Mean OUTCOME by tone", "Over the topics that have every tone."),
    "history_means": ("Mean OUTCOME by history", "Over the topics that have every history."),
    "best_components": ("The best cell for each component (Table VI)", ""),
    "model_averages": ("Figure 1's values", "Mean CQS by tone, averaged over models."),
    "anova": ("Two-way ANOVA", "Models are the replicates, and are treated as independent."),
    "repeated_anova": ("Repeated-measures ANOVA", "Model is the subject; sphericity is assumed."),
    "tukey": ("Tukey HSD", "With the two-way model's residual mean square."),
    "not_testable": ("Not testable", ""),
    "hypotheses": (
        "The paper's six hypotheses",
        "The verdict reads each statement literally, which noise alone can satisfy, H3 nearly "
        "always. Go by what the intervals say.",
    ),
    "hypotheses_beside_printed": (
        "The paper's six hypotheses",
        "Each formal statement is read literally. ≠ marks a verdict that differs from the paper's.",
    ),
    "anova_beside_printed": ("Two-way ANOVA", _BESIDE),
    "tukey_beside_printed": ("Tukey HSD", _BESIDE),
    "category_means_beside_printed": ("CQS by tone (Table IV)", _BESIDE),
    "history_means_beside_printed": ("CQS by history (Table V)", _BESIDE),
    "best_components_beside_printed": ("The best cell for each component (Table VI)", _BESIDE),
}
# A report keeps these for each of its other primary outcomes, under that one's name.
_OF_OTHERS = {
    f"{column}_{name}": (column, name)
    for column in (outcome.column for outcome in PRIMARY_OUTCOMES)
    for name in TABLES_BESIDE
}
TABLE_NAMES = (*_OWN, *_OF_OTHERS)


def kind_and_outcome(name: str, summary: Summary | None) -> tuple[str, Outcome]:
    """Return which table this is, and of what. The paper's tables are of CQS."""
    if summary and name in _OF_OTHERS:
        column, kind = _OF_OTHERS[name]
        return kind, next(one.outcome for one in summary.beside if one.outcome.column == column)
    return name, summary.outcome if summary else CQS


def title_and_caption(kind: str, outcome: Outcome) -> tuple[str, str]:
    """Fill a table's words in for an outcome."""
    title, caption = (text.replace("OUTCOME", outcome.label) for text in _OWN[kind])
    return title, caption
