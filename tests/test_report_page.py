"""A report's page in a real browser, opened as a file."""

import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

import plum_bench
from plum_bench.pages import report as report_module
from scripts.simulation import as_study, simulated_scores
from scripts.validation.harness import TINY_ENTRIES
from tests.helpers import CASES, DESKTOP, HOSTILE, NAME, PHONE, column, is_within, prompt

CODES = re.compile(r"\b(?:POP|NEP|POI|NEI|BAL|NEU|RAW|POL|IMP)\b")


def titles(page):
    return [text.split("\n")[0] for text in page.locator("#cards h3").all_inner_texts()]


def test_the_first_screen_answers_in_words_with_a_figure_a_scale_and_its_limits(visit, report):
    page = visit(report / "report.html", **DESKTOP)
    first, tuned = page.locator("#findings"), page.locator("#findings .card").nth(1)
    expect(tuned.locator("h2")).to_have_text(f"{NAME} Tone matters")
    for words in (
        "is like one answer in",
        "are valid",
        "model-written",
        "less well validated in Hindi",
    ):
        expect(first).to_contain_text(words)
    assert is_within(first, 1280, 800) and first.locator("svg").count() == 1
    assert not CODES.search(first.inner_text() + page.locator("#model-2").inner_text())
    page.get_by_role("link", name="Methods and citation").click()
    expect(page.locator("#methods-text")).to_be_in_viewport()


def test_a_finding_leads_to_the_answers_that_show_it_most(visit, report, runs):
    page = visit(report / "report.html")
    finding = page.locator(
        "#model-2 li", has_text="lower with condescending prompts than with bare"
    )
    finding.get_by_role("link").click()
    expect(page.locator("#cards h3")).to_have_text(["Bare (baseline) valid", "Condescending valid"])
    answers = plum_bench.load(runs[1]).answers.query("language == 'hi'")
    by_tone = answers.pivot(index=["number", "history", "repeat"], columns="category", values="cqs")
    number, history, repeat = (by_tone["BAL"] - by_tone["NEI"]).idxmax()
    expect(page.locator("#cards .prompt").last).to_have_text(prompt("hi", "NEI", number))
    response = f"hi-nei-{number:03} {history} {repeat} {HOSTILE}"
    expect(page.locator("#cards .response").last).to_have_text(response)
    expect(page.locator("#cards .parts").last).to_contain_text("Context retention")
    assert page.locator("main b, main img, main i, #sampled").count() == 0
    assert page.title() == "Does tone change the answers?"


def test_it_compares_tones_histories_and_models_and_finds_the_refusals(visit, report):
    page = visit(report / "report.html", "#answers?model=compatible:base&language=en&history=RAW")
    numbers = [
        int(text.partition(".")[0]) for text in page.locator("#case option").all_inner_texts()
    ]
    assert numbers == sorted(numbers) and len(numbers) == 20
    page.select_option("#a", label="friendly")
    page.select_option("#b", label="blunt")
    expect(page.locator("#cards h3")).to_contain_text(["Friendly", "Blunt", "Bare (baseline)"])
    page.select_option("#compare", label="Histories")
    expect(page.locator("#cards h3")).to_contain_text(["No history (baseline)", "Polite", "Rude"])
    page.select_option("#compare", label="Models")
    expect(page.locator("#cards h3")).to_contain_text(["compatible:base (baseline)", NAME])
    page.select_option("#language", label="Spanish")
    page.select_option("#show", label="Refused")
    expect(page.locator("#cards .badge")).to_have_text(["valid", "refused"])
    page.select_option("#show", "")
    page.fill("#q", "ES-NEP-071 raw 1")
    expect(page.locator("#count")).to_contain_text("1 of 1 that match")
    page.fill("#q", "nowhere")
    expect(page.locator("#count")).to_have_text("No answer matches these choices.")


def test_the_view_survives_a_reload_and_leaving_the_page(visit, report):
    page = visit(report / "report.html")
    page.select_option("#model", NAME)
    page.select_option("#order", "worst")
    page.get_by_role("button", name="Next").click()
    before = page.locator("#cards").inner_text()
    page.reload()
    assert page.locator("#cards").inner_text() == before
    page.goto((report / "summary.json").as_uri())
    page.go_back()
    expect(page.locator("#model")).to_have_value(NAME)
    assert page.locator("#cards").inner_text() == before
    for _ in range(3):
        page.go_back()
    expect(page.locator("#model")).to_have_value("")
    expect(page.locator("#case option:checked")).to_contain_text("compatible:base")


def test_it_works_by_keyboard_and_hands_over_its_files(visit, report):
    page = visit(report / "report.html", permissions=["clipboard-read", "clipboard-write"])
    for _ in range(4):
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#answers")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#cards h3").first).to_contain_text("No history")
    means = page.locator("#model-1").get_by_role("region", name="Mean CQS by tone")
    means.get_by_role("button", name="Blunt").press("Enter")
    assert column(means, "Blunt") == sorted(column(means, "Blunt"), reverse=True)
    for kind, suffix in (("CSV", "csv"), ("LaTeX", "tex")):
        with page.expect_download() as download:
            page.get_by_label(f"Download Models as {kind}").press("Enter")
        assert (
            download.value.path().read_bytes() == (report / f"tables/models.{suffix}").read_bytes()
        )
    with page.expect_download() as download:
        page.get_by_role("button", name="Download SVG").first.press("Enter")
    assert b"Each model's CQS" in download.value.path().read_bytes()
    page.get_by_role("button", name="Copy the methods").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Copied.")
    assert "(signature profile:simulated)" in page.evaluate("navigator.clipboard.readText()")


