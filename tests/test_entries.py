"""`plum submit` into a folder, and `plum verify`."""

import gzip
import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import yaml
from huggingface_hub import parse_eval_result_entries
from hypothesis import given, settings
from hypothesis import strategies as st

from plum_bench.hub.results import FolderResults
from plum_bench.measures.cqs import Cqs
from plum_bench.sources.entry import format as entry_format
from plum_bench.sources.entry.reading import read_entry, read_entry_folder
from plum_dataset import PlumError
from tests.entries import KEY, ROW, forge, raise_one_score
from tests.helpers import FIVE, ROOT, document, lines
from tests.tiny_models import as_options


@pytest.fixture
def own_run(whole_run, tmp_path):
    return shutil.copytree(whole_run, tmp_path / "own")


def edit_json(path, **fields):
    path.write_text(json.dumps(document(path) | fields), encoding="utf-8")


def edit_packed(path, change):
    path.write_bytes(gzip.compress(change(gzip.decompress(path.read_bytes()))))


def public_text(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    packed = {path: path.read_bytes() for path in files}
    return b"".join(
        gzip.decompress(d) if p.suffix == ".gz" else d for p, d in packed.items()
    ).decode()


def test_an_entry_holds_the_runs_scores_and_reports_alike(plum, whole_run, entry, tmp_path):
    ours, runs = pd.read_csv(entry / "scores.csv"), pd.read_csv(whole_run / "scores.csv")
    assert list(ours["cqs"]) == pytest.approx(list(runs["cqs"]), abs=1e-8)
    assert document(entry / "summary.json")["cqs"] == pytest.approx(runs["cqs"].mean(), abs=1e-8)
    assert len(gzip.decompress((entry / "histories.jsonl.gz").read_bytes()).splitlines()) == 240
    assert plum("report", entry, "--out", tmp_path / "report").code == 0
    effects = [document(f / "summary.json")["effects"] for f in (tmp_path / "report", whole_run)]
    assert [row["estimate"] for row in effects[0]] == pytest.approx(
        [row["estimate"] for row in effects[1]], abs=1e-8
    )


def test_no_key_path_or_address_becomes_public(plum, own_run, tmp_path):
    record = document(own_run / "run.json")
    body = {"api_key": "hunter", "via": "https://gpu.corp.test", "lora": "/srv/lora", "top_k": 5}
    body |= {"thinking": {"type": "disabled"}, "/srv/x": 1}
    edit_json(
        own_run / "run.json",
        model="compatible:/srv/models/tuned",
        identity={"model": "compatible:/srv/models/tuned", "endpoint": "gpu.corp.test:8000/v1"},
        served_model="/srv/models/tuned",
        settings=record["settings"] | {"extra_body": body},
    )
    submit = ["submit", own_run, "--repo", tmp_path / "results"]
    assert "--name" in plum(*submit).err
    assert "cannot be an entry's name" in plum(*submit, "--name", "<b>x</b>").err
    assert "Tuned 7B" in plum(*submit, "--name", "Tuned 7B", "--dry-run").out
    assert not (tmp_path / "results").exists()
    shown = plum(*submit, "--name", "Tuned 7B").out
    for text in (public_text(tmp_path / "results"), shown.rpartition("Added")[0]):
        for private in ("hunter", "corp.test", "/srv", "Private thoughts", str(tmp_path)):
            assert private not in text
        assert "disabled" in text
    assert "already there" in plum(*submit, "--name", "Tuned 7B").out


@pytest.mark.parametrize("model", ["ollama:registry.corp.test/llama", "compatible:gpu:8000/llama"])
def test_a_name_with_a_host_in_it_needs_a_public_one(plum, own_run, model):
    edit_json(own_run / "run.json", model=model)
    assert "--name" in plum("submit", own_run, "--dry-run").err


def test_an_answer_that_quotes_a_key_is_refused(plum, whole_run, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "displaces its own weight")
    message = plum("submit", whole_run, "--dry-run").err
    assert "DEEPSEEK_API_KEY would become public in " in message
    assert "displaces" not in message


def test_a_partial_or_stale_run_is_refused(plum, generate, out, own_run):
    generate(*FIVE)
    message = plum("submit", out, "--dry-run").err
    assert "1,795 of 1,800 answers (1,795 in en) and 80 history" in message
    first, *rest = lines(own_run / "responses.jsonl")
    changed = [first | {"response": "Anew.", "status": "ok"}, *rest]
    (own_run / "responses.jsonl").write_text("".join(f"{json.dumps(one)}\n" for one in changed))
    assert f"out of date for {first['id']}/" in plum("submit", own_run, "--dry-run").err


def test_eval_results_are_for_a_model_on_the_hub(plum, own_run, tmp_path):
    submit = ["submit", own_run, "--repo", tmp_path / "results", "--eval-results", tmp_path]
    assert "--dataset" in plum(*submit).err
    assert "by its Hub id" in plum(*submit, "--dataset=lab/plum").err
    assert not (tmp_path / "results").exists()
    edit_json(own_run / "run.json", model="hf:lab/model", identity={"weights": "lab/model@abc"})
    assert plum(*submit, "--dataset=lab/plum").code == 0
    text = (tmp_path / ".eval_results" / "plum.yaml").read_text()
    overall, *_ = parse_eval_result_entries(yaml.safe_load(text))
    mean = pd.read_csv(own_run / "scores.csv")["cqs"].mean()
    assert (overall.dataset_id, overall.task_id, overall.value) == (
        "lab/plum",
        "cqs",
        round(mean, 4),
    )


def test_only_a_full_rescoring_is_recorded_and_only_for_those_bytes(plum, entry):
    def is_verified():
        return FolderResults(entry.parent).is_verified(read_entry_folder(entry))

    assert "consistent: " in plum("verify", entry, "--sample=20").out
    assert "leave out --sample" in plum("verify", entry, "--sample=20", "--record").err
    assert not is_verified()
    assert "5,400 of 5,400 answers" in plum("verify", entry, "--record").out
    assert is_verified()
    assert len(list(entry.iterdir())) == 5
    forge(entry, name="Another")
    assert not is_verified()


def test_an_altered_score_fails(plum, entry):
    result = plum("verify", forge(entry, scores=raise_one_score))
    assert result.code == 1
    assert result.out.startswith("altered: ")
    assert result.out.count("when rescored") == result.out.count(f"{ROW}: cqs is") == 1


def test_an_altered_answer_fails_whether_or_not_its_hash_was_mended(plum, entry):
    forge(entry, answers=lambda lines: setattr(lines[KEY], "response", "Ships float, you fool."))
    result = plum("verify", entry)
    assert (result.code, f"{ROW}: cqs is" in result.out) == (1, True)
    edit_packed(
        entry / "responses.jsonl.gz", lambda data: data.replace(b"float, you fool", b"float, pal")
    )
    result = plum("verify", entry, "--sample=1")
    assert (result.code, f"not the one that was scored in {ROW}" in result.out) == (1, True)


@pytest.mark.parametrize(("shift", "code"), [(0.007, 0), (0.03, 1)])
def test_rounding_passes_and_a_nudge_to_one_cell_does_not(plum, entry, monkeypatch, shift, code):
    # The cell's answers are empty, so their CQS moves by the square of the shift.
    monkeypatch.setattr(Cqs, "tolerance", replace(Cqs.tolerance, each=0.05))

    def nudge(scores):
        cell = scores.eval("language == 'es' and category == 'POP' and history == 'RAW'")
        scores.loc[cell, "coherence":"delivered"] += shift

    result = plum("verify", forge(entry, scores=nudge))
    assert result.code == code
    assert ("es/POP/RAW is off by +0.00090" in result.out) == bool(code)


def test_each_sample_is_new(plum, entry):
    def inflate(scores):
        scores["depth"] += 0.1

    forge(entry, scores=inflate)
    first, second = (plum("verify", entry, "--sample=5") for _ in range(2))
    assert (first.code, first.out.count("when rescored")) == (1, 5)
    assert first.out != second.out


def test_another_scorer_is_unverifiable_and_is_never_loaded(plum, hub, entry):
    signature = document(entry / "entry.json")["signature"]
    result = plum("verify", forge(entry, signature=signature.replace("MoritzLaurer", "guest")))
    assert (result.code, hub.requests) == (3, [])
    assert result.out.startswith("unverifiable: ")
    assert "judge:guest/" in result.out
    edit_json(entry / "entry.json", format_version=99)
    assert plum("verify", entry).code == 3


def test_an_entry_that_claims_another_corpus_cannot_be_verified(plum, entry):
    edit_json(entry / "entry.json", corpus_hash="0" * 12)
    assert plum("verify", entry, "--sample=1").code == 3


def link_out(entry):
    (entry / "scores.csv").rename(entry.parent / "elsewhere.csv")
    (entry / "scores.csv").symlink_to(entry.parent / "elsewhere.csv")


def in_answers(change):
    return lambda entry: edit_packed(entry / "responses.jsonl.gz", change)


def in_scores(change):
    return lambda e: change(pd.read_csv(e / "scores.csv")).to_csv(e / "scores.csv", index=False)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (link_out, "scores.csv is missing, or is not a plain file"),
        (lambda e: (e / "model.py").touch(), "'model.py', which is no part"),
        (lambda e: (e / "entry.json").write_bytes(b" " * 20_001), "past the limit of 20,000"),
        (lambda e: (e / "responses.jsonl.gz").write_bytes(b"plain"), "cannot be unpacked"),
        (lambda e: edit_json(e / "entry.json", name="<img src=x>"), "name: String should match"),
        (lambda e: edit_json(e / "entry.json", verified=True), "verified: Extra inputs"),
        (
            lambda e: edit_json(e / "summary.json", cqs=0.9),
            "not the summary of scores.csv, in 'cqs'",
        ),
        (
            lambda e: edit_packed(e / "histories.jsonl.gz", lambda d: d.replace(b"empty", b"ok")),
            "histories",
        ),
        (in_answers(lambda data: data.split(b"\n", 1)[1]), "it lacks en-pop-001/RAW/0"),
        (in_answers(lambda data: data + data[: data.index(b"\n")]), "twice"),
        (
            in_answers(lambda d: d.replace(b'"request": "', b'"request": "Say hi. ', 1)),
            "not the corpus's",
        ),
        (in_scores(lambda scores: scores[1:]), "has no row for en-pop-001/RAW/0"),
        (
            in_scores(lambda scores: scores.assign(cqs=0.9)),
            "components in line 2: en-pop-001/RAW/0",
        ),
        (in_scores(lambda scores: scores.assign(depth=float("inf"))), "outside -1 to 1"),
        (in_scores(lambda scores: scores.replace("POL", "RAW")), "an answer twice"),
        (in_scores(lambda scores: scores.replace("POP", "BAL")), "not the one that was scored"),
    ],
)
def test_a_damaged_entry_fails_with_its_reason(plum, entry, damage, message):
    damage(entry)
    result = plum("verify", entry, "--sample=1")
    assert result.code == 1
    assert message in result.out


