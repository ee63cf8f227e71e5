"""`plum report`, and the files that it writes."""

import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest

from scripts.simulation import simulated_scores, write_run
from tests.helpers import NAME, document


def test_tables_figures_and_summary_hold_the_same_numbers(report):
    effects = pd.DataFrame(document(report / "summary.json")["effects"])
    pd.testing.assert_frame_equal(pd.read_csv(report / "tables" / "effects.csv"), effects)
    estimate, low, high = effects.loc[0, ["estimate", "low", "high"]]
    latex = (report / "tables" / "effects.tex").read_text(encoding="utf-8")
    assert f"& English & polite $-$ rude & {estimate:+.4f} ({low:.4f} to {high:.4f}) &" in latex
    assert r"$<$i$>$tuned$<$/i$>$\_100\%" in latex
    assert f">{estimate:+.4f} <small>" in (report / "report.html").read_text(encoding="utf-8")
    heatmap = ElementTree.parse(report / "figures" / "cells-1-en.svg").getroot()
    assert f"{document(report / 'summary.json')['cells'][0]['cqs']:.3f}" in heatmap.itertext()


def test_each_file_can_be_read_apart_from_the_page(report):
    for path in report.glob("tables/*.tex"):
        for part in path.read_text(encoding="utf-8").split(r"\begin{table}")[1:]:
            assert r"\caption{" in part and r"\linewidth" in part and part.count("\n") < 50
    for path in report.glob("figures/*.svg"):
        title, description, *_ = figure = ElementTree.parse(path).getroot()
        assert figure.get("role") == "img" and title.text and "0." in description.text
    words = " ".join(
        ElementTree.parse(report / "figures" / "effects-2-hi.svg").getroot().itertext()
    )
    assert f"{NAME}, Hindi" in words and "Filled: a finding" in words


def test_a_copy_without_its_hidden_files_is_still_plums(plum, runs, report, tmp_path):
    shutil.copytree(report, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    edited = tmp_path / "tables" / "effects.tex"
    edited.write_bytes((original := edited.read_bytes()).replace(b"Effects", b"Mine"))
    assert "effects.tex is not" in plum("report", runs[0], "--out", tmp_path).err
    edited.write_bytes(original)
    assert plum("report", runs[0], "--out", tmp_path).code == 0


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
