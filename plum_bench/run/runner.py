"""One `plum run`: checks all that it can, then generates, scores and reports."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from operator import itemgetter

from plum_bench.backends import LOCAL
from plum_bench.backends.protocol import PROTOCOL, Backend, Reply, Settings
from plum_bench.files import locked
from plum_bench.run import cost
from plum_bench.run.folder import RunFolder
from plum_bench.run.generation import OnAnswer, generate
from plum_bench.run.journal import Line
from plum_bench.run.plan import Job, Key, Selection, plan
from plum_bench.run.record import RunRecord, new_record, new_visit, read_record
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

    def dry_run(self, say: Say) -> None:
        """Say what the run would ask for and cost. Nothing is sent or written."""
        jobs, stored = plan(self.corpus, self.selection), self.folder.replies()
        if stored:
            self._record(jobs, stored)
        pending = self._announce(jobs, stored, say)
        limit = self.settings.token_limit
        for size in dict.fromkeys((min(cost.TYPICAL_REPLY_TOKENS, limit), limit)):
            say(f"At {size:,} tokens a reply: about {cost.estimate(pending, self.backend, size)}")

    def execute(self, say: Say, note: Say, *, score: bool = True) -> None:
        """Do the run; results go to `say` and progress to `note`. Missing answers raise."""
        jobs = plan(self.corpus, self.selection)
        with locked(self.folder.path, self.folder.path):
            stored = self.folder.replies()
            record = self._record(jobs, stored)
            pending = self._announce(jobs, stored, note)
            if pending:
                earlier = max(stored.values(), key=itemgetter("reasoning_unmarked"), default=None)
                self.backend.prepare(Reply.model_validate(earlier) if earlier else None)
            scorer = open_assessor(self.profile, self.cluster) if score else None
            if pending:
                record.visits.append(new_visit(self.selection, jobs))
                self.folder.save(record)
            try:
                with self._while_waiting(record, scorer) as on_answer:
                    failures = generate(self.folder, record, self.backend, jobs, on_answer)
            except PlumError as error:
                replies = self.folder.replies()
                say(self._spent(replies, stored))
                raise PlumError(f"{error}. {_missing(jobs, replies) or 'All is stored'}") from error
            replies = self.folder.replies()
            if scorer and self.folder.responses.stat().st_size:
                say(self._analyse(record, scorer))
            say(self._spent(replies, stored))
        if missing := _missing(jobs, replies):
            raise PlumError(
                f"{missing}: the same command asks for them again. "
                f"The commonest failure: {failures.most_common(1)[0][0]}"
            )

    def _record(self, jobs: list[Job], stored: dict[Key, Line]) -> RunRecord:
        complete = all(job.key in stored for job in jobs) and self.folder.record.exists()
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

    def _announce(self, jobs: list[Job], stored: dict[Key, Line], say: Say) -> list[Job]:
        pending = [job for job in jobs if job.key not in stored]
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
        new = [line for key, line in replies.items() if key not in before]
        text = f"Used for {len(new):,} replies: {cost.spent(new, self.backend)}"
        if before:
            text += f"\nThe whole folder: {cost.spent(replies.values(), self.backend)}"
        return text


def _missing(jobs: list[Job], replies: dict[Key, Line]) -> str | None:
    answers = [job for job in jobs if job.is_answer]
    missing = sum(job.key not in replies for job in answers)
    return f"{missing:,} of {len(answers):,} answers are missing" if missing else None
