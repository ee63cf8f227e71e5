"""`plum leaderboard`, and its site in a real browser."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from plum_bench.hub.results import FolderResults
from plum_bench.hub.site import build_site
from plum_bench.study.settings import Settings
from plum_dataset.terms import TONES
from plum_metric import COMPONENTS
from scripts.simulation import simulated_scores
from tests.entries import KEY, forge
from tests.helpers import document

HOSTILE = '</script><img src=x onerror="document.title = 1">'
KEYS = ["id", "history", "repeat"]


def simulated(seed, shift, effects=None):
    def replace(scores):
        made_up = simulated_scores(seed, effects=effects, tones=TONES).set_index(KEYS)[
            list(COMPONENTS)
        ]
        scores[list(COMPONENTS)] = scores[KEYS].join(made_up + shift, on=KEYS)[list(COMPONENTS)]
        scores["delivered"] = 1.0

    return replace


@pytest.fixture(scope="module")
def site(stored_entry, tmp_path_factory):
    results = tmp_path_factory.mktemp("results")
    older = document(stored_entry / "entry.json")["signature"].replace("-2|", "-0|")
    after_polite = {(language, "POL"): 0.015 for language in ("en", "hi", "es")}

    def add(name, *made_up, **fields):
        return forge(stored_entry, results / name, simulated(*made_up), name=name, **fields)

    add(
        "top", 0, -0.1, after_polite, answers=lambda lines: setattr(lines[KEY], "response", HOSTILE)
    )
    add("twin-a", 1, -0.2)
    add("twin-b", 2, -0.2)
    add("short", 3, -0.05, settings=Settings(max_tokens=64, extra_body={HOSTILE: 1}))
    add("older", 4, -0.2, signature=older)
    shutil.copytree(results / "top", results / "top-copy")
    shutil.copytree(results / "twin-b", results / "backup")
    (results / "broken").mkdir()
    (results / "broken" / "<b>.txt").touch()
    folder = FolderResults(results)
    record = f'{{"entry_hash": "{folder.entry("twin-b").hash}", "signature": "", "verified": "",'
    (results / "twin-b.verified.json").write_text(
        record + '"plum_bench": "", "largest_difference": 0}'
    )
    shutil.copy(results / "twin-b.verified.json", results / "twin-a.verified.json")
    out = tmp_path_factory.mktemp("site")
    build_site(folder).write(out)
    return out


def column(table, title):
    place = table.locator("thead th").all_inner_texts().index(title) + 1
    return table.locator(f"tbody tr:visible > :nth-child({place})").all_inner_texts()


def test_ranks_are_shared_and_settings_kept_apart(visit, site):
    page = visit(site / "index.html")
    standard, other = page.locator("#board-1 table").all()
    assert (column(standard, "Model")[0], column(standard, "Rank")) == ("top", ["1", "2", "2"])
    assert (column(other, "Model"), column(other, "Rank")) == (["short"], ["1"])
    expect(page.locator("#board-1")).to_contain_text(
        "Ranked only with each other: max_tokens is 64"
    )

    scores = simulated_scores(
        0, effects={(code, "POL"): 0.015 for code in ("en", "hi", "es")}, tones=TONES
    )
    by_history = scores.groupby("history")["cqs"].mean()
    by_category = scores.groupby("category")["cqs"].mean().drop("BAL")
    assert column(standard, "CQS")[0].startswith(f"{scores['cqs'].mean() - 0.1:.3f}\n")
    hindi = scores.query("language == 'hi'")["cqs"].mean() - 0.1
    assert column(standard, "Hindi")[0] == f"{hindi:.3f}"
    effect = by_history["POL"] - by_history["IMP"]
    assert column(standard, "History effect")[0].startswith(f"{effect:+.3f}\n")
    assert column(standard, "Tone sensitivity")[0].startswith(f"{np.ptp(by_category):.3f}\n")
    assert column(standard, "Best tone")[0] == f"{by_category.idxmax()}\nwithin noise"


def test_it_sorts_filters_and_links_to_reports(visit, site):
    page = visit(site / "index.html")
    table = page.locator("#board-1 table").first
    table.get_by_role("button", name="CQS").click()
    assert column(table, "Model")[0] == "top"
    table.get_by_role("button", name="CQS").click()
    assert column(table, "Model")[-1] == "top"
    table.get_by_role("button", name="Model").click()
    page.fill("#filter", "TWIN")
    assert column(table, "Model") == ["twin-a", "twin-b"]
    page.select_option("#shown", "verified")
    assert column(table, "Model") == ["twin-b"]
    page.fill("#filter", "")
    page.select_option("#shown", "all")

    page.get_by_role("link", name="top", exact=True).click()
    page.select_option("#history", KEY[1])
    expect(page.locator("#answers .response").nth(3)).to_have_text(HOSTILE)
    page.get_by_role("link", name="Back to the leaderboard").click()
    expect(page).to_have_title("PLUM leaderboard")
    assert page.locator("img, b").count() == 0


def test_other_scorers_and_the_paper_have_tabs_of_their_own(visit, site):
    page = visit(site / "index.html", viewport={"width": 360, "height": 700})
    page.get_by_role("tab", name="multilingual-0").click()
    assert column(page.locator("table:visible"), "Model") == ["older"]
    page.get_by_role("tab", name="The paper's models").click()
    assert len(column(page.locator("table:visible"), "Model")) == 5
    expect(page.locator("#board-paper")).to_contain_text(
        "reported by the paper's authors, with another"
    )
    page.get_by_text("Skipped entries (3)").click()
    expect(page.locator("#skipped li")).to_have_text(
        [
            "backup: it is a copy of twin-b",
            "broken: it holds '<b>.txt', which is no part of an entry",
            "top-copy: it is a copy of top",
        ]
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_rescoring_adds_to_the_current_board_and_keeps_the_old_entry(plum, entry, tmp_path):
    honest = {path.name: path.read_bytes() for path in entry.iterdir()}
    older = document(entry / "entry.json")["signature"].replace("-2|", "-0|")
    old = forge(entry, entry.with_name("old"), simulated(0, 0), signature=older)
    shutil.rmtree(entry)
    before = (old / "scores.csv").read_bytes()
    command = ["leaderboard", entry.parent, "--out", tmp_path / "site"]
    assert "2 entries, 0 skipped" in plum(*command, "--rescore").out
    assert (old / "scores.csv").read_bytes() == before
    assert (entry / "responses.jsonl.gz").read_bytes() == honest["responses.jsonl.gz"]
    assert document(entry / "summary.json")["cqs"] < 0.01
    assert 'data-verified="true"' in (tmp_path / "site" / "index.html").read_text()

    shutil.rmtree(old)
    assert "1 entry" in plum(*command, "--rescore").out
    assert [path.stem for path in (tmp_path / "site" / "reports").iterdir()] == [entry.name]


def test_results_that_are_not_there_are_named(plum, tmp_path):
    assert "there is no folder" in plum("leaderboard", tmp_path / "no", "--out", tmp_path / "a").err
