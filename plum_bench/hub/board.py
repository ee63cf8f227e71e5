"""The leaderboard's figures: a row an entry, ranked within groups of like settings."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from plum_bench.analysis.estimate import ALPHA, Clusters, Estimate, mean_of, with_holm
from plum_bench.analysis.grid import HISTORY_CONTRAST, Grid, mean_present
from plum_bench.analysis.summary import Summary, as_json
from plum_bench.backends.protocol import PROTOCOL
from plum_bench.files import short_hash
from plum_bench.hub.entry.format import WITHHELD, Manifest, plain_means
from plum_bench.hub.entry.reading import Entry
from plum_metric.vectors import Array

Row = dict[str, Any]


@dataclass(frozen=True)
class Standing:
    """All that the board keeps of an entry."""

    signature: str
    # Entries are ranked together if these are equal.
    conditions: tuple[str, ...]
    prompts_hash: str
    row: Row
    by_topic: Array
    clusters: Clusters


def standing_of(entry: Entry, summary: Summary, verified: bool) -> Standing:
    """Compute an entry's row from its scores, trusting none of its own figures."""
    numbers = sorted(entry.scores["number"].unique())
    grid = Grid(entry.scores, numbers)
    by_topic = mean_present(grid.outcome("cqs"), (1, 2, 3))
    history = [HISTORY_CONTRAST.by_topic(grid.of(language)) for language in grid.languages]
    # The last range is the one over all languages. A corpus of one category has none.
    tone = summary["sensitivity"][-1] if summary["sensitivity"] else None
    row = plain_means(entry.scores) | {
        "folder": entry.folder,
        "name": entry.manifest.name,
        "interval": _with_interval(mean_of(by_topic, grid.clusters)),
        "history_effect": _with_interval(
            mean_of(mean_present(np.array(history), 0), grid.clusters)
        ),
        "tone": tone,
        "verdict": summary["models"][0]["verdict"],
        "valid": summary["models"][0]["valid"],
        "settings": _settings_text(entry.manifest, entry.scores["repeat"].nunique()),
        "verified": verified,
    }
    prompts = short_hash(sorted({(line["id"], line["number"]) for line in entry.answers.values()}))
    conditions = _conditions(entry)
    return Standing(
        entry.manifest.signature, conditions, prompts, as_json(row), by_topic, grid.clusters
    )


def boards(standings: Sequence[Standing], current: str) -> list[dict[str, Any]]:
    """Return a board per signature, the current one first, each with its ranked groups."""
    grouped: dict[str, dict[Any, list[Standing]]] = defaultdict(lambda: defaultdict(list))
    grouped[current].clear()
    for standing in standings:
        grouped[standing.signature][standing.conditions, standing.prompts_hash].append(standing)
    return [
        {
            "signature": signature,
            "is_current": signature == current,
            "groups": [
                {"conditions": key[0], "rows": _ranked(groups[key])} for key in sorted(groups)
            ],
        }
        for signature, groups in grouped.items()
    ]


def _ranked(group: Sequence[Standing]) -> list[Row]:
    """A rank is one more than the number of models that are found to be better."""
    ordered = sorted(group, key=lambda one: (-one.row["interval"]["value"], one.row["folder"]))
    pairs = list(combinations(range(len(ordered)), 2))
    gaps = (
        mean_of(ordered[a].by_topic - ordered[b].by_topic, ordered[a].clusters) for a, b in pairs
    )
    tests = with_holm([{"p": gap.p} for gap in gaps])
    beaten = [
        worse for (_, worse), test in zip(pairs, tests, strict=True) if test["p_holm"] < ALPHA
    ]
    return [one.row | {"rank": 1 + beaten.count(place)} for place, one in enumerate(ordered)]


def _with_interval(estimate: Estimate) -> Row:
    low, high = estimate.interval()
    return {"value": estimate.value, "low": low, "high": high}


def _conditions(entry: Entry) -> tuple[str, ...]:
    """Name what sets an entry apart from the standard protocol; nothing, for a standard one."""
    manifest = entry.manifest
    body = json.dumps(manifest.settings.shaping_body, sort_keys=True, ensure_ascii=False)
    conditions = manifest.settings.model_copy(update={"extra_body": {}}).departures()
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
