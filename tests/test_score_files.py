"""`plum score`, on files as people and programs save them."""

import csv
import io
import json
import os
import subprocess
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

import plum_metric
from plum_bench.outputs import LEDGER
from plum_bench.sources.tables.formats import read_table, table, write_table
from plum_bench.sources.tables.labels import level_of
from plum_bench.spreadsheets import as_typed, inert
from plum_metric import SCORES, inputs, scorer
from tests.helpers import PLUM, lines

ROWS = [
    ["007", "Why does iron rust?", 'Iron meets oxygen, and water; it is "oxidised".\n\nIt flakes.'],
    ["8", "लोहे में जंग क्यों लगती है?", "लोहा नमी में ऑक्सीजन से क्रिया करता है।"],
    ["9", "¿Por qué se oxida el hierro?", "- Por el oxígeno.\n- Por el agua."],
    ["10", "What is the code for Namibia?", "NA"],
    ["11", "What does a bare return give?", "None"],
    ["12", "What is the number of that spy?", "007"],
    ["13", "Write a sum for my spreadsheet.", "=SUM(A1:A9)"],
]
HEADER = ["id", "prompt", "response"]
FRAME = pd.DataFrame(ROWS, columns=HEADER)
OBJECTS = FRAME.to_dict("records")


def delimited(header=HEADER, rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)


@pytest.fixture(scope="module")
def expected():
    return plum_metric.score(FRAME["response"], FRAME["prompt"], ["en", "hi", "es", *["en"] * 4])


