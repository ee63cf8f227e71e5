"""PLUM replaces or deletes only what it can tell that it wrote."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from plum_bench.hub.results import FolderResults
from plum_bench.hub.submit import Submission
from plum_bench.sources.entry.reading import read_entry_folder
from tests.helpers import ONE, RELEASED, contents

RUN, ENTRY = RELEASED / "scored-run", next(RELEASED.glob("results/*/"))
REPORT_FILES = ["summary.json", "report.html", "tables/anova.tex", "figures/figure1-RAW.svg"]
COMMANDS = {
    "report": (["report", RELEASED / "scored.csv", "--out"], REPORT_FILES),
    "paper": (["paper", "--out"], [*REPORT_FILES, "anova.csv"]),
    "site": (
        ["leaderboard", RELEASED / "results", "--out"],
        ["index.html", "paper.html", f"reports/{ENTRY.name}.html"],
    ),
    "export": (["export"], ["plum/data/hi-bal.jsonl", "plum/README.md", "plum_cqs/index.html"]),
}


def put(path, text="Mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("command", "name"),
    [(command, name) for command, names in COMMANDS.values() for name in names],
)
def test_a_file_in_the_way_stops_the_command_before_it_writes(plum, tmp_path, command, name):
    put(tmp_path / name)
    result = plum(*command, tmp_path)
    assert (result.code, contents(tmp_path)) == (1, {name: b"Mine"})
    assert str(tmp_path / name) in result.err


@pytest.mark.parametrize("name", COMMANDS)
def test_its_own_output_is_replaced_until_it_is_edited(plum, tmp_path, name):
    command, (edited, *_) = COMMANDS[name]
    out = shutil.copytree(RELEASED / name, tmp_path / name)
    others = [
        "figures/effects-of-tone.svg",
        "tables/mine.csv",
        "reports/a.html",
        "plum/data/a.jsonl",
    ]
    for other in others:
        put(out / other, "Mine, with a link to ../index.html")
    assert plum(*command, out).code == plum(*command, out).code == 0
    assert set(others) < contents(out).keys()
    with (out / edited).open("a") as file:
        file.write("\n")
    before = contents(out)
    assert edited in plum(*command, out).err
    assert contents(out) == before


def test_an_edited_table_of_the_first_release_is_kept(plum, tmp_path):
    out = shutil.copytree(RELEASED / "paper", tmp_path / "paper")
    table = out / "tables" / "anova.tex"
    table.write_text(f"\\caption{{Mine}}\n{table.read_text()}")
    assert "anova.tex" in plum("paper", "--out", out).err


@pytest.mark.parametrize("name", [*REPORT_FILES, "scores.csv", "set_aside.jsonl", "tables"])
def test_a_run_stops_before_any_request(run, server, out, name):
    put(out / name)
    assert name in run(*ONE).err
    assert (server.calls, contents(out)) == ([], {name: b"Mine"})


def test_notes_in_a_runs_scores_are_kept(run, out):
    run(*ONE)
    put(out / "scores.csv", (out / "scores.csv").read_text().replace("model,", "notes,", 1))
    assert "scores.csv" in run(*ONE).err
    assert (out / "scores.csv").read_text().startswith("notes,")


def test_scores_replace_only_an_unchanged_scored_file(plum, tmp_path):
    folder = shutil.copytree(RUN, tmp_path / "run")
    scored = shutil.copy(RELEASED / "scored.csv", folder)
    first, *rows = (RELEASED / "scored.csv").read_bytes().split(b"\r\n")[:-1]
    labelled = [first + b",rating", *(row + b",5" for row in rows)]
    (folder / "rated.csv").write_bytes(b"\r\n".join(labelled))
    before, command = contents(folder), ["score", RELEASED / "answers.csv", "--out"]
    for name in ("responses.jsonl", "scores.csv", "summary.json", "rated.csv"):
        assert f"{name} is not a scored file" in plum(*command, folder / name).err
    assert contents(folder) == before
    assert plum(*command, scored).code == plum(*command, scored).code == 0
    put(folder / "scored.csv", (folder / "scored.csv").read_text().replace(",ok,", ",checked,"))
    assert plum(*command, scored).code == 1


def test_a_report_does_not_go_into_an_entry(plum, tmp_path):
    entry = shutil.copytree(ENTRY, tmp_path / ENTRY.name)
    assert "summary.json" in plum("report", entry, "--out", entry).err
    assert contents(entry) == contents(ENTRY)


def test_submissions_at_one_time_each_leave_a_whole_entry(stored_entry, tmp_path):
    put(tmp_path / ".draft" / "notes.txt")
    (tmp_path / ENTRY.name).mkdir()
    submissions = [Submission(source, None, None) for source in (ENTRY, stored_entry)] * 4
    with ThreadPoolExecutor(len(submissions)) as threads:
        list(threads.map(lambda one: one.send(FolderResults(tmp_path)), submissions))
    assert {path.name for path in tmp_path.iterdir()} == {".draft", ENTRY.name, stored_entry.name}
    for source in (ENTRY, stored_entry):
        assert read_entry_folder(tmp_path / source.name).hash == read_entry_folder(source).hash


def test_what_has_an_entrys_name_or_its_records_is_kept(plum, entry, tmp_path):
    put(tmp_path / "other" / entry.name / "notes.txt")
    assert "is in the way" in plum("submit", entry, "--repo", tmp_path / "other").err
    put(record := entry.with_name(f"{entry.name}.verified.json"))
    assert record.name in plum("verify", entry, "--record").err
    assert record.read_text() == "Mine"
