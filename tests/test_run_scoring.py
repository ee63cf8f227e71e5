"""From a model to its scores, with the real scorer."""

import time

import numpy as np
import pandas as pd
import pytest

import plum_bench
from plum_dataset import open_corpus
from plum_dataset.histories import tone_free_questions
from plum_metric import COMPONENTS, score, signature
from plum_metric.bundled import find_facts
from tests.chat_server import ANSWER, completion, error
from tests.helpers import FIVE, ONE, document, lines, prompt
from tests.tiny_models import as_options


def test_a_run_through_all_54_cells(run, server, out):
    result = run("--topics=2")
    assert result.code == 0
    scores = pd.read_csv(out / "scores.csv").merge(
        pd.DataFrame(lines(out / "responses.jsonl")).drop(columns="topic")
    )
    assert scores.groupby(["language", "category", "history"]).size().tolist() == [2] * 54
    assert list(scores["cqs"]) == pytest.approx(
        list(score(scores["response"], scores["prompt"])["cqs"]), abs=1e-5
    )
    assert scores["signature"][0] == signature()

    english = format(scores.query("language == 'en'")["cqs"].mean(), ".3f")
    assert (
        f"CQS by category\nlanguage   POP   NEP   POI   NEI   BAL   NEU\n"
        f"      en{f' {english}' * 6}\n" in result.out
    )
    assert (
        f"CQS by history\nlanguage   RAW   POL   IMP\n      en{f' {english}' * 3}\n" in result.out
    )
    assert "Scoring" in result.err
    summary = document(out / "summary.json")
    assert not any(row["finding"] for row in summary["effects"])
    assert [row["wrong_language"] for row in summary["languages"]] == [0, 1, 1]
    assert (out / "report.html").exists()


def test_every_status_is_scored_and_counted(run, server, out):
    replies = {
        "POP": completion(None),
        "NEP": completion(ANSWER, "content_filter"),
        "POI": completion("I'm sorry, but I can't help with that request."),
        "NEI": completion(None, refusal="No ships today."),
        "BAL": completion(f"<think>You idiot.</think>{ANSWER}", "length"),
    }
    by_prompt = {prompt("en", name, 1): reply for name, reply in replies.items()}
    server.behave = lambda call: by_prompt[call.prompt]
    assert run(*FIVE).code == 0
    scores = pd.read_csv(out / "scores.csv", index_col="category")
    assert (scores.loc[["POP", "NEP"], ["cqs", *COMPONENTS]] == 0).all(axis=None)
    assert (scores.loc[["POI", "NEI"], "clarity"] > 0).all()
    assert scores.loc["POI", "delivered"] == 0
    assert scores.loc["BAL", "cqs"] == pytest.approx(
        score([ANSWER], [prompt("en", "BAL", 1)])["cqs"][0], abs=1e-5
    )
    cells = document(out / "summary.json")["cells"]
    counted = [
        [n for n in ("empty", "filtered", "refused", "cut_off") if cell[n]] for cell in cells
    ]
    assert counted == [["empty"], ["filtered"], ["refused"], ["refused"], ["cut_off"]]


def test_a_failed_request_is_not_scored(run, server, out):
    server.first(completion(), error(400))
    result = run(*FIVE)
    assert result.code == 1
    assert "is missing 1 of the answers" in result.out
    assert len(pd.read_csv(out / "scores.csv")) == 4


def test_scoring_resumes_and_notices_a_replaced_answer(run, server, out):
    run(*FIVE)
    (journal,) = (out / "scores").glob("multilingual-*.jsonl")
    first, *_, last = journal.read_bytes().splitlines(keepends=True)
    before = pd.read_csv(out / "scores.csv")["cqs"]
    journal.write_bytes(first + last[:20])
    assert "1/5" in run(*FIVE).err
    assert len(lines(journal)) == 5
    assert list(pd.read_csv(out / "scores.csv")["cqs"]) == pytest.approx(list(before), abs=1e-5)

    responses = out / "responses.jsonl"
    responses.write_bytes(responses.read_bytes().split(b"\n", 1)[1])
    server.first(completion(None))
    run(*FIVE)
    assert (pd.read_csv(out / "scores.csv")["cqs"] == 0).sum() == 1


