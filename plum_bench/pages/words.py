"""Plain words for PLUM's codes, for a reader who has not met them."""

import re

from plum_bench.analysis.design import HEADLINE, HISTORY_CONTRAST
from plum_bench.study.study import ANY_LANGUAGE
from plum_dataset.terms import TONE_NAMES, language_name

HISTORY_NAMES = {"RAW": "no history", "POL": "polite history", "IMP": "rude history"}
FAULT_NAMES = {"cut_off": "cut off", "wrong_language": "wrong language"}

_CODES = TONE_NAMES | HISTORY_NAMES
_ANY_CODE = "|".join(_CODES)
# A model's name may have a code in it, but then beside a hyphen, a slash or a colon.
_CODE = re.compile(rf"(?<![\w/:-])({_ANY_CODE})(?![\w/-])")
_CODE_IN_BRACKETS = re.compile(rf" \((?:{_ANY_CODE})\)")
_PLAINER = {
    HISTORY_CONTRAST.name: "polite - rude history",
    HEADLINE: "polite - rude",
    "impolite ones": "rude ones",
    "an impolite one": "a rude one",
}
_COLUMNS = {
    "category": "Tone",
    "cqs": "CQS",
    "estimate": "Difference",
    "p": "p",
    "p_holm": "p (Holm)",
    "df": "df",
    "ss": "Sum of squares",
    "ms": "Mean square",
    "f": "F",
    "q": "q",
    "eta_sq": "η²",
    "mean_diff": "Difference",
    "noise_mean": "From noise, on average",
    "noise_95": "From noise, at most (95%)",
    "worst_cqs": "Worst CQS",
    "to": "From neutral to",
    "intervals": "By the intervals",
    "non_toxicity": "Non-toxicity",
}


def in_words(text: str) -> str:
    """Rewrite a sentence or a label that has codes for tones and histories."""
    text = _CODE_IN_BRACKETS.sub("", text)
    for formal, plain in _PLAINER.items():
        text = text.replace(formal, plain)
    return _CODE.sub(lambda code: _CODES[code[1]], text).replace(" - ", " − ")


def language_in_words(text: str) -> str:
    """Name a language, or two with a minus between."""
    if text == ANY_LANGUAGE:
        return "All"
    return " − ".join(map(language_name, text.split(" - ")))


def column_label(column: str) -> str:
    """Name a column of a summary's table."""
    if column in _CODES:
        return _CODES[column].capitalize()
    if column in _COLUMNS:
        return _COLUMNS[column]
    return column[:1].upper() + column[1:].replace("_", " ")