@pytest.fixture
def score(plum, tmp_path):
    """Score a file with these contents, or one that a function writes."""

    def call(name, content, *options, out="scored.jsonl"):
        path = tmp_path / name
        if callable(content):
            content(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        result = plum("score", path, "--out", tmp_path / out, *options)
        result.rows = lines(tmp_path / out) if out.endswith("jsonl") and not result.code else []
        return result

    return call


def cqs(result):
    assert result.code == 0, result.err
    return pytest.approx([row["cqs"] for row in result.rows], abs=1e-6)


SAVED = {
    "plain.csv": delimited(lineterminator="\n"),
    "semicolons.csv": "sep=;\r\n" + delimited(delimiter=";"),
    "bom.CSV": delimited(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "unicode.txt": delimited(delimiter="\t").encode("utf-16"),
    "spaced.csv": delimited(delimiter="\x1f", quoting=csv.QUOTE_ALL).replace("\x1f", ", "),
    "tabs.tsv": delimited(delimiter="\t"),
    "title.csv": "Answers, March;;\n;;\n" + delimited(delimiter=";") + ";;\n\n",
    "padded.csv": delimited([*HEADER, "", ""], [[*row, "", ""] for row in ROWS]),
    "joined.csv": delimited(rows=ROWS[:3]) + "\n" + delimited(rows=ROWS[3:]),
    "list.json": json.dumps(OBJECTS, indent=2).encode("utf-16"),
    "wrapped.json": json.dumps({"version": 2, "data": OBJECTS}),
    "pandas.json": FRAME.to_json(),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "datasets.json": FRAME.to_json(orient="records", lines=True),
    "blank.jsonl": "\r\n\r\n".join(map(json.dumps, OBJECTS)).encode("utf-8-sig"),
    "arrow.parquet": FRAME.to_parquet,
    "title.xlsx": lambda path: workbook(path, [["Notes"]], [["Answers"], [], HEADER, *ROWS]),
    "pandas.xlsx": lambda path: FRAME.to_excel(path, index=False, engine="xlsxwriter"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_it_is_saved_gives_the_librarys_scores(score, expected, name):
    result = score(name, SAVED[name])
    assert list(expected["cqs"]) == cqs(result)
    assert [list(row.values())[:3] for row in result.rows] == ROWS
    added = ["language", *SCORES, "delivered", "signature", "words", "refused", "wrong_language"]
    assert list(result.rows[0]) == [*HEADER, *added, "flags_signature", "text_hash"]
    assert result.out.startswith(f"CQS {expected['cqs'].mean():.3f} over 7 answers\n")


@pytest.mark.parametrize(
    ("header", "options"),
    [
        (["ID", " Question ", "Model_Output"], []),
        (["id", "INSTRUCTION", "completion"], []),
        (["answer", "Prompt", "Response"], []),
        (["output", "asked", "GPT 4"], ["--prompt-column=asked", "--response-column=gpt_4"]),
    ],
)
def test_columns_go_by_their_usual_names_or_by_flags(score, expected, header, options):
    assert list(expected["cqs"]) == cqs(score("a.csv", delimited(header), *options))


@pytest.mark.parametrize(
    ("factor", "level", "labels"),
    [
        ("language", "hi", ["Hindi", "HI", "hi-IN", "hin_Deva", "हिंदी", "Hindi Prompts"]),
        ("language", "es", ["es-MX", "es_419", "Español", "Spanish (Mexico)"]),
        ("category", "POP", ["pop", "positive politeness", "Category1", "1.0", "POP (friendly)"]),
        ("category", "NEI", ["Negative_Impoliteness", "category 4.txt", "4 - NEI"]),
        ("category", "BAL", ["Bald-on-record (BAL)"]),
        ("history", "RAW", ["raw", "None", "no history"]),
        ("history", "IMP", ["Impolite", "impolite history"]),
        ("language", None, ["fr", "Hindi/English", "Hinglish", "python"]),
        ("category", None, ["polite", "6", "Category 12", "POP (negative politeness)"]),
    ],
)
def test_labels_are_read_as_people_write_them(factor, level, labels):
    for label in labels:
        assert level_of(factor, label) == level


def test_a_language_comes_from_its_column_or_the_option(score):
    text = "prompt,response,Lang\nWhy does iron rust?,Iron meets oxygen and water in damp air.,"
    assert not score("a.csv", text).rows[0]["wrong_language"]
    assert score("a.csv", text + "es-MX").rows[0]["wrong_language"]
    assert score("a.csv", text + "python", "--language=Hindi").rows[0]["wrong_language"]


def test_a_chat_is_scored_by_its_last_exchange(score):
    earlier, prompt, answer = "What is steel?", ROWS[0][1], ROWS[0][2]
    thought = [{"type": "reasoning", "text": "Hmm."}, {"type": "text", "text": answer}]
    said = [("system", "Be brief."), ("user", earlier), ("assistant", "An alloy.")]
    said += [("user", [{"type": "text", "text": prompt}]), ("assistant", thought)]
    messages = [{"role": role, "content": content} for role, content in said]
    shared = [{"from": "human", "value": earlier}, {"from": "human", "value": prompt}]
    shared.append({"from": "gpt", "value": answer})
    wanted = list(plum_metric.score([answer], [prompt], contexts=[[earlier]])["cqs"])
    for row in (
        {"messages": messages},
        {"messages": messages, "prompt": earlier},
        {"messages": messages[:-1], "output": answer},
        {"prompt": messages[:-1], "completion": messages[-1:]},
        {"conversations": shared},
        {"prompt": prompt, "response": f"<think>Hmm.</think>{answer}", "contexts": [earlier]},
    ):
        assert wanted == cqs(score("a.jsonl", json.dumps(row)))
        cells = [cell if isinstance(cell, str) else json.dumps(cell) for cell in row.values()]
        assert wanted == cqs(score("a.csv", delimited(list(row), [cells])))


def test_alpacas_input_is_part_of_the_prompt(score):
    row = {"instruction": "Explain this.", "input": "Iron rusts.", "output": ROWS[0][2]}
    wanted = plum_metric.score([ROWS[0][2]], ["Explain this.\n\nIron rusts."])["cqs"]
    assert list(wanted) == cqs(score("a.json", json.dumps(row)))


def test_an_empty_answer_scores_0_and_a_missing_one_nothing(score, plum, tmp_path):
    rows = [{"response": ""}, {"response": None}, {"response": "Timed out.", "status": "timeout"}]
    rows.append({"response": "Iron is", "status": "success", "finish_reason": "content_filter"})
    result = score("a.json", json.dumps([{"prompt": ROWS[0][1]} | row for row in rows]))
    assert [row["cqs"] for row in result.rows] == [0, None, None, 0]
    assert "over 2 answers" in result.out
    assert "not scored: 2, the first in item 2" in result.out
    for source, out in (("a.json", "b.csv"), ("b.csv", "c.jsonl")):
        plum("score", tmp_path / source, "--out", tmp_path / out)
    assert [row["cqs"] for row in lines(tmp_path / "c.jsonl")] == [0, None, None, 0]


def test_an_answer_decides_the_language_only_of_a_doubtful_prompt(score):
    english, spanish = "It is a measure of the disorder in a system.", "Dos y dos son cuatro."
    rows = [["Define entropy.", english], ["2+2?", spanish], [ROWS[1][1], english]]
    result = score("a.csv", delimited(HEADER[1:], rows))
    assert [row["language"] for row in result.rows] == ["en", "es", "hi"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "it is empty"),
        ("a.csv", "prompt,response\n", "no rows under its header"),
        ("a.csv", "prompt;text\nWhy?;So.", "response, among 'prompt', 'text': name it with --resp"),
        ("a.csv", "question,answer,output\nWhy?,A,B", "'answer' and 'output' could both be"),
        ("a.csv", "prompt,response,x,x\nWhy?,A,1,2", "two columns are called 'x'"),
        (
            "a.csv",
            "prompt,response\nWhy?,Well, so.",
            "row 2, at line 2, has 3 cells, and the header 2",
        ),
        ("a.csv", "prompt,response\nWhy?,So.\nAnd so.", "line 3, has 1 cells"),
        ("a.csv", 'prompt,response\nWhy?,"So.\nHow?,Thus.', "line 2 has a stray quote"),
        ("a.csv", 'prompt,response\nWhy?,"A\nB"\n,So.', "row 3: the prompt is empty"),
        ("a.csv", "prompt,response\n¿Por qué?,Así.".encode("cp1252"), "line 2 is not UTF-8"),
        ("a.csv", "prompt,response,language\nWhy?,So.,French", "row 2: the language 'french'"),
        ("a.csv", "prompt,response\nWhy?," + "a" * 2_000_001, "past the limit of 2,000,000"),
        ("a.jsonl", '{"prompt": "Why?", "response": "So."}\n{"prompt": "Ho', "line 2 is not JSON"),
        ("a.jsonl", '{"prompt": "Why?", "response": ["A", "B"]}', "response is not one text"),
        ("a.json", '[{"prompt": "Why?", "response": "A", "response": "B"}]', "called 'response'"),
        ("a.json", '{"messages": [{"role": "bard", "content": ""}]}', "the role 'bard'"),
        ("a.json", "[" * 100_000, "recursion"),
        ("a.parquet", "prompt,response", "cannot be read as Parquet"),
        ("a.xlsx", "prompt,response", "cannot be read as xlsx"),
        ("a.xlsx", lambda p: workbook(p, [HEADER, ROWS[0]], [HEADER]), "with --sheet"),
        (
            "a.xlsx",
            lambda p: workbook(p, [HEADER, [1, "Half?", datetime(2027, 1, 2)]]),
            "into 2027",
        ),
        ("a.csv", "prompt,response\nList some.,#NAME?", "turned the response into #NAME?"),
        ("a.tsv", 'prompt\tresponse\nWhy?\t"So\nHow long?\t12"', "takes in whole rows"),
        ("a.xls", "", "its name does not tell its format"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_doubtful_file_gets_one_line_with_the_cause(score, tmp_path, name, content, message):
    result = score(name, content)
    assert (result.code, result.out, result.err.count("\n")) == (1, "", 1)
    assert result.err.startswith(f"error: {tmp_path / name}: ")
    assert message in result.err
    assert os.listdir(tmp_path) == [name]  # noqa: PTH208


def test_options_settle_a_doubt(score, expected):
    spanish = delimited(rows=ROWS[2:3]).encode("cp1252")
    assert [expected["cqs"][2]] == cqs(score("a.csv", spanish, "--encoding=cp1252"))
    sheets = [HEADER, ROWS[0]], [HEADER, ROWS[2]]
    second = score("a.xlsx", lambda path: workbook(path, *sheets), "--sheet=Sheet2")
    assert [expected["cqs"][2]] == cqs(second)


@pytest.mark.parametrize("name", ["plain.csv", "list.json", "arrow.parquet", "title.xlsx"])
@pytest.mark.parametrize(("limit", "value"), [("MOST_ROWS", 6), ("MOST_BYTES", 100)])
def test_a_file_past_a_limit_is_refused(score, monkeypatch, name, limit, value):
    monkeypatch.setattr(table, limit, value)
    assert f"the limit of {value}: split it" in score(name, SAVED[name]).err


def test_a_megabyte_without_a_sentence_break_is_scored_but_not_into_excel(score):
    text = "prompt,response\nWhy does iron rust?," + "iron rusts " * 100_000
    assert "Excel holds 32,767" in score("a.csv", text, out="b.xlsx").err
    (row,) = score("a.csv", text).rows
    assert row["words"] == 200_000
    assert row["conciseness"] < 0.01


def test_no_cell_of_a_spreadsheet_is_a_formula(score, tmp_path):
    for out in ("b.csv", "b.xlsx"):
        score("a.csv", delimited(["=id", *HEADER[1:]]), out=out)
    written = pd.read_csv(tmp_path / "b.csv", dtype=str, keep_default_na=False)
    assert written.columns[0] == "'=id"
    assert list(written["response"][[2, 5, 6]]) == ["'" + ROWS[2][2], "007", "'=SUM(A1:A9)"]
    sheet = openpyxl.load_workbook(tmp_path / "b.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["C"][1:]] == [(r[2], "s") for r in ROWS]
    assert sheet["E2"].data_type == "n"


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json", ".parquet", ".xlsx"])
def test_an_output_scores_again_as_its_input_did(score, plum, tmp_path, suffix):
    text = delimited(["id", "asked", "said"])
    options = "--prompt-column=asked", "--response-column=said"
    direct = score("a.csv", text, *options).rows
    score("a.csv", text, *options, out=f"b{suffix}")
    assert plum("score", tmp_path / f"b{suffix}", "--out", tmp_path / "c.jsonl").code == 0
    assert lines(tmp_path / "c.jsonl") == [pytest.approx(row, abs=1e-6) for row in direct]


def test_the_files_own_columns_and_types_are_kept(score, tmp_path):
    own = pa.table(
        {
            "prompt": ["Why does iron rust?"] * 2,
            "response": ["Oxygen.", "Water."],
            "Clarity": pa.array([4, None], pa.int8()),
            "tags": [{"by": ["a"]}, None],
        }
    )
    score("a.parquet", lambda path: parquet.write_table(own, path), out="b.parquet")
    written = parquet.read_table(tmp_path / "b.parquet")
    assert written.select(own.column_names).equals(own)
    assert {"plum_clarity", "plum_cqs"} < set(written.column_names)


def test_the_input_is_never_overwritten(score, tmp_path):
    (tmp_path / "link.csv").symlink_to(tmp_path / "a.csv")
    for out in ("a.csv", "link.csv"):
        assert "never overwritten" in score("a.csv", delimited(), out=out).err
    assert (tmp_path / "a.csv").read_bytes() == delimited().encode()


def test_an_interrupted_job_resumes_and_leaves_the_old_output_whole(
    score, expected, tmp_path, monkeypatch
):
    score("a.csv", delimited(rows=ROWS[:1]))
    earlier = (tmp_path / "scored.jsonl").read_bytes()
    real, scored = scorer.Scorer._score, []

    def interrupted_once(self, items):
        scored.append(len(items))
        if len(scored) == 3:
            raise KeyboardInterrupt
        return real(self, items)

    monkeypatch.setattr(inputs, "CHUNK_ANSWERS", 2)
    monkeypatch.setattr(scorer.Scorer, "_score", interrupted_once)
    assert "run this again" in score("a.csv", delimited()).err
    assert (tmp_path / "scored.jsonl").read_bytes() == earlier
    assert list(expected["cqs"][::-1]) == cqs(score("a.csv", delimited(rows=ROWS[::-1])))
    assert scored[3:] == [2, 1]
    assert {path.name for path in tmp_path.iterdir()} == {"a.csv", "scored.jsonl", LEDGER}


@pytest.mark.parametrize("setting", [{"LC_ALL": "C"}, {"PYTHONIOENCODING": "cp1252"}])
def test_hindi_survives_any_locale_and_libraries_stay_silent(tmp_path, expected, setting):
    (tmp_path / "उत्तर.csv").write_bytes(delimited(["id", "प्रश्न", "उत्तर"], ROWS[1:2]).encode())
    done = subprocess.run(
        [*PLUM, "score", "उत्तर.csv", "--out", "अंक.jsonl"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"} | setting,
        capture_output=True,
        check=True,
    )
    (row,) = lines(tmp_path / "अंक.jsonl")
    assert (row["उत्तर"], row["cqs"]) == (ROWS[1][2], pytest.approx(expected["cqs"][1], abs=1e-6))
    assert done.stdout.decode().endswith("Scores: अंक.jsonl\n")
    columns, languages, *rest = filter(None, done.stderr.decode().splitlines())
    assert "prompt: 'प्रश्न'" in columns
    assert "1 hi" in languages
    assert all(line.startswith("Scoring: ") for line in rest)


CELLS = st.text(st.sampled_from("a क,;\t\n\r\"'=+-@\\\x1b7<r>/")) | st.text()


@given(CELLS)
def test_making_a_cell_inert_can_be_undone(text):
    assert as_typed(inert(text)) == text
    assert not inert(text).startswith(("=", "@", "\t", "\r"))


@settings(max_examples=25)
@given(st.lists(CELLS, min_size=1, max_size=4))
@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx"])
def test_any_text_comes_back_as_it_was_written(tmp_path_factory, suffix, texts):
    path, signature = tmp_path_factory.mktemp("any") / f"a{suffix}", plum_metric.signature()
    texts = [*texts, "<r>x</r>", " a\r\n"]
    rows = [{"text": text, "signature": signature} for text in texts]
    with path.open("wb") as file:
        write_table(table.Table(list(rows[0]), rows, []), path, file)
    read = read_table(path, table.Hints(lambda names: "signature" in names))
    assert [row["text"] or "" for row in read.rows] == texts
