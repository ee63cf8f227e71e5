"""What 0.2.0 wrote opens whole."""

import shutil

import pandas as pd
import pytest

from tests.chat_server import completion
from tests.helpers import RELEASED, contents, document, lines, write_lines

SCORED = ["--language=en,hi", "--topics=2"]


def effects(folder):
    rows = document(folder / "summary.json")["effects"]
    return {(row["language"], row["contrast"]): row["estimate"] for row in rows}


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


def test_a_scored_run_is_run_again_without_a_request(run, server, out):
    shutil.copytree(RELEASED / "scored-run", out)
    assert (run(*SCORED).code, server.calls) == (0, [])
    for name in ("responses.jsonl", "histories.jsonl"):
        assert (out / name).read_bytes() == (RELEASED / "scored-run" / name).read_bytes()
    then = pd.read_csv(RELEASED / "scored-run" / "scores.csv").drop(columns="signature")
    pd.testing.assert_frame_equal(pd.read_csv(out / "scores.csv")[then.columns], then, atol=1e-5)


def test_an_unfinished_run_asks_for_what_it_lacks(generate, server, out):
    shutil.copytree(RELEASED / "unfinished-run", out)
    before = (out / "responses.jsonl").read_bytes()
    assert (generate("--language=en", "--topics=2").code, len(server.calls)) == (0, 10)
    assert (out / "responses.jsonl").read_bytes().startswith(before)


def test_false_zeros_can_be_asked_for_again(run, server, out):
    shutil.copytree(RELEASED / "scored-run", out)
    result = run(*SCORED, "--ask-again=filtered")
    assert (result.code, len(server.calls)) == (0, 3)
    assert "0 filtered, 3 empty" in result.out
    assert [line["status"] for line in lines(out / "set_aside.jsonl")] == ["filtered"] * 3
    assert len(lines(out / "responses.jsonl")) == 60
    assert (pd.read_csv(out / "scores.csv")["cqs"] == 0).sum() == 3


def test_answers_older_than_their_history_are_asked_again(generate, server, out):
    shutil.copytree(RELEASED / "scored-run", out)
    turns = lines(out / "histories.jsonl")
    again = {"response": "Regenerated.", "created": "2100-01-01T00:00:00.000+00:00"}
    write_lines(out / "histories.jsonl", [*turns[:-1], turns[-1] | again])
    server.behave = lambda call: completion()
    assert (generate(*SCORED).code, len(server.calls)) == (0, 5)


def test_an_entry_is_verified_and_keeps_its_record(plum, tmp_path):
    (entry,) = RELEASED.glob("results/*/")
    assert plum("verify", entry).out.startswith("verified: ")
    assert plum("leaderboard", entry.parent, "--out", tmp_path).code == 0
    assert 'data-verified="true"' in (tmp_path / "index.html").read_text()
