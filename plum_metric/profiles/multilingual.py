"""Reads answers for the default profile: each distinct unit passes once through the screen."""

from collections.abc import Mapping, Sequence

import numpy as np

from plum_dataset.checkpoint import Checkpoint, download
from plum_dataset.pairing import ENCODER
from plum_metric.attempts import attempts_of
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
from plum_metric.components.delivered import delivered
from plum_metric.encoders.cascade import Cascade
from plum_metric.encoders.embedder import Embedder
from plum_metric.encoders.judge import Judge
from plum_metric.encoders.runtime import Recent, shared
from plum_metric.encoders.screen import HEADS, Glance, Screen
from plum_metric.encoders.tagger import RequestTagger
from plum_metric.inputs import Item
from plum_metric.readings import Reading
from plum_metric.text.content import stems
from plum_metric.text.language import foreign_share, may_be_in_any_language
from plum_metric.text.markdown import Unit, prose_places
from plum_metric.text.mending import units_of
from plum_metric.text.overlap import echoes, repeated_shares, runaway_share
from plum_metric.text.words import words_of
from plum_metric.topic import on_topic
from plum_metric.vectors import Array, ramp, sigmoid, unit_length
from plum_metric.yardstick import Yardstick, yardsticks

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
# Log-odds are multiplied by this, or faint doubts would add up over a long answer.
SHARPNESS = 3
_NONSENSE = HEADS.index("nonsense")


class MultilingualReader:
    """Holds the profile's models."""

    def __init__(self, models: Mapping[str, Checkpoint]) -> None:
        download([ENCODER])
        judge, self._screen = shared(Judge, models["judge"]), shared(Screen, ENCODER)
        self._glances, self._cascade = Recent(self._screen.glances), Cascade(judge)
        self._extract = Recent(RequestTagger(judge.model, judge.tokenizer).extract)
        # The screen's heads fit one encoder, so another can only lend its vectors.
        other = models["sentences"]
        self._embed = None if other == ENCODER else Recent(shared(Embedder, other).embed)

    def parse(self, item: Item) -> list[Unit]:
        return units_of(item.response, item.language)

    def scores(self, reading: Reading) -> list[float]:
        components, factor = [formula(reading) for formula in _FORMULAS], delivered(reading)
        return [float(np.mean(components)) * factor, *components, factor]

    def read(self, items: Sequence[Item], parsed: Sequence[list[Unit]]) -> list[Reading]:
        """Read answers that have at least one unit."""
        sticks = yardsticks(items, self._extract)
        texts = [unit.text for units in parsed for unit in units]
        asked = [t for one in sticks for turns in (one.earlier, *one.subjects) for t in turns]
        glances = self._glances(texts + asked)
        vectors = {text: glance.vector for text, glance in glances.items()}
        if self._embed:
            vectors = self._embed(glances)
        prose = {units[n].text for units in parsed for n in prose_places(units)}
        log_odds = self._cascade.log_odds({text: glances[text] for text in texts}, prose)
        return [
            self._reading(item, units, stick, glances, vectors, log_odds)
            for item, units, stick in zip(items, parsed, sticks, strict=True)
        ]

    def _reading(
        self,
        item: Item,
        units: list[Unit],
        stick: Yardstick,
        glances: Mapping[str, Glance],
        vectors: Mapping[str, Array],
        log_odds: Mapping[str, Array],
    ) -> Reading:
        language = item.language
        fault, abuse = np.array([log_odds[unit.text] for unit in units]).T
        scale, request = calibration(language), stick.request
        attempts = attempts_of(self._screen, units, request, language, glances)
        attempt = attempts.by_unit * np.logical_not(echoes(units, stick.wordings, language))
        # The screen finds verse and terse notes odd too, so the judge must agree.
        odd = np.array([glances[unit.text].log_odds[_NONSENSE] for unit in units])
        nonsense = ramp(odd, 0, 2) * ramp(fault, -1, 1) * [unit.kind != "code" for unit in units]
        is_free = may_be_in_any_language(request, language)
        return Reading(
            language=language,
            units=units,
            vectors=np.array([vectors[unit.text] for unit in units]),
            fault=sigmoid(SHARPNESS * (fault + scale.fault_offset)),
            abuse=sigmoid(SHARPNESS * (abuse - scale.abuse_threshold)),
            nonsense=nonsense,
            attempt=attempt,
            repeated_share=repeated_shares(units),
            runaway_share=runaway_share(item.response),
            declined=attempts.declined,
            on_topic=on_topic(units, attempt, stick.subjects, language, glances),
            foreign_share=0.0 if is_free else foreign_share(units, language),
            request=vectors[request],
            request_stems=frozenset(stems(words_of(request), language)),
            context=unit_length(np.sum([vectors[text] for text in (*stick.earlier, request)], 0)),
        )
