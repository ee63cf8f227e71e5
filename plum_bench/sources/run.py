"""Reads a run folder as a study."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from plum_bench.measures.flags import with_words
from plum_bench.measures.run_scores import in_grid_order
from plum_bench.measures.table import check_scores, lacks_placebo, parse_scores, plain
from plum_bench.study.answer import KEY_FIELDS, Key
from plum_bench.study.migrations import with_signatures, with_text_hashes
from plum_bench.study.reply import RunAnswer, answers_past_limit, hosts_of
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.run_record import RunRecord
from plum_bench.study.study import Model, Study, frame_of, off_protocol
from plum_bench.wording import counted
from plum_dataset import PlumError

_DETAILS = ("reasoning", "input_tokens", "output_tokens")


def read_run(folder: RunFolder, table: Path | None = None) -> Study:
    """Read a run with its latest scores, or those of one of its tables, if it has any."""
    record, answers = folder.read_record(), folder.answers()
    if not answers:
        raise PlumError(f"{folder.path} has no answers yet: run it again")
    rows = list(answers.values())
    if rows[0].frame and record.visits:  # A user's tones keep the order in which they were given.
        rows = in_grid_order(rows, record.visits[-1].selection.categories)
    frame, notes = frame_of(rows, _DETAILS), _notes(record, answers)
    if table or folder.scores.exists():
        scores = current_scores(folder, answers, table or folder.scores)
        if unscored := len(answers) - len(scores):
            notes.append(f"has {counted(unscored, 'answer')} to be scored by `plum rescore`")
        own = scores.drop(columns=["model", *frame.columns, "text_hash"], errors="ignore")
        own.index = pd.MultiIndex.from_frame(scores[list(KEY_FIELDS)])
        frame = plain(frame.join(own, on=list(KEY_FIELDS)))
    frame.insert(0, "model", record.name)
    origin = folder.path.resolve().name
    model = Model(record.name, origin, tuple(notes), lacks_placebo(rows, frame), folder.turns())
    return Study(with_words(frame), (model,))


def current_scores(folder: RunFolder, answers: Mapping[Key, RunAnswer], path: Path) -> pd.DataFrame:
    """Return those rows of a run's table that are of the answers that it holds now."""
    try:
        with path.open("rb") as file:
            scores = parse_scores(file)
        check_scores(with_signatures(scores))
    except FileNotFoundError:
        raise PlumError(f"there is no {path}: score the run with `plum rescore`") from None
    except PlumError as fault:
        raise PlumError(
            f"{path} is not as PLUM wrote it ({fault}): move it away, and `plum rescore` "
            "writes it again"
        ) from None
    scores = with_signatures(with_text_hashes(scores, answers, folder.scores_by_signature))
    rows = zip(
        *(scores[name].tolist() for name in (*KEY_FIELDS, "status", "text_hash")), strict=True
    )
    is_current = [
        (answer := answers.get((id_, history, repeat))) is not None
        and (answer.status, answer.text_hash) == (status, text_hash)
        for id_, history, repeat, status, text_hash in rows
    ]
    return scores[is_current]


def _notes(record: RunRecord, answers: Mapping[Key, RunAnswer]) -> list[str]:
    notes = []
    if missing := max([0, *(visit.missing(answers.values()) for visit in record.visits)]):
        notes.append(f"is missing {missing:,} of the answers that were asked for")
    if len(hosts := hosts_of(answers.values())) > 1:
        notes.append(f"was answered by several hosts, which may differ: {', '.join(hosts)}")
    overlong = answers_past_limit(answers.values(), record.settings)
    return notes + off_protocol(record.settings.departures(overlong, record.model))
