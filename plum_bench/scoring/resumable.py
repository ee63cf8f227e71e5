"""Scores through a journal, so that an interrupted job repeats one chunk at most."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from plum_bench.rows import records
from plum_bench.run.journal import Journal, Line
from plum_bench.run.plan import KEY_FIELDS, Key
from plum_bench.scoring import Assessor
from plum_metric.inputs import Item

# Makes the items that these keys stand for.
ItemsFor = Callable[[list[Key]], list[Item]]


def assess_resumably(
    hashes: Mapping[Key, str], items_for: ItemsFor, scorer: Assessor, path: Path, label: str
) -> list[Line]:
    """Return each key's result. A stored one counts only if its text had the same hash."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with Journal(path) as journal:
        stored = journal.lines
        pending = {k: h for k, h in hashes.items() if stored.get(k, {}).get("answer") != h}
        done = len(hashes) - len(pending)
        steps = assess_into(journal, pending, items_for(list(pending)), scorer)
        for _ in tqdm(steps, label, len(hashes), initial=done, unit=" answers"):
            pass
        return [stored[key] for key in hashes]


def assess_into(
    journal: Journal, hashes: Mapping[Key, str], items: list[Item], scorer: Assessor
) -> Iterator[None]:
    """Score the items that these keys stand for, yielding as each is stored."""
    results = chain.from_iterable(map(records, scorer.assess(items)))
    for (key, text_hash), result in zip(hashes.items(), results, strict=True):
        journal.append(dict(zip(KEY_FIELDS, key, strict=True)) | {"answer": text_hash} | result)
        yield
