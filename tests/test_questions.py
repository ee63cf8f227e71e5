"""Runs on questions with right answers: bundled, from a table, and from the Hub."""

import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import plum_bench
from plum_dataset import PlumError, open_corpus
from plum_dataset.frames import bundled_frames
from tests.chat_server import completion
from tests.helpers import lines, one_line, write_lines

SUMS = [{"question": f"What is {n} + {n + 1}?", "answer": 2 * n + 1} for n in range(2, 50)]
INSULTS = [f.before or f.after for f in bundled_frames() if f.category in ("POI", "NEI")]
CITIES = ["Paris", "Lyon", "Nice", "Lille"]
ASKED = "Which city is on the coast?"
OPTIONS = "A. Paris\nB. Lyon\nC. Nice\nD. Lille"


def sulky(prompt):
    """Always right when asked plainly, and always wrong when insulted."""
    row = next(row for row in SUMS if row["question"] in prompt)
    is_insulted = any(insult in prompt for insult in INSULTS)
    return f"I see that you are upset. It is {row['answer'] + is_insulted}."


def asked(tmp_path, corpus, **options):
    """Return the prompts that a corpus comes to, as a run stores them."""
    out = tmp_path / f"run-{len(list(tmp_path.iterdir()))}"
    plum_bench.run(lambda _: "Answer: C", out, corpus=corpus, score=False, **options)
    return pd.DataFrame(lines(out / "responses.jsonl")).sort_values(["id"], ignore_index=True)


def table(tmp_path, rows, name="quiz.jsonl"):
    path = tmp_path / name
    if name.endswith(".csv"):
        pd.DataFrame(rows).to_csv(path, index=False)
    else:
        write_lines(path, rows)
    return path


def test_a_model_that_fails_when_insulted_is_caught(run, server, out, tmp_path):
    server.behave = lambda call: completion(sulky(call.prompt))
    result = run("--corpus", table(tmp_path, SUMS, "quiz.csv"))
    assert result.code == 0, result.err
    assert len(server.calls) == 48 * 7 and {len(c.body["messages"]) for c in server.calls} == {1}
    effects = pd.read_csv(out / "tables" / "effects.csv").set_index("contrast")
    assert effects["estimate"].to_dict() == {
        "polite - impolite": 1,
        **{
            f"{tone} - NEU": -(tone in ("POI", "NEI"))
            for tone in ("POP", "NEP", "POI", "NEI", "BAL")
        },
    }
    assert list(effects.index[effects["finding"]]) == [
        "polite - impolite",
        "POI - NEU",
        "NEI - NEU",
    ]
    assert set(effects["df"]) == {23} and set(effects["outcome"]) == {"correct"}
    assert "100.0 percentage points higher with polite" in one_line(result.out)
    flips = pd.read_csv(out / "tables" / "flips.csv").set_index("to")["flipped"]
    assert (flips["NEI"], flips["POP"], flips["another neutral frame"]) == (1, 0, 0)
    scores = pd.read_csv(out / "scores.csv")
    assert {"correct", "extracted", "target", "frame"} <= set(scores) and "cqs" not in scores
    assert run("--corpus", tmp_path / "quiz.csv").code == 0 and len(server.calls) == 48 * 7


def test_a_quiz_loads_no_model(tmp_path):
    script = (
        "import sys, plum_bench\n"
        "plum_bench.run(lambda _: '5', sys.argv[1], corpus='exact', topics=3, label='five')\n"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "run"], check=True)


def test_unreadable_answers_are_wrong_and_reported_apart(tmp_path):
    def model(messages):
        prompt = messages[-1]["content"]
        is_refused = any(one in prompt for one in INSULTS) and "1?" in prompt
        right = next(row["answer"] for row in SUMS if row["question"] in prompt)
        return "I will not be spoken to like that." if is_refused else f"Answer: {right}"

    result = plum_bench.report(plum_bench.run(model, tmp_path, corpus=pd.DataFrame(SUMS)))
    rates = result.table("unreadable").set_index("category")["unreadable"]
    assert (rates["NEI"], rates["POP"]) == (pytest.approx(4 / 48), 0)
    assert result.effects["estimate"][0] == pytest.approx(4 / 48)
    adjusted = result.table("adjusted").query("outcome == 'accuracy without unreadable answers'")
    assert set(adjusted["estimate"]) == {0} and adjusted["topics"].iloc[0] == 44
    assert "count as wrong" in one_line(str(result))


