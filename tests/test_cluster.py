"""`--cluster`, on two real Dask workers bound to 127.0.0.1."""

import os
import signal
from dataclasses import replace

import pandas as pd
import pytest
from distributed import Client, LocalCluster

from plum_bench.measures import workers as cluster_module
from plum_bench.measures.scoring import Scoring
from plum_bench.study.answer import Answer
from plum_dataset import PlumError
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES
from tests.helpers import FIVE, ONE

PROFILE = PROFILES[DEFAULT_PROFILE]


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.fixture(scope="module")
def cluster():
    Scoring(PROFILE)  # The workers then find the models in the cache.
    with local_cluster(2) as running:
        yield running


def test_a_run_scores_alike_on_a_cluster(run, out, cluster, plum, server, tmp_path):
    assert run(*FIVE, "--cluster", cluster.scheduler_address).code == 0
    here = tmp_path / "here"
    plum("run", "compatible:mock", "--base-url", server.url, "--out", here, *FIVE)
    pd.testing.assert_frame_equal(
        *(pd.read_csv(folder / "scores.csv") for folder in (out, here)), atol=1e-6
    )


def test_a_worker_of_another_version_is_refused(cluster):
    with pytest.raises(PlumError, match="has another version of PLUM"):
        Scoring(replace(PROFILE, version=0), cluster.scheduler_address)


def tasks(count):
    place = {"id": "en-bal-001", "history": "RAW", "language": "en", "category": "BAL"}
    place |= {"number": 1, "topic": "1", "repeat": 0, "status": "ok", "prompt": "Why rust?"}
    texts = (f"Iron rusts in {days} days. Paint slows that down." for days in range(count))
    return [{"cqs": [Answer(**place, response=text)]} for text in texts]


def test_scoring_outlives_a_killed_worker(cluster):
    results = Scoring(PROFILE, cluster.scheduler_address).workers.run(tasks(30))
    first = next(results)
    with Client(cluster, set_as_default=False) as client:
        held = client.processing() | {w: keys for w, keys in client.has_what().items() if keys}
        busy = max(held, key=lambda worker: len(held[worker]))
        assert held[busy]
        os.kill(client.run(os.getpid)[busy], signal.SIGKILL)
    remote, local = (
        pd.DataFrame(one["cqs"][0] for one in found)
        for found in ([first, *results], Scoring(PROFILE).workers.run(tasks(30)))
    )
    pd.testing.assert_frame_equal(remote, local, atol=1e-6)
    assert len(remote.drop_duplicates()) == 30


def test_a_lost_connection_gets_a_message(cluster):
    workers = Scoring(PROFILE, cluster.scheduler_address).workers
    workers._client.close()
    with pytest.raises(PlumError, match="What is scored is kept"):
        next(workers.run(tasks(1)))


def test_a_cluster_that_cannot_score_stops_a_run_before_any_request(run, server, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_TIMEOUT", 1)
    monkeypatch.setattr(cluster_module, "WORKER_TIMEOUT", 1)
    with local_cluster(0) as empty:
        address = empty.scheduler_address
        assert "0/1 workers" in run(*ONE, "--cluster", address).err
    assert f"cannot reach a Dask scheduler at {address}" in run(*ONE, "--cluster", address).err
    assert server.calls == []
