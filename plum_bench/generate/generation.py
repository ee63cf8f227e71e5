"""Gets the replies that a folder lacks, and stores each as it arrives."""

import heapq
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from tqdm import tqdm

from plum_bench.backends.batch import Batch
from plum_bench.backends.protocol import Backend, Failure, Request
from plum_bench.files import short_hash
from plum_bench.generate import guards
from plum_bench.generate.review import OVERSIZED, Replies, Review, review, unfinished_reasoning
from plum_bench.generate.shelf import Shelf
from plum_bench.study.answer import BLANK_STATUSES, Answer, Key
from plum_bench.study.plan import Job
from plum_bench.study.reply import (
    Messages,
    Reply,
    RunAnswer,
    StoredReply,
    TurnReply,
    messages_of,
    with_earlier,
)
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.run_record import RunRecord, now
from plum_bench.wording import name_rows
from plum_dataset import PlumError
from plum_metric.inputs import MOST_CHARACTERS

# Called with each answer, once it is stored.
OnAnswer = Callable[[Answer], None]

# After this many blank replies in a row nothing more is sent: at first, and once one had text.
_MOST_BLANK_AT_FIRST, _MOST_BLANK_LATER = 10, 32


def generate(
    folder: RunFolder,
    record: RunRecord,
    backend: Backend,
    jobs: Sequence[Job],
    reviewed: Review,
    on_answer: OnAnswer,
) -> Counter[str]:
    """Answer the jobs that have no reply standing, and count the reasons for those that failed."""
    while True:
        with (
            Shelf(folder, record, reviewed) as shelf,
            tqdm(desc="Generating", total=len(jobs), unit=" replies") as bar,
        ):
            agenda = _Agenda(shelf, record, reviewed.kept, jobs, on_answer, bar)
            agenda.work(backend)
            if not agenda.failures:
                shelf.open()
        if not unfinished_reasoning(agenda.replies, record):
            return agenda.failures
        # What continued from such a reply has to be asked again, after the placeholder.
        reviewed = review(agenda.replies, record, jobs)


