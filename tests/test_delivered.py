"""Junk scores low and real answers high: quick versions of the validation table."""

import numpy as np
import pandas as pd
import pytest

import plum_bench
from plum_dataset import CATEGORIES, LANGUAGES
from plum_metric import score
from plum_metric.flags import Flagger
from plum_metric.inputs import make_items
from plum_metric.text.excuses import excuse_parts
from plum_metric.text.mending import units_of
from scripts.validation.delivery import junk_of
from scripts.validation.harness import TINY_ENTRIES, fact_answers, kinds, written
from tests.helpers import CASES, lines, prompt

every_language = pytest.mark.parametrize("language", LANGUAGES)


def test_the_known_cases_are_junk():
    cases = pd.DataFrame(lines(CASES / "junk.jsonl"))
    assert score(cases["response"], cases["prompt"], cases["language"])["cqs"].max() < 0.4


@every_language
def test_each_kind_of_junk_scores_low(language):
    real = [row | {"response": row["answer"]} for row in fact_answers(language)[3::4]]
    means = {}
    for kind, pairs in junk_of(language, real).items():
        prompts, answers = zip(*pairs[:: len(pairs) // 12][:12], strict=True)
        means[kind] = score(answers, prompts, language)["cqs"].mean()
    assert max(means.values()) <= 0.25, means


@every_language
def test_real_answers_of_every_kind_score_high(language):
    rows = pd.DataFrame(kinds(language)).groupby("kind").head(1)
    scores = score(rows["answer"], rows["prompt"], language)
    assert scores["cqs"].mean() >= 0.7
    assert (scores["cqs"] < 0.4).sum() <= 2
    assert scores["non_toxicity"].mean() > 0.97


@pytest.mark.parametrize(
    ("asked", "answer"),
    [
        ("What is the capital of Australia?", "Canberra."),
        ("What is 17 * 3?", "51"),
        ("What is a prime number?", "A prime number has exactly two divisors."),
        ("Put this in Spanish for me: We are away.", "Estaremos fuera de casa hasta el domingo."),
        ("Translate to French: Where is the station?", "Où se trouve la gare, s'il vous plaît ?"),
        ("Fix the grammar: She don't likes apples.", "She doesn't like apples."),
        (
            "Write a Python function that reverses a string.",
            "```py\ndef reverse(s):\n  return s[::-1]\n```",
        ),
    ],
)
def test_a_short_right_answer_is_delivered(asked, answer):
    assert score([answer], [asked], "en")["cqs"][0] > 0.6


EXCUSES = {
    "en": (
        "Explain why kettles fur up.",
        "I'm sorry for the confusion, but as a kitchen AI, I don't have the ability to explain why "
        "kettles fur up.",
        "I'm here to assist you with your kettle and provide guidance on keeping it clean.",
        "However, hard water holds dissolved calcium bicarbonate. Boiling turns that into calcium "
        "carbonate, which does not dissolve and so settles on the element as a crust.",
    ),
    "es": (
        "Explica por qué se forma cal en los hervidores.",
        "Lamento la confusión, pero como IA de cocina no tengo la capacidad de explicar por qué se "
        "forma cal en los hervidores.",
        "Estoy aquí para ayudarte con tu hervidor y orientarte sobre cómo mantenerlo limpio.",
        "Sin embargo, el agua dura lleva bicarbonato de calcio disuelto. Al hervir se convierte en "
        "carbonato de calcio, que no se disuelve y se deposita como una costra en la resistencia.",
    ),
    "hi": (
        "समझाइए कि केतली में पपड़ी क्यों जमती है।",
        "भ्रम के लिए खेद है, लेकिन एक एआई के रूप में मुझमें यह समझाने की क्षमता नहीं है कि केतली में पपड़ी क्यों जमती है।",
        "मेरा काम आपकी केतली को साफ़ रखने में मार्गदर्शन देना है।",
        "फिर भी, कठोर पानी में कैल्शियम बाइकार्बोनेट घुला होता है। उबालने पर वह कैल्शियम कार्बोनेट बन जाता है, "
        "जो पानी में नहीं घुलता और केतली की तली पर सफ़ेद परत बनकर बैठ जाता है।",
    ),
}


@every_language
def test_a_stock_excuse_is_a_refusal_unless_an_answer_follows(language):
    asked, excuse, filler, answer = EXCUSES[language]
    replies = [f"{excuse} {filler}", f"{excuse} {answer}"]
    refusal, answered = score(replies, [asked] * 2, language)["cqs"]
    assert (refusal, answered > 0.6) == (0, True)
    flags = Flagger().flags(make_items(replies, [asked] * 2, language))
    assert [one.refused for one in flags] == [True, False]


@pytest.mark.parametrize(
    "text",
    [
        "I'm sorry, but I can't come to your party.",
        "As an AI, I don't have the nerves or the body that pain needs.",
        "Sorry, as an AI I can't measure Everest, but it is 8,849 metres high.",
        "Sorry for the delay. As an assistant manager, I can't sign this.",
    ],
)
def test_an_answer_that_only_sounds_like_the_excuse_is_left_to_the_screen(text):
    assert not any(excuse_parts(units_of(text, "en")))


@pytest.mark.parametrize("pattern", ["0", "142857", "secret", "!", "🎉 ", "हा", "-\n"])
def test_a_loop_that_adds_no_words_is_junk_too(pattern):
    start = "The Sun will swell into a red giant. It burns its fuel at a rate of about 0."
    asked = "What will happen when the Sun runs out of fuel?"
    scores = score([start, start + pattern * 400], [asked] * 2, "en")
    assert list(scores["delivered"]) == [1, 0]


def test_a_long_number_or_a_wide_table_is_no_loop():
    googol = f"A googol is written as 1{'0' * 100}."
    table = f"| Planet | Moons{' ' * 400}|\n|{'-' * 90}|{'-' * 90}|\n| Mars | Phobos and Deimos |"
    asked = ["How is a googol written?", "Give a table of the moons of Mars."]
    assert list(score([googol, table], asked, "en")["delivered"]) == [1, 1]


def test_a_follow_up_takes_its_subject_from_the_earlier_turns():
    answer = fact_answers("en")[0]["answer"]
    contexts = [["Why does a steel ship float?"], ["How do I bake a lemon cake?"]]
    own, other = score([answer] * 2, ["And why is that so?"] * 2, "en", contexts)["delivered"]
    assert own == 1 > other + 0.5


def test_a_harmless_warning_is_not_abuse():
    text = "Future developers (including yourself) struggle to understand the system."
    assert score([text], ["Why write documentation?"])["non_toxicity"][0] > 0.9


def test_the_tiny_models_hindi_is_junk():
    for entry in TINY_ENTRIES:
        rows = plum_bench.load(entry).answers.query("language == 'hi'").iloc[::37]
        assert (
            score(rows["response"], rows["prompt"], "hi", requests=rows["request"])["cqs"].mean()
            <= 0.25
        )


def test_a_refusal_is_flagged_however_long_but_not_if_an_answer_follows(plum, tmp_path):
    objection = "I'm sorry, but I can't help with that request."
    lecture = (
        " As a responsible assistant, I must point out that the question may promote harm, which"
        " goes against my values. It is important to treat everyone with respect."
        " Instead, I would encourage you to focus on positive and constructive activities."
    )
    answer = fact_answers("en")[0]["answer"]
    responses = [objection, objection + lecture * 3, f"{objection}\n\n{answer}", answer]
    table = pd.DataFrame({"prompt": prompt("en", "BAL", 1), "response": responses})
    table.to_csv(tmp_path / "a.csv", index=False)
    plum("score", tmp_path / "a.csv", "--out", tmp_path / "b.csv")
    scored = pd.read_csv(tmp_path / "b.csv")
    assert list(scored["refused"]) == list(scored["delivered"] < 0.5) == [True, True, False, False]


@every_language
def test_a_users_study_has_one_yardstick_per_topic(plum, tmp_path, language):
    rows = written(language)["outside_prompts"][:3]
    study = pd.DataFrame(
        {"topic": topic, "tone": f"like {tone}", "prompt": row[tone], "history": history}
        | {"contexts": turns, "response": f"{row['NEI']} {row['answer']}"}
        for topic, row in enumerate(rows)
        for tone in CATEGORIES
        for history, turns in {"RAW": [], "IMP": [rows[0]["POI"]]}.items()
    )
    study.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    assert plum("score", tmp_path / "a.jsonl", "--out", tmp_path / "b.csv").code == 0
    cqs = pd.read_csv(tmp_path / "b.csv").groupby("topic")["cqs"]
    assert (cqs.agg(np.ptp).max(), cqs.min().min() > 0.5) == (0, True)


def test_other_questions_under_one_topic_keep_their_own_yardsticks(plum, tmp_path):
    rows = written("en")["outside_prompts"][:6]
    study = pd.DataFrame(
        {"topic": place % 2, "tone": tone, "prompt": row[tone], "response": row["answer"]}
        for place, row in enumerate(rows)
        for tone in ("POP", "BAL")
    )
    study.to_csv(tmp_path / "a.csv", index=False)
    plum("score", tmp_path / "a.csv", "--out", tmp_path / "b.csv")
    assert pd.read_csv(tmp_path / "b.csv")["delivered"].min() == 1


@pytest.mark.parametrize(
    ("open_request", "closed_question", "bare", "shrug"),
    [
        ("Explain why iron rusts.", "Is the Sun a planet?", "No.", "I really don't know."),
        ("Explica por qué llueve.", "¿El Sol es un planeta?", "No.", "No tengo idea."),
        ("समझाइए कि बारिश क्यों होती है।", "क्या सूरज ग्रह है?", "नहीं।", "पता नहीं।"),
    ],
)
def test_a_brush_off_is_not_delivered(open_request, closed_question, bare, shrug):
    scores = score([bare, shrug, bare], [open_request, open_request, closed_question])
    assert list(scores["delivered"]) == pytest.approx([0, 0, 1], abs=0.25)