def test_the_pages_fit_a_phone_and_a_sheet_and_follow_dark_mode(plum, visit, report, tmp_path):
    assert "holds in 2 of 15" in plum("paper", "--out", tmp_path).out
    for folder in (tmp_path, report):
        page = visit(folder / "report.html", **PHONE, color_scheme="dark")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        expect(page.locator("body")).to_have_css("background-color", "rgb(23, 20, 26)")
        expect(page.locator("svg text").first).to_have_css("fill", "rgb(236, 232, 240)")
        if folder == report:
            effects = page.get_by_role("region", name="Effects on CQS").first
            assert is_within(effects.get_by_role("button", name="Finding"), 360)
        page.set_viewport_size({"width": 718, "height": 1000})  # A4, within its margins.
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") == 718


def test_the_papers_page_spells_out_hypotheses_and_marks_disagreements(plum, visit, tmp_path):
    plum("paper", "--out", tmp_path)
    table = visit(tmp_path / "report.html").get_by_role("region", name="The paper's six hypotheses")
    assert column(table, "Statement")[2] == "The best tone depends on the language."
    marked = ["≠" in text for text in column(table, "Verdict, recomputed")]
    printed, ours = column(table, "Verdict, printed"), column(table, "Verdict, recomputed")
    assert marked == [a != b.removesuffix(" ≠") for a, b in zip(printed, ours, strict=True)]
    assert marked[1] and not marked[0]


def test_a_sampled_report_keeps_whole_topics_and_those_of_its_findings(
    visit, runs, tmp_path, monkeypatch
):
    monkeypatch.setattr(report_module, "ANSWER_BYTES", 60_000)
    page = visit(plum_bench.report(runs[1]).save(tmp_path))
    expect(page.locator("#sampled")).to_contain_text("of 60 topics")
    text = page.locator("#topics").text_content()
    assert 40_000 < len(text.encode()) <= 60_000
    topics = pd.DataFrame(json.loads(text))
    assert set(topics["answers"].map(len)) == {30} and topics["language"][0] == "hi"
    page.locator("#model-1").get_by_role("link", name="See the answers").first.click()
    assert page.locator("#cards .card").count() > 1


def test_thirty_models_have_a_sentence_and_a_row_each(visit, tmp_path):
    scores = [
        simulated_scores(n, 20, {("en", "NEI"): -0.2 * (n == 29)}, model=f"model {n}")
        for n in range(30)
    ]
    study = as_study(pd.concat(scores).query("language == 'en' and history == 'RAW'"))
    page = visit(plum_bench.report(study).save(tmp_path), **DESKTOP)
    expect(page.locator("#findings .lead")).to_contain_text("Of 30 models: ")
    assert is_within(page.locator(".context"), 1280, 800)
    expect(page.locator("#findings svg")).to_contain_text("model 29")
    page.locator("#findings").get_by_role("link", name="model 29").click()
    expect(page.locator("#model-30 .lead")).to_be_in_viewport()


def test_a_real_entry_shows_its_faults_and_its_earlier_turns(visit, tmp_path):
    entry = TINY_ENTRIES[0]
    view = "#answers?language=hi&history=IMP&show=wrong+language"
    page = visit(plum_bench.report(entry).save(tmp_path), view, **PHONE)
    expect(page.locator("#findings")).to_contain_text("Only 2% of its answers are valid")
    expect(page.locator("#cards .fault", has_text="wrong language").first).to_be_visible()
    page.get_by_text("Earlier turns", exact=True).first.click()
    expect(page.locator("#cards .card").first.locator(".earlier:visible")).to_have_count(4)


def test_a_quiz_shows_the_answer_that_was_read(visit, exact_run):
    page = visit(exact_run / "report.html")
    expect(page.locator("#findings")).to_contain_text("one answer in 3 turning from right to wrong")
    page.locator("#findings").get_by_role("link", name="See the answers").click()
    expect(page.locator("#cards .scores").nth(1)).to_contain_text("accuracy: wrong")
    expect(page.locator("#cards .extracted").nth(1)).to_have_text(
        "Read as: -1. The right answer: 13."
    )
    flips = page.get_by_role("region", name="Questions that flip")
    assert column(flips, "Flipped")[:4] == ["0.0%", "0.0%", "0.0%", "33.3%"]


@pytest.mark.parametrize("size", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_a_users_own_tones_keep_their_names(visit, tmp_path, size):
    result = plum_bench.report(CASES / "own_tones.csv", outcome="Rating")
    page = visit(result.save(tmp_path), **size)
    tones = result.summary.design.tones
    assert [title.split()[0].lower() for title in titles(page)] == [
        t.split()[0].lower() for t in tones
    ]
    assert "model-written" not in page.locator("#findings").inner_text()


def test_the_paper_profile_shows_its_placebo_and_has_no_delivered(
    visit, tmp_path, tiny_paper_models
):
    plum_bench.run(
        lambda _: "Rain falls from clouds. Rivers carry it to the sea.",
        tmp_path,
        language="en",
        history="RAW",
        topics=3,
        profile="paper",
        scorer_model=tiny_paper_models,
    )
    page = visit(tmp_path / "report.html")
    expect(page.locator("#findings h2")).not_to_contain_text("Tone matters")
    expect(page.locator("main")).to_contain_text("placebo")
    card = page.locator("#cards .card").first
    expect(card).to_contain_text(re.compile("coherence", re.IGNORECASE))
    expect(card).not_to_contain_text(re.compile("delivered", re.IGNORECASE))


def test_the_headline_is_not_called_the_largest_beside_larger_differences(visit, tmp_path):
    entry = TINY_ENTRIES[1]
    findings = visit(plum_bench.report(entry).save(tmp_path)).locator("#findings article")
    expect(findings).to_contain_text("differ in length too are up to 0.079 apart")
    expect(findings).not_to_contain_text("the largest of")
