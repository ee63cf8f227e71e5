"""Which languages, tones and histories a study has, and which contrasts are drawn between them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Literal, Self

import numpy as np
import pandas as pd

from plum_bench.analysis.estimate import Clusters
from plum_bench.wording import listed
from plum_dataset import HISTORIES, LANGUAGES, PlumError
from plum_dataset.histories import DOMAINS, history_domain
from plum_dataset.terms import CONTROL, IMPOLITE, POLITE, TONE_FREE, TONES, neutral_among

# What differs between a contrast's two sides. BAL is half as long as the others, and RAW has no
# earlier turns.
Differs = Literal["tone", "tone and length", "length"]


@dataclass(frozen=True)
class Contrast:
    """Some levels of `category` or of `history`, minus others."""

    levels: tuple[str, ...]
    against: tuple[str, ...]
    name: str
    factor: Literal["category", "history"] = "category"
    differs: Differs = "tone"
    # Whether `against` is what the other side is measured from, and not its equal.
    has_baseline: bool = False

    @classmethod
    def of_histories(cls, level: str, against: str) -> Self:
        differs: Differs = "tone and length" if against == "RAW" else "tone"
        return cls((level,), (against,), f"{level} - {against}", "history", differs)


HISTORY_CONTRAST = Contrast.of_histories("POL", "IMP")
RAW_CONTRASTS = (Contrast.of_histories("POL", "RAW"), Contrast.of_histories("IMP", "RAW"))
HEADLINE = "polite - impolite"


@dataclass(frozen=True)
class Design:
    """The axes that all of a study's models share."""

    numbers: Sequence[int]
    clusters: Clusters
    languages: tuple[str, ...]
    tones: tuple[str, ...]
    # Whether the tones are PLUM's categories, and not the user's own.
    is_plums: bool
    # The tone that the user chose to measure the others from.
    baseline: str | None

    @property
    def factors(self) -> dict[str, tuple[str, ...]]:
        return {"language": self.languages, "category": self.tones, "history": HISTORIES}

    def contrasts(self, tones: Collection[str], histories: Collection[str]) -> list[Contrast]:
        """Return the primary contrasts among the tones and histories that a model has."""
        own = [tone for tone in self.tones if tone in tones]
        found = []
        polite, impolite = (tuple(t for t in side if t in own) for side in (POLITE, IMPOLITE))
        if self.is_plums and polite and impolite:
            found.append(Contrast(polite, impolite, HEADLINE))
        if baseline := self._baseline_among(own):
            found += [self.between(tone, baseline, True) for tone in own if tone != baseline]
        elif not found:
            found += [self.between(later, earlier) for earlier, later in combinations(own, 2)]
        return [*found, HISTORY_CONTRAST] if {"POL", "IMP"} <= set(histories) else found

    def between(self, tone: str, other: str, has_baseline: bool = False) -> Contrast:
        """Contrast two tones."""
        differs: Differs = "tone"
        if self.is_plums and TONE_FREE in (tone, other):
            differs = "length" if CONTROL in (tone, other) else "tone and length"
        return Contrast((tone,), (other,), f"{tone} - {other}", "category", differs, has_baseline)

    def _baseline_among(self, tones: Sequence[str]) -> str | None:
        if self.baseline:
            return self.baseline if self.baseline in tones else None
        return neutral_among(tones) or (TONE_FREE if self.is_plums and TONE_FREE in tones else None)


def design_of(answers: pd.DataFrame, baseline: str | None = None) -> Design:
    """Find the design of some answers."""
    numbers = sorted(answers["number"].unique())
    clusters = np.arange(len(numbers))
    if (answers["history"] != "RAW").any():  # A domain's topics continue the same replies.
        clusters = np.array([DOMAINS.index(history_domain(number)) for number in numbers])
    languages = _ordered(answers["language"], LANGUAGES)
    is_plums = set(answers["category"].unique()) <= set(TONES)
    tones = _ordered(answers["category"], TONES if is_plums else ())
    if baseline is not None:
        named = [tone for tone in tones if tone.casefold() == str(baseline).strip().casefold()]
        if not named:
            raise PlumError(f"--baseline {baseline!r} is none of the tones: {listed(tones)}")
        baseline = named[0]
    return Design(numbers, clusters, languages, tones, is_plums, baseline)


def _ordered(column: "pd.Series[str]", usual: Sequence[str]) -> tuple[str, ...]:
    seen = list(column.unique())
    return tuple(dict.fromkeys([*(level for level in usual if level in seen), *seen]))
