"""Reads an entry's bytes as untrusted data, and checks all that needs no model."""

import gzip
import io
import zlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from math import isclose
from typing import Any

import pandas as pd
from pydantic import BaseModel, TypeAdapter, ValidationError

from plum_bench.backends.protocol import first_mistake
from plum_bench.files import short_hash
from plum_bench.hub.entry import format as fmt
from plum_bench.report.study import Study, off_protocol
from plum_bench.rows import records
from plum_bench.run.journal import Line
from plum_bench.run.plan import Key, Selection, key_of, name_rows, plan
from plum_bench.run.score_table import parse_scores
from plum_bench.run.scoring import DESIGN, answer_hash, run_signature
from plum_dataset import HISTORIES, Corpus, PlumError
from plum_dataset.parallel import parallel_corpus

_LONGEST_LINE = 30_000_000
_SUMMARY = TypeAdapter(dict[str, float])


class Unverifiable(PlumError):
    """Nothing is known to be wrong with an entry, but this version of PLUM cannot check it."""


class _Versioned(BaseModel):
    format_version: int


@dataclass(frozen=True)
class Entry:
    """A well-formed, complete entry whose scores are of its answers."""

    folder: str
    hash: str
    manifest: fmt.Manifest
    answers: dict[Key, Line]
    histories: dict[Key, Line]
    scores: pd.DataFrame
    summary: dict[str, float]

    def study(self) -> Study:
        """Return what a report on it is made from."""
        notes = off_protocol(self.manifest.departures())
        return Study(self.manifest.name, self.folder, self.scores, self.answers, notes)

    def summary_faults(self) -> list[str]:
        """Say where the summary is not that of the scores."""
        means = fmt.plain_means(self.scores)
        wrong = [
            name
            for name in means | self.summary
            if not isclose(means.get(name, -9), self.summary.get(name, -9), abs_tol=1e-6)
        ]
        named = name_rows([[repr(name[:30])] for name in wrong])
        return [f"{fmt.SUMMARY} is not the summary of {fmt.SCORES}, in {named}"] if wrong else []

    def check_corpus(self, corpus: Corpus) -> None:
        """Refuse anything but the whole grid of this corpus's very prompts."""
        replies = self.histories | self.answers
        jobs = plan(corpus, Selection(repeats=_repeats(self.answers)))
        _refuse("it lacks", [job.key for job in jobs if job.key not in replies])
        _refuse("its corpus has no", replies.keys() - {job.key for job in jobs})
        asked = {one: asdict(one) for one in {job.asked for job in jobs}}
        _refuse(
            "the prompt is not the corpus's in",
            (
                job.key
                for job in jobs
                if any(replies[job.key].get(n, v) != v for n, v in asked[job.asked].items())
            ),
        )


def read_entry(folder: str, files: fmt.Files) -> Entry:
    """Parse and check an entry. The error gives the reason, without the entry's name."""
    manifest = _manifest(files[fmt.MANIFEST])
    answers = _lines(fmt.RESPONSES, files, fmt.Answer)
    histories = _lines(fmt.HISTORIES, files, fmt.HistoryReply)
    try:
        scores = parse_scores(io.BytesIO(files[fmt.SCORES]), fmt.MOST_ANSWERS + 1)
    except PlumError as fault:
        raise PlumError(f"{fmt.SCORES} has {fault}") from None
    try:
        summary = _SUMMARY.validate_json(files[fmt.SUMMARY])
    except ValidationError as error:
        raise PlumError(f"{fmt.SUMMARY}: {first_mistake(error)}") from None
    entry = Entry(folder, fmt.entry_hash(files), manifest, answers, histories, scores, summary)
    if manifest.corpus_hash == parallel_corpus().hash:
        entry.check_corpus(parallel_corpus())
    else:
        _check_own_grid(answers)
    _check_scores_are_of_answers(entry)
    if histories_hash(histories) != manifest.histories_hash:
        raise PlumError(f"{fmt.HISTORIES} is not the one that {fmt.MANIFEST} names")
    return entry


