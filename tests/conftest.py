import os
from dataclasses import dataclass, replace

import pytest
from hypothesis import settings

from tests.chat_server import ChatServer

# Read when the libraries are imported: no side requests, only model downloads.
os.environ |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@dataclass
class Result:
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    for name in os.environ:
        if name.endswith("_API_KEY") or name.startswith("OPENAI_") or name == "HF_TOKEN":
            monkeypatch.delenv(name)


@pytest.fixture
def plum(capsys):
    """Run the command line in this process, so that models load once for the whole suite."""
    from plum_bench.cli import main

    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_:
            main([str(argument) for argument in arguments])
        return Result(exit_.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def server(monkeypatch):
    """A loopback server, at which every provider in the table is pointed."""
    from plum_bench.backends import api, providers

    monkeypatch.setattr(api, "FIRST_BACKOFF", 0.001)
    with ChatServer() as running:
        for name, provider in providers.PROVIDERS.items():
            if provider.base_url:
                monkeypatch.setitem(
                    providers.PROVIDERS, name, replace(provider, base_url=running.url)
                )
        yield running


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def run(plum, server, out):
    """`plum run` against the loopback server, into `out`."""
    return lambda *options: plum(
        "run", "compatible:mock", "--base-url", server.url, "--out", out, *options
    )


@pytest.fixture
def generate(run):
    return lambda *options: run(*options, "--no-score")


@pytest.fixture(scope="session")
def tiny_paper_models(tmp_path_factory):
    from tests.tiny_models import paper_models

    return paper_models(tmp_path_factory.mktemp("paper_models"))
