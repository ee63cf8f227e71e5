"""`--cluster`, on two real Dask workers bound to 127.0.0.1."""

import os
import signal
from dataclasses import replace

import pandas as pd
import pytest
from distributed import Client, LocalCluster

from plum_bench.scoring import cluster as cluster_module
from plum_bench.scoring import open_assessor
from plum_dataset import PlumError
from plum_metric import SCORES, inputs
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES
from tests.helpers import FIVE, ONE

PROFILE = PROFILES[DEFAULT_PROFILE]


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


@pytest.fixture(scope="module")
def cluster():
    open_assessor(PROFILE)  # The workers then find the models in the cache.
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
        open_assessor(replace(PROFILE, version=0), cluster.scheduler_address)


def test_scoring_outlives_a_killed_worker(cluster, monkeypatch):
    monkeypatch.setattr(inputs, "_CHUNK_ANSWERS", 2)
    answers = [f"Iron rusts in {days} days. Paint slows that down." for days in range(40)]
    items = inputs.make_items(answers, ["Why does iron rust?"] * 40, "en")
    tables = open_assessor(PROFILE, cluster.scheduler_address).assess(items)
    first = next(tables)
    with Client(cluster, set_as_default=False) as client:
        held = client.processing() | {w: keys for w, keys in client.has_what().items() if keys}
        busy = max(held, key=lambda worker: len(held[worker]))
        assert held[busy]
        os.kill(client.run(os.getpid)[busy], signal.SIGKILL)
    remote = pd.concat([first, *tables], ignore_index=True)
    local = pd.concat(open_assessor(PROFILE).assess(items), ignore_index=True)
    pd.testing.assert_frame_equal(remote, local, atol=1e-6)
    assert remote[list(SCORES)].drop_duplicates().shape[0] == 40


def test_a_lost_connection_gets_a_message(cluster):
    scorer = open_assessor(PROFILE, cluster.scheduler_address)
    scorer._client.close()
    with pytest.raises(PlumError, match="What is scored is kept"):
        next(scorer.assess(inputs.make_items(["So."], ["Why?"], "en")))


def test_a_cluster_that_cannot_score_stops_a_run_before_any_request(run, server, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_TIMEOUT", 1)
    monkeypatch.setattr(cluster_module, "WORKER_TIMEOUT", 1)
    with local_cluster(0) as empty:
        address = empty.scheduler_address
        assert "0/1 workers" in run(*ONE, "--cluster", address).err
    assert f"cannot reach a Dask scheduler at {address}" in run(*ONE, "--cluster", address).err
    assert server.calls == []