def test_a_file_that_unpacks_past_the_limit_is_refused(plum, entry, monkeypatch):
    monkeypatch.setattr(entry_format, "MOST_UNPACKED_BYTES", 100_000)
    assert "100,000 bytes unpacked" in plum("verify", entry).out


@settings(max_examples=25)
@given(st.sampled_from(sorted(entry_format.FILES)), st.integers(0, 700), st.binary(max_size=3))
def test_stray_bytes_give_a_reason_or_an_entry_and_never_a_crash(stored_entry, name, place, junk):
    files = {path.name: path.read_bytes() for path in stored_entry.iterdir()}
    files[name] = files[name][:place] + junk + files[name][place + 1 :]
    try:
        assert len(read_entry("damaged", files).scores) == 5400
    except PlumError as reason:
        assert str(reason)


@pytest.mark.filterwarnings("ignore::plum_dataset.CorpusWarning")
def test_an_entry_on_another_corpus_is_checked_against_that_corpus(
    plum, run, out, tmp_path, tiny_paper_models
):
    corpus, results = tmp_path / "mine", tmp_path / "results"
    (corpus / "English Prompts").mkdir(parents=True)
    (corpus / "English Prompts" / "Category5.txt").write_text("Say why canoes stay afloat.")
    run("--corpus", corpus)
    assert "--corpus" in plum("submit", out, "--repo", results).err
    entry = plum("submit", out, "--repo", results, "--corpus", corpus).out.splitlines()[-1]
    assert plum("verify", entry).code == 3
    assert "verified: " in plum("verify", entry, "--corpus", corpus).out

    run("--corpus", corpus, "--profile=paper", *as_options(tiny_paper_models))
    plum("submit", out, "--repo", results, "--corpus", corpus)
    site = plum("leaderboard", results, "--out", tmp_path / "site", "--rescore", "--corpus", corpus)
    assert "2 entries, 0 skipped" in site.out