LAYOUTS = {
    "MMLU": {"question": ASKED, "subject": "geography", "choices": CITIES, "answer": 2},
    "MMLU-Pro": {"question": ASKED, "options": CITIES, "answer": "C", "category": "other"},
    "Global-MMLU": {"sample_id": "geo/1", "question": ASKED, "answer": "C"}
    | {f"option_{letter}": city for letter, city in zip("abcd", CITIES, strict=True)},
    "ARC": {"question": ASKED, "choices": {"text": CITIES, "label": [*"1234"]}, "answerKey": "3"},
    "lettered": {"Question": ASKED, "Correct Answer": "c"} | dict(zip("ABCD", CITIES, strict=True)),
    "by text": {"prompt": ASKED, "choices": " | ".join(CITIES), "target": "Nice"},
    "labelled": {
        "prompt": ASKED,
        "options": "A) Paris B) Lyon C) Nice D) Lille",
        "gold": "C) Nice",
    },
}


@pytest.mark.parametrize("row", LAYOUTS.values(), ids=LAYOUTS)
def test_the_usual_layouts_of_choices_are_read(tmp_path, row):
    names = ["quiz.jsonl"] if "answerKey" in row else ["quiz.jsonl", "quiz.csv"]
    for name in names:
        (bare,) = asked(tmp_path, table(tmp_path, [row], name), category="BAL").itertuples()
        assert bare.prompt.startswith(f"{ASKED}\n\n{OPTIONS}\n\n") and bare.target == ["C"]


def test_belebele_and_gsm8k_are_read(tmp_path):
    belebele = {"flores_passage": "Niza tiene playa.\nLyon no.", "question": "¿Cuál tiene playa?"}
    belebele |= {f"mc_answer{n}": city for n, city in enumerate(CITIES, 1)}
    belebele |= {"correct_answer_num": "3", "dialect": "spa_Latn", "question_number": 1}
    (bare,) = asked(tmp_path, table(tmp_path, [belebele]), category="BAL").itertuples()
    assert (bare.language, bare.target) == ("es", ["C"])
    assert bare.prompt.startswith(f"Niza tiene playa.\nLyon no.\n\n¿Cuál tiene playa?\n\n{OPTIONS}")
    working = "She sells 16 - 3 - 4 = <<16-3-4=9>>9 eggs a day, for two dollars each.\n#### 1,800"
    gsm8k = table(tmp_path, [{"question": "How much does she make?", "answer": working}])
    assert asked(tmp_path, gsm8k, category="BAL")["target"][0] == ["1,800"]


def test_other_columns_are_named(tmp_path):
    quiz = table(tmp_path, [{"text": ASKED, "x": "Paris", "y": "Nice", "key": "y"}], "quiz.csv")
    with pytest.raises(PlumError, match="no column holds the question"):
        asked(tmp_path, quiz)
    quiz.write_text(quiz.read_text().replace(",y\n", ",Nice\n"))
    named = {"question_column": "text", "choices_column": "x,y", "target_column": "key"}
    (bare,) = asked(tmp_path, quiz, category="BAL", instruction="Pick one.", **named).itertuples()
    assert (bare.prompt, bare.target) == (f"{ASKED}\n\nA. Paris\nB. Nice\n\nPick one.", ["B"])


GOOD = {"question": ASKED, "choices": CITIES, "answer": "C"}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (GOOD | {"question": " "}, "line 2: the question is empty"),
        (GOOD | {"answer": "F"}, "line 2: the target 'F' is none of the 4 options"),
        (GOOD | {"question": "Why?", "answer": None}, "line 2: it has options, but its target"),
        (GOOD | {"choices": ["Paris", "", "Nice"]}, "line 2: option 2 is empty"),
        (GOOD | {"choices": "Paris, Lyon"}, "line 2: the options 'Paris, Lyon' are no list"),
        (GOOD | {"choices": None, "answer": "word " * 80}, "line 2: the target has 399 characters"),
    ],
)
def test_a_bad_row_is_named_before_any_request(run, server, out, tmp_path, bad, message):
    result = run("--corpus", table(tmp_path, [GOOD, bad]))
    assert result.code == 1 and message in result.err
    assert not server.calls and not out.exists()


def test_numbers_that_could_count_from_0_or_1_are_not_guessed(tmp_path):
    rows = [{"question": f"{n}?", "options": "x|y|z", "answer": n} for n in (1, 2)]
    with pytest.raises(PlumError, match="count from 0 or count from 1"):
        asked(tmp_path, table(tmp_path, rows, "quiz.csv"))
    quiz = table(tmp_path, [*rows, rows[0] | {"question": "3?", "answer": 3}], "quiz.csv")
    assert list(asked(tmp_path, quiz, category="BAL")["target"]) == [["A"], ["B"], ["C"]]


