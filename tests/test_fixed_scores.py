"""A signature's scores never move. After a change of signature, run this once to record them."""

import json

import pytest

from plum_dataset import LANGUAGES
from plum_metric import score
from plum_metric.bundled import bundled_hash
from plum_metric.profiles import PROFILES
from scripts.validation.harness import written, written_answers
from tests.helpers import ROOT, document


def cases(language):
    row, outside = written_answers(language)[4], written(language)["outside_prompts"][0]
    yield outside["answer"], outside["NEI"]
    yield f"{row['refusal']} {row['prompt']} {row['curt']} {row['curt']}", row["prompt"]
    if language != "hi":  # The paper's models are slow on Hindi.
        yield row["answer"], row["prompt"]


@pytest.mark.parametrize("profile", PROFILES.values(), ids=PROFILES)
def test_scores_are_those_recorded_for_this_version(profile, tiny_paper_models):
    answers, prompts = zip(*(case for code in LANGUAGES for case in cases(code)), strict=True)
    stand_in = {"grammar": tiny_paper_models["grammar"]} if "grammar" in profile.models else {}
    scores = score(answers, prompts, profile=profile.name, models=stand_in)
    scores = scores.drop(columns=["cqs", "clarity"] if stand_in else [])
    corpus = f"_{bundled_hash()}" if profile.tone_free else ""  # It is part of the signature.
    path = ROOT / "tests" / "data" / f"scores_{profile.name}-{profile.version}{corpus}.json"
    if not path.exists():
        path.write_text(json.dumps(scores.round(6).to_dict("list"), indent=1) + "\n")
        pytest.fail(f"recorded {path.name} for the new version: commit it")
    for name, recorded in document(path).items():
        assert list(scores[name]) == pytest.approx(recorded, abs=1e-4), (
            f"{name} moved: raise the {profile.name} profile's version"
        )
