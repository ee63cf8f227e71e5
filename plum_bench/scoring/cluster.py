"""Spreads scoring over a Dask cluster, a chunk of answers to a task."""

import logging
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from plum_bench.scoring import Assessor, open_assessor
from plum_dataset.errors import PlumError, one_line
from plum_metric.inputs import Item, chunks
from plum_metric.profiles import PROFILES, Profile

# In seconds: for the scheduler, and for a cluster without a worker to get one.
CONNECT_TIMEOUT, WORKER_TIMEOUT = 15, 300
_POLL = 2
# Enough to keep a worker busy while an earlier chunk is awaited, and no more in memory.
_CHUNKS_PER_THREAD = 3

_on_this_worker: dict[str, Assessor] = {}


class ClusterScorer:
    """Dask gives a lost worker's chunks to another. This process loads no model."""

    def __init__(self, profile: Profile, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise PlumError(
                "--cluster needs Dask: install plum-bench's `cluster` extra, or dask[distributed]"
            ) from None
        self.profile, self.signature, self._address = profile, profile.signature(), address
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
            self._result(self._submit([]))

    def assess(self, items: Sequence[Item]) -> Iterator[pd.DataFrame]:
        sent: deque[Any] = deque()
        with self._reporting_failure():
            for chunk in chunks(items):
                sent.append(self._submit(chunk))
                while len(sent) > _CHUNKS_PER_THREAD * self._threads():
                    yield from self._result(sent.popleft())
            while sent:
                yield from self._result(sent.popleft())

    def _threads(self) -> int:
        return int(self._client.scheduler_info(n_workers=0).get("total_threads", 0))

    def _submit(self, chunk: list[Item]) -> Any:
        return self._client.submit(_assess, _Task(self.profile, self.signature, chunk), pure=False)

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


class _Task:
    """Opaque to Dask, which would otherwise search every answer for other tasks' keys."""

    def __init__(self, profile: Profile, signature: str, items: list[Item]) -> None:
        self.name, self.models = profile.name, profile.models
        self.signature, self.items = signature, items


def _assess(task: _Task) -> list[pd.DataFrame]:
    import torch
    from distributed import get_worker

    worker = get_worker()
    # Dask limits each task to one thread, but a worker's tasks take turns with its models.
    torch.set_num_threads(worker.state.nthreads)
    if task.signature not in _on_this_worker:
        # The version and weights are the worker's own, so that its signature speaks for them.
        scorer = open_assessor(replace(PROFILES[task.name], models=task.models))
        if scorer.signature != task.signature:
            raise PlumError(
                f"the worker {worker.address} has another version of PLUM or its models"
            )
        _on_this_worker[task.signature] = scorer
    return list(_on_this_worker[task.signature].assess(task.items))
