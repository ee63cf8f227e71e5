"""The examples in the docs run as they are written, and their links lead somewhere."""

import re
import shlex
import shutil

import pandas as pd
import pytest

from tests.helpers import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, kind):
    return re.findall(rf"(?s)```({kind})\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"))


def words(text):
    return " ".join(text.split())


@pytest.fixture
def follow(plum, server, tmp_path, monkeypatch, capsys):
    """Run a page's examples in turn. Return their variables, and what each printed."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def examples_of(page):
        names, printed = {}, []
        for kind, block in blocks(page, "sh|python"):
            if kind == "python":
                exec(block, names)
                printed.append(words(capsys.readouterr().out))
                continue
            for line in block.splitlines():
                result = plum(*shlex.split(line)[1:])
                assert result.code == 0, result.err
                printed.append(words(result.out))
        return names, printed

    return examples_of


def test_a_study_of_your_own(follow):
    _, printed = follow("your-own-study.md")
    assert words(blocks("your-own-study.md", "text")[0][1]) in printed[0]
    assert "CQS by tone language Plain Urgent" in printed[-1]


def test_a_run_from_python(follow):
    names, _ = follow("python.md")
    assert set(names["result"].effects["outcome"]) == {"characters"}


def test_a_gate(follow):
    _, (*_, compared, gate) = follow("ci.md")
    assert "old: CQS" in compared
    assert gate.startswith("Gate passed: new loses at most")


def test_scoring_a_file(plum, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "answers.csv").write_text(blocks("scoring-files.md", "csv")[0][1])
    assert plum(*blocks("scoring-files.md", "sh")[0][1].split()[1:]).code == 0
    assert list(pd.read_csv("scored.csv")["cqs"].round(1)) == [0.9, 0]


@pytest.mark.parametrize("page", ["metric.md", "corpus.md"])
def test_an_example_prints_what_its_page_shows(follow, page):
    assert follow(page)[1] == [words(blocks(page, "text")[0][1])]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("accuracy.md", [[True, "C"], [True, "100000"]]),
        ("facts.md", [[1 / 3, 1 / 3, "stated contradicted missing"]]),
    ],
)
def test_the_measures_examples(follow, page, expected):
    assert follow(page)[0]["found"].to_numpy().tolist() == expected


def test_the_examples_on_questions_run(run):
    quiz, tones = ROOT / "examples" / "quiz.csv", ROOT / "examples" / "tones.csv"
    result = run("--corpus", quiz, "--tones", tones)
    assert result.code == 0 and "accuracy 0.0% over 20 answers" in result.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
