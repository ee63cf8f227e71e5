"""Where measures run: in this process, or on a Dask cluster with a chunk of answers to a task."""

import logging
import weakref
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from plum_bench.measures import measures_for
from plum_bench.measures.measure import Measure, Values
from plum_bench.study.answer import Answer
from plum_dataset.errors import PlumError, one_line
from plum_metric.profiles import PROFILES, Profile

# By a measure's name: the answers for it to score, and what it gives them.
Task = dict[str, list[Answer]]
Result = dict[str, list[Values]]

# In seconds: for the scheduler, and for a cluster without a worker to get one.
CONNECT_TIMEOUT, WORKER_TIMEOUT = 15, 300
_POLL = 2
# Enough to keep a worker busy while an earlier chunk is awaited, and no more in memory.
_CHUNKS_PER_THREAD = 3

_on_this_worker: dict[tuple[str, ...], "ThisProcess"] = {}


class ThisProcess:
    """Loads every model now, so that a missing one stops a command before any other work."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self._measures = {measure.name: measure for measure in measures}
        for measure in measures:
            measure.load()

    def run(self, tasks: Iterable[Task]) -> Iterator[Result]:
        for task in tasks:
            yield {name: self._measures[name].score(own) for name, own in task.items() if own}


class Cluster:
    """Dask gives a lost worker's chunks to another. This process loads no model."""

    def __init__(self, measures: Sequence[Measure], profile: Profile, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise PlumError(
                "--cluster needs Dask: install plum-bench's `cluster` extra, or dask[distributed]"
            ) from None
        self._profile, self._address = profile, address
        self._signatures = {measure.name: measure.signature() for measure in measures}
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            self._client: Any = Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise PlumError(
                f"cannot reach a Dask scheduler at {address}: {one_line(error)}"
            ) from None
        weakref.finalize(self, self._client.close)
        # A worker that lacks PLUM or a model stops the command before any other work.
        with self._reporting_failure():
            self._result(self._submit({}))

    def run(self, tasks: Iterable[Task]) -> Iterator[Result]:
        sent: deque[Any] = deque()
        with self._reporting_failure():
            for task in tasks:
                sent.append(self._submit(task))
                while len(sent) > _CHUNKS_PER_THREAD * self._threads():
                    yield self._result(sent.popleft())
            while sent:
                yield self._result(sent.popleft())

    def _threads(self) -> int:
        return int(self._client.scheduler_info(n_workers=0).get("total_threads", 0))

    def _submit(self, task: Task) -> Any:
        return self._client.submit(_work, _Job(self._profile, self._signatures, task), pure=False)

    def _result(self, future: Any) -> Any:
        from distributed import wait

        while not future.done():
            self._client.wait_for_workers(1, timeout=WORKER_TIMEOUT)
            with suppress(TimeoutError), self._client.as_current():
                wait(future, timeout=_POLL)
        return future.result()

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise PlumError(
                f"the cluster at {self._address} failed: {one_line(error)}. "
                "What is scored is kept: mend the cluster, and run this again"
            ) from error


class _Job:
    """Opaque to Dask, which would otherwise search every answer for other tasks' keys."""

    def __init__(self, profile: Profile, signatures: dict[str, str], task: Task) -> None:
        self.profile_name, self.models = profile.name, profile.models
        self.signatures, self.task = signatures, task


def _work(job: _Job) -> Result:
    import torch
    from distributed import get_worker

    worker, wanted = get_worker(), tuple(job.signatures.values())
    if wanted not in _on_this_worker:
        # The versions and weights are the worker's own, so that its signatures speak for them.
        profile = replace(PROFILES[job.profile_name], models=job.models)
        measures = [one for one in measures_for(profile) if one.name in job.signatures]
        if tuple(measure.signature() for measure in measures) != wanted:
            raise PlumError(
                f"the worker {worker.address} has another version of PLUM or its models"
            )
        _on_this_worker[wanted] = ThisProcess(measures)
    # Dask limits each task to one thread, but a worker's tasks take turns with its models.
    torch.set_num_threads(worker.state.nthreads)
    return next(_on_this_worker[wanted].run([job.task]))
