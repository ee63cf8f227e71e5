"""One run: checks all that it can, then generates and scores."""

from collections import Counter
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from plum_bench.backends.protocol import Backend
from plum_bench.files import locked
from plum_bench.generate import cost
from plum_bench.generate.generation import OnAnswer, generate
from plum_bench.generate.review import Replies, Review, review, with_questions
from plum_bench.study.answer import BLANK_STATUSES, STATUSES, Answer
from plum_bench.study.plan import Job, Selection, plan, whole_grid
from plum_bench.study.reply import RunAnswer, StoredReply, TurnReply
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.run_record import RunRecord, new_record, new_visit
from plum_bench.study.settings import PROTOCOL, Settings
from plum_bench.wording import counted
from plum_dataset import Corpus, PlumError, exact, parallel
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES, Profile

if TYPE_CHECKING:
    from plum_bench.measures.scoring import Scoring

Say = Callable[[str], None]


@dataclass(frozen=True)
class Run:
    """What the user asked for."""

    backend: Backend
    settings: Settings
    corpus: Corpus
    selection: Selection
    profile: Profile
    folder: RunFolder
    label: str | None = None
    cluster: str | None = None
    # The statuses whose stored replies are to be asked for again.
    again: tuple[str, ...] = ()

    @cached_property
    def jobs(self) -> list[Job]:
        return plan(self.corpus, self.selection)

    def dry_run(self, say: Say) -> None:
        """Say what the run would ask for and cost. Nothing is sent or written."""
        stored = self.folder.replies()
        pending = self._announce(self._resume(stored)[1] if stored else Review({}), say)
        limit = self.settings.token_limit
        for size in dict.fromkeys((min(cost.TYPICAL_REPLY_TOKENS, limit), limit)):
            estimate = cost.estimate(pending, self.backend, size, self.settings.system)
            say(f"At {size:,} tokens a reply: about {estimate}")

    def execute(self, say: Say, note: Say, then: Callable[[], None] | None) -> None:
        """Generate; unless `then` is None, score and call it. Missing answers raise.

        Results go to `say`, and progress to `note`.
        """
        with locked(self.folder.path, self.folder.path):
            stored = self.folder.replies()
            record, reviewed = self._resume(stored)
            if then:
                self.folder.tables.check([self.folder.scores.name])
            if pending := self._announce(reviewed, note):
                record.visits.append(new_visit(self.selection, self.jobs))
                started = datetime.fromisoformat(record.visits[0].started)
                self.backend.prepare(next(iter(stored.values()), None), started)
            scoring = self._load_measures() if then else None
            if pending or record != self.folder.read_record():
                self.folder.save(record)
            try:
                with self._while_waiting(scoring) as on_answer:
                    failures = generate(
                        self.folder, record, self.backend, self.jobs, reviewed, on_answer
                    )
                if then and scoring and self.folder.responses.stat().st_size:
                    from plum_bench.measures.run_scores import score_run

                    score_run(self.folder, self.profile, self.cluster, scoring)
                    then()
            except PlumError as error:
                missing = self._missing(self.folder.replies(), stored, reviewed) or "All is stored"
                raise PlumError(f"{error}. {missing}") from error.__cause__
            finally:
                replies = self.folder.replies()
                say(self._spent(replies, stored))
                say(_statuses(replies.values()))
        if failures and (missing_now := self._missing(replies, stored, reviewed)):
            raise PlumError(
                f"{missing_now}: the same command asks for them again. "
                f"The commonest failure: {failures.most_common(1)[0][0]}"
            )

    def _resume(self, stored: Replies) -> tuple[RunRecord, Review]:
        """Return the record to go on with, or refuse if old and new replies would not be alike."""
        if not self.folder.record.exists():
            self.folder.check_unused()
            return self._new_record(self.backend.identity()), Review({})
        before = self.folder.read_record()
        if not stored:
            return self._new_record(self.backend.identity()), Review({})
        reviewed = with_questions(review(stored, before, self.jobs, self.again), self.corpus)
        is_complete = all(job.key in reviewed.kept for job in self.jobs)
        wanted = self._new_record(self._identity(before, is_complete))
        differences = before.differences(wanted)
        asked = {reply.prompt for reply in stored.values() if isinstance(reply, RunAnswer)}
        # A corpus may be mended, or its folder renamed. Another one would replace every answer.
        is_renamed = before.corpus.name != self.corpus.name
        if is_renamed and asked.isdisjoint(prompt.prompt for prompt in self.corpus.prompts):
            differences.append(f"the corpus was {before.corpus.name} and is now {self.corpus.name}")
        if differences:
            is_edited = before.identity.get("code") != wanted.identity.get("code")
            raise PlumError(
                f"cannot resume {self.folder.path}: {'; '.join(differences)}. "
                "Undo the change, or use another --out"
                + (". If the function is still the same model, give a label" if is_edited else "")
            )
        kept = {"served_model", "sent", "visits", "history_placeholder"}
        update = {name: getattr(before, name) for name in kept}
        if before.corpus.hash != wanted.corpus.hash and self.corpus.order:
            # What was asked of the earlier questions is not missing now.
            update["visits"] = [one.model_copy(update={"answers": 0}) for one in before.visits]
        return wanted.model_copy(update=update | {"label": self.label or before.label}), reviewed

    def _new_record(self, identity: dict[str, str]) -> RunRecord:
        return new_record(self.backend.name, identity, self.settings, self.corpus, self.label)

    def _identity(self, before: RunRecord, is_complete: bool) -> dict[str, str]:
        """A finished run can be scored on another device, or once its model is gone."""
        try:
            identity = self.backend.identity()
        except PlumError:
            if not is_complete or before.model != self.backend.name:
                raise
            return before.identity
        excused = ["dtype"] if is_complete else []
        if self.label and before.label in (None, self.label):
            excused.append("code")  # The label says that an edited function is the same model.
        return identity | {
            name: before.identity[name] for name in excused if name in before.identity
        }

    def _announce(self, reviewed: Review, say: Say) -> list[Job]:
        pending = [job for job in self.jobs if job.key not in reviewed.kept]
        for reason, count in reviewed.reasons().items():
            replies = counted(count, "stored reply", "stored replies")
            say(f"{replies} must be asked for again, each because {reason}")
        if reviewed.dropped:
            say(f"They go to {self.folder.set_aside.name} once the first new reply has come")
        answers = sum(job.is_answer for job in pending)
        turns = counted(len(pending) - answers, "history reply", "history replies")
        say(
            f"{self.label or self.backend.name}: {counted(len(pending), 'request')} to make "
            f"({counted(answers, 'answer')}, {turns}), {len(self.jobs) - len(pending):,} stored"
        )
        if departures := self._departures():
            say(f"This run cannot be ranked with standard entries: {'; '.join(departures)}")
        else:
            say(f"This run follows protocol {PROTOCOL}, and can be ranked with standard entries")
        return pending

    def _departures(self) -> list[str]:
        departures = self.settings.departures(model=self.backend.name)
        if self.corpus.name not in (parallel.NAME, exact.NAME):
            departures.append(f"the corpus is {self.corpus.name}")
            if self.corpus.order:  # There is no grid of a user's questions to fall short of.
                return departures
        if self.profile != PROFILES[DEFAULT_PROFILE] and self.corpus.name != exact.NAME:
            departures.append("the scorer is not the default one")
        grid = whole_grid(self.corpus, languages=self.selection.languages)
        whole = {job.key for job in grid if job.is_answer}
        if whole - {job.key for job in self.jobs}:
            departures.append(f"it is not the whole grid of {len(whole):,} answers")
        return departures

    def _load_measures(self) -> "Scoring":
        from plum_bench.measures import needed_for
        from plum_bench.measures.scoring import Scoring

        prompts = dict.fromkeys(job.asked for job in self.jobs if job.is_answer)
        unanswered = [Answer.model_construct(**vars(prompt)) for prompt in prompts]
        return Scoring(self.profile, self.cluster, needed_for(unanswered))

    def _while_waiting(self, scoring: "Scoring | None") -> AbstractContextManager[OnAnswer]:
        if not (scoring and self.backend.is_remote):  # A model in this process leaves no time idle.
            return nullcontext(lambda _: None)
        from plum_bench.generate.alongside import scoring_alongside

        return scoring_alongside(scoring, self.folder.scores_by_signature)

    def _spent(self, replies: Replies, before: Replies) -> str:
        times = {(key, reply.created) for key, reply in before.items()}
        new = [reply for key, reply in replies.items() if (key, reply.created) not in times]
        text = f"Used for {counted(len(new), 'reply', 'replies')}: {cost.spent(new, self.backend)}"
        if before:
            text += f"\nThe whole folder: {cost.spent(replies.values(), self.backend)}"
        return text

    def _missing(self, replies: Replies, before: Replies, reviewed: Review) -> str | None:
        """`before` is what the folder held. Until that changes, it still has what was dropped."""
        replies = reviewed.kept if replies == before else replies
        answers = [job for job in self.jobs if job.is_answer]
        missing = sum(job.key not in replies for job in answers)
        return f"{missing:,} of {len(answers):,} answers are missing" if missing else None


def _statuses(replies: Collection[StoredReply]) -> str:
    lines = []
    for title, kind in (("Answers", RunAnswer), ("History replies", TurnReply)):
        counts = Counter(reply.status for reply in replies if isinstance(reply, kind))
        if counts or kind is RunAnswer:
            shown = [name for name in STATUSES if counts[name] or name == "ok"]
            listed = ", ".join(f"{counts[name]:,} {name}" for name in shown)
            lines.append(f"{title} by status: {listed}")
    seen = {reply.status for reply in replies}
    if blank := ",".join(name for name in BLANK_STATUSES if name in seen):
        lines.append(f"Blank answers score 0. If a fault caused them: --ask-again {blank}")
    return "\n".join(lines)
