"""What 0.2.0 wrote opens whole."""

import dataclasses
import shutil

import pandas as pd
import pytest

import plum_bench
from plum_bench.sources import questions
from plum_bench.study import plan
from plum_dataset import Corpus, Prompt
from plum_dataset.histories import Turn, turns_before
from plum_metric import signature
from tests.chat_server import error
from tests.helpers import RELEASED, contents, document, effects, lines, write_lines


@pytest.mark.parametrize(
    ("source", "report"), [("scored-run", "scored-run"), ("scored.csv", "report")]
)
def test_a_report_has_the_figures_that_it_had(plum, tmp_path, source, report):
    before = contents(RELEASED)
    assert plum("report", RELEASED / source, "--out", tmp_path).code == 0
    then = effects(RELEASED / report)
    assert {pair: effects(tmp_path)[pair] for pair in then} == pytest.approx(then, abs=1e-9)
    (now,), (then,) = (
        document(f / "summary.json")["models"] for f in (tmp_path, RELEASED / report)
    )
    assert (now["answers"], now["cqs"]) == (then["answers"], pytest.approx(then["cqs"]))
    assert contents(RELEASED) == before


def released_corpus(run):
    """The prompts of a run as they were asked, in place of today's."""
    fields = [field.name for field in dataclasses.fields(Prompt)]
    asked = {
        line["id"]: Prompt(**{name: line[name] for name in fields if name in line})
        for line in lines(run / "responses.jsonl")
    }
    return Corpus("parallel", tuple(asked.values()))


@pytest.fixture
def as_released(monkeypatch, out):
    """A copy of the scored run, with the corpus and the histories that it was asked."""
    shutil.copytree(RELEASED / "scored-run", out)
    fields = [field.name for field in dataclasses.fields(Turn)]
    turns = {one["id"]: Turn(*map(one.get, fields)) for one in lines(out / "histories.jsonl")}
    corpus = released_corpus(out)
    monkeypatch.setattr(questions, "open_corpus", lambda *_: corpus)
    monkeypatch.setattr(plan, "turns_before", lambda *at: [turns[t.id] for t in turns_before(*at)])


def test_a_scored_run_is_run_again_without_a_request(as_released, run, server, out):
    assert (run().code, server.calls) == (0, [])
    for name in ("responses.jsonl", "histories.jsonl"):
        assert (out / name).read_bytes() == (RELEASED / "scored-run" / name).read_bytes()


def test_a_run_is_rescored_though_the_corpus_has_moved_on(plum, out):
    shutil.copytree(RELEASED / "scored-run", out)
    assert plum("rescore", out).code == 0
    now, then = (pd.read_csv(folder / "scores.csv") for folder in (out, RELEASED / "scored-run"))
    same = ["id", "history", "status", "words", "wrong_language"]
    pd.testing.assert_frame_equal(now[same], then[same], atol=1e-5)
    assert set(now["signature"]) == {signature()}


def test_an_unfinished_run_keeps_what_is_unchanged_and_loses_nothing(generate, server, out):
    shutil.copytree(RELEASED / "unfinished-run", out)
    before = lines(out / "responses.jsonl")
    kept = [one for one in before if (one["category"], one["history"]) == ("BAL", "RAW")]
    result = generate("--language=en", "--topics=2")
    assert (result.code, "must be asked for again" in result.err, len(kept) > 0) == (0, True, True)
    assert {one["prompt"] for one in kept}.isdisjoint(
        call.prompt for call in server.calls if len(call.body["messages"]) == 1
    )
    stored = lines(out / "responses.jsonl") + lines(out / "set_aside.jsonl")
    assert {(one["id"], one["created"]) for one in before} <= {
        (s["id"], s["created"]) for s in stored
    }
    assert len(lines(out / "responses.jsonl")) == 36


def test_nothing_leaves_a_run_until_a_new_reply_has_come(generate, server, out):
    shutil.copytree(RELEASED / "unfinished-run", out)
    for fault in (error(401), error(400)):
        server.behave = lambda call, fault=fault: fault
        assert "35 of 36 answers are missing" in generate("--language=en", "--topics=2").err
        assert lines(out / "responses.jsonl") == lines(RELEASED / "unfinished-run/responses.jsonl")


def test_false_zeros_can_be_asked_for_again(as_released, run, server, out):
    result = run("--ask-again=filtered")
    assert (result.code, len(server.calls)) == (0, 3)
    assert ", 3 empty" in result.out
    assert [line["status"] for line in lines(out / "set_aside.jsonl")] == ["filtered"] * 3
    assert len(lines(out / "responses.jsonl")) == 60
    assert (pd.read_csv(out / "scores.csv")["words"] == 0).sum() == 3


def test_a_replaced_answer_does_not_keep_its_score(as_released, generate, out):
    generate("--ask-again=filtered")
    assert list(plum_bench.load(out).answers.query("cqs != cqs")["id"]) == ["hi-nei-001"] * 3
    assert plum_bench.rescore(out).answers["cqs"].count() == 60


def test_answers_older_than_their_history_are_asked_again(as_released, generate, server, out):
    turns = lines(out / "histories.jsonl")
    again = {"response": "Regenerated.", "created": "2100-01-01T00:00:00.000+00:00"}
    write_lines(out / "histories.jsonl", [*turns[:-1], turns[-1] | again])
    assert (generate().code, len(server.calls)) == (0, 5)


def test_an_entry_keeps_its_record_and_can_be_rescored(plum, tmp_path):
    results = shutil.copytree(RELEASED / "results", tmp_path / "results")
    (old,) = results.glob("*/")
    assert "--rescore" in plum("verify", old).out
    assert "1 entry, 0 skipped" in plum("leaderboard", results, "--out", tmp_path).out
    assert 'data-verified="true"' in (tmp_path / "index.html").read_text()
    assert (
        "2 entries, 0 skipped" in plum("leaderboard", results, "--out", tmp_path, "--rescore").out
    )
    (new,) = set(results.glob("*/")) - {old}
    assert plum("verify", new).out.startswith("verified: ")
    assert len(plum_bench.load(new).answers) == len(plum_bench.load(old).answers) == 4500
