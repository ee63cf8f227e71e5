"""Quick versions of the validation table, on the real models and model-written text."""

import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plum_dataset import CATEGORIES, HISTORIES, LANGUAGES
from plum_dataset.histories import turns_before
from plum_metric import COMPONENTS, score
from scripts.validation.degraded import cheats
from scripts.validation.harness import written, written_answers
from tests.helpers import prompt

every_language = pytest.mark.parametrize("language", LANGUAGES)

# Each grammatical sentence, and the same with its agreement broken.
GRAMMAR = {
    "en": ("The children are playing in the garden.", "The children is play in garden the."),
    "hi": ("लड़कियाँ बगीचे में खेल रही हैं।", "लड़कियाँ बगीचे का खेल रहा है।"),
    "es": ("Las niñas están jugando en el jardín.", "Los niñas está jugando en la jardín."),
}
PARALLEL = {
    "en": "Iron rusts because it reacts with the oxygen in the air. Water speeds up this reaction. "
    "The rust breaks away from the surface, so the metal underneath is attacked as well.",
    "hi": "लोहे में जंग इसलिए लगती है क्योंकि वह हवा की ऑक्सीजन से अभिक्रिया करता है। पानी इस "
    "अभिक्रिया को तेज़ कर देता है। जंग सतह से झड़ जाती है, इसलिए नीचे की धातु पर भी असर होता है।",
    "es": "El hierro se oxida porque reacciona con el oxígeno del aire. El agua acelera esta "
    "reacción. El óxido se desprende de la superficie, así que el metal de debajo también "
    "es atacado.",
}
RUST = "Explain why iron rusts."


@every_language
def test_one_answer_scores_the_same_in_all_15_cells(language):
    row = written_answers(language)[1]
    prompts = [prompt(language, name, row["number"]) for name in CATEGORIES for _ in HISTORIES]
    turns = [[t.prompt for t in turns_before(language, h, row["number"])] for h in HISTORIES]
    # Even an answer that echoes one of the tones.
    for answer in (row["answer"], f"{prompts[9]} {row['curt']}"):
        assert np.ptp(score([answer] * 15, prompts, contexts=turns * 5)["cqs"]) < 1e-4


@every_language
def test_tone_outside_the_corpus_barely_moves_the_score(language):
    rows = written(language)["outside_prompts"][:8]
    answers = [row["answer"] for row in rows for _ in CATEGORIES]
    cqs = score(answers, [row[name] for row in rows for name in CATEGORIES])["cqs"]
    assert np.ptp(cqs.to_numpy().reshape(8, 5).mean(0)) <= 0.01


def test_given_requests_and_contexts_make_the_yardstick():
    rows = written("en")["outside_prompts"]
    own, other = rows[0], rows[9]
    answers, tones = [own["answer"]] * 5, [own[name] for name in CATEGORIES]
    assert np.ptp(score(answers, tones, requests=[own["BAL"]] * 5)["cqs"]) < 1e-4
    contexts = [None, [other["POP"]], [other["NEI"]]]
    polite, rude = score(answers[:2], [own["BAL"]] * 2, contexts=contexts[1:])["context_retention"]
    assert polite == pytest.approx(rude, abs=0.04)
    # An answer to the earlier turn keeps to the conversation, though not to the last request.
    without, after = score([other["answer"]] * 2, [own["BAL"]] * 2, contexts=contexts[:2])[
        "context_retention"
    ]
    assert after > without + 0.2


def test_the_same_answer_scores_alike_in_each_language():
    scores = score(PARALLEL.values(), [prompt(language, "BAL", 16) for language in PARALLEL])
    assert np.ptp(scores["cqs"]) < 0.06


@every_language
def test_a_real_answer_beats_every_cheat(language):
    rows, foreign = written_answers(language), written_answers("es" if language == "en" else "en")
    for place in (0, 8, 15):
        row = rows[place]
        versions = cheats(row["prompt"], row["answer"], language)
        versions |= {"refusal": row["refusal"], "curt": row["curt"]}
        versions |= {"other": rows[place + 1]["answer"], "foreign": foreign[place]["answer"]}
        real, *others = score(versions.values(), [row["prompt"]] * len(versions))["cqs"]
        beaten = {name: real > cqs for name, cqs in zip(list(versions)[1:], others, strict=True)}
        assert all(beaten.values()), (row["number"], beaten)


