"""Sorts entries into boards whose scores compare, joins each model's, and ranks them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, zip_longest

import numpy as np

from plum_bench.analysis.estimate import ALPHA, holm, mean_of
from plum_bench.hub.standing import Figures, Standing
from plum_bench.measures import measures_for
from plum_dataset import exact
from plum_dataset.parallel import parallel_corpus

# A corpus's hash, and the signatures of the scores on it.
Basis = tuple[str, ...]


@dataclass(frozen=True)
class Contender:
    """A model's entries in one language: at most one on each corpus."""

    standings: Sequence[Standing]
    language: str
    rank: int | None = None

    @property
    def name(self) -> str:
        return self.standings[0].manifest.name

    @property
    def is_verified(self) -> bool:
        return all(one.is_verified for one in self.standings)

    def source(self, column: str) -> Standing | None:
        """Return the entry that has an outcome."""
        return next((one for one in self.standings if column in one.figures), None)

    def figures(self, column: str) -> Figures | None:
        source = self.source(column)
        return source.figures[column].get(self.language) if source else None


def boards(standings: Sequence[Standing]) -> Mapping[Basis, list[Standing]]:
    """Group entries by what their scores depend on. The current board, first, has both corpora."""
    today = {one.main_column: one.signature() for one in measures_for()}
    hashes = {parallel_corpus().hash, exact.exact_corpus().hash}
    grouped: dict[Basis, list[Standing]] = {(): []}
    for standing in standings:
        corpus, signatures = standing.manifest.corpus_hash, standing.signatures
        is_current = corpus in hashes and all(today[n] == one for n, one in signatures.items())
        grouped.setdefault(() if is_current else (corpus, *signatures.values()), []).append(
            standing
        )
    return grouped


def contenders(standings: Sequence[Standing], language: str) -> list[Contender]:
    """Give each model a row. A second entry of one model on one corpus gets another."""
    by_model: dict[object, dict[str, list[Standing]]] = defaultdict(lambda: defaultdict(list))
    # The latest entry that covers the language goes first.
    for one in sorted(
        standings, key=lambda one: (one.manifest.generated, one.folder), reverse=True
    ):
        if any(language in figures for figures in one.figures.values()):
            by_model[one.model][one.manifest.corpus_hash].append(one)
    return [
        Contender([one for one in row if one], language)
        for by_corpus in by_model.values()
        for row in zip_longest(*by_corpus.values())
    ]


def ranked(rows: Sequence[Contender], column: str) -> list[Contender]:
    """A rank is one more than the number of models that are shown to be better with rude prompts.

    Those with mostly invalid answers, and then those without this outcome, follow without a rank.
    """
    having = [(row, figures) for row in rows if (figures := row.figures(column))]
    having.sort(key=lambda one: (one[1].is_withheld, -np.nanmean(one[1].when_rude), one[0].name))
    fit = [figures for _, figures in having if not figures.is_withheld]
    pairs = list(combinations(range(len(fit)), 2))
    gaps = (
        mean_of(fit[a].when_rude - fit[b].when_rude, fit[a].clusters, frames=fit[a].frames)
        for a, b in pairs
    )
    is_shown = np.array(holm([gap.p for gap in gaps])) < ALPHA
    beaten = np.bincount(np.array([b for _, b in pairs], dtype=int)[is_shown], minlength=len(fit))
    ranks = zip_longest((row for row, _ in having), (1 + beaten).tolist())
    lacking = sorted((row for row in rows if not row.figures(column)), key=lambda row: row.name)
    return [*(replace(row, rank=rank) for row, rank in ranks), *lacking]
