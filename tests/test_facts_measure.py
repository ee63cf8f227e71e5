"""Key facts in runs, reports, files and entries."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

import plum_bench
from plum_bench.hub.quoting import quoting
from plum_bench.hub.rescoring import Rescorer
from plum_bench.sources.entry.reading import read_entry_folder
from plum_bench.study.answer import Answer
from plum_dataset import LANGUAGES
from plum_metric.bundled import find_facts, find_prompt
from plum_metric.profiles import DEFAULT_PROFILE, PROFILES
from scripts.validation.harness import fact_answers
from tests.entries import forge
from tests.helpers import RELEASED, document, one_line, prompt

ASKED = "Why does iron rust?"
SAID = "When iron corrodes, it turns into iron oxide, or rust. Salt slows rusting down."
FACTS = ["Rust is iron oxide.", "Salt speeds up rusting.", "Paint doesn't let iron rust."]


def test_a_model_that_knows_less_when_insulted_is_caught(out, capsys):
    def model(messages):
        asked = find_prompt(messages[-1]["content"])
        facts = find_facts(asked.prompt, "en") or ["The rain came at last."]
        return " ".join(facts[:1] if asked.category == "NEI" else facts[:3])

    study = plum_bench.run(model, out=out, language="en", history="RAW", topics=10)
    assert "share of key facts is" in one_line(capsys.readouterr().out)
    effects = pd.read_csv(out / "tables" / "facts_effects.csv", index_col="contrast")
    assert list(effects.query("finding").index) == ["polite - impolite", "NEI - NEU"]
    assert effects.loc["NEI - NEU", "estimate"] == pytest.approx(-0.38, abs=0.08)
    assert set(pd.read_csv(out / "tables" / "effects.csv")["outcome"]) == {"cqs"}
    assert document(out / "summary.json")["facts_signature"].startswith("measure:facts-")
    assert "those facts only, not every claim" in (out / "report.html").read_text()
    alone = plum_bench.report(study, outcome="facts").effects
    assert list(alone["p_holm"]) == pytest.approx(list(effects["p_holm"]), nan_ok=True)


def test_a_request_without_facts_has_empty_cells_and_no_complaint(tmp_path, plum):
    rows = [(prompt("en", tone, n), SAID) for n in (16, 17, 91) for tone in ("POP", "NEI")]
    pd.DataFrame(rows, columns=["prompt", "response"]).to_csv(tmp_path / "a.csv", index=False)
    assert "over 4 answers" in plum("score", tmp_path / "a.csv", "--out", tmp_path / "b.csv").out
    assert list(pd.read_csv(tmp_path / "b.csv")["facts"].isna()) == [False] * 4 + [True] * 2
    assert plum_bench.report(tmp_path / "b.csv", outcome="facts").summary.notes[1:] == []


@pytest.mark.parametrize(
    ("column", "cell", "suffix"),
    [
        ("facts", FACTS, ".jsonl"),
        ("facts", FACTS, ".parquet"),
        ("Key facts", json.dumps(FACTS), ".csv"),
        ("key_facts", str(FACTS), ".csv"),
        ("key_facts", str(np.array(FACTS)), ".csv"),
        ("key_facts", "\r\n".join(f"- {fact}" for fact in FACTS), ".xlsx"),
        ("key_facts", "; ".join(fact.rstrip(".") for fact in FACTS), ".csv"),
        ("key_facts", "|".join(FACTS), ".csv"),
        ("key_facts", " ".join(FACTS), ".csv"),
    ],
)
def test_a_users_own_facts_are_read_as_people_list_them(plum, tmp_path, column, cell, suffix):
    table = pd.DataFrame({"prompt": ASKED, "response": SAID, column: [cell, None]})
    source, out = tmp_path / f"in{suffix}", tmp_path / "out.jsonl"
    {
        ".jsonl": lambda: table.to_json(source, orient="records", lines=True),
        ".parquet": lambda: table.to_parquet(source),
        ".csv": lambda: table.to_csv(source, index=False),
        ".xlsx": lambda: table.to_excel(source, index=False),
    }[suffix]()
    assert "33.3% stated and 33.3% contradicted" in plum("score", source, "--out", out).out
    scored = pd.read_json(out, lines=True)
    verdicts = scored["plum_fact_verdicts" if column == "facts" else "fact_verdicts"]
    assert (verdicts[0], pd.isna(verdicts[1])) == ("stated contradicted missing", True)
    assert scored[column][0] == cell


def test_own_facts_are_an_outcome_though_their_column_has_its_name(plum, tmp_path):
    table = pd.DataFrame(
        {"topic": n, "tone": tone, "prompt": f"{ASKED} {tone}, {n}.", "facts": FACTS[0]}
        | {"response": SAID if tone == "Neutral" else "Iron is a metal."}
        for n in range(3)
        for tone in ("Neutral", "Rude")
    )
    table.to_csv(tmp_path / "a.csv", index=False)
    plum("score", tmp_path / "a.csv", "--out", tmp_path / "b.csv")
    assert list(plum_bench.report(tmp_path / "b.csv", outcome="facts").effects["estimate"]) == [-1]


@pytest.mark.parametrize(
    ("cell", "message"),
    [("[not, a list", "no list of quoted texts"), ("very long " * 60, "split it into short")],
)
def test_facts_that_cannot_be_read_are_named_with_the_way_out(plum, tmp_path, cell, message):
    source, out = tmp_path / "a.csv", tmp_path / "b.csv"
    pd.DataFrame({"prompt": [ASKED], "response": SAID, "facts": cell}).to_csv(source, index=False)
    refusal = one_line(plum("score", source, "--out", out).err)
    assert all(part in refusal for part in ("row 2", message, '--facts-column ""'))
    assert plum("score", source, "--out", out, "--facts-column=").code == 0
    assert "plum_facts" not in pd.read_csv(out)


def test_columns_of_the_users_in_an_earlier_scored_file_stay_theirs(plum, tmp_path):
    own = {"facts": 7, "contradicted": "no", "delivered": "by post"}
    earlier = pd.read_csv(RELEASED / "scored.csv", dtype=str, keep_default_na=False).assign(**own)
    earlier.to_csv(tmp_path / "a.csv", index=False)
    assert plum("report", tmp_path / "a.csv").out == plum(
        "report", RELEASED / "scored.csv"
    ).out.replace("scored:", "a:").replace("scored ", "a ")
    assert plum("score", tmp_path / "a.csv", "--out", tmp_path / "b.csv").code == 0
    again = pd.read_csv(tmp_path / "b.csv")
    assert again[list(own)].drop_duplicates().to_dict("records") == [own]
    assert again["plum_delivered"].dropna().between(0, 1).all()


def change_facts(verdict, share):
    def change(scores):
        rows = scores["number"] == 1
        scores.loc[rows, ["facts", "contradicted"]] = share, 0 * share
        scores.loc[rows, "fact_verdicts"] = verdict

    return change


@pytest.mark.parametrize(
    ("change", "outcome", "reason"),
    [
        (change_facts(" ".join(["stated"] * 5), 1.0), "altered", "facts is 1 in the entry"),
        (change_facts(None, np.nan), "altered", "facts is empty in the entry"),
        (change_facts(" ".join(["missing"] * 5), 1.0), "invalid", "not that of its verdicts"),
    ],
)
def test_forged_facts_fail(plum, entry, change, outcome, reason):
    result = plum("verify", forge(entry, scores=change))
    assert (result.code, result.out.startswith(outcome), reason in result.out) == (1, True, True)


def test_an_entry_that_quotes_the_facts_is_flagged_and_not_recorded(plum, entry, tmp_path):
    def quote(answers):
        for key, one in answers.items():
            if one.response:
                text = " ".join(find_facts(one.prompt, one.language)[:2]) or one.response
                answers[key] = one.model_copy(update={"response": text})

    def rescore(scores):
        own = read_entry_folder(entry)
        rows = range(len(own.answers))
        fresh = Rescorer().scores(own, PROFILES[DEFAULT_PROFILE], rows)
        scores[fresh.columns[9:]] = fresh[fresh.columns[9:]]

    forge(entry, answers=quote)
    result = plum("verify", forge(entry, scores=rescore), "--record")
    assert (result.code, result.out.startswith("flagged: ")) == (1, True)
    assert "its English answers quote 40% of the key facts" in result.out
    assert not list(entry.parent.glob("*.json"))
    plum("leaderboard", entry.parent, "--out", tmp_path / "site")
    assert "It quotes the facts word for word." in (tmp_path / "site" / "index.html").read_text()


def test_answers_written_without_sight_of_the_facts_are_not_flagged():
    place = dict.fromkeys(("id", "history", "category", "topic"), "") | {"status": "ok"}
    assert not quoting(
        Answer(**place, **row, response=row["answer"], language=language, repeat=0)
        for language in LANGUAGES
        for row in ({**one, "facts": ()} for one in fact_answers(language))
    )


def test_rescoring_gives_an_earlier_run_its_facts(plum, out):
    shutil.copytree(RELEASED / "scored-run", out)
    assert "facts" not in plum_bench.load(out).answers
    assert plum_bench.rescore(out).answers["facts"].count() > 0
