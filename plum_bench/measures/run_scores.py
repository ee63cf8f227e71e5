"""Scores a run's stored answers, which takes no model, key or corpus."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

import pandas as pd

from plum_bench.measures.measure import signature_name
from plum_bench.measures.scoring import Scoring
from plum_bench.study.answer import DESIGN, Answer
from plum_bench.study.reply import with_earlier
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.study import frame_of
from plum_dataset import HISTORIES, LANGUAGES, PlumError
from plum_dataset.terms import TONES
from plum_metric.inputs import MOST_CHARACTERS
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES

Some = TypeVar("Some", bound=Answer)


def score_run(folder: RunFolder, scoring: Scoring) -> None:
    """Score what is not scored yet, and write `scores.csv`."""
    # An answer past the limit is asked for again by the next run, and must not bar the others.
    fit = (one for one in folder.answers().values() if len(one.response) <= MOST_CHARACTERS)
    answers = with_earlier(in_grid_order(fit), folder.turns())
    if not answers:
        raise PlumError(f"{folder.path} has no answers yet: run it again")
    with scoring.resuming_from(folder.scores_by_signature) as scores:
        table = with_design(answers, scores.table(answers, answers))
    table.insert(0, "model", folder.read_record().name)
    text = table.to_csv(index=False, lineterminator="\n").encode()
    kept = f"{folder.scores_by_signature.name}/{scoring.journal_name(scoring.measures[0])}.csv"
    folder.tables.write({folder.scores.name: text, kept: text})


def with_design(answers: Sequence[Answer], scores: pd.DataFrame) -> pd.DataFrame:
    """Put each answer's place in the design before its scores."""
    return frame_of(answers)[list(DESIGN)].join(scores)


def in_grid_order(answers: Iterable[Some]) -> list[Some]:
    """Keep a topic's answers together, since the scorer encodes what they share once."""
    ranks = {level: rank for rank, level in enumerate((*LANGUAGES, *TONES, *HISTORIES))}

    def place(one: Answer) -> tuple[tuple[int, str], int, int, int, int]:
        language = ranks.get(one.language, len(ranks)), one.language
        return language, one.number, ranks[one.category], ranks[one.history], one.repeat

    return sorted(answers, key=place)


def last_profile(folder: RunFolder) -> str:
    """Name the profile that scored a run last, or the default if none has."""
    with suppress(OSError, ValueError, LookupError):
        name = signature_name(str(pd.read_csv(folder.scores, nrows=1)["signature"][0]))
        return name if name in PROFILES else DEFAULT_PROFILE
    return DEFAULT_PROFILE
