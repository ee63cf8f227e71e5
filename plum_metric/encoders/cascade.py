"""Asks the judge, which costs four times the sentence encoder, only about what is in doubt."""

from collections.abc import Collection, Mapping

import numpy as np

from plum_metric.encoders import screen
from plum_metric.encoders.judge import Judge
from plum_metric.encoders.lexicon import HEADS, Lexicon
from plum_metric.encoders.runtime import Recent
from plum_metric.encoders.screen import Glance
from plum_metric.text.words import DEVANAGARI
from plum_metric.vectors import Array, ramp

_NONSENSE = screen.HEADS.index("nonsense")
_ABUSE_IN_DOUBT = -6.0
# A short sentence costs little to judge, so less doubt of its grammar is enough.
_WORDS, _FAULT_IN_DOUBT = (10, 17), (-4.0, -0.5)
# For a fault and for abuse: the judge's say, and what it takes off the log-odds not to be in doubt.
_JUDGES_SAY, _SETTLED = np.array([0.9, 0.5]), np.array([2.0, 0.0])


class Cascade:
    """Gives the log-odds of a grammatical fault and of abuse."""

    def __init__(self, judge: Judge) -> None:
        self._judge, self._lexicon = Recent(judge.log_odds), Lexicon()

    def log_odds(self, glances: Mapping[str, Glance], prose: Collection[str]) -> dict[str, Array]:
        """Return a row per text. Only `prose`, and what may be nonsense, is judged for grammar."""
        texts = list(glances)
        screened = np.array([glance.log_odds for glance in glances.values()])
        first, worded = screened[:, : len(HEADS)], self._lexicon.log_odds(texts)
        fault, abuse = (first + worded).T
        fault = np.where([text in prose for text in texts], fault - [*map(_in_doubt, texts)], -1)
        fault = np.maximum(fault, screened[:, _NONSENSE])
        # Doubt sets in gradually, so that rounding on another processor tips nothing.
        doubt = ramp(np.column_stack([fault, abuse - _ABUSE_IN_DOUBT]), 0, 0.5)
        second = first.copy()
        doubtful = np.flatnonzero(doubt.any(axis=1))
        judged = self._judge(texts[row] for row in doubtful)
        for row in doubtful:
            second[row] += _JUDGES_SAY * (judged[texts[row]][: len(HEADS)] - first[row])
        log_odds = worded + doubt * second + (1 - doubt) * (first - _SETTLED)
        return dict(zip(texts, log_odds, strict=True))


def _in_doubt(text: str) -> float:
    """Return the log-odds of a fault from which a sentence goes to the judge."""
    if DEVANAGARI.search(text):  # The screen sees too few of Hindi's faults to settle any.
        return -np.inf
    return float(np.interp(text.count(" ") + 1, _WORDS, _FAULT_IN_DOUBT))
