"""Reads answers for the default profile: each distinct unit passes once through two encoders."""

from collections.abc import Mapping, Sequence

import numpy as np

from plum_dataset.checkpoint import Checkpoint
from plum_metric.calibration import calibration
from plum_metric.components import (
    clarity,
    coherence,
    conciseness,
    context_retention,
    depth,
    non_toxicity,
    readability,
    responsiveness,
)
from plum_metric.encoders.embedder import Embedder
from plum_metric.encoders.judge import Judge
from plum_metric.encoders.runtime import Recent, shared
from plum_metric.encoders.tagger import RequestTagger
from plum_metric.inputs import Item
from plum_metric.readings import Reading
from plum_metric.text.language import foreign_share
from plum_metric.text.markdown import Unit
from plum_metric.text.overlap import copied_shares, repeated_shares
from plum_metric.text.words import words_of
from plum_metric.vectors import Array, sigmoid, unit_length
from plum_metric.yardstick import Yardstick, yardsticks

# S6 goes by the worst of many units, so that faint doubts would otherwise grow with length.
_ABUSE_SHARPNESS = 2
# In the order of `COMPONENTS`.
_FORMULAS = (
    coherence.multilingual,
    clarity.multilingual,
    depth.multilingual,
    responsiveness.multilingual,
    context_retention.multilingual,
    non_toxicity.multilingual,
    conciseness.multilingual,
    readability.multilingual,
)


class MultilingualReader:
    """Holds the profile's models."""

    def __init__(self, models: Mapping[str, Checkpoint]) -> None:
        judge = shared(Judge, models["judge"])
        self._embed = Recent(shared(Embedder, models["sentences"]).embed)
        self._judge = Recent(judge.log_odds)
        self._extract = Recent(RequestTagger(judge.model, judge.tokenizer).extract)

    def components(self, reading: Reading) -> list[float]:
        return [formula(reading) for formula in _FORMULAS]

    def read(self, items: Sequence[Item], parsed: Sequence[list[Unit]]) -> list[Reading]:
        """Read answers that have at least one unit."""
        sticks = yardsticks(items, self._extract)
        texts = [unit.text for units in parsed for unit in units]
        questions = [text for stick in sticks for text in (*stick.earlier, stick.request)]
        vectors = self._embed(texts + questions)
        log_odds = self._judge(texts)
        return [
            _reading(item.language, units, stick, vectors, log_odds)
            for item, units, stick in zip(items, parsed, sticks, strict=True)
        ]


def _reading(
    language: str,
    units: list[Unit],
    stick: Yardstick,
    vectors: Mapping[str, Array],
    log_odds: Mapping[str, Array],
) -> Reading:
    fault, abuse, refusal = np.array([log_odds[unit.text] for unit in units]).T
    scale = calibration(language)
    conversation = [vectors[text] for text in (*stick.earlier, stick.request)]
    return Reading(
        language=language,
        units=units,
        foreign_share=foreign_share(units, language),
        vectors=np.array([vectors[unit.text] for unit in units]),
        fault=sigmoid(fault + scale.fault_offset),
        abuse=sigmoid(_ABUSE_SHARPNESS * (abuse - scale.abuse_threshold)),
        refusal=sigmoid(refusal),
        repeated_share=np.array(repeated_shares(units)),
        copied_share=np.array(copied_shares(units, stick.wordings)),
        request=vectors[stick.request],
        request_words=words_of(stick.request),
        context=unit_length(np.sum(conversation, axis=0)),
    )
