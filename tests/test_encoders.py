"""PLUM's own forward pass and arithmetic, against the stock ones."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import HashingVectorizer
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from plum_dataset.checkpoint import Checkpoint
from plum_metric import key_facts, score
from plum_metric.encoders import lexicon, runtime
from plum_metric.encoders.classifier import Classifier
from plum_metric.encoders.deberta import load_base
from plum_metric.encoders.embedder import Embedder
from plum_metric.encoders.judge import LAYERS, Judge
from plum_metric.encoders.packed import MAX_TOKENS
from plum_metric.encoders.products import with_fast_products, with_packed_weights
from plum_metric.profiles import PROFILES
from plum_metric.vectors import nearest_earlier, unit_length
from plum_metric.weights import BASE, JUDGE_WEIGHTS

TEXTS = ["Ships float.", "¿Por qué flota el hielo?", "नदियाँ समुद्र तक रेत लाती हैं।", "Hi there."]
ODD_TEXT = st.lists(
    st.sampled_from([*TEXTS, " ", "\n", "\u200b", "\xa0", "\x00", "´", "[CLS]", "<s>", "ﬁ", "😀"])
).map("".join)


def test_packed_deberta_matches_the_stock_model():
    ours, _ = load_base(BASE, LAYERS)
    stock = BASE.load(AutoModel.from_pretrained, num_hidden_layers=LAYERS, dtype=torch.float32)
    rng = np.random.default_rng(0)
    token_ids = [
        rng.integers(5, 20_000, length).tolist() for length in (3, 9, 9, MAX_TOKENS, 5, 320)
    ]
    with torch.inference_mode():
        expected = [stock(torch.tensor([ids])).last_hidden_state[0] for ids in token_ids]
        states = torch.cat(ours(token_ids)).cpu()
    torch.testing.assert_close(states, torch.cat(expected), atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("kind", ["bart", "bert", "roberta"])
def test_classifiers_match_the_stock_ones(tmp_path, kind, pairs):
    source = PROFILES["paper"].models["tokens" if kind == "bert" else "nli"]
    tokenizer = source.load(AutoTokenizer.from_pretrained)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"decoder_layers": 2, "init_std": 0.3, "initializer_range": 0.3}
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes)
    stock = AutoModelForSequenceClassification.from_config(config).eval()
    for part in (stock, tokenizer):
        part.save_pretrained(tmp_path)
    columns = [[*TEXTS, "An end </s> inside [SEP] it."], ["Why?", *TEXTS]][: 1 + pairs]
    with torch.inference_mode():
        rows = zip(*columns, strict=True)
        expected = [stock(**tokenizer(*row, return_tensors="pt")).logits[0] for row in rows]
    logits = Classifier(Checkpoint(str(tmp_path))).logits(*columns)
    np.testing.assert_allclose(logits, torch.stack(expected), atol=1e-4)
    assert np.ptp(logits, axis=0).min() > 0.01


@given(st.lists(st.integers(1, 40), min_size=2, max_size=4), st.booleans())
def test_fast_products_are_the_stock_ones_and_can_be_trained_through(shape, bias):
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(shape[-1], 7, bias), torch.randn(shape, requires_grad=True)
    expected = layer(rows)
    with_fast_products(layer)
    with torch.inference_mode():
        torch.testing.assert_close(layer(rows), expected)
    gradients = [torch.autograd.grad(result.sum(), rows) for result in (layer(rows), expected)]
    torch.testing.assert_close(*gradients)


@given(
    st.lists(st.integers(1, 40), min_size=2, max_size=4),
    st.booleans(),
    st.sampled_from([torch.float32, torch.bfloat16, torch.float16]),
    st.integers(-30, 14),
)
def test_packed_weights_keep_float32s_precision_whatever_they_were_stored_in(
    shape, bias, stored_as, exponent
):
    """The exponent takes the weights both below and above what float16 can hold."""
    torch.manual_seed(0)
    layer, rows = torch.nn.Linear(shape[-1], 7, bias), torch.randn(shape)
    layer.weight.data = (100 * layer.weight.data).to(stored_as).float() * 2.0**exponent
    with torch.inference_mode():
        expected = layer(rows)
        error = with_packed_weights(layer)(rows) - expected
    assert error.abs().max() <= 2e-6 * expected.abs().max()


@pytest.mark.parametrize("prepare", [with_fast_products, with_packed_weights])
@pytest.mark.parametrize("library", ["mkldnn", "quantized"])
def test_a_torch_without_a_private_product_uses_another(monkeypatch, library, prepare):
    layer, rows = torch.nn.Linear(3, 2).half().float(), torch.ones(4, 3)
    monkeypatch.setattr(torch.ops, library, object())
    with torch.inference_mode():
        expected = layer(rows)
        torch.testing.assert_close(prepare(layer)(rows), expected)


@pytest.fixture(scope="module")
def stock_tokenizer():
    return BASE.load(AutoTokenizer.from_pretrained)


@given(ODD_TEXT | st.text(st.characters(codec="utf-8")))
def test_the_judges_tokens_are_those_of_transformers(stock_tokenizer, text):
    _, parts = runtime.windows(runtime.shared(Judge, BASE).tokenizer, [text], 16)
    stock = stock_tokenizer([text], truncation=True, max_length=16, return_overflowing_tokens=True)
    assert [part.ids for part in parts] == stock["input_ids"]


@pytest.mark.parametrize("profile", PROFILES.values(), ids=PROFILES)
def test_pinned_embedders_match_sentence_transformers(profile):
    checkpoint, texts = profile.models["sentences"], [*TEXTS, " ".join(TEXTS * 30)]
    expected = checkpoint.load(SentenceTransformer).encode(texts, normalize_embeddings=True)
    vectors = runtime.shared(Embedder, checkpoint).embed(texts, whole=False)
    np.testing.assert_allclose(list(vectors.values()), expected, atol=1e-5)


def test_the_same_models_given_as_folders_score_alike():
    folders = {role: model.folder() for role, model in PROFILES["multilingual"].models.items()}
    answers, prompts = [" ".join(TEXTS), "word " * 200], ["Please, why do canoes float?"] * 2
    np.testing.assert_allclose(
        score(answers, prompts, models=folders), score(answers, prompts), atol=1e-5
    )


def test_word_features_are_scikit_learns():
    terms = ["ships", "float", "ships float"]
    hasher = HashingVectorizer(analyzer=lambda _: terms, n_features=2**18, alternate_sign=False)
    row, (features, value) = hasher.transform([""]), lexicon.word_features(TEXTS[0])
    assert (features, value) == (list(row.indices), pytest.approx(row.data[0]))


def test_recent_results_are_reused_and_bounded(monkeypatch):
    monkeypatch.setattr(runtime, "_RECENT_TEXTS", 2)
    asked = []
    recent = runtime.Recent(lambda texts: asked.extend(texts) or {t: t.upper() for t in texts})
    assert recent("abca") == {"a": "A", "b": "B", "c": "C"}
    assert recent("ca") == {"c": "C", "a": "A"}
    assert asked == list("abca")


@given(st.sampled_from([1, 2, 40, 513, 600]), st.integers(0, 99))
def test_nearest_earlier_across_its_blocks(count, seed):
    vectors = unit_length(np.random.default_rng(seed).normal(size=(count, 8)))
    expected = [(vectors[:n] @ vectors[n]).max(initial=0) for n in range(count)]
    assert nearest_earlier(vectors) == pytest.approx(expected)


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in JUDGE_WEIGHTS.parent.glob("*.*")) < 25e6


def test_threads_score_as_one_does_and_keep_torchs_threads(request):
    def cqs(count):
        return score([" ".join(TEXTS * count), f"{count} " * 900], ["Say why."] * 2, "en")["cqs"][0]

    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(threads := 2)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(cqs, range(1, 4))) == pytest.approx([cqs(n) for n in range(1, 4)])
    with ThreadPoolExecutor(1) as later:
        assert later.submit(torch.get_num_threads).result() == torch.get_num_threads() == threads


@pytest.mark.parametrize("precision", ["tf32", "bf16"])
def test_a_trainers_fast_arithmetic_changes_no_score_and_is_left_as_it_was(precision):
    answers = [" ".join(TEXTS), "Iron and oxygen form iron oxide, which we call rust."]
    prompts, facts = ["Kindly say why ships float."] * 2, [["Rust is iron oxide."]] * 2

    def results():
        return score(answers, prompts).join(key_facts(answers, facts))

    expected, products = results(), torch.backends.mkldnn.matmul
    with torch.backends.flags(fp32_precision=precision), torch.autocast(runtime.best_device()):
        before = products.fp32_precision
        assert results().equals(expected)
        assert products.fp32_precision == before
        assert torch.is_autocast_enabled(runtime.best_device())
    assert products.fp32_precision == "none"
