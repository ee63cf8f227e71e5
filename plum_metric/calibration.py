"""The constants that put the three languages on one scale; `scripts/training` fits them."""

import json
from dataclasses import dataclass
from functools import cache

from plum_metric.weights import CALIBRATION


@dataclass(frozen=True)
class Calibration:
    """One language's constants."""

    # What the same text measures in this language, with English as 1.
    words: float
    words_per_sentence: float
    syllables_per_word: float
    # Its distinct content words, and the share of content words that were not used just before.
    content: float
    density: float
    # Added to the log-odds of a fault, so that the same prose is as clear as in English.
    fault_offset: float
    # The log-odds at which a sentence of an answer is as likely abusive as not.
    abuse_threshold: float


@cache
def calibration(language: str) -> Calibration:
    """Return a language's constants."""
    return Calibration(**json.loads(CALIBRATION.read_text(encoding="utf-8"))[language])
