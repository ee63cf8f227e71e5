"""`plum report`, and its page in a real browser."""

import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
from playwright.sync_api import expect

import plum_bench
from plum_bench.pages import report as report_module
from scripts.simulation import simulated_scores, write_run
from tests.helpers import document, prompt

HOSTILE = '</script><script>document.title = "run"</script><!-- <img src=x> & <b>नमस्ते</b>'
NAME = "compatible:<i>tuned</i>_100%"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("runs")
    write_run(root / "base", simulated_scores(0, 20, model="compatible:base"), HOSTILE)
    write_run(
        root / "tuned", simulated_scores(1, 20, {("hi", "NEI"): -0.06}, 2, model=NAME), HOSTILE
    )
    return [root / "base", root / "tuned"]


@pytest.fixture(scope="module")
def report(runs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    plum_bench.report(runs).save(folder)
    return folder


def test_the_page_opens_with_findings_and_browses_answers_as_text(visit, report):
    page = visit(report / "report.html")
    tuned = page.locator("#findings .card").nth(1)
    expect(tuned.locator("h2")).to_have_text(f"{NAME} tone-sensitive")
    expect(tuned).to_contain_text("lower with condescending prompts (NEI) than with bare")
    expect(page.locator("#findings")).to_contain_text("does not measure whether an answer is true")
    expect(page.locator("svg")).to_have_count(2 * 6 + 3)

    for name, value in {
        "model": NAME,
        "language": "hi",
        "topic": "36",
        "history": "IMP",
        "repeat": "1",
    }.items():
        page.select_option(f"#{name}", value)
    tones = ["POP", "NEP", "POI", "NEI", "BAL"]
    expect(page.locator("#answers .prompt")).to_have_text(
        [prompt("hi", name, 36) for name in tones]
    )
    expect(page.locator("#answers .response").first).to_have_text(f"hi-pop-036 IMP 1 {HOSTILE}")
    assert page.locator("#answers b, #answers img, #findings i, #sampled").count() == 0
    assert page.title() == "Does tone change the answers?"

    page.get_by_text("Two-way ANOVA").click()
    expect(page.get_by_role("region", name="Two-way ANOVA").locator("tbody tr")).to_have_count(15)


def test_the_pages_fit_a_phone_and_follow_dark_mode(plum, visit, report, tmp_path):
    assert "holds in 2 of 15" in plum("paper", "--out", tmp_path).out
    for folder in (report, tmp_path):
        page = visit(
            folder / "report.html", viewport={"width": 360, "height": 700}, color_scheme="dark"
        )
        page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("body")).to_have_css("background-color", "rgb(23, 20, 26)")
        expect(page.locator("svg text").first).to_have_css("fill", "rgb(236, 232, 240)")


def test_a_large_run_is_sampled_by_whole_topics(visit, runs, tmp_path, monkeypatch):
    monkeypatch.setattr(report_module, "ANSWER_BYTES", 30_000)
    plum_bench.report(runs[0]).save(tmp_path)
    page = visit(tmp_path / "report.html")
    expect(page.locator("#sampled")).to_contain_text("of 60 topics")
    assert 20_000 < len(page.locator("#topics").text_content().encode()) <= 30_000
    assert set(page.evaluate("read('topics').map(topic => topic.answers.length)")) == {15}


def test_tables_figures_and_summary_hold_the_same_numbers(report):
    effects = pd.DataFrame(document(report / "summary.json")["effects"])
    pd.testing.assert_frame_equal(pd.read_csv(report / "tables" / "effects.csv"), effects)
    figure = f"{effects['estimate'][0]:+.4f}"
    latex = (report / "tables" / "effects.tex").read_text()
    assert f"& en & polite - impolite & {figure} &" in latex
    assert r"$<$i$>$tuned$<$/i$>$\_100\%" in latex
    assert f"<td>{figure}</td>" in (report / "report.html").read_text(encoding="utf-8")
    heatmap = ElementTree.parse(report / "figures" / "cells-1-en.svg").getroot()
    assert f"{document(report / 'summary.json')['cells'][0]['cqs']:.3f}" in heatmap.itertext()


def test_a_new_report_leaves_nothing_of_an_old_one(plum, runs, report, tmp_path):
    shutil.copytree(report, tmp_path, dirs_exist_ok=True)
    (tmp_path / "tables" / "mine.csv").touch()
    assert "robust to the tones" in plum("report", runs[0], "--out", tmp_path, "--margin=0.1").out
    assert not [*tmp_path.glob("tables/comparisons.*"), *tmp_path.glob("figures/effects-2-*")]
    assert (tmp_path / "tables" / "mine.csv").exists()


def test_two_runs_of_one_model_stay_apart_and_no_name_is_a_formula(plum, tmp_path):
    for name in ("monday", "friday"):
        write_run(
            tmp_path / name, simulated_scores(0, 2, model="=1+1").query("language == 'en'"), ""
        )
    assert plum("report", tmp_path / "monday", tmp_path / "friday", "--out", tmp_path).code == 0
    names = pd.read_csv(tmp_path / "tables" / "models.csv")["model"]
    assert list(names) == ["'=1+1 (monday)", "'=1+1 (friday)"]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda scores: scores.drop(columns="depth"), "not follow from its components"),
        (lambda scores: scores.assign(cqs=0.5), "not follow from its components in line 2"),
        (lambda scores: scores.assign(cqs="0,5"), "could not convert"),
        (lambda scores: scores.drop(columns="id"), "no comma-separated column 'id'"),
        (lambda scores: pd.concat([scores, scores[:1]]), "an answer twice"),
        (lambda scores: scores[:0], "no rows"),
    ],
)
def test_damaged_scores_are_refused(plum, tmp_path, damage, message):
    write_run(tmp_path, scores := simulated_scores(0, 1), "")
    damage(scores).to_csv(tmp_path / "scores.csv", index=False)
    result = plum("report", tmp_path, "--out", tmp_path)
    assert result.code == 1
    assert message in result.err


def test_what_is_not_a_run_or_is_named_twice(plum, runs, tmp_path):
    assert "is not a run" in plum("report", tmp_path, "--out", tmp_path).err
    assert "named twice" in plum("report", runs[0], runs[0], "--out", tmp_path).err
