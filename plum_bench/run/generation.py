"""Gets the replies that a folder lacks, and stores each as it arrives."""

import heapq
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import islice
from typing import Any

from tqdm import tqdm

from plum_bench.backends.batch import Batch
from plum_bench.backends.protocol import BLANK_STATUSES, Backend, Failure, Reply, Request
from plum_bench.files import short_hash
from plum_bench.run import guards
from plum_bench.run.conversations import earlier_keys, messages_of
from plum_bench.run.folder import RunFolder
from plum_bench.run.journal import REPLY_FIELDS, Journal, Line, read_lines
from plum_bench.run.plan import KEY_FIELDS, Job, Key, key_of, name_rows
from plum_bench.run.record import RunRecord, now
from plum_bench.run.review import CHANGED, OVERSIZED, review, unfinished_reasoning
from plum_dataset import PlumError
from plum_metric.inputs import MOST_CHARACTERS

# Called with each answer, once it is stored.
OnAnswer = Callable[[Line], None]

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
            Journal(folder.histories, REPLY_FIELDS) as histories,
            Journal(folder.responses, REPLY_FIELDS) as responses,
            tqdm(desc="Generating", total=len(jobs), unit=" replies") as bar,
        ):
            agenda = _Agenda(folder, record, (histories, responses), jobs, on_answer, bar)
            agenda.work(backend)
        if not unfinished_reasoning(agenda.replies, record):
            return agenda.failures
        # What continued from such a reply has to be asked again, after the placeholder.
        folder.apply(review(agenda.replies, record), record)


class _Agenda:
    """Hands out each job once the history replies that it continues from are there."""

    def __init__(
        self,
        folder: RunFolder,
        record: RunRecord,
        journals: tuple[Journal, Journal],
        jobs: Sequence[Job],
        on_answer: OnAnswer,
        bar: Any,
    ) -> None:
        self._folder, self._record, self._on_answer, self._bar = folder, record, on_answer, bar
        self._histories, self._responses = journals
        self.replies = self._histories.lines | self._responses.lines
        self.failures: Counter[str] = Counter()
        self._planned = len(jobs)
        self._starved_failures = 0
        # The first blank replies wait here until one with text shows that the model does answer.
        self._doubted: list[Line] | None = []
        self._spare = read_lines(folder.set_aside)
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
            self._folder.put_aside([(line, blank) for line in self._doubted], self._record)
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
            messages, spare = self._messages(job), self._spare.get(job.key, {})
            fit = CHANGED, short_hash(messages), self._record.fingerprint()
            if fit == tuple(map(spare.get, ("set_aside", "conversation", "fingerprint"))):
                self._restore(spare)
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

    def _messages(self, job: Job) -> list[dict[str, str]]:
        return messages_of([self.replies[turn.key] for turn in job.earlier], job.asked.prompt)

    def _receive(self, job: Job, request: Request, reply: Reply) -> None:
        line: Line = dict(zip(KEY_FIELDS, job.key, strict=True)) | asdict(job.asked)
        line |= reply.model_dump() | {
            "conversation": short_hash(request.messages),
            "created": now(),
        }
        is_blank = reply.status in BLANK_STATUSES
        if is_blank and not job.is_answer:
            line["placeholder"] = self._record.history_placeholder
        earlier = [self.replies[turn.key] for turn in job.earlier]
        record = self._record
        if fault := guards.change_in(reply, record) or guards.window_fault(line, earlier, record):
            self._folder.put_aside([(line, fault)], record)
            raise PlumError(f"cannot go on with {self._folder.path}: {fault}")
        if len(reply.response) > MOST_CHARACTERS:
            self._folder.put_aside([(line, OVERSIZED)], record)
            self.failures[f"a reply is in {self._folder.set_aside.name}, since {OVERSIZED}"] += 1
            return
        # One that ran into the limit is for the check of the reasoning budget to judge.
        if is_blank and self._doubted is not None and reply.finish_reason != "length":
            self._doubted.append(line)
        else:
            if not is_blank:
                self._believe_blanks()
            self._store(line)
        self._unblock(line)

    def _restore(self, spare: Line) -> None:
        line = {n: value for n, value in spare.items() if n not in ("set_aside", "fingerprint")}
        self._store(line)
        self._folder.put_aside([(line, "it was put back")], self._record)
        self._unblock(line)
        self._bar.update()

    def _believe_blanks(self) -> None:
        doubted, self._doubted = self._doubted or [], None
        for line in doubted:
            self._store(line)

    def _store(self, line: Line) -> None:
        record = self._record
        if record.sent is None or (line["served_model"] and not record.served_model):
            record.served_model = line["served_model"]
            record.sent = line["sent"] | ({"seed": "per request"} if "seed" in line["sent"] else {})
            self._folder.save(record)
        if "turn" in line:
            self._histories.append(line)
        else:
            self._responses.append(line)
            self._on_answer(line)

    def _unblock(self, line: Line) -> None:
        self.replies[key_of(line)] = line
        for job in self._waiting.pop(key_of(line), []):
            self._schedule(job)

    def _still_answers(self, backend: Backend) -> bool:
        """Ask again for something that the model has answered, to tell its blanks from a fault."""
        answered = (line for line in self.replies.values() if line["status"] not in BLANK_STATUSES)
        if (line := next(answered, None)) is None:
            return False
        earlier = [self.replies[key] for key in earlier_keys(line)]
        check = Batch([Request("a check", messages_of(earlier, line["prompt"]), 0)])
        backend.answer(check)
        return any(
            isinstance(outcome, Reply) and outcome.status not in BLANK_STATUSES
            for outcome in check.outcomes.values()
        )

    def _check_budget(self) -> None:
        first = dict(islice(self.replies.items(), guards.MOST_JUDGED))
        first |= unfinished_reasoning(first, self._record)
        starved = [guards.is_starved(line, self._record.settings) for line in first.values()]
        if len(first) < guards.MOST_JUDGED:
            starved += [True] * self._starved_failures
        guards.check_reasoning_budget(starved, self._planned, self._record.settings)
