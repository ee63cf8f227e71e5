"""Reads an entry's bytes as untrusted data, and checks all that needs no model."""

import gzip
import io
import os
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import isclose
from pathlib import Path
from typing import TypeVar

import pandas as pd
from pydantic import BaseModel, TypeAdapter, ValidationError

from plum_bench.files import short_hash
from plum_bench.measures.flags import with_words
from plum_bench.measures.table import (
    check_scores,
    lacks_placebo,
    main_measure,
    measures_in,
    parse_scores,
    stored_types,
)
from plum_bench.sources.entry import format as fmt
from plum_bench.study import migrations
from plum_bench.study.answer import DESIGN, KEY_FIELDS, Answer, Exchange, Key
from plum_bench.study.plan import whole_grid
from plum_bench.study.study import Model, Study, frame_of, off_protocol
from plum_bench.wording import first_mistake, name_rows
from plum_dataset import HISTORIES, LANGUAGES, Corpus, PlumError, exact
from plum_dataset.corpus import text_hash
from plum_dataset.histories import all_turns
from plum_dataset.parallel import parallel_corpus
from plum_dataset.terms import TONE_FREE, TONES

Line = TypeVar("Line", bound=Exchange)

_LONGEST_LINE = 30_000_000
_SUMMARY = TypeAdapter(dict[str, float])
# What file managers leave in any folder that is opened.
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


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
    answers: dict[Key, Answer]
    histories: dict[Key, Exchange]
    # A row per answer, in the same order.
    scores: pd.DataFrame
    summary: dict[str, float]

    @property
    def languages(self) -> list[str]:
        return [code for code in LANGUAGES if code in set(self.scores["language"])]

    def bundled_corpus(self) -> Corpus | None:
        """Return its corpus, if this version of PLUM has that very one."""
        manifest = self.manifest
        is_exact = manifest.corpus == exact.NAME
        corpus = exact.exact_corpus(manifest.settings.seed) if is_exact else parallel_corpus()
        return corpus if corpus.hash == manifest.corpus_hash else None

    def study(self) -> Study:
        answers, name = list(self.answers.values()), self.manifest.name
        frame = frame_of(answers)
        frame = frame.join(self.scores[[n for n in self.scores.columns if n in stored_types()]])
        frame = frame.drop(columns="text_hash")
        frame.insert(0, "model", name)
        notes = tuple(off_protocol(self.manifest.departures()))
        model = Model(name, self.folder, notes, lacks_placebo(answers, frame), self.histories)
        return Study(with_words(frame), (model,))

    def summary_faults(self) -> list[str]:
        """Say where the summary is not that of the scores."""
        means = fmt.plain_means(self.scores)
        wrong = [
            name
            for name in dict.fromkeys(
                ["answers", main_measure(self.scores).main_column, *self.summary]
            )
            if not isclose(means.get(name, -8), self.summary.get(name, -9), abs_tol=1e-6)
        ]
        named = name_rows([[repr(name[:30])] for name in wrong])
        return [f"{fmt.SUMMARY} is not the summary of {fmt.SCORES}, in {named}"] if wrong else []

    def check_corpus(self, corpus: Corpus) -> None:
        """Refuse anything but this corpus's very prompts, all of them in each language."""
        replies = {**self.histories, **self.answers}
        jobs = whole_grid(corpus, _repeats(self.answers), self.languages)
        _refuse("it lacks", [job.key for job in jobs if job.key not in replies])
        _refuse("its corpus has no", replies.keys() - {job.key for job in jobs})
        asked = {one: vars(one) for one in {job.asked for job in jobs}}
        _refuse(
            "the prompt is not the corpus's in",
            (
                job.key
                for job in jobs
                if any(getattr(replies[job.key], n, v) != v for n, v in asked[job.asked].items())
            ),
        )

    def holds_its_corpus(self) -> bool:
        """Say whether its own text is all that its corpus's hash stands for, and no other."""

        def place(one: Answer) -> tuple[int, ...]:
            return LANGUAGES.index(one.language), TONES.index(one.category), one.number

        answers = sorted(self.answers.values(), key=place)
        prompts = list(dict.fromkeys((one.id, one.prompt) for one in answers))
        asked = {(one.id, one.prompt) for one in self.histories.values()}
        order = {turn.id: rank for rank, turn in enumerate(all_turns())}
        turns = sorted(asked, key=lambda turn: order.get(turn[0], -1))
        bare = {(a.language, a.number): a.prompt for a in answers if a.category == TONE_FREE}
        # The hash leaves out the requests and the labels, so those must follow from the prompts.
        follows = all(
            one.request == bare.get((one.language, one.number))
            and one.id == f"{one.language}-{one.category.lower()}-{one.number:03}"
            and one.topic == str(one.number)
            for one in answers
        )
        return follows and text_hash(prompts, turns) == self.manifest.corpus_hash


def read_entry(folder: str, files: fmt.Files) -> Entry:
    """Parse and check an entry. The error gives the reason, without the entry's name."""
    manifest = _manifest(files[fmt.MANIFEST])
    answers = _lines(fmt.RESPONSES, files, fmt.AnswerLine, Answer)
    histories = _lines(fmt.HISTORIES, files, fmt.HistoryLine, Exchange)
    try:
        scores = parse_scores(io.BytesIO(files[fmt.SCORES]), fmt.MOST_ANSWERS + 1)
        scores = migrations.with_signatures(migrations.with_text_hashes(scores, answers))
        check_scores(scores)
    except PlumError as fault:
        raise PlumError(f"{fmt.SCORES} has {fault}") from None
    try:
        summary = _SUMMARY.validate_json(files[fmt.SUMMARY])
    except ValidationError as error:
        raise PlumError(f"{fmt.SUMMARY}: {first_mistake(error)}") from None
    entry = Entry(folder, fmt.entry_hash(files), manifest, answers, histories, scores, summary)
    if corpus := entry.bundled_corpus():
        entry.check_corpus(corpus)
    else:
        _check_own_grid(answers, ("RAW",) if manifest.corpus == exact.NAME else HISTORIES)
    _check_scores_are_of_answers(entry)
    if histories_hash(histories) != manifest.histories_hash:
        raise PlumError(f"{fmt.HISTORIES} is not the one that {fmt.MANIFEST} names")
    return replace(entry, answers={key: answers[key] for key in _keys(scores)})


