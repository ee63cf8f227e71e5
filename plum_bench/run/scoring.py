"""Scores a folder's answers, saving as it goes, under one signature among any others."""

import hashlib
import json
from itertools import chain
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from plum_bench.backends.protocol import BLANK_STATUSES
from plum_bench.files import write_atomically
from plum_bench.rows import records
from plum_bench.run.folder import RunFolder
from plum_bench.run.journal import Journal, Line, read_lines
from plum_bench.run.plan import KEY_FIELDS, key_of
from plum_bench.run.record import RunRecord
from plum_dataset import CATEGORIES, HISTORIES, LANGUAGES
from plum_dataset.histories import tone_free_questions, turns_before
from plum_dataset.terms import TONE_FREE
from plum_metric.inputs import Item, make_items
from plum_metric.profiles import Profile
from plum_metric.scorer import SCORES, Scorer
from plum_metric.traits import TRAITS

_DESIGN = ("id", "language", "category", "number", "topic", "domain", "history", "repeat", "status")


def score_run(folder: RunFolder, record: RunRecord, scorer: Scorer) -> None:
    """Score what is not scored yet, and write `scores.csv`."""
    signature = f"{scorer.signature}|corpus:{record.corpus.hash}"
    stem = folder.scores_by_signature / f"{scorer.profile.name}-{_digest(signature)}"
    stem.parent.mkdir(exist_ok=True)
    answers = sorted(read_lines(folder.responses).values(), key=_order)
    results = _assess(answers, scorer, stem.with_suffix(".jsonl"), "Scoring")
    rows = [line | result for line, result in zip(answers, results, strict=True)]
    scores = pd.DataFrame(rows, columns=[*_DESIGN, *SCORES, *TRAITS])
    scores.insert(0, "model", record.model)
    scores["refused"] |= scores["status"] == "refused"
    if not scorer.profile.tone_free:
        placebos = _assess(
            _placebos(answers), scorer, stem.with_suffix(".placebo.jsonl"), "Placebo"
        )
        scores["placebo_cqs"] = [result["cqs"] for result in placebos]
    text = scores.assign(signature=signature).to_csv(index=False, lineterminator="\n")
    for path in (stem.with_suffix(".csv"), folder.scores):
        write_atomically(path, text)


def _assess(answers: list[Line], scorer: Scorer, path: Path, label: str) -> list[Line]:
    # An answer that was deleted and asked for again must not keep its old score.
    digests = {key_of(line): _digest([line["response"], line["status"]]) for line in answers}
    with Journal(path) as journal:
        fresh = {key for key, line in journal.lines.items() if line["answer"] == digests.get(key)}
        pending = [line for line in answers if key_of(line) not in fresh]
        chunks = scorer.assess(items_of(pending, scorer.profile))
        results = chain.from_iterable(records(chunk) for chunk in chunks)
        bar = tqdm(results, label, len(answers), initial=len(fresh), unit=" answers")
        for line, result in zip(pending, bar, strict=True):
            names = {name: line[name] for name in KEY_FIELDS}
            journal.append(names | {"answer": digests[key_of(line)]} | result)
        return [journal.lines[key] for key in digests]


def _placebos(answers: list[Line]) -> list[Line]:
    """Put one answer per topic under all of its prompts: BAL's under RAW, where there is one."""
    fixed: dict[tuple[str, str], Line] = {}
    for line in sorted(answers, key=_distance_from_bare):
        fixed.setdefault((line["language"], line["topic"]), line)
    return [
        line
        | {name: fixed[line["language"], line["topic"]][name] for name in ("response", "status")}
        for line in answers
    ]


def _distance_from_bare(line: Line) -> tuple[bool, ...]:
    return line["status"] in BLANK_STATUSES, line["category"] != TONE_FREE, line["history"] != "RAW"


def items_of(answers: list[Line], profile: Profile) -> list[Item]:
    """Turn stored answers into what the scorer takes."""
    return make_items(
        ["" if line["status"] in BLANK_STATUSES else line["response"] for line in answers],
        [line["prompt"] for line in answers],
        [line["language"] for line in answers],
        [_contexts(line, profile) for line in answers],
        [line["request"] for line in answers],
    )


def _contexts(line: Line, profile: Profile) -> list[str]:
    if profile.tone_free:  # One yardstick per topic, under RAW too.
        return list(tone_free_questions(line["language"], line["number"]))
    return [turn.prompt for turn in turns_before(line["language"], line["history"], line["number"])]


def _order(line: Line) -> tuple[int, ...]:
    # A topic's answers go together, since the scorer encodes the sentences that they share once.
    cell = CATEGORIES.index(line["category"]), HISTORIES.index(line["history"])
    return LANGUAGES.index(line["language"]), line["number"], *cell, line["repeat"]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]