def histories_hash(histories: dict[Key, Line]) -> str:
    """Hash the history replies, which no score vouches for."""
    return short_hash([[key, answer_hash(histories[key])] for key in sorted(histories)])


def _manifest(text: bytes) -> fmt.Manifest:
    try:
        if _Versioned.model_validate_json(text).format_version > fmt.FORMAT_VERSION:
            raise Unverifiable("it was written by a later PLUM: upgrade plum-bench")
        manifest = fmt.Manifest.model_validate_json(text)
    except ValidationError as error:
        raise PlumError(f"{fmt.MANIFEST}: {first_mistake(error)}") from None
    if not manifest.signature.endswith(run_signature("", manifest.corpus_hash)):
        raise PlumError(f"the corpus hash in {fmt.MANIFEST} is not the one in its signature")
    return manifest


def _lines(name: str, files: fmt.Files, schema: type[BaseModel]) -> dict[Key, Line]:
    lines: dict[Key, Line] = {}
    with gzip.open(io.BytesIO(files[name])) as file:
        try:
            while raw := file.readline(_LONGEST_LINE):
                if file.tell() > fmt.MOST_UNPACKED_BYTES or len(lines) == fmt.MOST_ANSWERS:
                    raise PlumError(
                        f"{name} is past the limit of {fmt.MOST_ANSWERS:,} lines "
                        f"or {fmt.MOST_UNPACKED_BYTES:,} bytes unpacked"
                    )
                line = schema.model_validate_json(raw).model_dump()
                if lines.setdefault(key_of(line), line) is not line:
                    raise PlumError(f"{name} holds {name_rows([key_of(line)])} twice")
        except ValidationError as error:
            raise PlumError(f"{name}, line {len(lines) + 1}: {first_mistake(error)}") from None
        except (OSError, EOFError, zlib.error) as error:
            raise PlumError(f"{name} cannot be unpacked: {error}") from None
    return lines


def _repeats(answers: dict[Key, Line]) -> int:
    repeats = {repeat for _, _, repeat in answers}
    return min(max(len(repeats), 1), fmt.MOST_ANSWERS // len(parallel_corpus().prompts))


def _check_own_grid(answers: dict[Key, Line]) -> None:
    """Without its corpus, an entry must at least have every history and repeat of its prompts."""
    ids, repeats = sorted({key[0] for key in answers}), range(_repeats(answers))
    grid = [(id_, history, repeat) for id_ in ids for history in HISTORIES for repeat in repeats]
    _refuse("it lacks", [key for key in grid if key not in answers])
    _refuse("its grid has no", answers.keys() - set(grid))


def _check_scores_are_of_answers(entry: Entry) -> None:
    if "answer" not in entry.scores or "domain" not in entry.scores:
        raise PlumError(f"{fmt.SCORES} lacks the column 'answer' or 'domain'")
    if (entry.scores["signature"] != entry.manifest.signature).any():
        raise PlumError(f"{fmt.SCORES} has another signature than {fmt.MANIFEST}")
    rows = {key_of(row): row for row in records(entry.scores[[*DESIGN, "answer"]].fillna(""))}
    _refuse(f"{fmt.SCORES} has no row for", entry.answers.keys() - rows.keys())
    _refuse(f"{fmt.SCORES} has a row, but no answer, for", rows.keys() - entry.answers.keys())

    def differs(line: Line, row: dict[str, Any]) -> bool:
        ours = {name: "" if line[name] is None else line[name] for name in DESIGN}
        return row != ours | {"answer": answer_hash(line)}

    _refuse(
        "the answer is not the one that was scored in",
        (key for key, line in entry.answers.items() if differs(line, rows[key])),
    )


def _refuse(fault: str, keys: Iterable[Key]) -> None:
    if found := sorted(keys):
        raise PlumError(f"{fault} {name_rows(found)}")
