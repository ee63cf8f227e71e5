"""An answer's length, and whether it refuses or is in the wrong language, as a measure."""

from collections.abc import Sequence
from dataclasses import asdict, astuple
from types import MappingProxyType
from typing import TYPE_CHECKING

import pandas as pd

from plum_bench.measures.measure import Measure, Tolerance, Values
from plum_bench.study.answer import Answer
from plum_bench.study.outcome import Outcome
from plum_dataset.checkpoint import files_digest
from plum_dataset.pairing import ENCODER
from plum_metric.inputs import Item
from plum_metric.text.words import normalize
from plum_metric.weights import SCREEN_WEIGHTS

if TYPE_CHECKING:
    from plum_metric.flags import Flagger

# Raised whenever a change moves any flag.
_VERSION = 2


class Flags(Measure):
    """The same under every profile of CQS."""

    name = "flags"
    columns = MappingProxyType({"words": int, "refused": bool, "wrong_language": bool})
    tolerance = Tolerance(tipped=1 / 1000, tipping=("refused", "wrong_language"))

    def __init__(self) -> None:
        self._flagger: Flagger | None = None

    def signature(self) -> str:
        model, digest = ENCODER.identity(), files_digest([SCREEN_WEIGHTS])
        return f"measure:flags-{_VERSION}|sentences:{model}|weights:{digest}|precision:float32"

    def load(self) -> None:
        from plum_metric.flags import Flagger

        self._flagger = self._flagger or Flagger()

    def covers(self, answer: Answer) -> bool:
        return not answer.is_quiz

    def reads(self, answer: Answer) -> object:
        return astuple(_item(answer)), answer.status == "refused"

    def score(self, answers: Sequence[Answer]) -> list[Values]:
        assert self._flagger
        items = list(map(_item, answers))
        return [
            asdict(flags) | {"refused": flags.refused or answer.status == "refused"}
            for answer, flags in zip(answers, self._flagger.flags(items), strict=True)
        ]

    def faults(self, scores: pd.DataFrame) -> dict[str, "pd.Series[bool]"]:
        return {"a negative number of words": scores["words"] < 0}

    def outcomes(self) -> list[Outcome]:
        labels = {"refused": "refusals", "wrong_language": "wrong language"}
        return [
            Outcome(name, label, 0.01, True, lower_is_better=True, signature=self.signature_column)
            for name, label in labels.items()
        ]


def with_words(answers: pd.DataFrame) -> pd.DataFrame:
    """Count the words of a study that has only right answers, for which no flag is computed."""
    if "words" in answers or "correct" not in answers:
        return answers
    return answers.assign(words=[len(text.split()) for text in answers["response"]])


def _item(answer: Answer) -> Item:
    """Every tone of a topic has the same request here too, so that none is flagged more readily."""
    prompt, request, _ = answer.yardstick or answer.asked
    return Item(normalize(answer.scored_text), normalize(request or prompt), answer.language)
