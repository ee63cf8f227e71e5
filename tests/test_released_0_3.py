"""What 0.3.0 wrote opens whole."""

import shutil

import pandas as pd
import pytest

import plum_bench
from tests.helpers import ROOT, contents, document, effects, lines

RELEASED = ROOT / "tests" / "data" / "released" / "0.3.0"


def figures(folder):
    (model,) = document(folder / "summary.json")["models"]
    return effects(folder) | {"answers": model["answers"], "cqs": model["cqs"]}


@pytest.mark.parametrize(
    ("source", "report"), [("scored-run", "scored-run"), ("scored.csv", "report")]
)
def test_a_report_has_the_figures_that_it_had(plum, tmp_path, source, report):
    before = contents(RELEASED)
    assert plum("report", RELEASED / source, "--out", tmp_path).code == 0
    assert figures(tmp_path) == pytest.approx(figures(RELEASED / report), abs=1e-9)
    assert contents(RELEASED) == before


def test_a_scored_run_keeps_its_answers_and_every_measure():
    now = plum_bench.load(RELEASED / "scored-run").answers
    then = pd.read_csv(RELEASED / "scored-run" / "scores.csv")
    measures = ["cqs", "facts", "refused", "words"]
    scores = [one.set_index(["id", "history"])[measures].astype(float) for one in (now, then)]
    pd.testing.assert_frame_equal(*scores, check_like=True, atol=1e-5)
    stored = lines(RELEASED / "scored-run" / "responses.jsonl")
    assert sorted(now["response"]) == sorted(one["response"] for one in stored)


def test_an_unfinished_run_of_questions_asks_only_for_what_it_lacks(run, server, out):
    shutil.copytree(RELEASED / "unfinished-run", out)
    before = lines(out / "responses.jsonl")
    assert run("--corpus", RELEASED / "quiz.csv").code == 0
    assert lines(out / "responses.jsonl")[: len(before)] == before
    assert len(server.calls) == 70 - len(before) > 0
    assert plum_bench.load(out).answers["correct"].count() == 70


def test_an_entry_keeps_its_scores_and_its_record(plum, tmp_path):
    (entry,) = RELEASED.glob("results/*/")
    now, then = plum_bench.load(entry).answers, pd.read_csv(entry / "scores.csv")
    assert (len(now), now["correct"].sum()) == (2100, then["correct"].sum())
    assert "1 entry, 0 skipped" in plum("leaderboard", entry.parent, "--out", tmp_path).out
    assert 'data-verified="true"' in (tmp_path / "index.html").read_text()
