"""All that the board keeps of an entry: its figures in each language, and how it was run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from plum_bench.analysis.columns import grids_of
from plum_bench.analysis.design import HISTORY_CONTRAST, Contrast
from plum_bench.analysis.estimate import Clusters, Estimate, Frames
from plum_bench.analysis.grid import VALUE, Grid, mean_present
from plum_bench.analysis.verdicts import FEWEST_VALID, is_withheld
from plum_bench.files import short_hash
from plum_bench.hub.quoting import quoting
from plum_bench.measures.outcomes import primary_outcomes
from plum_bench.sources.entry.format import WITHHELD, Manifest
from plum_bench.sources.entry.reading import Entry
from plum_bench.study.settings import PROTOCOL
from plum_bench.study.study import ANY_LANGUAGE, Study
from plum_dataset import LANGUAGES
from plum_dataset.terms import IMPOLITE, POLITE
from plum_metric.vectors import Array

_RUDENESS = Contrast(POLITE, IMPOLITE, "loss")
_DETAILS = ("refused", "cut_off", "wrong_language", "unreadable", "words")


@dataclass(frozen=True)
class Figures:
    """One outcome, in one language or in all."""

    level: float
    # Polite less rude, and its interval. Over all languages it is that of `loss_in`.
    loss: Estimate | None
    bounds: tuple[float, float]
    loss_in: str
    # Each topic's score with rude prompts, by which entries are ranked.
    when_rude: Array
    clusters: Clusters
    frames: Frames
    valid: float
    is_withheld: bool
    # The components, the rates of faults and the like.
    details: Mapping[str, float]


@dataclass(frozen=True)
class Standing:
    folder: str
    manifest: Manifest
    languages: tuple[str, ...]
    repeats: int
    is_verified: bool
    quotes_facts: bool
    # Entries are ranked together if these are equal.
    conditions: tuple[str, ...]
    # By outcome: its signature, and its figures by language.
    signatures: Mapping[str, str]
    figures: Mapping[str, Mapping[str, Figures]]

    @property
    def model(self) -> tuple[object, ...]:
        """Entries on different corpora share a row if they have this in common."""
        return self.manifest.name, self.manifest.provider, *sorted(self.manifest.identity.items())


def standing_of(entry: Entry, study: Study, is_verified: bool) -> Standing:
    """Compute an entry's figures from its scores, trusting none of its own."""
    outcomes = primary_outcomes(study)
    grids = {one.column: next(iter(grids_of(study, one).values())) for one in outcomes}
    return Standing(
        entry.folder,
        entry.manifest,
        tuple(entry.languages),
        entry.scores["repeat"].nunique(),
        is_verified,
        "facts" in entry.scores and bool(quoting(entry.answers.values())),
        _conditions(entry, entry.bundled_corpus() is not None),
        {one.column: str(study.answers[one.signature].iloc[0]) for one in outcomes},
        {column: figures_by_language(grid) for column, grid in grids.items()},
    )


def figures_by_language(grid: Grid) -> dict[str, Figures]:
    """Return the figures in each language, and over all three if the grid has them."""
    found = {language: _figures(grid, [language]) for language in grid.languages}
    if len(found) == len(LANGUAGES):
        found[ANY_LANGUAGE] = _figures(grid, grid.languages)
    return found


def _figures(grid: Grid, languages: list[str]) -> Figures:
    """Over several languages the loss is the largest, since opposite ones would cancel."""
    rows, tones = grid.rows[grid.rows["language"].isin(languages)], grid.design.tones
    judged = [one for one in languages if not is_withheld(grid, one)] or languages
    has_both_sides = {*POLITE, *IMPOLITE} <= set(grid.tones)
    losses = {one: grid.effect(one, _RUDENESS) for one in judged if has_both_sides}
    loss_in = max(losses, key=lambda one: abs(losses[one].value), default=languages[0])
    loss = losses.get(loss_in)
    rude = [tone for tone in tones if tone in IMPOLITE] or list(tones)
    values = np.array([grid.of(one)[:, list(map(tones.index, rude))] for one in languages])
    outcome = grid.outcome
    shown = [name for name in (*outcome.parts, outcome.factor, *_DETAILS) if name and name in rows]
    details = {name: float(rows[name].mean()) for name in shown}
    if "POL" in grid.histories:
        effects = [grid.effect(one, HISTORY_CONTRAST).value for one in languages]
        details["loss_after_a_rude_history"] = max(effects, key=abs)
    return Figures(
        level=float(rows[VALUE].mean()),
        loss=loss,
        bounds=loss.interval(len(losses)) if loss else (np.nan, np.nan),
        loss_in=loss_in,
        when_rude=mean_present(values, (0, 2, 3)),
        clusters=grid.clusters,
        frames=grid.frames_of(languages, rude),
        valid=float(rows["valid"].mean()),
        is_withheld=bool(rows["usable"].mean() < FEWEST_VALID),
        details=details,
    )


def _conditions(entry: Entry, is_bundled: bool) -> tuple[str, ...]:
    """Name what sets an entry apart from the standard protocol; nothing, for a standard one."""
    manifest, settings = entry.manifest, entry.manifest.settings
    body = json.dumps(settings.shaping_body, sort_keys=True, ensure_ascii=False)
    plain = settings.model_copy(update={"extra_body": {}, "system": None})
    conditions = [_in_words(one) for one in plain.departures(model=manifest.provider)]
    if settings.system:
        conditions.append(f"the system prompt has the hash {short_hash(settings.system)}")
    if settings.shaping_body:
        conditions.append(f"the requests also had {body}")
    if manifest.answers_past_limit:
        conditions.append(f"answers ran on to at most {settings.token_limit} tokens")
    if manifest.protocol != PROTOCOL:
        conditions.append(f"the protocol is {manifest.protocol}")
    if WITHHELD in body:  # Nobody can tell whether another entry's are the same.
        conditions.append(f"some settings of {entry.folder} are withheld")
    if not is_bundled and not entry.holds_its_corpus():
        # Nothing but the entry itself says which prompts its corpus has.
        asked = sorted({(one.language, one.category, one.number) for one in entry.answers.values()})
        conditions.append(f"the list of prompts has the hash {short_hash(asked)}")
    return tuple(conditions)


def _in_words(departure: str) -> str:
    return departure.replace("max_tokens", "the limit on an answer's tokens").replace(
        "top_p", "top-p"
    )
