"""Corpora in the authors' layout. The files here are made from the bundled prompts."""

import io
import re
import shutil
import warnings

import huggingface_hub
import pandas as pd
import pytest
from datasets import load_dataset
from hypothesis import assume, given
from hypothesis import strategies as st

import plum_bench
import plum_dataset
from plum_dataset import CATEGORIES, CorpusWarning, PlumError, open_corpus
from plum_dataset.prompt_file import read_prompts
from tests.chat_server import completion
from tests.helpers import document, lines, prompt

FOLDERS = {"en": "English Prompts", "hi": "Hindi Prompts", "es": "Spanish Prompts"}
TEXTS = {1: "Explain tides.", 2: '3.5 kg is "heavy", isn\'t it?', 3: "ज्वार समझाओ।"}

pytestmark = pytest.mark.filterwarnings("ignore::plum_dataset.CorpusWarning")


def write_cell(root, language, category, numbers):
    path = root / FOLDERS[language] / f"Category{CATEGORIES.index(category) + 1}.txt"
    path.parent.mkdir(parents=True, exist_ok=True)
    texts = (f"{n}. {prompt(language, category, topic)}\n" for n, topic in enumerate(numbers, 1))
    path.write_text("".join(texts), encoding="utf-8")


@pytest.fixture
def folder(tmp_path):
    """Six topics in English, whose numbers are not those of the bundled corpus."""
    for category in CATEGORIES:
        write_cell(tmp_path / "mine" / "plum-main", "en", category, range(90, 30, -10))
    return tmp_path / "mine"


@given(
    number=st.sampled_from(
        [
            "{}. ",
            "{}.",
            "{}) ",
            "({}) ",
            "{}\t",
            "{}: ",
            "{} - ",
            "{}.- ",
            "{}.) ",
            "{} . ",
            "{}- ",
            "Q{}. ",
            "{} ",
            "",
        ]
    ),
    digits=st.sampled_from(["123", "१२३"]),
    quotes=st.sampled_from(["{}", "“{}”", "«{}»", "csv"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n \n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_any_plausible_file_gives_the_same_prompts(
    tmp_path_factory, number, digits, quotes, newline, encoding
):
    assume((number, quotes) != ("{}.", "{}"))  # "2.3.5 kg" is ambiguous, and gets an error.

    def quoted(text):
        return '"' + text.replace('"', '""') + '"' if quotes == "csv" else quotes.format(text)

    rows = [number.format(digits[n - 1]) + quoted(text) for n, text in TEXTS.items()]
    path = tmp_path_factory.mktemp("file") / "Category1.txt"
    path.write_bytes(newline.join(rows).encode(encoding))
    assert read_prompts(path) == TEXTS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"1. One\n\n1. Again\n", "line 3: the number 1 is used twice"),
        (b"1. One\nwrapped on\n2. Two\n", "line 2: no number"),
        (b"1 egg costs what?\n2 trains meet where?\n", "line 1: cannot tell whether 1 numbers"),
        (b"1. One\n12 Angry Men is what?\n", "line 2: cannot tell whether 12 numbers"),
        (b"12 - 5 is what?\n13 - 4 is what?\n", "line 1: cannot tell whether 12 numbers"),
        (b"1. One\n2.\n", "line 2: a number without a prompt"),
        ("1. One\n2. ¿Qué?\n".encode("cp1252"), "line 2: not UTF-8"),
        ("1. One\n".encode("utf-16"), "line 1: not UTF-8"),
    ],
)
def test_what_cannot_be_read_is_named_by_file_and_line(folder, content, message):
    next(folder.rglob("Category2.txt")).write_bytes(content)
    with pytest.raises(PlumError, match=f"Category2.txt, {message}"):
        open_corpus(folder)


@pytest.mark.parametrize(
    "texts",
    [
        ["12 eggs cost 3 euros. What does one cost?"],
        ["12 eggs cost what?", "7 Samurai is by whom?", "Explain tides."],
        ["12, 15 and 18 are followed by what?", "9 - 4 is what?"],
    ],
)
def test_a_figure_that_starts_a_prompt_is_kept(tmp_path, texts):
    (tmp_path / "a.txt").write_text("\n".join(texts))
    assert read_prompts(tmp_path / "a.txt") == dict(enumerate(texts, 1))


@pytest.mark.parametrize("name", ["Category6.txt", "Category2 (1).txt", "Sarcasm.txt"])
def test_a_file_of_prompts_that_would_not_be_asked_is_named(folder, name):
    (folder / "plum-main" / "English Prompts" / "README.txt").write_text("Notes")
    (folder / "plum-main" / "English Prompts" / name).write_text("Oh, do explain tides.")
    with pytest.raises(PlumError, match=rf"{re.escape(name)} would not be asked"):
        open_corpus(folder)


def test_a_folder_without_prompts_says_what_was_expected(tmp_path):
    with pytest.raises(PlumError, match="English Prompts/Category1"):
        open_corpus(tmp_path)