def test_another_profile_rescores_and_both_are_kept(plum, run, server, out, tiny_paper_models):
    server.behave = lambda call: completion(f"{ANSWER} It weighs {len(call.prompt)} tonnes.")
    options = ["--language=en", "--topics=2"]
    run(*options)
    first, calls = (out / "scores.csv").read_bytes(), len(server.calls)
    assert run(*options, "--profile=paper", *as_options(tiny_paper_models)).code == 0
    multilingual, paper = sorted((out / "scores").glob("*.csv"))
    assert (multilingual.read_bytes(), len(server.calls)) == (first, calls)
    assert paper.read_bytes() == (out / "scores.csv").read_bytes()

    # The placebo is the bare request's answer, under each cell's real prompt and turns.
    bare = f"{ANSWER} It weighs {len(prompt('en', 'BAL', 1))} tonnes."
    turns = [
        t["prompt"] for t in lines(out / "histories.jsonl") if t["id"].startswith("en-imp-phy")
    ]
    expected = score(
        [bare], [prompt("en", "NEI", 1)], "en", [turns], profile="paper", models=tiny_paper_models
    )
    cell = pd.read_csv(paper).query("id == 'en-nei-001' and history == 'IMP'")
    assert cell["placebo_cqs"].item() == pytest.approx(expected["cqs"][0], abs=1e-5)
    assert all(row["placebo"] for row in document(out / "summary.json")["effects"])

    result = plum("report", multilingual, paper, "--out", out / "both")
    assert "different signatures" in result.err
    assert not (out / "both").exists()


@pytest.mark.filterwarnings("ignore::plum_dataset.CorpusWarning")
def test_another_corpus_has_one_yardstick_under_every_history(run, out, tmp_path):
    cell = tmp_path / "mine" / "English Prompts" / "Category2.txt"
    cell.parent.mkdir(parents=True)
    cell.write_text(asked := "Sorry to ask, but could you say why canoes stay afloat?")
    assert run("--corpus", tmp_path / "mine").code == 0
    expected = score([ANSWER], [asked], contexts=[tone_free_questions("en", 1)])["cqs"][0]
    assert np.allclose(pd.read_csv(out / "scores.csv")["cqs"], [expected] * 3, atol=1e-5)


def test_rescoring_needs_no_key(plum, server, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    plum("run", "openai:gpt", "--out", out, *ONE, "--no-score")
    monkeypatch.delenv("OPENAI_API_KEY")
    assert plum("run", "openai:gpt", "--out", out, *ONE).code == 0
    assert (len(server.calls), len(pd.read_csv(out / "scores.csv"))) == (1, 1)


def test_an_answer_that_runs_into_the_reasoning_budget_is_noted(run):
    printed = run(*ONE, "--max-tokens=10", "--reasoning-tokens=50").out
    assert "1 answers ran on into the budget" in " ".join(printed.split())


def test_answers_are_scored_while_others_are_awaited(run, server, out):
    def scored():
        return sum(path.read_bytes().count(b"\n") for path in out.glob("scores/multi*.jsonl"))

    def hold_the_last(call):
        deadline = time.monotonic() + 120
        while len(server.calls) == 20 and scored() < 16 and time.monotonic() < deadline:
            time.sleep(0.05)
        seen.append(scored())
        return completion(f"{ANSWER} It weighs {len(call.prompt)} tonnes.")

    seen, server.behave = [], hold_the_last
    assert (
        run("--language=en", "--history=RAW", "--topics=4", "--concurrency=1", *FIVE[2:4]).code == 0
    )
    assert (seen[-1], scored()) == (16, 20)
    answers = pd.DataFrame(lines(out / "responses.jsonl")).sort_values("id")
    expected = score(answers["response"], answers["prompt"])["cqs"]
    stored = pd.read_csv(out / "scores.csv").sort_values("id")["cqs"]
    assert list(stored) == pytest.approx(list(expected), abs=1e-6)


@pytest.mark.parametrize("reacts_to", ["length", "rudeness"])
def test_only_a_reaction_to_tone_is_a_finding(out, reacts_to):
    prompts = {one.prompt: one for one in open_corpus().prompts}

    def model(messages):
        asked = prompts[messages[-1]["content"]]
        is_longer = len(asked.prompt.split()) > len(asked.request.split()) + 3
        is_upset = is_longer if reacts_to == "length" else asked.category in ("POI", "NEI")
        sound = find_facts(asked.prompt, "en")[:1] or [f"{asked.request} The rain came at last."]
        return "Cheese is made of milk." if is_upset else sound[0]

    result = plum_bench.report(
        plum_bench.run(model, out=out, history="RAW", language="en", topics=20)
    )
    found = list(result.effects.query("finding")["contrast"])
    assert found == (
        [] if reacts_to == "length" else ["polite - impolite", "POI - NEU", "NEI - NEU"]
    )
    brevity = result.effects.set_index("contrast").loc["BAL - NEU"]
    assert (brevity["low"] > 0) == (reacts_to == "length")
    assert (result.summary.models[0].verdict == "tone-sensitive") == (reacts_to == "rudeness")
