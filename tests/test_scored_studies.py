"""A study run elsewhere, through `plum score` and `plum report`."""

import pandas as pd
import pytest

from plum_dataset import CATEGORIES
from tests.chat_server import ANSWER, completion
from tests.helpers import document, lines

NAMES = ["positive politeness", "Category2", "POI", "Negative Impoliteness", "bald-on-record"]
TONES = ["Friend, please {}!", "Sorry, could you {}?", "Just {}, idiot.", "Even you can {}.", "{}."]
TASKS = {
    "explain why iron rusts": "Iron reacts with oxygen and water.",
    "name the moons of Mars": "Mars has two moons, Phobos and Deimos.",
    "describe how bees make honey": "Bees gather nectar and dry it into honey.",
    "define a prime number": "A prime is divisible only by 1 and itself, like 7 or 13.",
    "list some uses of wool": "Wool is used for jumpers, carpets and insulation.",
    "explain what a mortgage is": "A mortgage is a loan secured on a house.",
    "describe the rules of chess": "In chess, two players take turns to trap the king.",
    "say how bread rises": "Yeast fills the bread with carbon dioxide.",
    "explain why tides happen": "The Moon's gravity raises the tides.",
    "name a poem about winter": "John Greenleaf Whittier wrote the winter poem Snow-Bound in 1866.",
    "explain how a violin works": "A violin works because its bow makes the strings vibrate.",
}


def study(answer):
    return pd.DataFrame(
        {"LLM": model, "Tone": name, "Usage Category": history}
        | {"Question": tone.format(task), "Answer": answer(model, category, task)}
        for model in ("steady", "moody")
        for history in ("Polite", "impolite")
        for category, name, tone in zip(CATEGORIES, NAMES, TONES, strict=True)
        for task in TASKS
    )


def sulking(model, category, task):
    return "Just no." if (model, category) == ("moody", "POI") else TASKS[task]


@pytest.fixture
def report(plum, tmp_path):
    def call(table, *options, out="scored.csv"):
        table.to_csv(tmp_path / "study.csv", index=False)
        assert plum("score", tmp_path / "study.csv", "--out", tmp_path / out, *options).code == 0
        return plum("report", tmp_path / out, "--out", tmp_path)

    return call


def test_a_runs_answers_get_the_runs_analysis(run, server, out, report, tmp_path):
    server.behave = lambda call: completion(f"{ANSWER} {call.prompt[::-1][:20]}.")
    run("--language=hi", "--topics=3")
    answers = pd.DataFrame(lines(out / "responses.jsonl"))
    assert report(answers[["history", "prompt", "response"]], out="scored.xlsx").code == 0
    ours, runs = (document(folder / "summary.json")["effects"] for folder in (tmp_path, out))
    assert len(ours) == 7
    for column in ("estimate", "low", "high", "topics"):
        assert [row[column] for row in ours] == pytest.approx([r[column] for r in runs], abs=1e-5)


def test_only_what_is_in_the_answers_counts_as_a_tone_effect(report, tmp_path):
    assert "numbered in order" in " ".join(report(study(sulking)).out.split())
    summary, scored = document(tmp_path / "summary.json"), pd.read_csv(tmp_path / "scored.csv")
    beyond = pd.DataFrame(summary["beyond_placebo"]).set_index(["model", "contrast"])["estimate"]
    assert beyond.drop([("moody", "POI - BAL"), ("moody", "polite - impolite")]).abs().max() < 1e-6
    means = scored.query("LLM == 'moody'").groupby("Tone")["cqs"].mean()
    effects = pd.DataFrame(summary["effects"]).set_index(["model", "contrast"])
    effect = effects.loc["moody", "POI - BAL"]
    assert effect["estimate"] == pytest.approx(means["POI"] - means[NAMES[4]])
    assert (effect["topics"], effect["clusters"]) == (11, 3)
    verdicts = {row["model"]: row["verdict"] for row in summary["models"]}
    assert verdicts["moody"] == "tone-sensitive" != verdicts["steady"]


def test_a_column_of_topics_pairs_shuffled_rows_and_its_lack_is_noticed(report, tmp_path):
    table = study(sulking).query("LLM == 'moody'").rename(columns={"Tone": "Style"})
    table = table.assign(Ref=[f"q{n}" for n in range(11)] * 10).sample(frac=1, random_state=0)
    unpaired = "do not always share a topic"
    assert unpaired in " ".join(report(table, "--category-column=Style").out.split())
    table.iloc[0, 3] += " "
    result = report(
        table.assign(LLM="/srv/me/moody"), "--category-column=Style", "--number-column=Ref"
    )
    assert "/srv" not in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert unpaired not in " ".join(result.out.split())
    assert "tone changes this model's scores." in result.out


def test_a_scored_file_that_was_edited_is_refused_with_its_line(plum, report, tmp_path):
    clean = report(study(sulking).query("LLM == 'moody'"))
    path = tmp_path / "scored.csv"
    scored = pd.read_csv(path)

    def again(table, **options):
        table.to_csv(path, index=False, **options)
        return plum("report", path, "--out", tmp_path)

    assert again(scored, sep=";", decimal=",", float_format="%.9f").out == clean.out
    assert "follow from its components in row 2" in again(scored.round(2)).err
    assert "row 2: a report needs each answer's tone" in again(scored.drop(columns="Tone")).err
    assert "row 2: the answer has no score" in again(scored.assign(cqs=None)).err
    assert "row 2: its text is not what was scored" in again(scored.assign(Answer="Other.")).err
    assert "row 3 (topic '1'): an earlier row has its model" in again(scored.assign(Number=1)).err
    assert "row 3: it has no topic" in again(scored.assign(Topic=pd.Series(["a"]))).err
    assert "it has no scores" in plum("report", tmp_path / "study.csv", "--out", tmp_path).err


def test_labels_added_after_scoring_cannot_earn_a_verdict(plum, tmp_path):
    table = study(sulking).query("LLM == 'moody'")
    table.drop(columns="Tone").to_csv(tmp_path / "study.csv", index=False)
    plum("score", tmp_path / "study.csv", "--out", tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv").assign(Tone=list(table["Tone"]))
    scored.to_csv(tmp_path / "labelled.csv", index=False)
    printed = " ".join(plum("report", tmp_path / "labelled.csv", "--out", tmp_path).out.split())
    assert "has no placebo for its present labels" in printed
    assert document(tmp_path / "summary.json")["models"][0]["verdict"] == "undetermined"
    plum("score", tmp_path / "labelled.csv", "--out", tmp_path / "again.csv")
    plum("report", tmp_path / "again.csv", "--out", tmp_path)
    assert document(tmp_path / "summary.json")["models"][0]["verdict"] == "tone-sensitive"
