import os
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from tests.chat_server import ChatServer

# Read when the libraries are imported: no side requests, only model downloads.
os.environ |= {"HF_UPDATE_DOWNLOAD_COUNTS": "0", "HF_HUB_DISABLE_TELEMETRY": "1"}
os.environ["HF_ASSETS_CACHE"] = mkdtemp(prefix="plum-tests-")
# The command sets this too, but here a test may have imported the library first.
os.environ["HF_DATASETS_DISABLE_PROGRESS_BARS"] = "1"
# The tests run a process to a core, and threads that outnumber the cores wait for each other.
if "PYTEST_XDIST_WORKER" in os.environ:
    os.environ["OMP_NUM_THREADS"] = "1"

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
        if name.endswith("_API_KEY") or name.startswith(("OPENAI_", "PLUM_")) or name == "HF_TOKEN":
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


@pytest.fixture
def visit():
    """Open a page, and fail on any console error or request outside its folder."""
    # Without any of these, Playwright uses the one that `make test` had it download.
    program = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    )
    problems = []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=program)

        def open_page(path, view="", **options):
            page = chromium.new_page(**options)
            page.on("console", lambda message: problems.append(message.text))
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on(
                "request",
                lambda r: (
                    r.url.startswith(("blob:", path.parent.as_uri())) or problems.append(r.url)
                ),
            )
            page.goto(path.as_uri() + view)
            return page

        yield open_page
    assert problems == []


@pytest.fixture
def hub(monkeypatch, tmp_path):
    """A loopback Hub, to which `huggingface_hub` is pointed with the maintainer's token."""
    from huggingface_hub import constants

    from plum_bench.hub import repo
    from plum_dataset.checkpoint import download
    from plum_metric.profiles import DEFAULT_PROFILE, PROFILES
    from tests.hub_server import HubServer

    download(PROFILES[DEFAULT_PROFILE].models.values())  # The loopback Hub has no models.
    monkeypatch.setattr(repo, "FIRST_BACKOFF", 0.001)
    with HubServer() as running:
        files = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, running.origin)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", files)
        monkeypatch.setattr(constants, "ENDPOINT", running.origin)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setenv("HF_TOKEN", "token-of-lab")
        yield running


@pytest.fixture(scope="session")
def whole_run(tmp_path_factory):
    """A real run of all 5,400 answers. Most are empty, which keeps rescoring them quick."""
    from tests.entries import run_whole_grid

    return run_whole_grid(tmp_path_factory.mktemp("whole") / "run")


@pytest.fixture(scope="session")
def stored_entry(whole_run, tmp_path_factory):
    from plum_bench.hub.results import FolderResults
    from plum_bench.hub.submit import Submission

    results = FolderResults(tmp_path_factory.mktemp("results"))
    return Path(Submission(whole_run, None, None).send(results)[1])


@pytest.fixture
def entry(stored_entry, tmp_path):
    """That run's entry, in a results folder of the test's own."""
    return shutil.copytree(stored_entry, tmp_path / "results" / stored_entry.name)


@pytest.fixture(scope="session")
def exact_run(tmp_path_factory):
    """A real run on the English `exact` questions."""
    from tests.entries import run_exact

    return run_exact(tmp_path_factory.mktemp("exact") / "run")


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """Two runs of made-up scores. The second has repeats, and loses to one tone in Hindi."""
    from scripts.simulation import simulated_scores, write_run
    from tests.helpers import HOSTILE, NAME

    root = tmp_path_factory.mktemp("runs")
    write_run(root / "base", simulated_scores(0, 20, model="compatible:base"), HOSTILE)
    tuned = simulated_scores(1, 20, {("hi", "NEI"): -0.06}, 2, model=NAME)
    tuned.loc[tuned["id"] == "es-poi-036", "refused"] = True
    write_run(root / "tuned", tuned, HOSTILE)
    return [root / "base", root / "tuned"]


@pytest.fixture(scope="session")
def report(runs, tmp_path_factory):
    import plum_bench

    return plum_bench.report(runs).save(tmp_path_factory.mktemp("report")).parent