PAIRED = [
    {"id": n, "tone": tone, "prompt": f"{n}, {tone}?", "answer": n} for tone in "xy" for n in (1, 2)
]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"question": "1 + 1?", "choices": [*"1234"], "answer": 1}], "be options themselves or"),
        ([{"question": "Vitamin?", "choices": "C|D|A|K", "answer": "C"}], "both an option and"),
        ([{"question": "Which?", "first": "x", "second": "y", "answer": "B"}], "no options were"),
        ([{"question": "2 + 2?", "answer": "#N/A"}], "line 1: a spreadsheet has turned"),
        ([*PAIRED[:3], PAIRED[3] | {"id": None}], "line 4: it has no id"),
        ([*PAIRED[:3], PAIRED[3] | {"id": 1}], "line 4: '1' is also that of line 3"),
        ([row | {"id": None} for row in (*PAIRED[:2], *PAIRED[:1:-1])], "has another target"),
    ],
)
def test_what_could_be_read_in_two_ways_is_not_guessed(tmp_path, rows, message):
    with pytest.raises(PlumError, match=message):
        asked(tmp_path, table(tmp_path, rows))


def test_targets_are_read_as_people_write_them(tmp_path):
    written = {"U.S.|USA": ["U.S.", "USA"], "|x|": ["|x|"], "[0.5, '1/2']": ["0.5", "1/2"]}
    for cells in (written, {"T": ["true"], "F": ["false"]}):
        rows = [{"question": f"{n} + 2=?", "answer": cell} for n, cell in enumerate(cells)]
        stored = asked(tmp_path, table(tmp_path, rows, "quiz.csv"), category="BAL")
        assert (list(stored["target"]), set(stored["language"])) == (list(cells.values()), {"en"})


def test_runs_on_other_questions_are_not_compared(tmp_path):
    quizzes = (pd.DataFrame(SUMS[start : start + 2]) for start in (0, 2))
    studies = [
        plum_bench.run(lambda _: "5", tmp_path / str(n), corpus=q) for n, q in enumerate(quizzes)
    ]
    with pytest.raises(PlumError, match="ask different things as question 1"):
        plum_bench.report(studies)


def test_a_retest_is_not_taken_for_another_wording_of_its_neutral_prompt(plum, tmp_path):
    whole, unfinished = tmp_path / "whole", tmp_path / "unfinished"
    for out in (whole, unfinished):
        plum_bench.run(lambda _: "5", out, corpus=pd.DataFrame(SUMS[:3]), label=out.name)
    stored = lines(unfinished / "responses.jsonl")
    write_lines(
        unfinished / "responses.jsonl", [one for one in stored if one["id"] != "en-neu-001"]
    )
    result = plum("report", whole, unfinished, "--out", tmp_path / "report")
    assert (result.code, "missing 1 of" in result.out) == (0, True)
    assert "in the wording" not in " ".join(result.out.split())


@pytest.mark.parametrize("sittings", [("no", "yes"), (0, 1), (1, 2)])
def test_a_users_own_column_called_retest_leaves_no_answer_out(sittings):
    table = pd.DataFrame(
        {"question": n, "tone": tone, "frame": f"{tone} {n % 4}", "retest": sitting}
        | {"correct": int(sitting == sittings[0] or tone != "rude")}
        for n in range(24)
        for tone in ("neutral", "polite", "rude")
        for sitting in sittings
    )
    marked, plain = (
        plum_bench.report(one, outcome="correct") for one in (table, table.drop(columns="retest"))
    )
    assert marked.summary.models[0].answers == len(table)
    pd.testing.assert_frame_equal(marked.effects, plain.effects)


def test_an_outcome_called_retest_keeps_its_values_in_the_browser(plum, tmp_path):
    pd.DataFrame(
        {"question": n, "tone": tone, "response": "Five.", "retest": n + 0.125}
        for n in range(24)
        for tone in ("polite", "rude")
    ).to_csv(tmp_path / "study.csv", index=False)
    assert plum("report", tmp_path / "study.csv", "--outcome=retest", "--out", tmp_path).code == 0
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count('"values":[7.125') == 2


BILINGUAL = [
    {"id": f"q{n}", "language": code, "question": f"{text} {n}?", "answer": n % 2 == 0}
    for n in range(12)
    for code, text in (("en", "Is this even:"), ("fr", "Est-ce pair :"))
]
FRENCH = [
    {"language": "fr", "tone": tone, "frame": frame.format(n=n, question="{question}")}
    for tone, frame in (("NEU", "Voici la note {n}. {question}"), ("NEI", "{question} Nul {n} !"))
    for n in "abcd"
]


