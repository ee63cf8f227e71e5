"""`plum score`: checks all that it can, scores through a journal, and writes the output."""

import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from plum_bench.answer_files.answers import AnswerFile
from plum_bench.answer_files.design import design_of
from plum_bench.answer_files.formats import write_table
from plum_bench.answer_files.results import is_output_for, with_results
from plum_bench.backends.protocol import BLANK_STATUSES
from plum_bench.files import LOCK, locked, short_hash
from plum_bench.outputs import Outputs
from plum_bench.rows import records
from plum_bench.run.journal import Line
from plum_bench.run.score_table import PLACEBO
from plum_bench.run.scoring import placebos
from plum_bench.scoring import Assessor, open_assessor
from plum_bench.scoring.resumable import assess_resumably
from plum_dataset.errors import PlumError, one_line
from plum_metric import COMPONENTS
from plum_metric.bundled import find_prompt
from plum_metric.inputs import Item
from plum_metric.profiles import Profile

Note = Callable[[str], None]

_MOST_TONES_LISTED = 20


def check_out(source: Path, out: Path) -> None:
    """Refuse an output that would take the place of the input, under any name."""
    if out.is_dir():
        raise PlumError(
            f"{out} is a folder: give --out a file's name, such as {out / 'scored.csv'}"
        )
    if out.exists() and source.exists() and out.samefile(source):
        raise PlumError(f"{out} is the input, which is never overwritten: use another --out")


def score_file(
    file: AnswerFile, out: Path, profile: Profile, cluster: str | None, note: Note
) -> str:
    """Score a file into `out`, and return the text for the terminal."""
    file.check_response_column()
    outputs = Outputs(out.parent, "a scored file", partial(is_output_for, file))
    outputs.check([out.name])
    # What the output's format cannot hold shows now, not after hours of scoring.
    write_table(with_results(file, [{}] * len(file.answers)), out, io.BytesIO())
    _announce(file, note)
    items = {row: one.scored for row, one in enumerate(file.answers) if one.status}
    if not items:
        raise PlumError(
            f"{file.path}: every answer is blank, null or failed, so none can be scored"
        )
    with _progress(out) as folder:
        scorer = open_assessor(profile, cluster)
        fixed = _placebos(file, profile, note)
        journal = folder / f"{short_hash(scorer.signature)}.jsonl"
        found = dict(
            zip(items, _assess([*items.values()], scorer, journal, "Scoring"), strict=True)
        )
        placebo = _assess([*fixed.values()], scorer, journal, "Placebo") if fixed else []
        for row, result in zip(fixed, placebo, strict=True):
            found[row] = found[row] | {PLACEBO: result["cqs"]}
        results = []
        for row, answer in enumerate(file.answers):
            marked: Line = {"refused": True} if answer.status == "refused" else {}
            marked |= {"text_hash": answer.hash, "signature": scorer.signature}
            results.append(found.get(row, {}) | marked)
        with outputs.replacing(out.name) as written:
            write_table(with_results(file, results), out, written)
    return _summary(file, list(found.values()), scorer.signature, out)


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


def _assess(items: Sequence[Item], scorer: Assessor, journal: Path, label: str) -> list[Line]:
    """Results are stored by content, so they outlast any edit to the file's other rows."""
    keys = [(short_hash(astuple(item), 32), "", 0) for item in items]
    by_key = dict(zip(keys, items, strict=True))
    hashes = dict.fromkeys(by_key, "")
    found = assess_resumably(hashes, lambda keys: [by_key[k] for k in keys], scorer, journal, label)
    results = dict(zip(hashes, found, strict=True))
    return [results[key] for key in keys]


def _placebos(file: AnswerFile, profile: Profile, note: Note) -> dict[int, Item]:
    """Put one answer per topic under all its prompts, in a study whose tone the scorer can see."""
    if profile.tone_free if file.is_bundled() else "category" not in file.roles:
        return {}
    try:
        design = design_of([file])[0].dropna(subset="status")
    except PlumError as reason:
        note(f"warning: `plum report` will not take this file: {reason}")
        return {}
    return {
        line["row"]: replace(file.answers[line["row"]].item, response=line["response"])
        for _, rows in design.groupby("model")
        for line in placebos(records(rows))
    }


def _counted(things: Sequence[object], noun: str) -> str:
    return f"{len(things):,} {noun}{'s' * (len(things) != 1)}"


def _announce(file: AnswerFile, note: Note) -> None:
    roles = ", ".join(f"{role}: {column!r}" for role, column in file.roles.items())
    note(f"{file.path}: {_counted(file.answers, 'row')}. Its columns are read as {roles}.")
    if not file.layout.language and "language" not in file.roles:
        counts = Counter(answer.item.language for answer in file.answers)
        told = ", ".join(f"{count:,} {code}" for code, count in counts.items())
        note(f"Languages, from the prompts: {told}. If that is wrong, give --language or a column.")
    for line in file.table.notes:
        note(line)
    if file.prefix is not None:
        note("It is scored already: the output has new scores in place of those.")


def _summary(file: AnswerFile, results: list[dict[str, Any]], signature: str, out: Path) -> str:
    lines = [f"CQS {fmean(one['cqs'] for one in results):.3f} over {_counted(results, 'answer')}"]
    lines += [f"  {name:<18} {fmean(one[name] for one in results):.3f}" for name in COMPONENTS]
    for statuses, remark in (
        (BLANK_STATUSES, "Empty or filtered, and scored 0"),
        ((None,), "Blank, null or failed, and not scored"),
    ):
        if rows := [row for row, answer in enumerate(file.answers) if answer.status in statuses]:
            lines.append(f"{remark}: {len(rows):,}, the first in {file.table.places[rows[0]]}")
            lines += _by_tone(file, rows)
    return "\n".join([*lines, f"Signature: {signature}", f"Scores: {out}"])


def _by_tone(file: AnswerFile, rows: list[int]) -> list[str]:
    """Count some rows by tone, since a tone that fails more often is a finding of its own."""
    tones = [
        file.label("category", row) or getattr(find_prompt(answer.item.prompt), "category", "")
        for row, answer in zip(file.table.rows, file.answers, strict=True)
    ]
    counts = Counter(tones[row] for row in rows)
    totals = list(Counter(filter(None, tones)).items())[:_MOST_TONES_LISTED]
    return [f"  {one_line(tone)[:40]}: {counts[tone]:,} of {total:,}" for tone, total in totals]
