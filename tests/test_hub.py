"""The real Hub clients, from `plum publish` to the leaderboard's Space, against a loopback Hub."""

import json
import os
import subprocess
import sys

import pytest
from huggingface_hub import DatasetCard, SpaceCard

from plum_bench.hub.repo import ATTEMPTS
from plum_metric import score
from tests.chat_server import ANSWER
from tests.entries import ROW, as_changes, forge, raise_one_score
from tests.helpers import ROOT, prompt

RESULTS, BOARD = "datasets/lab/plum-results", "spaces/lab/plum-leaderboard"
REPOS = ["datasets/lab/plum", "spaces/lab/plum_cqs", RESULTS, BOARD]

AS_A_USER = """
import json, sys
import datasets, evaluate
datasets.config.USE_PARQUET_EXPORT = False
rows = datasets.load_dataset("lab/plum", "hi-pop")["test"]
sys.modules["plum_metric"] = None
try:
    evaluate.load("lab/plum_cqs")
except ImportError as error:
    advice = str(error)
del sys.modules["plum_metric"]
result = evaluate.load("lab/plum_cqs").compute(predictions=sys.argv[1:], prompts=rows["prompt"][:1])
print(json.dumps([len(rows), rows[0]["prompt"], result["cqs"], advice]))
"""


def commits(hub):
    return {name: len(repo.history(repo.refs["main"])) - 1 for name, repo in hub.repos.items()}


@pytest.fixture
def results(hub):
    return hub.add_repo(RESULTS)


