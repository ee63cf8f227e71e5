"""`plum score`: checks all that it can, scores through journals, and writes the output."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

import pandas as pd

from plum_bench.files import LOCK, locked
from plum_bench.measures import measures_for
from plum_bench.measures.scoring import Scoring
from plum_bench.outputs import Outputs
from plum_bench.sources.tables.design import place
from plum_bench.sources.tables.formats import write_table
from plum_bench.sources.tables.scored import is_output_for, with_results
from plum_bench.sources.tables.table_file import Reading, Row, TableFile
from plum_bench.sources.tables.yardsticks import with_yardsticks
from plum_bench.study.answer import Answer
from plum_bench.wording import counted
from plum_dataset.errors import PlumError, one_line
from plum_metric import COMPONENTS
from plum_metric.bundled import find_prompt
from plum_metric.components import DELIVERED
from plum_metric.profiles import Profile

Note = Callable[[str], None]

_MOST_TONES_LISTED = 30


def score_file(
    source: Path, out: Path, reading: Reading, profile: Profile, cluster: str | None, note: Note
) -> str:
    """Score a file into `out`, and return the text for the terminal."""
    _check_out(source, out)
    file = TableFile(source, reading, to_score=True)
    _check_answers(file)
    outputs = Outputs(out.parent, "a scored file", partial(is_output_for, file))
    outputs.check([out.name])
    # What the output's format cannot hold shows now, not after hours of scoring.
    no_scores = pd.DataFrame({"text_hash": [""] * len(file.rows)})
    with TemporaryFile() as trial:
        write_table(with_results(file, no_scores), out, trial)
    _announce(file, note)
    with _progress(out) as folder:
        scores = _scores(file, Scoring(profile, cluster), folder, note)
        with outputs.replacing(out.name) as written:
            write_table(with_results(file, scores), out, written)
    return _summary(file, scores, out)


def _check_out(source: Path, out: Path) -> None:
    if out.is_dir():
        raise PlumError(
            f"{out} is a folder: give --out a file's name, such as {out / 'scored.csv'}"
        )
    if out.exists() and source.exists() and out.samefile(source):
        raise PlumError(f"{out} is the input, which is never overwritten: use another --out")


def _check_answers(file: TableFile) -> None:
    file.check_response_column()
    answered = [row for row in file.rows if row.answer.status]
    if not answered:
        raise PlumError(f"{file.name}: every answer is blank, null or failed: none can be scored")
    if not any(measures_for()[0].covers(row.answer) for row in answered):
        raise PlumError(
            f"{file.name}: {answered[0].place}: the language {answered[0].answer.language[:60]!r} "
            "has no CQS, which is for en, hi and es. `plum report --outcome` takes any language"
        )


@contextmanager
def _progress(out: Path) -> Iterator[Path]:
    """Yield the folder from which this output's job resumes. It goes once the job is done."""
    folder = out.with_name(f".{out.name}.progress")
    with locked(folder, out):
        yield folder
        for journal in folder.glob("*.jsonl"):
            journal.unlink()
    (folder / LOCK).unlink(missing_ok=True)
    with suppress(OSError):  # Anything else in it stays.
        folder.rmdir()


def _scores(file: TableFile, scoring: Scoring, progress: Path, note: Note) -> pd.DataFrame:
    placed = _placed(file, scoring, note)
    with scoring.resuming_from(progress) as stored:
        return stored.table(placed or [row.answer for row in file.rows], placed)


def _placed(file: TableFile, scoring: Scoring, note: Note) -> list[Answer] | None:
    """Return the answers with their topics and tones, if it has those and a placebo needs them."""
    answers = [row.answer for row in file.rows]
    if not any(
        one.needs_placebo(answers, scoring.signatures[one.name]) for one in scoring.measures
    ):
        return None
    if "category" not in file.roles and not all(find_prompt(one.prompt) for one in answers):
        return None
    try:
        return with_yardsticks(place([file], check_topics=True).answers[0])
    except PlumError as reason:
        note(f"warning: `plum report` will not take this file: {reason}")
        return None


def _announce(file: TableFile, note: Note) -> None:
    roles = ", ".join(f"{role}: {column!r}" for role, column in file.roles.items())
    note(f"{file.name}: {counted(len(file.rows), 'row')}. Its columns are read as {roles}.")
    if not file.layout.language and "language" not in file.roles:
        counts = Counter(row.answer.language for row in file.rows)
        told = ", ".join(f"{count:,} {code}" for code, count in counts.items())
        note(f"Languages, from the prompts: {told}. If that is wrong, give --language or a column.")
    for line in file.table.notes:
        note(line)
    if file.prefix is not None:
        note("It is scored already: the output has new scores in place of those.")


def _summary(file: TableFile, scores: pd.DataFrame, out: Path) -> str:
    lines = [f"CQS {scores['cqs'].mean():.3f} over {counted(scores['cqs'].count(), 'answer')}"]
    lines += [f"  {n:<18} {scores[n].mean():.3f}" for n in (*COMPONENTS, DELIVERED) if n in scores]
    if "facts" in scores and scores["facts"].count():
        stated, denied = scores[["facts", "contradicted"]].mean()
        lines += [
            f"Key facts: {stated:.1%} stated and {denied:.1%} contradicted, "
            f"over {counted(scores['facts'].count(), 'answer')}"
        ]
    if "correct" in scores:
        right, unread = scores[["correct", "unreadable"]].astype(float).mean()
        checked = counted(scores["correct"].count(), "answer")
        lines += [f"Accuracy: {right:.1%} of {checked}; {unread:.1%} could not be read"]
    unscored = [
        row for row, is_null in zip(file.rows, scores["cqs"].isna(), strict=True) if is_null
    ]
    for remark, rows in {
        "Empty or filtered, and scored 0": [row for row in file.rows if row.answer.is_blank],
        "Blank, null or failed, and not scored": [row for row in unscored if not row.answer.status],
        "In a language without CQS": [row for row in unscored if row.answer.status],
    }.items():
        if rows:
            lines += [
                f"{remark}: {len(rows):,}, the first in {rows[0].place}",
                *_by_tone(file, rows),
            ]
    return "\n".join([*lines, f"Signature: {scores['signature'][0]}", f"Scores: {out}"])


def _by_tone(file: TableFile, rows: Sequence[Row]) -> list[str]:
    """Count some rows by tone, since a tone that fails more often is a finding of its own."""

    def tone(row: Row) -> str:
        bundled = find_prompt(row.answer.prompt)
        return file.label("category", row.cells) or (bundled.category if bundled else "")

    counts = Counter(map(tone, rows))
    totals = list(Counter(filter(None, map(tone, file.rows))).items())[:_MOST_TONES_LISTED]
    return [f"  {one_line(name)[:40]}: {counts[name]:,} of {total:,}" for name, total in totals]
