"""Gets the replies that a folder lacks, and stores each as it arrives."""

import heapq
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from tqdm import tqdm

from plum_bench.backends.batch import Batch
from plum_bench.backends.protocol import Backend, Failure, Request
from plum_bench.files import short_hash
from plum_bench.generate import guards
from plum_bench.generate.review import CHANGED, OVERSIZED, review, unfinished_reasoning
from plum_bench.study.answer import BLANK_STATUSES, Answer, Key
from plum_bench.study.journal import Journal, read_lines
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

# With this many blank replies and no other, nothing more is sent. With fewer than the second
# figure, as a very small selection has, they are believed.
_MOST_BLANK, _FEWEST_DOUBTED = 10, 3


def generate(
    folder: RunFolder,
    record: RunRecord,
    backend: Backend,
    jobs: Sequence[Job],
    on_answer: OnAnswer,
) -> Counter[str]:
    """Answer the jobs that are not stored yet, and count the reasons for those that failed."""
    while True:
        with (
            Journal(folder.histories, TurnReply) as histories,
            Journal(folder.responses, RunAnswer) as responses,
            tqdm(desc="Generating", total=len(jobs), unit=" replies") as bar,
        ):
            agenda = _Agenda(folder, record, (histories, responses), jobs, on_answer, bar)
            agenda.work(backend)
        if not unfinished_reasoning(agenda.replies, record):
            return agenda.failures
        # What continued from such a reply has to be asked again, after the placeholder.
        review(agenda.replies, record, jobs).apply(folder, record)


class _Agenda:
    """Hands out each job once the history replies that it continues from are there."""

    def __init__(
        self,
        folder: RunFolder,
        record: RunRecord,
        journals: tuple[Journal[TurnReply], Journal[RunAnswer]],
        jobs: Sequence[Job],
        on_answer: OnAnswer,
        bar: Any,
    ) -> None:
        self._folder, self._record, self._on_answer, self._bar = folder, record, on_answer, bar
        self._histories, self._responses = journals
        self.replies: dict[Key, StoredReply] = {
            one.key: one for one in (*self._histories.found, *self._responses.found)
        }
        self.failures: Counter[str] = Counter()
        self._planned = len(jobs)
        self._starved_failures = 0
        # The first blank replies wait here until one with text shows that the model does answer.
        self._doubted: list[StoredReply] | None = []
        self._spare = {one.key: one for one in read_lines(folder.set_aside, StoredReply)}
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
        if self._ready:
            backend.answer(self)
        if not self._doubted:
            return
        if len(self._doubted) >= _FEWEST_DOUBTED and not self._still_answers(backend):
            blank = "it was among the first replies, which were all blank"
            self._folder.put_aside([(one, blank) for one in self._doubted], self._record)
            raise PlumError(
                f"the first {len(self._doubted)} replies were all empty or filtered, so the model, "
                f"its server or a proxy is at fault. They are in {self._folder.set_aside.name}, "
                "and the same command asks for them again"
            )
        self._believe_blanks()
        backend.answer(self)

    def take(self, most: int | None = None) -> list[Request]:
        requests: list[Request] = []
        stage = None
        while self._ready and len(requests) != most and len(self._doubted or ()) < _MOST_BLANK:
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
        fields = {**fields, **asdict(job.asked), "id": job.asked.id}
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
            self._folder.put_aside([(reply, fault)], record)
            raise PlumError(f"cannot go on with {self._folder.path}: {fault}")
        if len(reply.response) > MOST_CHARACTERS:
            self._folder.put_aside([(reply, OVERSIZED)], record)
            self.failures[f"a reply is in {self._folder.set_aside.name}, since {OVERSIZED}"] += 1
            return
        # One that ran into the limit is for the check of the reasoning budget to judge.
        if reply.is_blank and self._doubted is not None and reply.finish_reason != "length":
            self._doubted.append(reply)
        else:
            if not reply.is_blank:
                self._believe_blanks()
            self._store(reply)
        self._unblock(reply)

    def _restore(self, job: Job, messages: Messages) -> bool:
        """Put back a reply that was set aside, if its conversation has come back."""
        fields = self._spare[job.key].model_dump() if job.key in self._spare else {}
        found = [fields.pop(name, None) for name in ("set_aside", "fingerprint")]
        if found[0] != CHANGED or found[1] != self._record.fingerprint():
            return False
        if fields["conversation"] != short_hash(messages):
            return False
        reply = self._as_stored(job, fields)
        self._store(reply)
        self._folder.put_aside([(reply, "it was put back")], self._record)
        self._unblock(reply)
        self._bar.update()
        return True

    def _believe_blanks(self) -> None:
        doubted, self._doubted = self._doubted or [], None
        for reply in doubted:
            self._store(reply)

    def _store(self, reply: StoredReply) -> None:
        record = self._record
        if record.sent is None or (reply.served_model and not record.served_model):
            record.served_model = reply.served_model
            record.sent = reply.sent | ({"seed": "per request"} if "seed" in reply.sent else {})
            self._folder.save(record)
        if isinstance(reply, RunAnswer):
            self._responses.append(reply)
            self._on_answer(*with_earlier([reply], self.replies))
        elif isinstance(reply, TurnReply):
            self._histories.append(reply)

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
