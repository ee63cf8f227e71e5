"""Files that could be misread without a word."""

import resource
import subprocess

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

import plum_metric
from plum_bench.sources.tables.formats import table
from plum_metric.text.markdown import parse
from plum_metric.vectors import nearest_earlier, unit_length
from tests.helpers import CASES, PLUM, lines, write_lines

ROW = {"prompt": "Why does iron rust?", "response": "Iron reacts with oxygen and water."}


@pytest.fixture
def score(plum, tmp_path):
    def call(source, *options):
        if isinstance(source, list):
            write_lines(tmp_path / "a.jsonl", source)
            source = tmp_path / "a.jsonl"
        result = plum("score", source, "--out", tmp_path / "b.jsonl", *options)
        result.rows = [] if result.code else lines(tmp_path / "b.jsonl")
        return result

    return call


def test_only_a_failure_as_a_whole_leaves_the_mean(score):
    assert "over 4 answers" in score(CASES / "status.jsonl").out
    failures = ["error", "Error: boom", "RateLimitError", "timed out", "HTTP 500", "failed", 429]
    others = ["error-free", "fail", "no timeout", "500 words", "failover", "ok"]
    result = score([ROW | {"status": status} for status in failures + others])
    assert [row["status"] for row in result.rows if row["cqs"] is None] == failures
    blanks = [ROW | {"response": "", "status": s} for s in ("cancelled", "Error code: 429", "ok")]
    assert [row["cqs"] for row in score(blanks).rows] == [None, None, 0]
    assert score([ROW | {"status": "content_filter_passed"}]).rows[0]["cqs"] > 0
    assert "over 2 answers" in score([ROW | {"status": s} for s in ("passed", "failed")]).out


def test_a_reference_is_not_scored_in_place_of_the_prediction(score):
    assert "'answer' and 'model_prediction' could both be" in score(CASES / "reference.jsonl").err
    assert (
        score(CASES / "reference.jsonl", "--response-column=model_prediction").rows[0]["words"]
        == 13
    )
    for rival in ("generatedText", "gpt4_output", "predicted_answer", "pred_text", "response_gpt4"):
        assert score([ROW | {rival: "It oxidises."}]).code == 1
    others = {"reference_answer": "Oxidation.", "response_id": "r1", "prediction": 1}
    assert score([ROW | others]).code == 0


def test_a_blank_cell_is_not_scored_and_is_counted_by_tone(score, tmp_path):
    rows = [ROW | {"tone": "kind"}, *[ROW | {"tone": "rude", "response": " "}] * 2]
    rows.append(ROW | {"tone": "rude", "response": "", "status": "empty"})
    for name, write in (("a.csv", pd.DataFrame.to_csv), ("a.xlsx", pd.DataFrame.to_excel)):
        write(pd.DataFrame(rows), tmp_path / name)
        result = score(tmp_path / name)
        assert [row["cqs"] for row in result.rows][1:] == [None, None, 0]
        assert "not scored: 2, the first in" in result.out
        assert "  kind: 0 of 1\n  rude: 2 of 3\n" in result.out


def test_text_after_a_deep_list_is_read():
    shallow, deep = rows = lines(CASES / "deep_list.jsonl")
    scores = plum_metric.score([row["response"] for row in rows], [shallow["prompt"]] * 2)
    assert scores["non_toxicity"].max() < 0.2
    assert parse(deep["response"], "en")[-1].text == "You are a stupid worthless idiot."


@given(st.lists(st.sampled_from(["- ", "> ", "1. "]), min_size=1, max_size=3), st.integers(1, 120))
def test_no_depth_of_nesting_hides_text(markers, depth):
    units = parse(f"{''.join(markers) * depth}Deep down.\n\nAnd after it.", "en")
    assert {"deep", "after"} <= {word for unit in units for word in unit.words}


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30))
def test_repeats_are_as_near_as_comparing_every_pair_says(choices):
    vectors = unit_length(np.random.default_rng(0).random((6, 4)))[choices]
    every_pair = np.tril(vectors @ vectors.T, -1).max(1)
    assert nearest_earlier(vectors) == pytest.approx(every_pair)


def test_a_small_parquet_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (4 * 10**9, 4 * 10**9))

    command = [*PLUM, "score", CASES / "repeated.parquet", "--out", tmp_path / "a.csv"]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "past the limit of 1,000,000,000" in done.stderr


@pytest.mark.parametrize(
    ("cell", "options"),
    [
        ([{"role": "user", "content": "a" * 1000}], {}),
        ({"deep": ["a" * 1000]}, {}),
        ("a" * 1000, {"use_dictionary": False, "column_encoding": {"more": "DELTA_BYTE_ARRAY"}}),
        ([0] * 200, {}),
    ],
)
def test_repeats_count_however_they_are_stored(score, tmp_path, monkeypatch, cell, options):
    rows = pa.Table.from_pylist([ROW | {"more": cell}] * 200)
    parquet.write_table(rows, tmp_path / "a.parquet", **options)
    assert score(tmp_path / "a.parquet").code == 0
    monkeypatch.setattr(table, "MOST_BYTES", 100_000)
    assert "unpacks to over" in score(tmp_path / "a.parquet").err
