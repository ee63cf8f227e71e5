"""The leaderboard's figures: a row an entry, ranked within groups of like settings."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from plum_bench.analysis.columns import grids_of
from plum_bench.analysis.design import HISTORY_CONTRAST
from plum_bench.analysis.estimate import ALPHA, Clusters, Estimate, holm, mean_of
from plum_bench.analysis.grid import mean_present
from plum_bench.analysis.summary import Summary
from plum_bench.files import short_hash
from plum_bench.hub.quoting import quoting
from plum_bench.rows import Row, as_json
from plum_bench.sources.entry.format import WITHHELD, Manifest, plain_means
from plum_bench.sources.entry.reading import Entry
from plum_bench.study.settings import PROTOCOL
from plum_bench.study.study import Study
from plum_metric.vectors import Array

# Scores compare only under one signature, and on one corpus: its hash comes second.
Basis = tuple[str, str]


@dataclass(frozen=True)
class Standing:
    """All that the board keeps of an entry."""

    basis: Basis
    # Entries are ranked together if these are equal.
    conditions: tuple[str, ...]
    prompts_hash: str
    row: Row
    by_topic: Array
    clusters: Clusters


def standing_of(entry: Entry, study: Study, summary: Summary, verified: bool) -> Standing:
    """Compute an entry's row from its scores, trusting none of its own figures."""
    (grid,), (model,) = grids_of(study, summary.outcome).values(), summary.models
    by_topic = mean_present(grid.means(), (1, 2, 3))
    history = [grid.by_topic(HISTORY_CONTRAST, grid.of(language)) for language in grid.languages]
    # The last range is the one over all languages. A corpus of one category has none.
    tone = next(reversed(summary.tables["sensitivity"]), None)
    row = plain_means(entry.scores) | {
        "folder": entry.folder,
        "name": entry.manifest.name,
        "interval": _with_interval(mean_of(by_topic, grid.clusters)),
        "history_effect": _with_interval(
            mean_of(mean_present(np.array(history), 0), grid.clusters)
        ),
        "tone": tone,
        "verdict": model.verdict,
        "valid": model.valid,
        "settings": _settings_text(entry.manifest, entry.scores["repeat"].nunique()),
        "verified": verified,
        "quotes_facts": "facts" in entry.scores and bool(quoting(entry.answers.values())),
    }
    prompts = short_hash(sorted({(one.id, one.number) for one in entry.answers.values()}))
    basis = entry.manifest.signature, entry.manifest.corpus_hash
    return Standing(basis, _conditions(entry), prompts, as_json(row), by_topic, grid.clusters)


def boards(standings: Sequence[Standing], current: Basis) -> list[dict[str, Any]]:
    """Return a board per signature and corpus, the current one first, with its ranked groups."""
    grouped: dict[Basis, dict[Any, list[Standing]]] = defaultdict(lambda: defaultdict(list))
    grouped[current].clear()
    for standing in standings:
        grouped[standing.basis][standing.conditions, standing.prompts_hash].append(standing)
    return [
        {
            "signature": basis[0],
            "corpus": basis[1],
            "is_current": basis == current,
            "groups": [
                {"conditions": key[0], "rows": _ranked(groups[key])} for key in sorted(groups)
            ],
        }
        for basis, groups in grouped.items()
    ]


def _ranked(group: Sequence[Standing]) -> list[Row]:
    """A rank is one more than the number of models that are found to be better."""
    ordered = sorted(group, key=lambda one: (-one.row["interval"]["value"], one.row["folder"]))
    pairs = list(combinations(range(len(ordered)), 2))
    gaps = (
        mean_of(ordered[a].by_topic - ordered[b].by_topic, ordered[a].clusters) for a, b in pairs
    )
    tests = holm([gap.p for gap in gaps])
    beaten = [worse for (_, worse), p_holm in zip(pairs, tests, strict=True) if p_holm < ALPHA]
    return [one.row | {"rank": 1 + beaten.count(place)} for place, one in enumerate(ordered)]


def _with_interval(estimate: Estimate) -> Row:
    low, high = estimate.interval()
    return {"value": estimate.value, "low": low, "high": high}


def _conditions(entry: Entry) -> tuple[str, ...]:
    """Name what sets an entry apart from the standard protocol; nothing, for a standard one."""
    manifest = entry.manifest
    body = json.dumps(manifest.settings.shaping_body, sort_keys=True, ensure_ascii=False)
    plain = manifest.settings.model_copy(update={"extra_body": {}, "system": None})
    conditions = plain.departures(model=manifest.provider)
    if system := manifest.settings.system:
        conditions.append(f"the system prompt has the hash {short_hash(system)}")
    if manifest.settings.shaping_body:
        conditions.append(f"extra_body is {body}")
    if manifest.answers_past_limit:
        conditions.append(f"answers ran on to at most {manifest.settings.token_limit} tokens")
    if manifest.protocol != PROTOCOL:
        conditions.append(f"the protocol is {manifest.protocol}")
    if WITHHELD in body:  # Nobody can tell whether another entry's are the same.
        conditions.append(f"some settings of {entry.folder} are withheld")
    return tuple(conditions)


def _settings_text(manifest: Manifest, repeats: int) -> str:
    settings = manifest.settings
    temperature = f"{settings.temperature:g}" if manifest.temperature_sent else "of the provider"
    parts = [manifest.provider, f"{settings.max_tokens:,} tokens", f"temperature {temperature}"]
    parts += [f"top-p {settings.top_p:g}"] if settings.top_p else []
    parts += [f"{settings.reasoning_tokens:,} for reasoning"] if settings.reasoning_tokens else []
    parts += [f"{repeats} repeats"] if repeats > 1 else []
    parts += [manifest.identity[n] for n in ("dtype", "served_by") if n in manifest.identity]
    return ", ".join(parts)