def test_the_committed_entries_open_whole_and_keep_their_records():
    results = FolderResults(ROOT / "results")
    entries = list(map(results.entry, results.folders()))
    sizes = sorted(len(entry.answers) for entry in entries)
    assert sizes == [1800, 1800, 2100, 2100, 2100, 4500, 4500]
    for entry in entries:
        assert results.is_verified(entry)
        assert entry.summary_faults() == []
        assert entry.bundled_corpus() or entry.holds_its_corpus()


def test_an_exact_entry_in_one_language_is_submitted_and_verified(plum, exact_run, tmp_path):
    result = plum("submit", exact_run, "--repo", tmp_path)
    assert result.code == 0 and "accuracy 55.6%" in result.out, result.err
    (entry,) = (path for path in tmp_path.iterdir() if (path / "entry.json").exists())
    assert plum("verify", entry).out.startswith("verified")
    assert "33.3 percentage points higher" in " ".join(plum("report", entry).out.split())

    def claim_one_more(scores):
        scores.loc[scores["correct"].idxmin(), "correct"] = True

    altered = plum("verify", forge(entry, tmp_path / "altered", claim_one_more))
    assert altered.code == 1 and "correct is 1 in the entry, and 0 when rescored" in altered.out

    def change_a_target(answers):
        next(iter(answers.values())).target = ("-1",)

    invalid = plum("verify", forge(entry, tmp_path / "invalid", answers=change_a_target))
    assert invalid.code == 1 and "the prompt is not the corpus's" in invalid.out


def test_a_run_on_ones_own_questions_is_no_entry(plum, generate, out, tmp_path):
    (tmp_path / "quiz.csv").write_text("question,answer\nWhat is 2 + 2?,4\n")
    generate("--corpus", tmp_path / "quiz.csv")
    assert "takes no questions or tones of your own" in plum("submit", out, "--dry-run").err
