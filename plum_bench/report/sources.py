"""Reads what a report covers: run folders, leaderboard entries and scored files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from plum_bench.hub.entry.format import MANIFEST
from plum_bench.hub.results import read_entry_folder
from plum_bench.report.study import Study, off_protocol, without_folders
from plum_bench.run.folder import RunFolder
from plum_bench.run.guards import answers_past_limit, hosts_of
from plum_bench.run.journal import read_replies
from plum_bench.run.record import RunRecord, read_record
from plum_bench.run.score_table import read_scores
from plum_dataset.errors import PlumError


def read_studies(paths: Sequence[Path]) -> list[Study]:
    """Read each path, and give every study a name of its own."""
    if len({path.resolve() for path in paths}) < len(paths):
        raise PlumError("a run is named twice, which would count its answers twice")
    found = {path: _studies_at(path) for path in paths}
    if files := [path for path in paths if not found[path]]:
        from plum_bench.answer_files.studies import studies_in

        found |= zip(files, studies_in(files), strict=True)
    studies = [study for path in paths for study in found[path]]
    for extras in ([study.origin for study in studies], range(1, len(studies) + 1)):
        counts = Counter(study.model for study in studies)
        studies = [
            study if counts[study.model] == 1 else replace(study, model=f"{study.model} ({extra})")
            for study, extra in zip(studies, extras, strict=True)
        ]
    return studies


def _studies_at(path: Path) -> list[Study]:
    """Return none for a scored file, since those are read together."""
    if (path / MANIFEST).exists():
        return [read_entry_folder(path).study()]
    if RunFolder(path).record.exists():
        return [_run_study(RunFolder(path), RunFolder(path).scores)]
    if not path.is_file():
        raise PlumError(f"{path} is not a run: give what `plum run` or `plum score` wrote")
    own = path.absolute()
    for folder in map(RunFolder, own.parents[:2]):
        is_its = own == folder.scores or own.parent == folder.scores_by_signature
        if is_its and folder.record.exists():
            return [_run_study(folder, path)]
    return []


def _run_study(folder: RunFolder, scores_path: Path) -> Study:
    record, scores = read_record(folder.record), read_scores(scores_path)
    answers = read_replies(folder.responses)
    notes = []
    if (unscored := len(answers) - len(scores)) > 0:
        notes.append(f"has {unscored:,} answers that are not scored yet, and left out")
    if missing := max([0, *(visit.missing(answers.values()) for visit in record.visits)]):
        notes.append(f"is missing {missing:,} of the answers that were asked for")
    if len(hosts := hosts_of(answers.values())) > 1:
        notes.append(f"was answered by several hosts, which may differ: {', '.join(hosts)}")
    overlong = answers_past_limit(answers.values(), record.settings)
    notes += off_protocol(record.settings.departures(overlong))
    return Study(_short_name(record), folder.path.resolve().name, scores, answers, notes)


def _short_name(record: RunRecord) -> str:
    prefix, _, name = record.model.partition(":")
    is_folder = record.identity.get("weights", "").startswith("folder@")
    return f"{prefix}:{Path(name).name}" if is_folder else without_folders(record.model)
