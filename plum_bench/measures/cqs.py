"""The Composite Quality Score, as a measure."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

import pandas as pd

from plum_bench.measures.measure import Measure, Tolerance, Values, signature_name
from plum_bench.rows import records
from plum_bench.study.answer import Answer
from plum_bench.study.outcome import Outcome
from plum_dataset import LANGUAGES
from plum_dataset.histories import tone_free_questions
from plum_metric import COMPONENTS, SCORES
from plum_metric.bundled import find_prompt
from plum_metric.inputs import Item, make_item
from plum_metric.profiles import PROFILES, Profile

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
    "relevance. It does not measure whether an answer is true.",
    resolution=_RESOLUTION,
    parts=COMPONENTS,
    history_part="context_retention",
)


class Cqs(Measure):
    """CQS and its components, under one profile."""

    name = "cqs"
    columns = dict.fromkeys(SCORES, float)
    tolerance = Tolerance(each=1e-3, mean=1e-4)
    signature_column = "signature"

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._scorer: Scorer | None = None

    def signature(self) -> str:
        return self._profile.signature()

    def load(self) -> None:
        from plum_metric.scorer import Scorer

        self._scorer = self._scorer or Scorer(self._profile)

    def covers(self, answer: Answer) -> bool:
        return answer.language in LANGUAGES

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
        figures = scores[[name for name in (*SCORES, self.placebo_column) if name in scores]]
        mean = scores.reindex(columns=COMPONENTS).mean(axis=1, skipna=False)
        return {
            "a score outside -1 to 1": (figures.abs() > 1 + 1e-6).any(axis=1),
            "a CQS that is not its components' mean": ~((scores["cqs"] - mean).abs() <= 1e-6),
        }

    def outcomes(self) -> list[Outcome]:
        parts = [
            Outcome(
                name, name.replace("_", " "), _MARGIN, signature="signature", resolution=_RESOLUTION
            )
            for name in COMPONENTS
        ]
        return [CQS, *parts]

    def _item(self, answer: Answer) -> Item:
        contexts = answer.earlier
        if self._profile.tone_free and answer.on_grid:  # One yardstick per topic, under RAW too.
            contexts = tone_free_questions(answer.language, answer.number)
        return make_item(
            answer.scored_text, answer.prompt, answer.language, contexts, answer.request
        )