class _Agenda:
    """Hands out each job once the history replies that it continues from are there."""

    def __init__(
        self,
        shelf: Shelf,
        record: RunRecord,
        standing: Replies,
        jobs: Sequence[Job],
        on_answer: OnAnswer,
        bar: Any,
    ) -> None:
        self._shelf, self._record, self._on_answer, self._bar = shelf, record, on_answer, bar
        self.replies = dict(standing)
        self.failures: Counter[str] = Counter()
        self._planned = len(jobs)
        self._starved_failures = 0
        # Blank replies wait here until one with text shows that the model does answer.
        self._doubted: list[StoredReply] = []
        self._most_blank = _MOST_BLANK_AT_FIRST
        self._sent: dict[str, Job] = {}
        self._ready: list[tuple[tuple[int, ...], Key, Job]] = []
        self._waiting: dict[Key, list[Job]] = defaultdict(list)
        for job in jobs:
            if job.key in self.replies:
                bar.initial = bar.n = bar.last_print_n = bar.n + 1
            else:
                self._schedule(job)

    def work(self, backend: Backend) -> None:
        self._check_budget()
        while self._ready:
            backend.answer(self)
            # A few blanks at the very end are believed, as any others among answers are.
            if len(self._doubted) >= self._most_blank // 3:
                self._check_blanks(backend)
            self._believe_blanks()

    def take(self, most: int | None = None) -> list[Request]:
        requests: list[Request] = []
        stage = None
        while self._ready and len(requests) != most and len(self._doubted) < self._most_blank:
            if requests and self._ready[0][0][:-1] != stage:
                break
            rank, _, job = heapq.heappop(self._ready)
            messages = self._messages(job.asked.prompt, (turn.key for turn in job.earlier))
            if self._restore(job, messages):
                continue
            stage, name = rank[:-1], name_rows([job.key])
            self._sent[name] = job
            requests.append(Request(name, messages, job.draw(self._record.settings.seed)))
        return requests

    def deliver(self, request: Request, outcome: Reply | Failure) -> None:
        job = self._sent.pop(request.name)
        self._bar.update()
        if isinstance(outcome, Failure):
            self.failures[outcome.reason] += 1
            self._starved_failures += outcome.starved
        else:
            self._receive(job, request, outcome)
        if isinstance(outcome, Failure) or outcome.finish_reason == "length":
            self._check_budget()

    def remark(self, text: str) -> None:
        self._bar.write(text, file=sys.stderr)

    def _schedule(self, job: Job) -> None:
        if job.earlier and job.earlier[-1].key not in self.replies:
            self._waiting[job.earlier[-1].key].append(job)
        else:
            heapq.heappush(self._ready, (job.rank(self._record.settings.seed), job.key, job))

    def _messages(self, prompt: str, earlier: Iterable[Key]) -> Messages:
        turns = [self.replies[key] for key in earlier]
        return messages_of(self._record.settings.system, turns, prompt)

    def _as_stored(self, job: Job, fields: Mapping[str, object]) -> StoredReply:
        fields = {**fields, **vars(job.asked), "id": job.asked.id}
        fields |= {"history": job.history, "repeat": job.repeat}
        if job.is_answer:
            return RunAnswer.model_validate(fields)
        if fields["status"] in BLANK_STATUSES:
            fields["placeholder"] = self._record.history_placeholder
        return TurnReply.model_validate(fields)

    def _receive(self, job: Job, request: Request, outcome: Reply) -> None:
        stamp = {"conversation": short_hash(request.messages), "created": now()}
        reply, record = self._as_stored(job, outcome.model_dump() | stamp), self._record
        earlier = [self.replies[turn.key] for turn in job.earlier]
        if fault := guards.change_in(reply, record) or guards.window_fault(reply, earlier, record):
            self._shelf.put_aside([reply], fault)
            raise PlumError(f"the run cannot go on: {fault}")
        if len(reply.response) > MOST_CHARACTERS:
            self._shelf.put_aside([reply], OVERSIZED)
            self.failures[f"a reply is set aside, since {OVERSIZED}"] += 1
            return
        # One that ran into the limit is for the check of the reasoning budget to judge.
        if reply.is_blank and reply.finish_reason != "length":
            self._doubted.append(reply)
        else:
            if not reply.is_blank:
                self._most_blank = max(self._most_blank, _MOST_BLANK_LATER)
                self._believe_blanks()
            self._store(reply)
        self._unblock(reply)

    def _restore(self, job: Job, messages: Messages) -> bool:
        """Put back a reply that was set aside, if its conversation has come back."""
        spare = self._shelf.spare(job.key, short_hash(messages))
        if spare is None:
            return False
        reply = self._as_stored(job, spare)
        self._store(reply)
        self._shelf.put_aside([reply], "it was put back")
        self._unblock(reply)
        self._bar.update()
        return True

    def _check_blanks(self, backend: Backend) -> None:
        if not self._still_answers(backend):
            self._shelf.put_aside(self._doubted, "it was one of many blank replies in a row")
            raise PlumError(
                f"{len(self._doubted)} replies in a row were all empty or filtered, so the model, "
                "its server or a proxy is at fault. They are set aside, and the same command asks "
                "for them again"
            )
        self._most_blank *= 4  # This model is often silent.

    def _believe_blanks(self) -> None:
        while self._doubted:
            self._store(self._doubted.pop(0))

    def _store(self, reply: StoredReply) -> None:
        self._shelf.store(reply)
        if isinstance(reply, RunAnswer):
            self._on_answer(*with_earlier([reply], self.replies))

    def _unblock(self, reply: StoredReply) -> None:
        self.replies[reply.key] = reply
        for job in self._waiting.pop(reply.key, []):
            self._schedule(job)

    def _still_answers(self, backend: Backend) -> bool:
        """Ask again for something that the model has answered, to tell its blanks from a fault."""
        known = next((reply for reply in self.replies.values() if not reply.is_blank), None)
        if known is None:
            return False
        check = Batch([Request("a check", self._messages(known.prompt, known.earlier_keys), 0)])
        backend.answer(check)
        return any(
            isinstance(outcome, Reply) and outcome.status not in BLANK_STATUSES
            for outcome in check.outcomes.values()
        )

    def _check_budget(self) -> None:
        first = dict(islice(self.replies.items(), guards.MOST_JUDGED))
        first |= unfinished_reasoning(first, self._record)
        starved = [guards.is_starved(one, self._record.settings) for one in first.values()]
        if len(first) < guards.MOST_JUDGED:
            starved += [True] * self._starved_failures
        guards.check_reasoning_budget(starved, self._planned, self._record.settings)