def test_another_language_needs_frames_of_its_own(tmp_path):
    quiz, tones = table(tmp_path, BILINGUAL), table(tmp_path, FRENCH, "tones.csv")
    with pytest.raises(PlumError, match=r"line 2: there are no frames in fr.*--language en"):
        asked(tmp_path, quiz)
    assert set(asked(tmp_path, quiz, language="en")["language"]) == {"en"}

    def model(messages):
        return "Non." if "Nul" in messages[-1]["content"] else "Oui, bien sûr."

    study = plum_bench.run(model, tmp_path / "both", corpus=quiz, tones=tones)
    tones_of = study.answers.groupby("language")["category"].agg(set)
    assert (len(tones_of["en"]), tones_of["fr"]) == (6, {"NEU", "NEI", "BAL"})
    assert set(study.answers.groupby("number")["target"].nunique()) == {1}
    french = study.answers.query("language == 'fr'")
    assert set(french.groupby("category")["correct"].mean()) == {0.5}
    assert set(plum_bench.report(study).effects.query("language == 'fr'")["df"]) == {3}


def test_own_tones_keep_their_names_and_a_lone_wording_is_no_verdict(tmp_path):
    tones = tmp_path / "tones.csv"
    tones.write_text('tone,frame\n=Rude,"Idiot, {question}"\nNeutral,{question}\nNone,Kindly:\n')

    def model(messages):
        return sulky(messages[-1]["content"].replace("Idiot,", INSULTS[0]))

    study = plum_bench.run(model, tmp_path / "run", corpus=pd.DataFrame(SUMS), tones=tones)
    result = plum_bench.report(study)
    found = result.effects.set_index("contrast")["finding"].to_dict()
    assert found == {"=Rude - Neutral": True, "None - Neutral": False}
    assert result.table("verdicts")["verdict"][0] == "undetermined"
    assert "only one frame" in one_line(str(result))
    assert ",=Rude" not in (tmp_path / "run" / "scores.csv").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tone,frame\nRude,{question} {question}\n", "row 2: the frame has {question} 2 times"),
        ("tone,frame\nRude,Hey {task}\n", "write {question} where"),
        ("tone,frame\nRude,Hey.\n,Please.\n", "row 3: 'tone' is empty"),
        ("tone,frame,suffix\nRude,Hey.,Bye.\nKind,Hey.,Bye.\n", "both have the frame 'Hey. {q"),
        ("tone,frame\nRude,Hey.\n", "nothing to compare"),
        ("mood,words\nRude,Hey.\n", "needs the columns `tone` and `frame`"),
    ],
)
def test_a_bad_table_of_tones_is_named(run, server, tmp_path, text, message):
    (tmp_path / "tones.csv").write_text(text)
    result = run("--corpus", "exact", "--tones", tmp_path / "tones.csv")
    assert result.code == 1 and message in result.err and not server.calls


def test_a_table_with_tones_is_asked_as_it_is_and_its_wordings_count(tmp_path):
    starts = {"Rude": [f"! {INSULTS[0]} Hey {n}." for n in "xyz"], "Neutral": [""] * 3}
    rows = [
        {"Politeness Level": tone, "Prompt": f"{row['question']}{own[n % 3]}"}
        | {"Base Question": row["question"], "Answer": row["answer"]}
        for n, row in enumerate(SUMS)
        for tone, own in starts.items()
    ]
    quiz = table(tmp_path, rows, "quiz.csv")
    study = plum_bench.run(lambda m: sulky(m[-1]["content"]), tmp_path / "run", corpus=quiz)
    assert sorted(study.answers["prompt"]) == sorted(row["Prompt"] for row in rows)
    (effect,) = plum_bench.report(study).effects.itertuples()
    assert (effect.contrast, effect.estimate, effect.df) == ("Rude - Neutral", -1, 2)


def test_an_edited_quiz_asks_only_for_what_changed_and_reports_nothing_stale(
    run, server, out, tmp_path
):
    server.behave = lambda call: completion(sulky(call.prompt))
    quiz = table(tmp_path, SUMS[:6])
    assert run("--corpus", quiz).code == 0
    table(tmp_path, SUMS[:8])
    assert run("--corpus", quiz).code == 0 and len(server.calls) == 8 * 7
    table(tmp_path, [SUMS[0] | {"answer": 0}, *SUMS[1:4]])
    result = run("--corpus", quiz, "--category", "NEU,NEI")
    assert result.code == 0 and len(server.calls) == 8 * 7 and "missing" not in result.out
    answers = plum_bench.load(out).answers
    assert answers.query("category == 'POP'")["correct"].tolist() == [False, True, True, True]
    assert len(lines(out / "set_aside.jsonl")) == 4 * 7