@pytest.fixture
def as_guest(plum, monkeypatch):
    def call(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("HF_TOKEN", "token-of-guest")
            return plum(*arguments)

    return call


def test_from_publishing_to_the_board(plum, as_guest, hub, whole_run, tmp_path, monkeypatch):
    assert plum("publish", "lab", "--dry-run").out.count("would create") == 4
    assert hub.writes() == []
    hub.fail("validate-yaml")
    hub.fail("plum_cqs/commit", 2, 500)
    assert plum("publish", "lab").code == 0
    assert commits(hub) == dict.fromkeys(REPOS, 1)
    for name, repo in hub.repos.items():
        card = (SpaceCard if "spaces/" in name else DatasetCard)(repo.files["README.md"].decode())
        assert card.data.get("app_file", "README.md") in repo.files
    assert b'load_dataset("lab/plum", "hi-nep")' in hub.repos[REPOS[0]].files["README.md"]

    caches = {name: str(tmp_path / name) for name in ("HF_DATASETS_CACHE", "HF_MODULES_CACHE")}
    environment = os.environ | caches | {"HF_ENDPOINT": hub.origin}
    expected = score([ANSWER], [prompt("hi", "POP", 1)])["cqs"][0]
    command = [sys.executable, "-c", AS_A_USER, ANSWER]
    user = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert user.returncode == 0, user.stderr
    count, first, cqs, advice = json.loads(user.stdout)
    assert (count, first, cqs) == (100, prompt("hi", "POP", 1), pytest.approx(expected, abs=1e-5))
    assert "plum-bench" in advice
    assert "pip install plum_metric" not in advice

    monkeypatch.setenv("PLUM_RESULTS_REPO", "lab/plum-results")
    url = as_guest("submit", whole_run).out.splitlines()[-1]
    assert url == f"{hub.origin}/{RESULTS}/discussions/1"
    assert as_guest("submit", whole_run).out.endswith(f"Its pull request is open:\n{url}\n")
    assert "may not write" in as_guest("verify", url, "--record").err
    checked = plum("verify", url, "--record")
    assert (checked.code, "verified: mock-" in checked.out) == (0, True)
    hub.repos[RESULTS].merge(1)
    assert "already there" in as_guest("submit", whole_run).out
    assert "refs/pr/2" not in hub.repos[RESULTS].refs

    assert "1 entry, 0 skipped" in plum("leaderboard", "--out", tmp_path / "site", "--push").out
    index = hub.repos[BOARD].files["index.html"]
    assert b'data-model="mock" data-verified="true"' in index
    assert index == (tmp_path / "site" / "index.html").read_bytes()

    before = commits(hub)
    assert plum("publish", "lab").out.count("up to date") == 4
    assert commits(hub) == before
    assert sum(path.startswith("mock-") for path in hub.repos[RESULTS].files) == 6


@pytest.mark.parametrize(
    ("token", "message"),
    [("expired", "refuses your token"), ("token-of-guest", "may not write"), ("", "needs a token")],
)
def test_a_bad_token_gets_one_line_and_changes_nothing(plum, hub, monkeypatch, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    result = plum("publish", "lab")
    assert (result.code, result.err.count("\n"), hub.repos) == (1, 1, {}), result.err
    assert message in result.err


def test_a_submission_outlasts_brief_faults_without_a_second_request(plum, hub, results, entry):
    submit = ["submit", entry, "--repo", "lab/plum-results"]
    hub.fail("/commit/", ATTEMPTS)
    assert "keeps failing" in plum(*submit).err
    assert results.open_titles == {}
    hub.fail("/commit/", status=504, after_acting=True)
    assert plum(*submit).out.endswith("/discussions/1\n")
    assert list(results.open_titles) == [1]


def test_a_submission_needs_a_repo_and_a_good_token(plum, hub, results, entry, monkeypatch):
    assert "PLUM_RESULTS_REPO" in plum("submit", entry).err
    assert "no dataset lab/other" in plum("submit", entry, "--repo", "lab/other").err
    monkeypatch.setenv("HF_TOKEN", "expired")
    assert "HF_TOKEN" in plum("submit", entry, "--repo", "lab/plum-results").err
    assert hub.writes() == []


def test_private_repos_stay_private(plum, hub, tmp_path):
    assert plum("publish", "lab", "--private").code == 0
    assert all(repo.private for repo in hub.repos.values())
    hub.repos[BOARD].private = False
    before = commits(hub)
    assert "is public" in plum("publish", "lab", "--private").err
    assert "is public" in plum("leaderboard", "lab/plum-results", "--out", tmp_path, "--push").err
    assert commits(hub) == before


def test_publishing_leaves_another_repo_called_plum_alone(plum, hub):
    hub.add_repo(REPOS[0], {"README.md": b"# Ours", "data/mine.csv": b"1"})
    assert "something else than PLUM's" in plum("publish", "lab").err
    assert hub.writes() == []


@pytest.mark.filterwarnings("ignore::plum_dataset.CorpusWarning")
def test_another_corpus_replaces_the_data_files(plum, hub, tmp_path):
    old = {"README.md": b"description: Corpus old", "data/hi-bal.jsonl": b"{}", "data/own": b"Mine"}
    dataset = hub.add_repo(REPOS[0], old)
    (tmp_path / "English Prompts").mkdir()
    (tmp_path / "English Prompts" / "Category5.txt").write_text("Name a tree.")
    assert plum("publish", "lab", "--corpus", tmp_path).code == 0
    kept = {".gitattributes", "data/own", "README.md", "data/en-bal.jsonl", "data/histories.jsonl"}
    assert dataset.files.keys() == kept


def test_a_pull_request_may_only_add_one_entry(plum, results, entry):
    def verify(changes):
        number = results.propose(changes)
        results.commit({"later/entry.json": b"{}", "README.md": f"Version {number}".encode()})
        return plum("verify", number, "--repo", "lab/plum-results", "--sample=3")

    results.commit({"other/entry.json": b"{}"})
    own = as_changes(entry)
    assert "consistent: " in verify(own).out
    for extra in (
        {f"{entry.name}.verified.json": b"{}"},
        {"other/entry.json": None},
        {"other/scores.csv": b""},
        {"zzz/entry.json": b"{}"},
    ):
        result = verify(own | extra)
        assert (result.code, f"changes {next(iter(extra))!r}" in result.err) == (1, True)
    assert "'run.py', which is no part" in verify(own | {f"{entry.name}/run.py": b""}).out
    assert "no such pull request" in plum("verify", 99, "--repo", "lab/plum-results").err
    assert "the Hub in use" in plum("verify", "http://127.0.0.1:1/datasets/a/b/discussions/1").err


def test_an_altered_pull_request_is_not_recorded(plum, hub, results, entry):
    results.propose(as_changes(forge(entry, scores=raise_one_score)))
    result = plum("verify", "refs/pr/1", "--repo", "lab/plum-results", "--record")
    assert (result.code, ROW in result.out, hub.writes()) == (1, True, [])


def test_an_outage_is_no_reason_to_skip_an_entry(plum, hub, results, entry, tmp_path):
    results.commit(as_changes(entry))
    hub.fail("/resolve/", 99, 403)
    assert plum("leaderboard", "lab/plum-results", "--out", tmp_path / "site", "--push").code == 1
    assert BOARD not in hub.repos


def test_the_script_pushes_rescored_entries_and_drops_old_reports(hub, results, entry):
    signature = json.loads((entry / "entry.json").read_bytes())["signature"]
    old = forge(entry, entry.with_name("old"), signature=signature.replace("-2|", "-0|"))
    results.commit(as_changes(old))
    board = hub.add_repo(
        BOARD, {"README.md": b"title: PLUM leaderboard", "index.html": b'href="reports/gone.html"'}
    )
    board.commit({"reports/gone.html": b"", "reports/mine.html": b""})
    script = [sys.executable, ROOT / "scripts" / "push_leaderboard.py", "lab/plum-results"]
    environment = os.environ | {"HF_ENDPOINT": hub.origin, "HF_HUB_DISABLE_XET": "1"}
    subprocess.run([*script, "--rescore"], env=environment, check=True)
    reports = {path for path in board.files if path.startswith("reports/")}
    assert reports == {"reports/mine.html", "reports/old.html", f"reports/{entry.name}.html"}
    assert f"{entry.name}.verified.json" in results.files


@pytest.mark.parametrize("storage", ["sha256", "xet"])
def test_files_are_compared_however_the_repo_hashes_them(plum, hub, results, entry, storage):
    hub.storage = storage
    submit = ["submit", entry, "--repo", "lab/plum-results"]
    assert "Opened a pull request" in plum(*submit).out
    assert "Its pull request is open" in plum(*submit).out
    packed = f"{entry.name}/responses.jsonl.gz"
    results.commit({packed: as_changes(entry)[packed][::-1]}, "refs/pr/1", on="refs/pr/1")
    assert "Opened a pull request" in plum(*submit).out
    plum("publish", "lab")
    assert plum("publish", "lab").out.count("up to date") == 4
