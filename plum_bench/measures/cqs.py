"""The Composite Quality Score, as a measure."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from plum_bench.measures.measure import Measure, Tolerance, Values, signature_name
from plum_bench.rows import records
from plum_bench.study.answer import Answer
from plum_bench.study.outcome import Outcome
from plum_dataset import LANGUAGES
from plum_dataset.histories import tone_free_questions
from plum_metric import COMPONENTS, SCORES
from plum_metric.bundled import find_prompt
from plum_metric.components import DELIVERED
from plum_metric.inputs import Item, make_item
from plum_metric.profiles import PROFILES, Profile, columns_under

if TYPE_CHECKING:
    from plum_metric.scorer import Scorer

# Scores are reproducible to about this much, so a smaller difference is never a finding.
_RESOLUTION = 1e-5
_MARGIN = 0.01
CQS = Outcome(
    "cqs",
    "CQS",
    _MARGIN,
    signature="signature",
    about="The Composite Quality Score (CQS) is the mean of eight measures of an answer's form and "
    "relevance. By default it falls to 0 for junk, such as a refusal or an echo. It does not "
    "measure whether an answer is true.",
    resolution=_RESOLUTION,
    parts=COMPONENTS,
    history_part="context_retention",
    factor=DELIVERED,
    is_primary=True,
)


class Cqs(Measure):
    """CQS and its components, under one profile."""

    name = "cqs"
    tolerance = Tolerance(each=1e-3, mean=1e-4)
    signature_column = "signature"

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.columns = dict.fromkeys(profile.columns, float)
        self._scorer: Scorer | None = None

    def signature(self) -> str:
        return self._profile.signature()

    def columns_under(self, signature: str) -> list[str]:
        return list(columns_under(signature))

    def load(self) -> None:
        from plum_metric.scorer import Scorer

        self._scorer = self._scorer or Scorer(self._profile)

    def covers(self, answer: Answer) -> bool:
        return answer.language in LANGUAGES and not answer.is_quiz

    def reads(self, answer: Answer) -> object:
        return astuple(self._item(answer))

    def score(self, answers: Sequence[Answer]) -> list[Values]:
        assert self._scorer
        return records(self._scorer.score(list(map(self._item, answers))))

    def needs_placebo(self, answers: Sequence[Answer], signature: str) -> bool:
        profile = PROFILES.get(signature_name(signature))
        if profile and not profile.tone_free:
            return True
        asked = {one.request or one.prompt for one in answers if not (one.on_grid and one.request)}
        return not all(map(find_prompt, asked))

    def faults(self, scores: pd.DataFrame) -> dict[str, "pd.Series[bool]"]:
        figures = scores.reindex(columns=[*SCORES, DELIVERED, self.placebo_column])
        due = pd.Series(np.nan, scores.index)
        for signature, rows in figures.groupby(scores["signature"]):
            own = rows[list(columns_under(signature))]
            mean = own[own.columns.intersection([*COMPONENTS])].mean(axis=1, skipna=False)
            due[rows.index] = mean * own.get(DELIVERED, 1)
        return {
            "a score outside -1 to 1": (figures.abs() > 1 + 1e-6).any(axis=1)
            | (figures[DELIVERED] < 0),
            "a CQS that does not follow from its components": ~(
                (scores["cqs"] - due).abs() <= 1e-6
            ),
        }

    def outcomes(self) -> list[Outcome]:
        parts = [
            Outcome(
                name, name.replace("_", " "), _MARGIN, signature="signature", resolution=_RESOLUTION
            )
            for name in (*COMPONENTS, DELIVERED)
        ]
        return [CQS, *parts]

    def _item(self, answer: Answer) -> Item:
        prompt, request, contexts = answer.asked
        if self._profile.tone_free:  # One yardstick per topic, under RAW too.
            prompt, request, contexts = answer.yardstick or answer.asked
            if answer.on_grid and not answer.frame:
                contexts = tone_free_questions(answer.language, answer.number)
        return make_item(answer.scored_text, prompt, answer.language, contexts, request)
