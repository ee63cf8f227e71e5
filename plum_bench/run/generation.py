"""Gets the replies that a folder lacks, and stores each as it arrives."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import chain
from typing import Any

from tqdm import tqdm

from plum_bench.backends.protocol import BLANK_STATUSES, Backend, Failure, Reply, Request
from plum_bench.run.folder import RunFolder
from plum_bench.run.guards import change_in, check_reasoning_budget
from plum_bench.run.journal import REPLY_FIELDS, Journal, Line
from plum_bench.run.plan import KEY_FIELDS, Job, waves
from plum_bench.run.record import RunRecord, now
from plum_dataset import PlumError

# Called with each answer, once it is stored.
OnAnswer = Callable[[Line], None]


def generate(
    folder: RunFolder,
    record: RunRecord,
    backend: Backend,
    jobs: Sequence[Job],
    on_answer: OnAnswer,
) -> Counter[str]:
    """Answer the jobs that are not stored yet, and count the reasons for those that failed."""
    with (
        Journal(folder.histories, REPLY_FIELDS) as histories,
        Journal(folder.responses, REPLY_FIELDS) as responses,
    ):
        return _Generation(folder, record, histories, responses, jobs, on_answer).run(backend)


class _Generation:
    def __init__(
        self,
        folder: RunFolder,
        record: RunRecord,
        histories: Journal,
        responses: Journal,
        jobs: Sequence[Job],
        on_answer: OnAnswer,
    ) -> None:
        self._on_answer = on_answer
        self._folder, self._record = folder, record
        self._histories, self._responses = histories, responses
        self._planned = len(jobs)
        self._pending = [job for job in jobs if job.key not in self._journal(job).lines]
        self._failures: Counter[str] = Counter()

    def run(self, backend: Backend) -> Counter[str]:
        self._check_budget()
        done = self._planned - len(self._pending)
        with tqdm(desc="Generating", total=self._planned, initial=done, unit=" replies") as bar:
            for wave in waves(self._pending, self._record.settings.seed):
                self._answer(backend, wave, bar)
        return self._failures

    def _answer(self, backend: Backend, wave: list[Job], bar: Any) -> None:
        answered = self._histories.lines
        ready = [job for job in wave if all(turn.key in answered for turn in job.earlier)]
        bar.update(len(wave) - len(ready))

        def deliver(place: int, outcome: Reply | Failure) -> None:
            bar.update()
            if isinstance(outcome, Failure):
                self._failures[outcome.reason] += 1
            else:
                self._store(ready[place], outcome)

        backend.answer([self._request(job) for job in ready], deliver)

    def _journal(self, job: Job) -> Journal:
        return self._responses if job.is_answer else self._histories

    def _request(self, job: Job) -> Request:
        messages = []
        for turn in job.earlier:
            line = self._histories.lines[turn.key]
            messages += [
                {"role": "user", "content": turn.asked.prompt},
                {"role": "assistant", "content": line.get("placeholder") or line["response"]},
            ]
        messages.append({"role": "user", "content": job.asked.prompt})
        return Request(messages, job.draw(self._record.settings.seed))

    def _store(self, job: Job, reply: Reply) -> None:
        line: Line = dict(zip(KEY_FIELDS, job.key, strict=True))
        line |= asdict(job.asked) | reply.model_dump() | {"created": now()}
        if not job.is_answer and reply.status in BLANK_STATUSES:
            line["placeholder"] = self._record.history_placeholder
        if change := change_in(reply, self._record):
            with Journal(self._folder.set_aside) as set_aside:
                set_aside.append(line)
            raise PlumError(
                f"cannot go on with {self._folder.path}: {change}. Its new replies are in "
                f"{self._folder.set_aside.name}. Name the earlier version, or use another --out"
            )
        self._note_first(reply)
        self._journal(job).append(line)
        if job.is_answer:
            self._on_answer(line)
        if reply.finish_reason == "length":  # No other reply can tip the check.
            self._check_budget()

    def _note_first(self, reply: Reply) -> None:
        record = self._record
        if record.sent is None or (reply.served_model and not record.served_model):
            record.served_model = reply.served_model
            record.sent = reply.sent | ({"seed": "per request"} if "seed" in reply.sent else {})
            self._folder.save(record)

    def _check_budget(self) -> None:
        replies = chain(self._histories.lines.values(), self._responses.lines.values())
        check_reasoning_budget(replies, self._planned, self._record.settings)
