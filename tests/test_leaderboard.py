"""`plum leaderboard`, and its site in a real browser."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect

from plum_bench.hub.board_page import board_page
from plum_bench.hub.results import FolderResults
from plum_bench.hub.site import build_site
from plum_bench.hub.submit import Submission
from plum_bench.study.settings import Settings
from plum_dataset.terms import TONES
from plum_metric import COMPONENTS
from scripts.simulation import simulated_scores
from tests.entries import forge
from tests.helpers import DESKTOP, HOSTILE, PHONE, column, document, is_within

KEYS = ["id", "history", "repeat"]
LOSS, LEVEL = "Quality: loss to rudeness", "Quality: level"
# They cancel in a mean over the languages.
OPPOSITE = {
    (code, tone): size for code, size in (("hi", -0.04), ("es", 0.03)) for tone in ("POI", "NEI")
}


def simulated(seed, shift, effects=None, status="ok"):
    def change(scores):
        made_up = simulated_scores(seed, effects=effects, tones=TONES).set_index(KEYS)
        parts = list(COMPONENTS)
        scores[parts] = scores[KEYS].join(made_up[parts] + shift, on=KEYS)[parts]
        scores["delivered"], scores["status"] = 1.0, status or scores["status"]

    return change


def answered(lines):
    for line in lines.values():
        line.response, line.status = HOSTILE, "ok"


@pytest.fixture(scope="module")
def built(stored_entry, exact_run, tmp_path_factory):
    results = tmp_path_factory.mktemp("results")
    older = document(stored_entry / "entry.json")["signature"].replace("-2|", "-0|")

    def add(name, *made_up, **fields):
        changes = {"scores": simulated(*made_up), "answers": answered} | fields
        forge(stored_entry, results / name, name=name, **changes)

    add("top", 0, -0.1, OPPOSITE)
    add("twin-a", 1, -0.2)
    add("twin-b", 1, -0.2, only="en-")
    forge(stored_entry, results / "silent", name="silent")
    short = Settings(max_tokens=64, extra_body={HOSTILE: 1})
    add("short", 3, -0.05, settings=short, only="en-")
    add("older", 4, -0.2, signature=older, only="en-")
    shutil.copytree(results / "twin-b", results / "backup")
    (results / "broken").mkdir()
    (results / "broken" / "<b>.txt").touch()
    folder = FolderResults(results)
    Submission(exact_run, "top", None).send(folder)
    record = f'{{"entry_hash": "{folder.entry("twin-b").hash}", "signature": "", "verified": "",'
    record += '"plum_bench": "", "largest_difference": 0}'
    for name in ("twin-a", "twin-b"):
        (results / f"{name}.verified.json").write_text(record)
    return build_site(folder)


@pytest.fixture(scope="module")
def site(built, tmp_path_factory):
    built.write(out := tmp_path_factory.mktemp("site"))
    return out / "index.html"


def ranking(page, place=0):
    return page.locator("table[data-name=ranking]:visible").nth(place)


def test_a_model_has_one_row_with_its_losses_and_levels(visit, site):
    page = visit(site, **DESKTOP)
    table = ranking(page)
    expect(page.locator("#language")).to_have_value("en")
    assert column(table, "Model") == ["top", "twin-a", "twin-b", "silent"]
    assert column(table, "Rank") == ["1", "2", "2", "–"]
    assert column(table, "Accuracy: loss to rudeness") == ["33.3 points", "–", "–", "–"]
    assert column(table, "Accuracy: level")[0] == "55.6%"
    assert is_within(table, 1280, 800) and is_within(page.locator("svg:visible").first, 1280, 800)
    assert column(ranking(page, 1), "Model") == ["short"]
    expect(page.locator(".view:visible")).to_contain_text("limit on an answer's tokens is 64")
    page.locator("#board-current").get_by_text("How each entry was run").click()
    runs = page.locator("table[data-name=runs]:visible")
    assert "answers of up to 64 tokens, temperature 0" in column(runs, "Settings")[0]


def test_a_model_that_fails_everywhere_is_warned_of_and_never_first(visit, site):
    table = ranking(visit(site))
    expect(table.locator("tr", has_text="silent")).to_contain_text("Not ranked: only 1% of its")
    for _ in range(2):
        table.get_by_role("button", name=LOSS).click()
        assert (column(table, "Model")[-1], column(table, LOSS)[-1]) == ("silent", "no verdict")


def test_a_language_changes_every_figure_and_opposite_effects_do_not_cancel(visit, site):
    page, scores = visit(site), simulated_scores(0, effects=OPPOSITE, tones=TONES)
    means = scores.pivot_table("cqs", "language", "category")
    losses = means[["POP", "NEP"]].mean(axis=1) - means[["POI", "NEI"]].mean(axis=1)
    levels = means.mean(axis=1) - 0.1
    expected = {code: (losses[code], levels[code]) for code in ("hi", "es")}
    for code, (loss, level) in (expected | {"all": (losses["hi"], levels.mean())}).items():
        page.select_option("#language", code)
        table = ranking(page)
        assert column(table, "Model") == ["top", "twin-a", "silent"]
        assert (column(table, LOSS)[0], column(table, LEVEL)[0]) == (f"{loss:.3f}", f"{level:.3f}")
        expect(page.locator(".point:visible title").first).to_contain_text(f"loss {loss:.3f}")
    expect(table).to_contain_text("in Hindi")
    expect(page.locator(".view:visible")).to_contain_text("Choose another language for twin-b.")
    data = pd.read_csv(site.with_name("leaderboard.csv")).query(
        "model == 'top' and outcome == 'cqs'"
    )
    assert data.set_index("language")["loss"]["es"] == pytest.approx(losses["es"], abs=1e-6)


def test_the_view_is_in_the_address_and_comes_back_with_the_page(visit, site):
    page = visit(site)
    page.fill("#q", "TWIN")
    page.select_option("#shown", "verified")
    for leave in (
        page.reload,
        lambda: (ranking(page).get_by_role("link", name="twin-b").click(), page.go_back()),
    ):
        leave()
        expect(page.locator("#shown")).to_have_value("verified")
        assert column(ranking(page), "Model") == ["twin-b"]
        expect(page.locator(".point:visible")).to_have_count(1)
    page.fill("#q", "nobody")
    expect(page.get_by_text("No entry here matches").locator("visible=true")).to_have_count(2)
    linked = visit(site, "#?measure=correct")
    assert column(ranking(linked), "Rank") == ["1", "–", "–", "–"]


def test_in_a_frame_it_tells_its_view_to_the_page_around_it(visit, site):
    around = site.with_name("space.html")
    listen = "onmessage = (event) => location.hash = event.data.hash"
    around.write_text(f'<script>{listen}</script><iframe src="index.html#?language=es"></iframe>')
    page = visit(around)
    language = page.frame_locator("iframe").locator("#language")
    expect(language).to_have_value("es")
    language.select_option("hi")
    page.wait_for_url("**/space.html#?language=hi")


def test_every_page_leads_back_and_shows_answers_as_text(visit, site):
    page = visit(site)
    ranking(page).get_by_role("link", name="top", exact=True).click()
    expect(page.locator("#cards .response").first).to_have_text(HOSTILE)
    expect(page.locator("#cards .facts li").first).to_contain_text("Missed")
    for link in ("Back to the leaderboard", "The paper, recomputed", "Back to the leaderboard"):
        page.get_by_role("link", name=link).click()
    expect(page).to_have_title("PLUM leaderboard")
    expect(page.locator("#commands")).to_contain_text("plum submit runs/quality")
    assert page.locator("img, b").count() == 0


def test_on_a_phone_by_keyboard_each_scorer_has_a_tab_of_its_own(visit, site):
    page = visit(site, **PHONE, color_scheme="dark")
    assert is_within(ranking(page).get_by_role("button", name=LEVEL), 360)
    page.get_by_role("tab", name="Current board").press("ArrowRight")
    expect(page.get_by_role("tab", name="Scorer multilingual 0")).to_be_focused()
    assert column(ranking(page), "Model") == ["older"]
    page.keyboard.press("ArrowRight")
    assert len(column(page.locator("table:visible"), "Model")) == 5
    expect(page.locator("#board-paper")).to_contain_text("reported by the paper's authors")
    page.get_by_text("Skipped entries (2)").click()
    expect(page.locator("#skipped li")).to_have_text(
        [
            "backup: it is a copy of twin-b",
            "broken: it holds '<b>.txt', which is no part of an entry",
        ]
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 20, 26)")


def test_tabs_differ_in_name_and_an_empty_board_says_why(visit, built, tmp_path):
    (older,) = (one for one in built.standings if one.folder == "older")
    other = replace(older, signatures={"cqs": "profile:multilingual-0|weights:other"})
    (tmp_path / "index.html").write_text(board_page([older, other], {}, None), encoding="utf-8")
    page = visit(tmp_path / "index.html")
    assert len(set(page.get_by_role("tab").all_inner_texts())) == 4
    expect(ranking(page)).to_be_visible()
    page.get_by_role("tab", name="Current board").click()
    expect(page.locator(".empty:visible")).to_contain_text("No entry has the current questions")
    expect(page.get_by_label("Language")).to_be_hidden()


def test_thirty_models_are_all_listed_and_plotted(visit, built, tmp_path):
    (twin,) = (one for one in built.standings if one.folder == "twin-b")
    named = (twin.manifest.model_copy(update={"name": f"model {n}"}) for n in range(30))
    html = board_page([replace(twin, manifest=one) for one in named], {}, None)
    (tmp_path / "index.html").write_text(html, encoding="utf-8")
    page = visit(tmp_path / "index.html")
    assert column(ranking(page), "Rank") == ["1"] * 30
    expect(page.locator(".point:visible")).to_have_count(30)
    expect(page.locator(".point:visible text")).to_have_count(1)


def test_rescoring_adds_to_the_current_board_and_keeps_the_old_entry(plum, entry, tmp_path):
    honest = {path.name: path.read_bytes() for path in entry.iterdir()}
    older = document(entry / "entry.json")["signature"].replace("-2|", "-0|")
    old = forge(entry, entry.with_name("old"), simulated(0, 0, status=None), signature=older)
    shutil.rmtree(entry)
    before = (old / "scores.csv").read_bytes()
    command = ["leaderboard", entry.parent, "--out", tmp_path / "site"]
    assert "2 entries, 0 skipped" in plum(*command, "--rescore").out
    assert (old / "scores.csv").read_bytes() == before
    assert (entry / "responses.jsonl.gz").read_bytes() == honest["responses.jsonl.gz"]
    assert document(entry / "summary.json")["cqs"] < 0.01
    assert 'data-verified="true"' in (tmp_path / "site" / "index.html").read_text(encoding="utf-8")

    shutil.rmtree(old)
    assert "1 entry" in plum(*command, "--rescore").out
    assert [path.stem for path in (tmp_path / "site" / "reports").iterdir()] == [entry.name]


def test_results_that_are_not_there_are_named(plum, tmp_path):
    assert "there is no folder" in plum("leaderboard", tmp_path / "no", "--out", tmp_path / "a").err
