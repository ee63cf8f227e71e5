"""Scores a run's stored answers, which takes no model, key or corpus."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

import pandas as pd

from plum_bench.measures import needed_for
from plum_bench.measures.measure import signature_name
from plum_bench.measures.scoring import Scoring
from plum_bench.spreadsheets import inert
from plum_bench.study.answer import Answer
from plum_bench.study.reply import with_earlier
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.study import KEY_FACTS, frame_of
from plum_dataset import HISTORIES, LANGUAGES, PlumError
from plum_dataset.terms import TONES
from plum_metric.inputs import MOST_CHARACTERS
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES, Profile

_TEXTS = ["prompt", "request", "response", KEY_FACTS]

Some = TypeVar("Some", bound=Answer)


def score_run(
    folder: RunFolder, profile: Profile, cluster: str | None, ready: Scoring | None = None
) -> None:
    """Score what is not scored yet, and write `scores.csv`. `ready` has its models loaded."""
    # An answer past the limit is asked for again by the next run, and must not bar the others.
    fit = (one for one in folder.answers().values() if len(one.response) <= MOST_CHARACTERS)
    answers = with_earlier(in_grid_order(fit), folder.turns())
    if not answers:
        raise PlumError(f"{folder.path} has no answers yet: run it again")
    needed = needed_for(answers)
    is_ready = ready and [measure.name for measure in ready.measures] == needed
    scoring = ready if ready and is_ready else Scoring(profile, cluster, needed)
    with scoring.resuming_from(folder.scores_by_signature) as scores:
        table = with_design(answers, scores.table(answers, answers))
    table.insert(0, "model", folder.read_record().name)
    for name in table.columns.intersection(["category", "domain", "frame", "target"]):
        table[name] = table[name].map(inert, na_action="ignore")  # These may be a user's words.
    text = table.to_csv(index=False, lineterminator="\n").encode()
    kept = f"{folder.scores_by_signature.name}/{scoring.journal_name(scoring.measures[0])}.csv"
    folder.tables.write({folder.scores.name: text, kept: text})


def with_design(answers: Sequence[Answer], scores: pd.DataFrame) -> pd.DataFrame:
    """Put each answer's place in the design before its scores."""
    return frame_of(answers).drop(columns=_TEXTS, errors="ignore").join(scores)


def in_grid_order(answers: Iterable[Some], tones: Sequence[str] = TONES) -> list[Some]:
    """Keep a topic's answers together, since the scorer encodes what they share once."""

    def rank(level: str, levels: Sequence[str]) -> tuple[int, str]:
        return levels.index(level) if level in levels else len(levels), level

    def place(one: Answer) -> tuple[object, ...]:
        cell = rank(one.category, tones), one.retest, rank(one.history, HISTORIES)
        return rank(one.language, LANGUAGES), one.number, *cell, one.repeat

    return sorted(answers, key=place)


def last_profile(folder: RunFolder) -> str:
    """Name the profile that scored a run last, or the default if none has."""
    with suppress(OSError, ValueError, LookupError):
        name = signature_name(str(pd.read_csv(folder.scores, nrows=1)["signature"][0]))
        return name if name in PROFILES else DEFAULT_PROFILE
    return DEFAULT_PROFILE