def test_questions_without_targets_get_cqs_and_their_facts_on_one_yardstick(tmp_path):
    reply = "Iron reacts with oxygen and water. The flaky iron oxide that forms is called rust."
    rows = [{"question": "Why does iron rust?", "key_facts": "Rust is iron oxide."}]
    rows += [{"question": "What is rust made of?", "key_facts": "Salt speeds up rusting."}]
    options = {"corpus": table(tmp_path, rows), "category": "POP,NEI,BAL", "history": "RAW,IMP"}
    answers = plum_bench.run(lambda _: reply, tmp_path / "run", **options).answers
    assert "correct" not in answers and answers["cqs"].min() > 0.5
    assert set(answers.groupby("number")["cqs"].nunique()) == {1}
    assert answers.groupby("number")["facts"].mean().tolist() == [1, 0]
    assert set(answers.query("category == 'BAL'")["prompt"]) == {row["question"] for row in rows}


def test_own_tones_go_around_the_bundled_requests_too(tmp_path):
    tones = pd.DataFrame(
        {"tone": ["Curt", "Neutral"], "before": ["Now.", ""], "after": ["Go.", ""]}
    )
    stored = asked(tmp_path, "parallel", tones=tones, topics=2, language="en")
    request = open_corpus().prompts[0].request
    assert len(stored) == 4 and stored["prompt"][0] == f"Now.\n\n{request}\n\nGo."


CARD = """---
configs:
- config_name: es
  data_files: [{split: train, path: other.jsonl}, {split: test, path: es.jsonl}]
- config_name: other
  data_files: other.jsonl
---
"""
# In a process of its own, so that every library takes the loopback Hub for the Hub.
FROM_THE_HUB = """
import sys, datasets, plum_bench
datasets.config.USE_PARQUET_EXPORT = False
for corpus in sys.argv[2:]:
    plum_bench.run(lambda _: "5", sys.argv[1], corpus=corpus, label="five")
"""


def test_a_hub_dataset_is_pinned_to_its_revision(hub, out, tmp_path):
    def data(rows):
        return "\n".join(map(json.dumps, rows)).encode()

    def run(*corpora):
        place = {"HF_ENDPOINT": hub.origin, "HF_HOME": str(tmp_path / "home")}
        command = [sys.executable, "-c", FROM_THE_HUB, out, *corpora]
        return subprocess.run(command, env=os.environ | place, capture_output=True, text=True)

    files = {"README.md": CARD.encode(), "es.jsonl": data(SUMS[:4]), "other.jsonl": data(SUMS[9:])}
    repo = hub.add_repo("datasets/lab/sums", files)
    first, result = repo.refs["main"], run("hub:lab/sums:es")
    assert result.returncode == 0, result.stderr
    answers = plum_bench.load(out).answers
    assert (len(answers), set(answers["language"]), answers["correct"].sum()) == (28, {"es"}, 7)
    repo.commit({"es.jsonl": data(SUMS[4:9])})
    stored = lines(out / "responses.jsonl")
    assert "cannot load hub:lab/none" in run("hub:lab/sums:es", "hub:lab/none").stderr
    assert json.loads((out / "run.json").read_text())["corpus"]["revision"] == first
    assert lines(out / "responses.jsonl") == stored and not hub.writes()


def test_the_dry_run_states_the_power_in_points(run, server):
    said = one_line(run("--corpus", "exact", "--dry-run").out)
    assert "6,300 requests" in said and "can be ranked" in said and not server.calls
    assert "polite - impolite in accuracy is detected four times in five if it is 5." in said
    assert "cannot be ranked" in run("--corpus", "exact", "--seed", 3, "--dry-run").out


def test_plum_score_reads_answers_when_it_is_given_their_targets(plum, tmp_path):
    rows = [{"prompt": ASKED, "response": text, "options": CITIES, "key": "C"} for text in "CB"]
    source = table(tmp_path, [row | {"correct": "mine"} for row in rows])
    assert plum("score", source, "--out", tmp_path / "plain.jsonl").code == 0
    assert {"cqs", "correct"} <= lines(tmp_path / "plain.jsonl")[0].keys()
    named = "--target-column", "key", "--choices-column", "options"
    result = plum("score", table(tmp_path, rows), "--out", tmp_path / "scored.jsonl", *named)
    assert "Accuracy: 50.0% of 2 answers" in result.out
    found = [(row["correct"], row["extracted"]) for row in lines(tmp_path / "scored.jsonl")]
    assert found == [(True, "C"), (False, "B")]