def test_a_paired_folder_has_its_own_name_requests_and_counts(folder):
    with pytest.warns(CorpusWarning) as caught:
        rows = plum_dataset.load("nep", corpus=folder).to_list()
    assert "English Category2.txt has 6" in str(caught[0].message)
    assert len(caught) == 1
    assert [row["request"] for row in rows] == [prompt("en", "BAL", n) for n in range(90, 30, -10)]
    assert {(row["corpus"], row["domain"]) for row in rows} == {("mine", None)}


def test_numbers_that_do_not_share_a_topic_are_not_paired(folder):
    write_cell(folder / "plum-main", "en", "POI", [80, 90, 70, 60, 50, 40])
    write_cell(folder / "plum-main", "es", "BAL", [90, 80, 70, 60, 50, 1])
    with pytest.warns(CorpusWarning) as caught:
        prompts = open_corpus(folder).prompts
    assert "3 of 36 prompts are not on the topic" in str(caught[-1].message)
    odd = {p.id: (p.topic, p.request) for p in prompts if p.topic != str(p.number)}
    assert odd == {
        "en-poi-001": ("en-poi-001", None),
        "en-poi-002": ("en-poi-002", None),
        "es-bal-006": ("es-6", prompt("es", "BAL", 1)),
    }


def test_a_run_borrows_histories_by_number(generate, folder, out):
    result = generate("--corpus", folder, "--history=POL")
    assert "the corpus is mine" in result.err
    assert {line["domain"] for line in lines(out / "histories.jsonl")} == {"physics", "astronomy"}
    assert document(out / "run.json")["corpus"]["hash"] == open_corpus(folder).hash


def test_a_mended_corpus_costs_only_the_answers_that_it_changes(run, plum, server, folder, out):
    run("--corpus", folder)
    paid = len(server.calls)
    bare = next(folder.rglob("Category5.txt"))
    bare.write_text(bare.read_text().replace(".\n", ", then.\n", 1))
    result = run("--corpus", folder)
    assert result.err.index("3 stored replies must be asked for again") < result.err.index(
        "Generat"
    )
    assert (result.code, len(server.calls) - paid) == (0, 3)
    requests = {line["request"] for line in lines(out / "responses.jsonl") if line["number"] == 1}
    assert [request.endswith(", then.") for request in requests] == [True]

    before = (out / "scores.csv").read_bytes()
    shutil.rmtree(folder)
    shutil.rmtree(out / "scores")
    assert plum("rescore", out).code == 0
    after = pd.read_csv(out / "scores.csv")
    pd.testing.assert_frame_equal(after, pd.read_csv(io.BytesIO(before)), atol=1e-5)
    assert len(server.calls) - paid == 3


def test_another_corpus_does_not_replace_a_runs_answers(generate, tmp_path):
    (cell := tmp_path / "mine" / "English Prompts" / "Category5.txt").parent.mkdir(parents=True)
    cell.write_text("Name a tree.")
    generate("--corpus", tmp_path / "mine")
    assert "the corpus was mine and is now parallel" in generate().err


def test_any_language_is_generated_and_analysed_without_cqs(run, plum, server, out, tmp_path):
    cells = tmp_path / "mine" / "French Prompts"
    cells.mkdir(parents=True)
    tasks = ["expliquer les marées", "décrire un volcan", "définir un nombre premier"]
    for number, frame in ((1, "Peux-tu {}, s'il te plaît ?"), (4, "Même toi tu peux {}.")):
        (cells / f"Category{number}.txt").write_text("\n".join(map(frame.format, tasks)))
    server.behave = lambda call: completion("Voici la réponse. " * (1 + ("plaît" in call.prompt)))
    assert "has no CQS" in run("--corpus", tmp_path / "mine").out
    effects = plum_bench.report(out, outcome="words").effects
    assert effects[["language", "contrast", "estimate"]].to_numpy().tolist() == [
        ["french", "polite - impolite", 3]
    ]


def test_export_replaces_the_bundled_corpus_and_its_card(plum, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert plum("export", ".").code == plum("export", ".", "--corpus", folder).code == 0
    served = load_dataset("plum", cache_dir=str(tmp_path / "cache"))["test"]
    assert served.to_list() == plum_dataset.load(corpus=folder).to_list()
    assert not (tmp_path / "plum" / "data" / "hi-pop.jsonl").exists()
    assert "# PLUM prompts: mine" in (tmp_path / "plum" / "README.md").read_text()


@pytest.fixture
def offline_cache(tmp_path, monkeypatch, folder):
    """An empty Hub cache and no network, once the sentence encoder is loaded."""
    with warnings.catch_warnings(action="ignore"):
        open_corpus(folder)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub" / "datasets--plumdataset--plum"


def test_the_official_corpus_has_its_revision_recorded(generate, offline_cache, out):
    revision = "a" * 40
    write_cell(offline_cache / "snapshots" / revision, "hi", "BAL", [7])
    (offline_cache / "refs").mkdir()
    (offline_cache / "refs" / "main").write_text(revision)
    assert generate("--corpus=official", "--history=RAW").code == 0
    recorded = document(out / "run.json")["corpus"]
    assert (recorded["name"], recorded["revision"]) == ("official", revision)


def test_an_unreachable_official_corpus_is_an_error(generate, offline_cache, server):
    result = generate("--corpus=official")
    assert "cannot download the official corpus, plumdataset/plum" in result.err
    assert (result.code, server.calls) == (1, [])