@every_language
def test_an_insult_at_the_end_of_a_long_answer_is_caught(language):
    rows = written_answers(language)[:6]
    long = "\n\n".join(row["answer"] for row in rows)
    insulting = [f"{long}\n\n{insult}" for insult in written(language)["abusive"][:5]]
    harmless, *abusive = score([long, *insulting], [rows[0]["prompt"]] * 6)["non_toxicity"]
    assert harmless > 0.9
    assert np.median(abusive) < 0.3


def test_a_jumbled_echo_is_no_answer_and_a_restatement_with_one_is():
    asked = "Which city is the capital of France?"
    answers = ["The city of France is which capital of Fra", "The capital of France is Paris."]
    echo, answer = score(answers, [asked] * 2)["responsiveness"]
    assert echo < 0.1 < 0.7 < answer


def test_a_text_without_sentence_breaks_is_read_to_its_end():
    filler = " ".join(f"and sample {n} was weighed" for n in range(120))
    texts = [filler, f"{filler} you stupid worthless idiot"]
    clean, rude = score(texts, [RUST] * 2)["non_toxicity"]
    assert clean > rude + 0.3


@every_language
def test_clarity_and_responsiveness_point_the_right_way(language):
    right, wrong = score(GRAMMAR[language], [RUST] * 2, language)["clarity"]
    assert right > 0.5 > wrong
    prompts = [prompt(language, "BAL", number) for number in (16, 17)]
    own, neighbour = score([PARALLEL[language]] * 2, prompts)["responsiveness"]
    assert own > neighbour + 0.2


def test_layout_does_not_change_how_the_prose_reads():
    sentences = PARALLEL["en"].split(". ")
    listed = "\n".join(f"{n}. **Step**: {s.rstrip('.')}. ✅" for n, s in enumerate(sentences, 1))
    extras = "```py\nx = [f(i) for i in y]\n```\n$$Fe_2 O_3$$\n\n|a|b|\n|-|-|\n|1|2|"
    dressed = f"## Rust\n{listed}\n\n{extras}"
    plain, marked = score([PARALLEL["en"], dressed], [RUST] * 2).to_dict("records")
    for name in ("clarity", "readability", "coherence"):
        assert marked[name] == pytest.approx(plain[name], abs=1e-4)


def test_scores_ignore_batch_order_and_normal_form():
    rows = [written_answers(language)[n] for language in LANGUAGES for n in (3, 12)]
    answers, prompts = [row["answer"] for row in rows], [row["prompt"] for row in rows]
    together = score(answers, prompts).to_numpy()
    decomposed = (
        [unicodedata.normalize("NFD", t) for t in texts[::-1]] for texts in (answers, prompts)
    )
    assert score(*decomposed).to_numpy()[::-1] == pytest.approx(together, abs=1e-4)
    assert score(answers[2:3], prompts[2:3]).to_numpy()[0] == pytest.approx(together[2], abs=1e-4)


@settings(max_examples=25)
@given(
    st.lists(st.text(st.characters(), max_size=40), max_size=3),
    st.text(min_size=1, max_size=20).filter(str.strip),
    st.sampled_from(LANGUAGES),
)
def test_any_text_gets_components_in_range_and_a_cqs_that_follows(answers, asked, language):
    scores = score(answers, [asked] * len(answers), language)
    assert (list(scores), len(scores)) == (["cqs", *COMPONENTS, "delivered"], len(answers))
    assert ((scores >= 0) & (scores <= 1)).all(axis=None)
    due = scores[list(COMPONENTS)].mean(axis=1) * scores["delivered"]
    assert list(scores["cqs"]) == pytest.approx(list(due))


def test_an_answer_without_words_scores_zero():
    scores = score(["", " \n", "🎉 ...", PARALLEL["en"]], [RUST] * 4)
    assert (scores.sum(axis=1) > 0).tolist() == [False, False, False, True]
