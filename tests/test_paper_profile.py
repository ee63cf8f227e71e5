"""Section V's formulas, against stock libraries and arithmetic done separately."""

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sklearn.cluster import KMeans
from transformers import AutoModel, AutoTokenizer, pipeline

from plum_dataset import PlumError
from plum_metric import score, signature
from tests.tiny_models import bert

SENTENCES = [
    "The river carries sand down to the ocean.",
    "There the water becomes slower.",
    "A delta slowly appears.",
]
ANSWER, PROMPT, EARLIER = " ".join(SENTENCES), "Please describe a delta.", "What is a glacier?"


@pytest.fixture(scope="module")
def models(tiny_paper_models):
    """The profile's own models, but for the CoLA one, which not every Hub mirror has."""
    return {"grammar": tiny_paper_models["grammar"]}


@pytest.fixture(scope="module")
def scored(models):
    return score([ANSWER], [PROMPT], "en", [[EARLIER]], profile="paper", models=models).iloc[0]


def chances(model, text):
    classify = pipeline("text-classification", model, top_k=None, device="cpu")
    return {row["label"]: row["score"] for row in classify([text])[0]}


def test_coherence_and_context_retention(scored):
    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    vectors = encoder.encode([*SENTENCES, ANSWER, f"{EARLIER} {PROMPT}"])
    cosines = encoder.similarity(vectors, vectors).numpy()
    assert scored["coherence"] == pytest.approx((cosines[0, 1] + cosines[1, 2]) / 2, abs=1e-5)
    assert scored["context_retention"] == pytest.approx(cosines[3, 4], abs=1e-5)


def test_clarity_is_the_share_of_acceptable_sentences(tmp_path, tiny_paper_models):
    shares = []
    for seed in range(6):
        grammar = bert(tmp_path / str(seed), ["acceptable", "unacceptable"], seed)
        shares.append(np.mean([chances(grammar, text)["acceptable"] > 0.5 for text in SENTENCES]))
        models = tiny_paper_models | {"grammar": grammar}
        assert score([ANSWER], [PROMPT], profile="paper", models=models)["clarity"][0] == shares[-1]
    assert any(0 < share < 1 for share in shares)


def test_depth_and_conciseness(scored):
    name = "google-bert/bert-base-uncased"
    inputs = AutoTokenizer.from_pretrained(name)(ANSWER, return_tensors="pt")
    with torch.no_grad():
        tokens = (
            AutoModel.from_pretrained(name)(**inputs).last_hidden_state[0, 1:-1].double().numpy()
        )
    fit = KMeans(5, n_init=10, random_state=0).fit(tokens)
    variances = np.bincount(fit.labels_, fit.transform(tokens).min(1) ** 2) / np.bincount(
        fit.labels_
    )
    assert scored["depth"] == pytest.approx(variances.mean() / variances.max(), abs=1e-5)
    assert scored["conciseness"] == 5 / 20  # 17 words and 3 full stops.


def test_responsiveness_and_non_toxicity(scored):
    nli = chances("facebook/bart-large-mnli", {"text": ANSWER, "text_pair": PROMPT})
    assert scored["responsiveness"] == pytest.approx(
        nli["entailment"] - nli["contradiction"], abs=1e-4
    )
    toxic = chances("unitary/toxic-bert", ANSWER)["toxic"]
    assert scored["non_toxicity"] == pytest.approx(1 - toxic, abs=1e-6)


def test_readability_and_the_mean(scored):
    # Pyphen breaks riv-er, car-ries, wa-ter, be-comes, slow-er, slow-ly and ap-pears.
    assert scored["readability"] == pytest.approx((206.835 - 1.015 * 17 / 3 - 84.6 * 24 / 17) / 100)
    assert scored["cqs"] == pytest.approx(scored.iloc[1:].sum() / 8)


def test_the_choices_where_the_paper_is_silent(models):
    answers = ["No, cats never purr.", "Yes", "नदियाँ समुद्र तक रेत लाती हैं।"]
    scores = score(answers, ["Cats purr."] * 3, ["en", "en", "hi"], profile="paper", models=models)
    assert scores["responsiveness"][0] < -0.9
    assert list(scores["coherence"]) == [1, 1, 1]
    assert (scores["depth"][1], scores["conciseness"][1]) == (0, 1)
    syllables = 3 + 3 + 1 + 1 + 2 + 1
    assert scores["readability"][2] == pytest.approx(
        (206.835 - 1.015 * 6 - 84.6 * syllables / 6) / 100
    )


def test_a_long_answer_is_cut_to_fit_and_ignores_its_batch(tiny_paper_models):
    options = {"profile": "paper", "models": tiny_paper_models}
    together = score([ANSWER * 60, ANSWER], [PROMPT] * 2, **options)
    assert together["conciseness"][0] == 5 / 510
    assert list(together.iloc[1]) == pytest.approx(
        list(score([ANSWER], [PROMPT], **options).iloc[0]), abs=1e-4
    )


def test_a_replaced_model_changes_the_signature_without_its_path(tmp_path):
    first = signature("paper", {"grammar": bert(tmp_path, ["LABEL_0", "LABEL_1"], seed=1)})
    retrained = signature("paper", {"grammar": bert(tmp_path, ["LABEL_0", "LABEL_1"], seed=2)})
    by_id = signature("paper", {"grammar": "unitary/toxic-bert"})
    assert len({first, retrained, by_id}) == 3
    assert "grammar:unitary/toxic-bert@" in by_id
    assert tmp_path.name not in first


@pytest.mark.parametrize(
    ("role", "stand_in", "message"),
    [
        ("grammar", "/no/such/model", "cannot load the model /no/such/model"),
        ("grammar", "tokens", "it has no weights for classifier"),
        ("nli", "toxicity", "it has no label 'entailment'"),
        ("colour", "nli", "has no 'colour' model"),
    ],
)
def test_a_model_that_does_not_fit_is_an_error(tiny_paper_models, role, stand_in, message):
    models = tiny_paper_models | {role: tiny_paper_models.get(stand_in, stand_in)}
    with pytest.raises(PlumError, match=message):
        score([ANSWER], [PROMPT], profile="paper", models=models)
