"""Decides, fact by fact, what an answer says."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from plum_dataset.checkpoint import download
from plum_metric.encoders.checker import VERDICTS, Checker, Claim
from plum_metric.encoders.runtime import Recent, shared, using_models
from plum_metric.encoders.screen import Screen
from plum_metric.facts import MODELS, signature
from plum_metric.facts.evidence import Passage, ended, evidence, passages_of
from plum_metric.facts.inputs import FactItem, Verdicts
from plum_metric.inputs import chunks
from plum_metric.text.language import is_in_another_language
from plum_metric.text.mending import units_of
from plum_metric.vectors import Array

# The checker learnt on as many false facts as true ones, and real answers have far fewer.
_PRIOR = np.array([1, 1, 0.4])
# The chances from which a fact counts as stated, by the words of its evidence. The checker is sure
# of a short text that states a fact, and only half sure of one that states a like fact.
_WORDS, _STATED = (14, 40), (0.85, 0.55)
_CONTRADICTED = 0.7


class FactFinder:
    """Holds the sentence encoder, which finds the evidence, and the checker, which weighs it."""

    def __init__(self) -> None:
        download(MODELS.values())
        self._glances = Recent(shared(Screen, MODELS["sentences"]).glances_again)
        self._chances = Recent(shared(Checker, MODELS["checker"]).chances)

    def table(self, items: Sequence[FactItem]) -> pd.DataFrame:
        """Return a row per item, with the signature in `attrs`."""
        parts = chunks(items, lambda item: len(item.response))
        rows = [verdicts.row() for part in parts for verdicts in self.verdicts(part)]
        table = pd.DataFrame(rows, columns=list(Verdicts(()).row()))
        table.attrs["signature"] = signature()
        return table

    def verdicts(self, items: Sequence[FactItem]) -> list[Verdicts]:
        """Judge a chunk of answers."""
        passages = list(map(_passages, items))
        texts = [text for own in passages for passage in own for text in passage.embedded]
        texts += [
            fact for item, own in zip(items, passages, strict=True) if own for fact in item.facts
        ]
        with using_models():
            vectors = {text: glance.vector for text, glance in self._glances(texts).items()}
            claims = [_claims(*pair, vectors) for pair in zip(items, passages, strict=True)]
            chances = self._chances(claim for own in claims for some in own for claim in some)
        return [
            Verdicts(tuple(_verdict({claim: chances[claim] for claim in some}) for some in own))
            for own in claims
        ]


def _claims(
    item: FactItem, passages: list[Passage], vectors: Mapping[str, Array]
) -> list[list[Claim]]:
    found = evidence(item.facts, passages, vectors, item.language)
    return [
        [(text, ended(fact)) for text in own.texts]
        for fact, own in zip(item.facts, found, strict=True)
    ]


def _passages(item: FactItem) -> list[Passage]:
    """An answer in the wrong language tells its reader nothing."""
    units = units_of(item.response, item.language)
    if item.must_be_in_language and is_in_another_language(units, item.language):
        return []
    return passages_of(item.response, item.language)


def _verdict(chances: Mapping[Claim, Array]) -> str:
    """One text that denies a fact outweighs any that state it."""
    stated, missing, contradicted = VERDICTS
    weighed = {claim: own * _PRIOR / (own @ _PRIOR) for claim, own in chances.items()}
    if any(own[2] >= _CONTRADICTED for own in weighed.values()):
        return contradicted
    for (text, fact), own in weighed.items():
        if text == fact or own[0] >= np.interp(len(text.split()), _WORDS, _STATED):
            return stated
    return missing
