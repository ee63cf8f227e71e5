"""One `plum run`: checks all that it can, then generates, scores and reports."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime

from plum_bench.backends import LOCAL
from plum_bench.backends.protocol import (
    BLANK_STATUSES,
    PROTOCOL,
    STATUSES,
    Backend,
    Reply,
    Settings,
)
from plum_bench.files import locked
from plum_bench.run import cost
from plum_bench.run.folder import RunFolder
from plum_bench.run.generation import OnAnswer, generate
from plum_bench.run.journal import Line
from plum_bench.run.plan import Job, Key, Selection, plan
from plum_bench.run.record import RunRecord, new_record, new_visit, read_record
from plum_bench.run.review import Review, review
from plum_bench.scoring import Assessor, open_assessor
from plum_dataset import Corpus, PlumError, parallel
from plum_dataset.terms import TOPICS
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES, Profile

Say = Callable[[str], None]


@dataclass(frozen=True)
class Run:
    """What the user asked for."""

    model: str
    backend: Backend
    settings: Settings
    corpus: Corpus
    selection: Selection
    profile: Profile
    folder: RunFolder
    cluster: str | None = None
    # The statuses whose stored replies are to be asked for again.
    again: tuple[str, ...] = ()

    def dry_run(self, say: Say) -> None:
        """Say what the run would ask for and cost. Nothing is sent or written."""
        jobs, stored = plan(self.corpus, self.selection), self.folder.replies()
        reviewed = Review({}, [], False)
        if stored:
            reviewed = review(stored, self._record(jobs, stored), self.again)
        pending = self._announce(jobs, reviewed, say)
        limit = self.settings.token_limit
        for size in dict.fromkeys((min(cost.TYPICAL_REPLY_TOKENS, limit), limit)):
            say(f"At {size:,} tokens a reply: about {cost.estimate(pending, self.backend, size)}")

    def execute(self, say: Say, note: Say, *, score: bool = True) -> None:
        """Do the run; results go to `say` and progress to `note`. Missing answers raise."""
        jobs = plan(self.corpus, self.selection)
        with locked(self.folder.path, self.folder.path):
            stored = self.folder.replies()
            record = self._record(jobs, stored)
            if score:
                self._check_outputs()
            reviewed = review(stored, record, self.again)
            if pending := self._announce(jobs, reviewed, note):
                record.visits.append(new_visit(self.selection, jobs))
                earlier = next((Reply.model_validate(line) for line in stored.values()), None)
                self.backend.prepare(earlier, datetime.fromisoformat(record.visits[0].started))
            scorer = open_assessor(self.profile, self.cluster) if score else None
            if pending:
                self.folder.save(record)
            self.folder.apply(reviewed, record)
            try:
                with self._while_waiting(record, scorer) as on_answer:
                    failures = generate(self.folder, record, self.backend, jobs, on_answer)
                if scorer and self.folder.responses.stat().st_size:
                    say(self._analyse(record, scorer))
            except PlumError as error:
                missing = _missing(jobs, self.folder.replies())
                raise PlumError(f"{error}. {missing or 'All is stored'}") from error
            finally:
                replies = self.folder.replies()
                say(self._spent(replies, stored))
                say(_statuses(replies.values()))
        if missing := _missing(jobs, replies):
            raise PlumError(
                f"{missing}: the same command asks for them again. "
                f"The commonest failure: {failures.most_common(1)[0][0]}"
            )

    def _check_outputs(self) -> None:
        from plum_bench.report.folder import ReportFolder

        self.folder.tables.check([self.folder.scores.name])
        ReportFolder(self.folder.path).check()

    def _record(self, jobs: list[Job], stored: dict[Key, Line]) -> RunRecord:
        complete = False
        if stored and self.folder.record.exists():
            kept = review(stored, read_record(self.folder.record), self.again).kept
            complete = all(job.key in kept for job in jobs)
        identity = self._identity_for_rescoring() if complete else self.backend.identity()
        wanted = new_record(self.model, identity, self.settings, self.corpus)
        return self.folder.resume(wanted, holds_replies=bool(stored))

    def _identity_for_rescoring(self) -> dict[str, str]:
        """A finished run can be rescored on another device, or once its model is gone."""
        record = read_record(self.folder.record)
        try:
            identity = self.backend.identity()
        except PlumError:
            if record.model != self.model:
                raise
            return record.identity
        return identity | {
            name: value for name, value in record.identity.items() if name == "dtype"
        }

    def _announce(self, jobs: list[Job], reviewed: Review, say: Say) -> list[Job]:
        pending = [job for job in jobs if job.key not in reviewed.kept]
        for reason, count in reviewed.reasons().items():
            say(f"Stored replies to set aside and ask for again, each because {reason}: {count:,}")
        answers = sum(job.is_answer for job in pending)
        say(
            f"{self.model}: {len(pending):,} requests to make ({answers:,} answers, "
            f"{len(pending) - answers:,} history replies), {len(jobs) - len(pending):,} stored"
        )
        if departures := self._departures(jobs):
            say(f"This run cannot be ranked with standard entries: {'; '.join(departures)}")
        else:
            say(f"This run follows protocol {PROTOCOL}, and can be ranked with standard entries")
        return pending

    def _departures(self, jobs: list[Job]) -> list[str]:
        departures = self.settings.departures()
        if self.corpus.name != parallel.NAME:
            departures.append(f"the corpus is {self.corpus.name}")
        if self.profile != PROFILES[DEFAULT_PROFILE]:
            departures.append("the scorer is not the default one")
        if {job.key for job in plan(self.corpus, Selection())} - {job.key for job in jobs}:
            departures.append(f"it is not the whole grid of 45 cells and {TOPICS} topics")
        return departures

    def _while_waiting(
        self, record: RunRecord, scorer: Assessor | None
    ) -> AbstractContextManager[OnAnswer]:
        if not scorer or self.model.startswith(f"{LOCAL}:"):  # A local model leaves no time idle.
            return nullcontext(lambda _: None)
        from plum_bench.run.alongside import scoring_alongside
        from plum_bench.run.scoring import run_signature, score_journal

        signature = run_signature(scorer.signature, record.corpus.hash)
        return scoring_alongside(scorer, score_journal(self.folder, signature))

    def _analyse(self, record: RunRecord, scorer: Assessor) -> str:
        from plum_bench.report.build import report_runs
        from plum_bench.run.scoring import score_run

        score_run(self.folder, record, scorer)
        return report_runs([self.folder.path], self.folder.path)

    def _spent(self, replies: dict[Key, Line], before: dict[Key, Line]) -> str:
        times = {(key, line["created"]) for key, line in before.items()}
        new = [line for key, line in replies.items() if (key, line["created"]) not in times]
        text = f"Used for {len(new):,} replies: {cost.spent(new, self.backend)}"
        if before:
            text += f"\nThe whole folder: {cost.spent(replies.values(), self.backend)}"
        return text


def _missing(jobs: list[Job], replies: dict[Key, Line]) -> str | None:
    answers = [job for job in jobs if job.is_answer]
    missing = sum(job.key not in replies for job in answers)
    return f"{missing:,} of {len(answers):,} answers are missing" if missing else None


def _statuses(replies: Collection[Line]) -> str:
    lines = []
    for title, is_turn in (("Answers", False), ("History replies", True)):
        counts = Counter(line["status"] for line in replies if ("turn" in line) == is_turn)
        if counts or not is_turn:
            listed = ", ".join(f"{counts[name]:,} {name}" for name in STATUSES)
            lines.append(f"{title} by status: {listed}")
    if blank := [name for name in BLANK_STATUSES if any(r["status"] == name for r in replies)]:
        lines.append(
            f"Blank answers score 0. If a fault caused them: --ask-again {','.join(blank)}"
        )
    return "\n".join(lines)
