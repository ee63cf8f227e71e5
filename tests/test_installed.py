"""PLUM outside the checkout: from a wheel and from a git URL, offline, and without its models."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from plum_bench.measures.scoring import Scoring
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES
from tests.helpers import FIVE, PLUM, ROOT

PACKAGES = ("plum_bench", "plum_dataset", "plum_metric")
LIBRARY_CALLS = """
import evaluate, plum_metric, sys
from datasets import load_dataset
assert plum_metric.__file__.startswith(sys.prefix)
prompts = load_dataset("plum", "hi-nep")["test"]["prompt"][:1]
print(evaluate.load("plum_cqs").compute(predictions=["जहाज़ पानी हटाता है।"], prompts=prompts)["cqs"])
"""


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the files that git would commit."""
    folder = tmp_path_factory.mktemp("clone")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, folder / name)
    for path in [*ROOT.glob("*.md"), *ROOT.glob("LICENSE*"), ROOT / "pyproject.toml"]:
        shutil.copy(path, folder)
    shutil.copy(ROOT / ".gitignore", folder)
    git = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        call(*git, *step)
    return folder


def install(source, folder):
    """Install into a new environment, which borrows only the dependencies, since they are large."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin" / "python"]
    call(*pip, "install", "--no-deps", source)
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return packages


def installed_files(root):
    paths = (path for name in PACKAGES for path in (root / name).rglob("*") if path.is_file())
    return {path.relative_to(root): path.read_bytes() for path in paths if path.suffix != ".pyc"}


def test_a_wheel_and_a_git_url_hold_everything_and_work_offline(clone, server, tmp_path):
    call(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, clone)
    from_wheel = installed_files(install(next(tmp_path.glob("*.whl")), tmp_path / "wheel"))
    assert from_wheel == installed_files(install(f"git+{clone.as_uri()}", tmp_path / "git"))
    assert installed_files(ROOT).items() <= from_wheel.items()

    Scoring(PROFILES[DEFAULT_PROFILE])  # Fills the cache.
    place = {"cwd": tmp_path, "env": os.environ | {"HF_HUB_OFFLINE": "1"}}
    plum, python = (tmp_path / "wheel" / "bin" / name for name in ("plum", "python"))
    model = ["compatible:mock", "--base-url", server.url]
    assert "over 5 answers" in call(plum, "run", *model, "--out", "run", *FIVE, **place)
    assert "Report: " in call(plum, "paper", "--out", "paper", **place)
    call(plum, "export", ".", **place)
    assert 0.3 < float(call(python, "-c", LIBRARY_CALLS, **place)) < 1


def test_without_its_models_it_says_what_to_download(tmp_path):
    (tmp_path / "a.csv").write_text("prompt,response,language\nWhy?,So.,en")
    empty = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "cache")}
    command = [*PLUM, "score", "a.csv", "--out", "b.csv"]
    done = subprocess.run(
        command, cwd=tmp_path, env=os.environ | empty, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 2)
    for model in PROFILES[DEFAULT_PROFILE].models.values():
        assert f"{model.name} ({model.megabytes} MB)" in done.stderr
