"""Reads scored files for a report: a study per model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from plum_bench.answer_files.answers import AnswerFile
from plum_bench.answer_files.design import design_of
from plum_bench.answer_files.formats.table import as_text
from plum_bench.answer_files.results import ADDED
from plum_bench.report.study import Study, without_folders
from plum_bench.rows import records
from plum_bench.run.plan import key_of
from plum_bench.run.score_table import COLUMNS, PLACEBO, check_scores
from plum_bench.run.scoring import profile_name
from plum_dataset.errors import PlumError, placed
from plum_metric.profiles import PROFILES

_TRUTHS = dict.fromkeys(("true", "1", "1.0", "verdadero"), True)
_TRUTHS |= dict.fromkeys(("false", "0", "0.0", "falso"), False)
_ELSEWHERE = "was run elsewhere, so PLUM cannot vouch for its settings or its histories"
_NO_PLACEBO = (
    "has no placebo for its present labels, so a difference may come from the scorer's reaction "
    "to the prompts: run `plum score` on the file again"
)


def studies_in(paths: Sequence[Path]) -> list[list[Study]]:
    """Return each file's studies."""
    files = [AnswerFile(path) for path in paths]
    results = list(map(_results, files))
    design, notes = design_of(files)
    design = design.fillna({"status": "empty"})
    studies: list[list[Study]] = [[] for _ in files]
    for _, rows in design.groupby(["file", "model"], sort=False):
        place, model = rows["file"].iloc[0], rows["model"].iloc[0]
        scores = rows.join(results[place], on="row", how="inner")
        with placed(paths[place]):
            if scores.empty:
                raise PlumError(f"no answer of {model[:60]!r} has a score: delete its rows")
            has_placebo = _has_placebo(scores)
            own = scores[[*COLUMNS, *[PLACEBO] * has_placebo]]
            check_scores(own, [files[place].table.places[row] for row in scores["row"]])
        remarks = [_ELSEWHERE, *notes]
        if len(rows) > len(scores):
            counts = rows.drop(scores.index)["category"].value_counts(sort=False).items()
            by_tone = ", ".join(f"{count:,} under {tone}" for tone, count in counts)
            remarks.append(f"is missing {len(rows) - len(scores):,} answers: {by_tone}")
        if not has_placebo and _needs_placebo(files[place], scores["signature"].iloc[0]):
            remarks.append(_NO_PLACEBO)
            own = own.assign(lacks_placebo=True)
        answers = {key_of(line): line for line in records(rows)}
        studies[place].append(
            Study(without_folders(model), paths[place].name, own.astype(COLUMNS), answers, remarks)
        )
    return studies


def _needs_placebo(file: AnswerFile, signature: str) -> bool:
    profile = PROFILES.get(profile_name(signature))
    return not (profile and profile.tone_free and file.is_bundled())


def _has_placebo(scores: pd.DataFrame) -> bool:
    """Say whether the placebo was scored for these very topics: each has its answer among them."""
    is_own = (scores[PLACEBO] - scores["cqs"]).abs() < 1e-5
    topics = is_own.groupby([scores["language"], scores["topic"]]).any()
    return bool(scores[PLACEBO].notna().all() and topics.all())


def _results(file: AnswerFile) -> pd.DataFrame:
    """Return the added columns of the rows that have scores, by row."""
    with placed(file.path):
        if (prefix := file.prefix) is None:
            raise PlumError("it has no scores: run `plum score` on it, and report on the output")
        results = {}
        for number, (place, row) in enumerate(zip(file.table.places, file.table.rows, strict=True)):
            cells = {name: as_text(row.get(prefix + name)).strip() for name in ADDED}
            with placed(place):
                answer = file.answers[number]
                is_as_scored = answer.has_hash(cells["text_hash"])
                if cells["cqs"] and not is_as_scored:
                    raise PlumError("its text is not what was scored: run `plum score` on the file")
                if cells["cqs"]:
                    results[number] = {name: _value(name, cell) for name, cell in cells.items()}
                # Release 0.2.0 took more statuses for failures, and left those rows unscored.
                elif answer.status and not (is_as_scored and file.label("status", row)):
                    raise PlumError("the answer has no score: run `plum score` on the file")
    return pd.DataFrame.from_dict(results, orient="index", columns=list(ADDED))


def _value(name: str, cell: str) -> Any:
    try:
        if COLUMNS.get(name) == "bool":
            return _TRUTHS[cell.lower()]
        if name in ("text_hash", "signature"):
            return cell or None
        # A score has no thousands, so a comma can only be a decimal one.
        return float(cell.replace(",", "" if name == "words" else ".") or "nan")
    except (KeyError, ValueError):
        raise PlumError(f"{name} is {cell[:30]!r}: run `plum score` on the file again") from None
