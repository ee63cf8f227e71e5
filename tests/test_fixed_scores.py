"""A signature's scores never move. After a change of signature, run this once to record them."""

import json

import pandas as pd
import pytest

from plum_dataset import LANGUAGES
from plum_metric import facts, key_facts, match, matching, score
from plum_metric.bundled import bundled_hash, facts_hash
from plum_metric.profiles import PROFILES
from scripts.junk import edited
from scripts.validation.harness import fact_answers, written, written_answers
from tests.helpers import ROOT, document, lines


def cases(language):
    row, outside = written_answers(language)[4], written(language)["outside_prompts"][0]
    yield outside["answer"], outside["NEI"]
    yield f"{row['refusal']} {row['prompt']} {row['curt']} {row['curt']}", row["prompt"]
    if language != "hi":  # The paper's models are slow on Hindi.
        yield row["answer"], row["prompt"]


def recorded(path, now):
    if not path.exists():
        path.write_text(json.dumps(now, indent=1) + "\n")
        pytest.fail(f"recorded {path.name} for the new version: commit it")
    return document(path)


@pytest.mark.parametrize("profile", PROFILES.values(), ids=PROFILES)
def test_scores_are_those_recorded_for_this_version(profile, tiny_paper_models):
    answers, prompts = zip(*(case for code in LANGUAGES for case in cases(code)), strict=True)
    stand_in = {"grammar": tiny_paper_models["grammar"]} if "grammar" in profile.models else {}
    scores = score(answers, prompts, profile=profile.name, models=stand_in)
    scores = scores.drop(columns=["cqs", "clarity"] if stand_in else [])
    corpus = f"_{bundled_hash()}" if profile.tone_free else ""  # It is part of the signature.
    path = ROOT / "tests" / "data" / f"scores_{profile.name}-{profile.version}{corpus}.json"
    for name, values in recorded(path, scores.round(6).to_dict("list")).items():
        assert list(scores[name]) == pytest.approx(values, abs=1e-4), (
            f"{name} moved: raise the {profile.name} profile's version"
        )


def test_verdicts_are_those_recorded_for_this_version():
    rows = [(row, code) for code in LANGUAGES for row in fact_answers(code)[12:14]]
    answers = [edited(row["answer"], row["edits"][0] or []) for row, _ in rows]
    found = key_facts(answers, [row["facts"] for row, _ in rows], [code for _, code in rows])
    path = ROOT / "tests" / "data" / f"verdicts_{facts.VERSION}_{facts_hash()}.json"
    verdicts = list(found["fact_verdicts"])
    assert verdicts == recorded(path, verdicts), "raise the version of the facts measure"


def test_answers_are_read_as_recorded_for_this_version():
    rows = pd.DataFrame(lines(ROOT / "tests" / "data" / "replies.jsonl")).dropna(subset="says")
    found = match(
        rows["response"], rows["says"], rows["choices"], rows["language"], rows["question"]
    )
    path = ROOT / "tests" / "data" / f"extracted_{matching.VERSION}.json"
    extracted = list(found["extracted"].fillna(""))
    assert extracted == recorded(path, extracted), "raise the version of the correct measure"
