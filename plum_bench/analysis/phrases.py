"""The words for a contrast, a size and a share."""

from collections.abc import Callable

from plum_bench.analysis.design import HEADLINE, HISTORY_CONTRAST, Contrast
from plum_bench.analysis.estimate import Estimate
from plum_bench.study.study import ANY_LANGUAGE
from plum_dataset.terms import TONE_FREE, TONE_NAMES, language_name

# Rounding must not make a share read as none, all, or enough.
_MARKS = frozenset((0, 0.5, 0.8, 1))


def sides(contrast: Contrast, is_plums: bool) -> tuple[str, str]:
    """Name a contrast's two sides, each with its preposition."""
    if contrast == HISTORY_CONTRAST:
        return "after a polite history (POL)", "after an impolite one (IMP)"
    if is_plums and contrast.name == HEADLINE:
        return "with polite prompts", "with impolite ones"
    return with_tone(contrast.levels[0], is_plums), with_tone(contrast.against[0], is_plums)


def with_tone(tone: str, is_plums: bool) -> str:
    """Name a tone, with its preposition."""
    if not is_plums:
        return f"with the tone {tone}"
    return f"with {TONE_NAMES[tone]} {'requests' if tone == TONE_FREE else 'prompts'} ({tone})"


def interval(estimate: Estimate, number: Callable[[float], str]) -> str:
    """Word the interval of a size whose direction is given apart."""
    sign = -1 if estimate.value < 0 else 1
    low, high = sorted(sign * end for end in estimate.interval())
    return f"(95% interval {number(low)} to {number(high)})"


def in_language(language: str, clause: str) -> str:
    """Make a sentence of a clause about one language."""
    if language == ANY_LANGUAGE:
        return f"{clause[0].upper()}{clause[1:]}."
    return f"In {language_name(language)}, {clause}."


def percent(share: float) -> str:
    """Write a share, with more digits where rounding would mislead."""
    digits = next((n for n in range(4) if round(share, n + 2) not in _MARKS - {share}), 4)
    return f"{share:.{digits}%}"