def read_entry_folder(path: Path) -> Entry:
    """Read one entry on this machine."""
    try:
        return read_entry(path.resolve().name, entry_files_in(path.resolve()))
    except PlumError as fault:
        raise PlumError(f"cannot read the entry {path}: {fault}") from None


def entry_files_in(folder: Path) -> fmt.Files:
    """Return an entry's bytes. No link is followed, and no file past its limit is read."""
    if folder.is_symlink():
        raise PlumError("it is a link, not a folder")
    fmt.check_sizes(sizes_in(folder))
    return {name: (folder / name).read_bytes() for name in fmt.FILES}


def sizes_in(folder: Path) -> dict[str, int | None]:
    """List a folder. The size is None for anything but a plain file."""
    with os.scandir(folder) as found:
        return {
            one.name: one.stat().st_size if one.is_file(follow_symlinks=False) else None
            for one in found
            if one.name not in _LITTER
        }


def histories_hash(histories: Mapping[Key, Exchange]) -> str:
    """Hash the history replies, which no score vouches for."""
    return short_hash([[key, migrations.reply_hash(histories[key])] for key in sorted(histories)])


def _manifest(text: bytes) -> fmt.Manifest:
    try:
        if _Versioned.model_validate_json(text).format_version > fmt.FORMAT_VERSION:
            raise Unverifiable("it was written by a later PLUM: upgrade plum-bench")
        manifest = fmt.Manifest.model_validate_json(text)
    except ValidationError as error:
        raise PlumError(f"{fmt.MANIFEST}: {first_mistake(error)}") from None
    signature = migrations.current_signature(manifest.signature)
    return manifest.model_copy(update={"signature": signature})


def _lines(
    name: str, files: fmt.Files, schema: type[BaseModel], kind: type[Line]
) -> dict[Key, Line]:
    lines: dict[Key, Line] = {}
    with gzip.open(io.BytesIO(files[name])) as file:
        try:
            while raw := file.readline(_LONGEST_LINE):
                if file.tell() > fmt.MOST_UNPACKED_BYTES or len(lines) == fmt.MOST_ANSWERS:
                    raise PlumError(
                        f"{name} is past the limit of {fmt.MOST_ANSWERS:,} lines "
                        f"or {fmt.MOST_UNPACKED_BYTES:,} bytes unpacked"
                    )
                line = kind.model_validate(vars(schema.model_validate_json(raw)))
                if lines.setdefault(line.key, line) is not line:
                    raise PlumError(f"{name} holds {name_rows([line.key])} twice")
        except ValidationError as error:
            raise PlumError(f"{name}, line {len(lines) + 1}: {first_mistake(error)}") from None
        except (OSError, EOFError, zlib.error) as error:
            raise PlumError(f"{name} cannot be unpacked: {error}") from None
    return lines


def _keys(scores: pd.DataFrame) -> list[Key]:
    return list(zip(*(scores[name].tolist() for name in KEY_FIELDS), strict=True))


def _repeats(answers: Mapping[Key, Answer]) -> int:
    repeats = {repeat for _, _, repeat in answers}
    return min(max(len(repeats), 1), fmt.MOST_ANSWERS // len(parallel_corpus().prompts))


def _check_own_grid(answers: Mapping[Key, Answer], histories: Sequence[str]) -> None:
    """Without its corpus, an entry must at least have every history and repeat of its prompts."""
    ids, repeats = sorted({key[0] for key in answers}), range(_repeats(answers))
    grid = [(id_, history, repeat) for id_ in ids for history in histories for repeat in repeats]
    _refuse("it lacks", [key for key in grid if key not in answers])
    _refuse("its grid has no", answers.keys() - set(grid))


def _check_scores_are_of_answers(entry: Entry) -> None:
    scores = entry.scores
    if (scores[main_measure(scores).signature_column] != entry.manifest.signature).any():
        raise PlumError(f"{fmt.SCORES} has another signature than {fmt.MANIFEST}")
    cells = scores[[*DESIGN, "text_hash"]].astype(object).where(scores.notna(), None)
    rows = dict(zip(_keys(scores), cells.to_numpy().tolist(), strict=True))
    _refuse(f"{fmt.SCORES} has no row for", entry.answers.keys() - rows.keys())
    _refuse(f"{fmt.SCORES} has a row, but no answer, for", rows.keys() - entry.answers.keys())
    # Only a rescoring can tell which answers an optional measure should have covered.
    optional = [name for one in measures_in(scores) if one.is_optional for name in one.columns]
    is_empty = scores.drop(columns=["domain", *optional], errors="ignore").isna().any(axis=1)
    _refuse(f"{fmt.SCORES} has an empty cell for", _keys(scores[is_empty]))
    _refuse(
        "the answer is not the one that was scored in",
        (
            key
            for key, answer in entry.answers.items()
            if rows[key] != [getattr(answer, name) for name in (*DESIGN, "text_hash")]
        ),
    )


def _refuse(fault: str, keys: Iterable[Key]) -> None:
    if found := sorted(keys):
        raise PlumError(f"{fault} {name_rows(found)}")
