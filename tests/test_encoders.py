"""PLUM's own forward pass and arithmetic, against the stock ones."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from plum_metric.encoders import deberta
from plum_metric.traits import load_judge
from plum_metric.vectors import nearest_earlier, unit_length
from plum_metric.weights import JUDGE_WEIGHTS


def test_packed_deberta_matches_the_stock_model():
    model = load_judge().model
    rng = np.random.default_rng(0)
    lengths = [3, 9, 9, deberta.MAX_TOKENS, 5]
    token_ids = [rng.integers(5, 20_000, length).tolist() for length in lengths]
    with torch.inference_mode():
        packed = deberta.run_layers(
            model, model.encoder.layer, deberta.embed(model, token_ids), lengths
        )
        stock = [
            model(torch.tensor([ids], device=model.device)).last_hidden_state[0]
            for ids in token_ids
        ]
    torch.testing.assert_close(packed, torch.cat(stock), atol=1e-3, rtol=1e-3)


@given(st.sampled_from([1, 2, 40, 513, 600]), st.integers(0, 99))
def test_nearest_earlier_across_its_blocks(count, seed):
    vectors = unit_length(np.random.default_rng(seed).normal(size=(count, 8)))
    expected = [(vectors[:n] @ vectors[n]).max(initial=0) for n in range(count)]
    assert nearest_earlier(vectors) == pytest.approx(expected)


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in JUDGE_WEIGHTS.parent.glob("*.*")) < 25e6
