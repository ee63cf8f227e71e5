"""Scores answers through a journal per measure, so that an interrupted job repeats one chunk."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import pandas as pd
from pydantic import BaseModel
from tqdm import tqdm

from plum_bench.files import short_hash
from plum_bench.measures import measures_for
from plum_bench.measures.measure import Measure, Values, signature_name
from plum_bench.measures.workers import Cluster, Task, ThisProcess
from plum_bench.study.answer import Answer
from plum_bench.study.journal import Journal
from plum_dataset.terms import TONE_FREE
from plum_metric.inputs import chunks
from plum_metric.profiles import Profile


class _Scored(BaseModel):
    # A hash of all that the measure reads, so that a score outlasts any change to other answers.
    input: str
    values: Values


class Scoring:
    """Every measure, or those in `only`, with its models loaded here or on a cluster."""

    def __init__(
        self, profile: Profile, cluster: str | None = None, only: Collection[str] | None = None
    ) -> None:
        self.measures = [one for one in measures_for(profile) if only is None or one.name in only]
        self.workers = (
            ThisProcess(self.measures) if not cluster else Cluster(self.measures, profile, cluster)
        )

    @cached_property
    def signatures(self) -> dict[str, str]:
        return {measure.name: measure.signature() for measure in self.measures}

    def journal_name(self, measure: Measure) -> str:
        """Name the file from which a measure resumes, without its suffix."""
        signature = self.signatures[measure.name]
        return f"{signature_name(signature)}-{short_hash(signature)}"

    @contextmanager
    def resuming_from(self, folder: Path) -> Iterator["Scores"]:
        """Open the journals in a folder."""
        with ExitStack() as files:
            paths = {one.name: folder / f"{self.journal_name(one)}.jsonl" for one in self.measures}
            journals = {n: files.enter_context(Journal(path, _Scored)) for n, path in paths.items()}
            yield Scores(self, journals)


class Scores:
    """What is known of some answers, and the means to find out the rest."""

    def __init__(self, scoring: Scoring, journals: Mapping[str, Journal[_Scored]]) -> None:
        self._scoring, self._journals = scoring, journals
        self._known = {n: {one.input: one.values for one in j.found} for n, j in journals.items()}

    def table(self, answers: Sequence[Answer], whole: Sequence[Answer] | None) -> pd.DataFrame:
        """Return a row per answer. `whole` is the study that they are from, if it has a design."""
        measures = self._scoring.measures
        found = self.add(answers, measures, "Scoring")
        columns: dict[str, object] = {}
        for measure in measures:
            signature = self._scoring.signatures[measure.name]
            rows = found[measure.name]
            if measure.is_optional and not any(map(measure.covers, whole or answers)):
                continue
            columns |= {name: [row.get(name) for row in rows] for name in measure.columns}
            covered = [one for one in whole or () if one.status and measure.covers(one)]
            if covered and measure.needs_placebo(covered, signature):
                fixed = self.add(_placebos(answers, covered), [measure], "Placebo")[measure.name]
                columns[measure.placebo_column] = [row.get(measure.main_column) for row in fixed]
            # As objects, all rows share one copy of the long text.
            columns[measure.signature_column] = pd.Series([signature] * len(answers), dtype=object)
        return pd.DataFrame(columns | {"text_hash": [answer.text_hash for answer in answers]})

    def add(
        self, answers: Sequence[Answer], measures: Sequence[Measure], label: str | None = None
    ) -> dict[str, list[Values]]:
        """Score what is not stored yet, and return each measure's values for each answer."""
        inputs = {
            measure.name: [
                short_hash(measure.reads(one), 32) if one.status and measure.covers(one) else ""
                for one in answers
            ]
            for measure in measures
        }
        # By row, the measures that have yet to see its input. Equal inputs are scored once.
        pending: dict[int, list[str]] = {}
        for name, hashes in inputs.items():
            firsts = {one: row for row, one in reversed(list(enumerate(hashes))) if one}
            for row in (row for one, row in firsts.items() if one not in self._known[name]):
                pending.setdefault(row, []).append(name)

        # All measures see a chunk in turn, so that they share its parsing and encoding.
        parts = list(
            chunks(sorted(pending), lambda n: len(answers[n].response + answers[n].prompt))
        )
        rows = [{n: [row for row in part if n in pending[row]] for n in inputs} for part in parts]
        tasks: Iterable[Task] = ({n: [answers[r] for r in own[n]] for n in own} for own in rows)
        done = len(answers) - len(pending)
        with tqdm(
            desc=label, total=len(answers), initial=done, unit=" answers", disable=not label
        ) as bar:
            for part, own, results in zip(
                parts, rows, self._scoring.workers.run(tasks), strict=True
            ):
                for name, values in results.items():
                    new = dict(zip((inputs[name][row] for row in own[name]), values, strict=True))
                    self._journals[name].append(
                        *(_Scored(input=k, values=v) for k, v in new.items())
                    )
                    self._known[name] |= new
                bar.update(len(part))
        return {n: [self._known[n].get(one, {}) for one in hashes] for n, hashes in inputs.items()}


def _placebos(answers: Sequence[Answer], whole: Sequence[Answer]) -> list[Answer]:
    """Put one answer per topic under all of its prompts: BAL's under RAW, where there is one."""
    fixed: dict[tuple[str, str, str], Answer] = {}
    for one in sorted(
        whole, key=lambda a: (a.is_blank, a.category != TONE_FREE, a.history != "RAW")
    ):
        fixed.setdefault((one.model, one.language, one.topic), one)

    def placebo(answer: Answer) -> Answer:
        source = fixed.get((answer.model, answer.language, answer.topic))
        if not (source and answer.status):
            return answer
        return answer.model_copy(update={"response": source.response, "status": source.status})

    return list(map(placebo, answers))
