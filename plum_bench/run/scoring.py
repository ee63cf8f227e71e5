"""Scores a run's answers, under one signature among any others."""

from collections.abc import Collection, Iterable
from pathlib import Path

import pandas as pd

from plum_bench.backends.protocol import BLANK_STATUSES
from plum_bench.files import short_hash
from plum_bench.run.folder import RunFolder
from plum_bench.run.journal import Line, read_replies
from plum_bench.run.plan import Key, key_of
from plum_bench.run.record import RunRecord
from plum_bench.run.score_table import PLACEBO
from plum_bench.scoring import Assessor
from plum_bench.scoring.resumable import assess_resumably
from plum_dataset import CATEGORIES, HISTORIES, LANGUAGES
from plum_dataset.histories import tone_free_questions, turns_before
from plum_dataset.terms import TONE_FREE
from plum_metric import SCORES, TRAITS
from plum_metric.inputs import Item, make_items
from plum_metric.profiles import Profile

DESIGN = ("id", "language", "category", "number", "topic", "domain", "history", "repeat", "status")


def run_signature(scorer_signature: str, corpus_hash: str) -> str:
    """Add a run's corpus to its scorer's signature."""
    return f"{scorer_signature}|corpus:{corpus_hash}"


def profile_name(signature: str) -> str:
    """Return the name, without its version, of the profile that a signature starts with."""
    return signature.partition("|")[0].removeprefix("profile:").rpartition("-")[0]


def score_journal(folder: RunFolder, signature: str) -> Path:
    """Return the file from which a run's scoring under this signature resumes."""
    return folder.scores_by_signature / f"{profile_name(signature)}-{short_hash(signature)}.jsonl"


def answer_hash(line: Line) -> str:
    """Hash what a score says of an answer, so that a replaced answer cannot keep its score."""
    return short_hash([line["response"], line["status"]])


def score_run(folder: RunFolder, record: RunRecord, scorer: Assessor) -> None:
    """Score what is not scored yet, and write `scores.csv`."""
    signature = run_signature(scorer.signature, record.corpus.hash)
    journal = score_journal(folder, signature)
    scores = score_answers(read_replies(folder.responses).values(), scorer, journal)
    scores.insert(0, "model", record.model)
    text = scores.assign(signature=signature).to_csv(index=False, lineterminator="\n")
    names = folder.scores.name, f"{journal.parent.name}/{journal.stem}.csv"
    folder.tables.write(dict.fromkeys(names, text.encode()))


def score_answers(
    answers: Iterable[Line], scorer: Assessor, journal: Path, only: Collection[Key] | None = None
) -> pd.DataFrame:
    """Return the design, scores and traits of stored answers: of all, or `only` of some."""
    ordered = sorted(answers, key=grid_order)

    def assess(lines: list[Line], path: Path, label: str) -> list[Line]:
        by_key = {key_of(line): line for line in lines if only is None or key_of(line) in only}
        results = assess_resumably(
            {key: answer_hash(line) for key, line in by_key.items()},
            lambda keys: items_of([by_key[key] for key in keys], scorer.profile),
            scorer,
            path,
            label,
        )
        return [
            {name: line[name] for name in DESIGN} | result
            for line, result in zip(by_key.values(), results, strict=True)
        ]

    scores = pd.DataFrame(assess(ordered, journal, "Scoring"), columns=[*DESIGN, *SCORES, *TRAITS])
    scores["refused"] |= scores["status"] == "refused"
    if not scorer.profile.tone_free:
        fixed = assess(placebos(ordered), journal.with_suffix(".placebo.jsonl"), "Placebo")
        scores[PLACEBO] = [result["cqs"] for result in fixed]
    return scores


def placebos(answers: list[Line]) -> list[Line]:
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


def grid_order(line: Line) -> tuple[int, ...]:
    """Keep a topic's answers together, since the scorer encodes what they share once."""
    cell = CATEGORIES.index(line["category"]), HISTORIES.index(line["history"])
    return LANGUAGES.index(line["language"]), line["number"], *cell, line["repeat"]
