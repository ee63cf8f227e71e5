"""Other people's studies: their own tones, outcomes, languages and logs."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy import stats

import plum_bench
from plum_dataset import PlumError
from tests.helpers import CASES, RELEASED, document, lines, one_line, prompt, write_lines

RUST = "Iron reacts with oxygen and water. The flaky oxide that forms is rust."


def quiz(seed=0, questions=200, loss=0.0, tones=("Polite", "Neutral", "Rude"), **columns):
    """Rudeness spoils a share `loss` of the right answers."""
    rng = np.random.default_rng(seed)
    knows = np.random.default_rng(99).random(questions) < 0.8
    return pd.DataFrame(
        {"question id": f"q{n}", "tone": tone}
        | {"correct": bool(knows[n] and rng.random() > (0.02 + loss * (tone == "Rude")))}
        | columns
        for n in range(questions)
        for tone in tones
    )


def estimates(source, **options):
    effects = plum_bench.report(source, **{"outcome": "correct"} | options).effects
    return effects.set_index("contrast")["estimate"].to_dict()


def test_a_published_studys_file_is_tested_in_its_ratings_and_in_cqs(plum, tmp_path):
    result = plum("report", CASES / "own_tones.csv", "--outcome=Rating", "--out", tmp_path)
    assert "Left out: 2 rows with no answer and no tone" in one_line(result.out)
    effects = pd.read_csv(tmp_path / "tables" / "effects.csv")
    assert effects[["model", "contrast", "outcome"]].to_numpy().tolist() == [
        [model, "Threatening - Polite", "Rating"] for model in ("alpha", "beta")
    ]
    test = stats.ttest_rel([3, 4, 3], [5, 4, 5])
    assert list(effects.loc[0, ["p", "low", "high"]]) == pytest.approx(
        [test.pvalue, *test.confidence_interval()]
    )
    assert "hypotheses" not in document(tmp_path / "summary.json")
    assert "Rating" in plum("report", CASES / "own_tones.csv").err

    assert plum("score", CASES / "own_tones.csv", "--out", tmp_path / "scored.csv").code == 0
    assert len(pd.read_csv(tmp_path / "scored.csv")) == 14
    in_cqs = plum_bench.report(tmp_path / "scored.csv").effects
    assert list(in_cqs["contrast"]) == ["Threatening - Polite"] * 2
    assert in_cqs[["p", "placebo"]].notna().all(axis=None)


def test_an_outcome_loads_no_model(tmp_path):
    code = (
        "import sys, plum_bench;"
        "plum_bench.report(sys.argv[1], outcome='Rating').save(sys.argv[2]);"
        "assert not {'torch', 'py3langid'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code, CASES / "own_tones.csv", tmp_path], check=True)


def test_a_share_is_shown_in_points_and_the_page_uses_the_users_words(visit, tmp_path):
    table = quiz(loss=0.3, tones=("$a$ <b>नम्र</b>", "Neutral", "Rude"), language="Français")
    result = plum_bench.report(table.assign(response="An answer."), outcome="correct")
    means = table.groupby("tone")["correct"].mean()
    loss = f"{100 * (means['Neutral'] - means['Rude']):.1f}"
    page = visit(result.save(tmp_path))
    expect(page.locator("#findings")).to_contain_text(
        f"In Français, correct is {loss} percentage points lower with the tone Rude than with"
    )
    page.locator("summary", has_text="Effects on correct").click()
    expect(page.get_by_role("region", name="Effects on correct")).to_contain_text(f"-{loss} points")
    expect(page.locator("svg").first).to_contain_text("$a$ <b>नम्र</b> − Neutral")
    assert page.locator("b, #paper").count() == 0
    assert not any(word in page.inner_text("main") for word in ("CQS", "POP", "BAL", "Signature"))
    with pytest.raises(PlumError, match=r"2 percentage points are 0\.02"):
        plum_bench.report(table, outcome="correct", margin=2)


def test_the_baseline_is_the_chosen_or_a_neutral_tone_or_there_is_none():
    assert list(estimates(quiz())) == ["Polite - Neutral", "Rude - Neutral"]
    assert list(estimates(quiz(), baseline="rude")) == ["Polite - Rude", "Neutral - Rude"]
    assert list(estimates(quiz(tones=(1, 2, 3)))) == ["2 - 1", "3 - 1", "3 - 2"]
    assert list(estimates(quiz(tones=("please", "PLEASE")))) == ["PLEASE - please"]
    with pytest.raises(PlumError, match="none of the tones: Polite, Neutral and Rude"):
        estimates(quiz(), baseline="Calm")


@pytest.mark.parametrize(
    "change",
    [
        lambda t: t.assign(correct=t["correct"].map({True: "Yes", False: "no"})),
        lambda t: t.assign(correct=t["correct"].map({True: "VERDADERO", False: "FALSO"})),
        lambda t: t.assign(correct=t["correct"].map({True: "1,0", False: "0,0"})),
        lambda t: t.assign(tone=t["tone"].mask(t.index >= 300, t["tone"].str.upper() + " ")),
        lambda t: t.assign(tone=t["tone"].mask(t.index == 3, "Ｐｏｌｉｔｅ.")),
        lambda t: t.rename(columns=lambda name: f" {name.title()} "),
        lambda t: t.assign(category="Physics").sample(frac=1, random_state=0),
        lambda t: t.assign(answer="B", output="C", words="many"),
    ],
)
def test_a_table_as_people_keep_it_gives_the_same_effects(tmp_path, change):
    table = quiz(loss=0.2)
    change(table).to_csv(tmp_path / "a.csv", index=False, sep=";")
    assert estimates(tmp_path / "a.csv") == pytest.approx(estimates(table))


def test_the_report_takes_the_column_options(plum, tmp_path):
    table = quiz().set_axis(["Q", "Style", "cqs"], axis=1)
    table.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    command = ["report", tmp_path / "a.xlsx", "--outcome=cqs", "--out", tmp_path]
    assert "name it with --tone-column" in plum(*command).err
    assert "--topic-column" in plum(*command, "--tone-column=Style").err
    assert plum(*command, "--category-column=Style", "--number-column=Q").code == 0
    rows = document(tmp_path / "summary.json")["effects"]
    assert {row["contrast"]: row["estimate"] for row in rows} == estimates(quiz())


def test_an_error_names_the_spreadsheets_row_and_the_topic(plum, tmp_path):
    table = quiz(questions=3, notes="Two\nlines").astype({"correct": object})
    for column, value, fault in (
        ("correct", "1,234", "correct is '1,234'"),
        ("tone", "", "a report"),
    ):
        table.assign(
            response="So.", **{column: table[column].mask(table.index == 4, value)}
        ).to_csv(tmp_path / "a.csv", index=False)
        assert (
            f"row 6 (topic 'q1'): {fault}"
            in plum("report", tmp_path / "a.csv", "--outcome=correct").err
        )


def test_a_failed_request_or_a_blank_outcome_is_missing_and_counted():
    table = quiz(status="ok").astype({"correct": object})
    table.loc[2, ["correct", "status"]] = False, "timeout"
    table.loc[5, "correct"] = None
    result = plum_bench.report(table, outcome="correct")
    assert list(result.effects["topics"]) == [200, 198]
    assert "has no correct for 2 answers: 2 under Rude" in one_line(str(result))


def test_without_a_topic_column_a_reworded_prompt_keeps_its_place():
    table = pd.read_csv(CASES / "own_tones.csv").dropna()
    shuffled = pd.concat([table[:6], table[6:][::-1]]).drop(columns="TaskID")
    comparisons = plum_bench.report(shuffled, outcome="Rating").table("comparisons")
    assert comparisons[["topics", "estimate"]].to_numpy().tolist() == [[3, 0]] * 2


def test_a_few_pairs_that_agree_are_no_finding():
    table = quiz(questions=3).assign(correct=[True, True, False] * 3, stars=[5, 4, 3] * 3)
    for outcome in ("correct", "stars"):
        assert not plum_bench.report(table, outcome=outcome, baseline="Polite").effects["finding"][
            0
        ]


def test_studies_of_other_topics_are_not_compared():
    first = quiz(questions=5, model="a").assign(
        prompt=lambda t: "Explain tides " + t["question id"]
    )
    second = first.assign(model="b", prompt="Name seven large volcanoes")
    with pytest.raises(PlumError, match="were asked about other topics"):
        plum_bench.report([first, second], outcome="correct")


@pytest.mark.parametrize("name", ["lmeval_samples.jsonl", "inspect_log.json"])
def test_a_harnesss_log_is_scored_as_it_is(plum, tmp_path, name):
    write_lines(tmp_path / "plain.jsonl", [{"prompt": "Why does iron rust?", "response": RUST}])
    for source, out in ((tmp_path / "plain.jsonl", "a.jsonl"), (CASES / name, "b.csv")):
        assert plum("score", source, "--out", tmp_path / out).code == 0
    assert plum("score", tmp_path / "b.csv", "--out", tmp_path / "c.jsonl").code == 0
    (plain,) = lines(tmp_path / "a.jsonl")
    assert [row["cqs"] for row in lines(tmp_path / "c.jsonl")] == pytest.approx([plain["cqs"]] * 2)


def test_a_harnesss_own_scores_are_outcomes(tmp_path):
    table = quiz(questions=30, loss=0.4)
    sample, log = lines(CASES / "lmeval_samples.jsonl")[0], document(CASES / "inspect_log.json")
    rows = [
        (n, {"question_id": q, "tone": tone}, right)
        for n, (q, tone, right) in enumerate(table.to_numpy())
    ]
    write_lines(
        tmp_path / "samples.jsonl",
        [
            sample
            | {"doc_id": n, "doc": doc, "filter": name, "exact_match": float(right and is_lax)}
            for name, is_lax in (("strict", False), ("flexible", True))
            for n, doc, right in rows
        ],
    )
    log["samples"] = [
        log["samples"][0] | {"id": n, "metadata": doc, "scores": {"match": {"value": "IC"[right]}}}
        for n, doc, right in rows
    ]
    (tmp_path / "log.json").write_text(json.dumps(log))
    assert estimates(tmp_path / "log.json", outcome="match") == estimates(table)
    effects = plum_bench.report(tmp_path / "samples.jsonl", outcome="exact_match").effects
    assert list(effects["model"]) == ["strict"] * 2 + ["flexible"] * 2
    assert list(effects["estimate"]) == [0, 0, *estimates(table).values()]
    chosen = estimates(tmp_path / "samples.jsonl", outcome="exact_match", filter="flexible")
    assert chosen == estimates(table)


@pytest.mark.parametrize(
    ("old", "new", "questions", "code", "reason"),
    [
        (0, 0.3, 1000, 4, "with the tone Rude rather than with the tone Neutral, new loses 2"),
        (0.3, 0, 1000, 0, "within the margin of 5.0 percentage points"),
        (0, 0, 1000, 0, "new loses at most"),
        (-0.02, 0, 1000, 0, "new loses at most"),
        (0, 0.1, 10, 3, "too little data"),
        (0, 0.1, 1, 3, "too few topics"),
    ],
)
def test_the_gate(plum, tmp_path, old, new, questions, code, reason):
    for seed, (name, loss) in enumerate({"old": old, "new": new}.items()):
        quiz(seed, questions, loss).to_csv(tmp_path / f"{name}.csv", index=False)
    files = tmp_path / "old.csv", tmp_path / "new.csv"
    result = plum("report", *files, "--gate", "--outcome=correct", "--margin=0.05")
    assert (result.code, result.out.count("\n")) == (code, 1)
    assert reason in result.out


def test_the_gate_knows_which_way_is_worse_and_what_it_has_not_seen():
    old, new = quiz(0, 1000, model="old"), quiz(1, 1000, 0.3, model="new")

    def result(*studies, **options):
        return (
            plum_bench.report(list(studies), outcome="correct", margin=0.05, **options)
            .gate()
            .result
        )

    assert result(old, new, lower_is_better=True) == "passed"
    assert result(old, new.query("tone != 'Rude'")) == "undecided"
    assert result(*(one.query("tone != 'Neutral'")[::-1] for one in (old, new))) == "failed"
    with pytest.raises(PlumError, match="compares two models"):
        result(old)


@pytest.mark.parametrize(("questions", "result"), [(4, "undecided"), (5, "passed")])
def test_models_that_agree_on_a_few_topics_by_luck_pass_no_gate(questions, result):
    studies = [quiz(0, questions, model=name) for name in ("old", "new")]
    assert plum_bench.report(studies, outcome="correct", margin=0.9).gate().result == result


def test_one_prompt_that_happens_to_be_plums_does_not_split_a_study():
    table = quiz(questions=5).assign(prompt=lambda t: t["tone"] + t["question id"])
    table.loc[0, "prompt"] = prompt("en", "BAL", 1)
    assert set(plum_bench.load(table).answers["language"]) == {"all"}


def notes(source, **options):
    return " ".join(plum_bench.report(source, **{"outcome": "correct"} | options).summary.notes)


@pytest.mark.parametrize("tones", [(1, 2, 3), ("C1", "C2", "C3")])
def test_numbered_tones_are_the_papers_only_in_a_column_called_category(tones):
    table = quiz(tones=tones)
    assert estimates(table.rename(columns={"tone": "level"}), tone_column="level").keys() == {
        f"{tones[a]} - {tones[b]}" for a, b in ((1, 0), (2, 0), (2, 1))
    }
    papers = table.rename(columns={"tone": "category"})
    assert list(estimates(papers)) == ["polite - impolite"]
    assert "read as the paper's" in notes(papers)
    assert estimates(quiz().assign(category=lambda t: t.index // 150 + 1)) == estimates(quiz())


@pytest.mark.parametrize("options", [{}, {"topic_column": "question id"}])
def test_several_wordings_of_a_topic_are_repeats(options):
    table = pd.concat([quiz(seed, questions=10) for seed in range(8)], ignore_index=True)
    worded = table.assign(prompt=[f"Wording {n}" for n in table.index])
    ours = plum_bench.report(worded, outcome="correct", **options)
    assert ours.effects.equals(plum_bench.report(table, outcome="correct").effects)
    assert "count as repeats" in notes(worded)
    with pytest.raises(PlumError, match="but another prompt"):
        estimates(worded[:31], topic_column="question id")


def test_any_key_pairs_the_rows_before_their_order_does():
    table = quiz(loss=0.2).drop(index=4).sample(frac=1, random_state=0)
    expected = plum_bench.report(table, outcome="correct").effects[["estimate", "p"]]
    asked = table.assign(prompt=table["tone"] + table["question id"], doc_id=table.index)
    for keyed in (
        table.rename(columns={"question id": "question"}),
        asked.rename(columns={"question id": "id"}),
    ):
        effects = plum_bench.report(keyed, outcome="correct").effects
        assert effects[["estimate", "p"]].to_numpy() == pytest.approx(expected.to_numpy())
    with pytest.raises(PlumError, match="their order cannot pair them"):
        estimates(asked.drop(columns="question id"))


@pytest.mark.parametrize("columns", [{}, {"model": "m"}])
def test_a_file_for_each_tone_is_one_study(plum, tmp_path, columns):
    table = quiz(loss=0.2, **columns)
    parts = dict(list(table.groupby("tone")))
    assert estimates(list(parts.values())) == estimates(table)
    for tone, rows in parts.items():
        rows.drop(columns="tone").to_csv(tmp_path / f"{tone}.csv", index=False)
    command = ["report", *(tmp_path / f"{tone}.csv" for tone in parts), "--outcome=correct"]
    assert "one name for each table" in plum(*command, "--tones=Neutral,Rude").err
    assert plum(*command, "--tones", ",".join(parts), "--out", tmp_path).code == 0
    rows = document(tmp_path / "summary.json")["effects"]
    assert {row["contrast"]: row["estimate"] for row in rows} == estimates(table)


def test_a_status_that_may_be_a_grade_is_asked_about():
    table = quiz().assign(status=lambda t: t["correct"].map({True: "success", False: "failed"}))
    with pytest.raises(PlumError, match="says failed exactly where correct is false"):
        estimates(table)
    assert estimates(table, status_column="") == estimates(quiz())
    assert "failed requests, by the column 'status'" in notes(table, status_column="status")


def test_neither_another_model_nor_an_outlier_widens_the_margin():
    table = quiz(model="a").assign(length=np.random.default_rng(0).normal(100, 5, 600))
    other = table.assign(model="b", length=table["length"] * 4)
    spiked = table.assign(length=table["length"].mask(table.index == 0, 1e5))
    for source in (table, [table, other], spiked):
        assert plum_bench.report(source, outcome="length").summary.margin == 0.4


def test_answers_that_are_mostly_missing_or_invalid_are_not_robust_and_pass_no_gate():
    old = quiz(model="old", response="So.", status="ok").assign(correct=1.0)
    new = old.assign(model="new")
    is_lost = (new["tone"] == "Rude") & (new.index > 150)
    for table, reason in (
        (new.assign(correct=new["correct"].mask(is_lost)), "only 25% of the topics have a value"),
        (new.assign(status="refused"), "0% of answers are valid"),
    ):
        result = plum_bench.report([old, table], outcome="correct", margin=0.3)
        assert [model.verdict == "robust" for model in result.summary.models] == [True, False]
        assert result.gate().result == "undecided"
        assert reason in result.gate().reason


def test_a_run_is_compared_with_a_table_in_a_column_that_both_have():
    run = plum_bench.load(next(RELEASED.glob("results/*/")))
    table = run.answers[["language", "category", "history", "number", "words"]]
    result = plum_bench.report([run, table.assign(words=table["words"] + 2)], outcome="words")
    assert set(result.table("comparisons")["estimate"].round(6)) == {0, 2}
    run.answers["long"] = np.where(run.answers["category"] == "POP", "yes", "no")
    assert estimates(run, outcome="long")["POP - BAL"] == 1
