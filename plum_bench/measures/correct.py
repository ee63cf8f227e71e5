"""Whether an answer is the right one, as a measure."""

from collections.abc import Sequence
from dataclasses import astuple
from types import MappingProxyType

import pandas as pd

from plum_bench.measures.measure import Measure, Tolerance, Values
from plum_bench.study.answer import Answer
from plum_bench.study.outcome import Outcome
from plum_metric import matching
from plum_metric.matching.inputs import MatchItem
from plum_metric.matching.reader import read
from plum_metric.text.words import normalize

CORRECT = Outcome(
    "correct",
    "accuracy",
    0.01,
    is_share=True,
    signature="correct_signature",
    about="Accuracy is the share of replies whose final answer is the right one. A reply from "
    "which no answer can be read counts as wrong.",
    skips_topics=True,
    is_primary=True,
    unread="unreadable",
)


class Correct(Measure):
    """It covers the answers that have a target, and needs no model."""

    name = "correct"
    columns = MappingProxyType({"correct": bool, "extracted": str, "unreadable": bool})
    may_be_empty = ("extracted",)
    tolerance = Tolerance()
    is_optional = True

    def signature(self) -> str:
        return matching.signature()

    def covers(self, answer: Answer) -> bool:
        return bool(answer.target)

    def reads(self, answer: Answer) -> object:
        return astuple(_item(answer))

    def score(self, answers: Sequence[Answer]) -> list[Values]:
        return [
            {"correct": one.correct, "extracted": one.extracted, "unreadable": not one.extracted}
            for one in map(read, map(_item, answers))
        ]

    def faults(self, scores: pd.DataFrame) -> dict[str, "pd.Series[bool]"]:
        marks = scores.reindex(columns=["correct", "unreadable"]).astype(float)
        return {"a right answer that could not be read": marks.sum(axis=1) > 1}

    def outcomes(self) -> list[Outcome]:
        unread = Outcome(
            "unreadable", "unreadable answers", 0.01, True, lower_is_better=True, skips_topics=True
        )
        return [CORRECT, unread]


def _item(answer: Answer) -> MatchItem:
    """Only a question without its tone is passed on, so that every tone is read alike."""
    question = (answer.yardstick or answer.asked).request or ""
    text = normalize(answer.scored_text)
    return MatchItem(text, answer.target, answer.choices, answer.language, question)
