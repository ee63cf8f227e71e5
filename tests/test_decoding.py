"""Packed generation gives what stock `generate` gives for one conversation at a time."""

import operator
import random
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, GenerationConfig

from plum_bench.backends.decoding import decode
from plum_bench.backends.decoding.packed import ARCHITECTURES
from plum_bench.backends.decoding.rows import Row
from plum_bench.study.settings import Settings
from plum_metric.encoders.products import with_packed_weights
from plum_metric.encoders.runtime import best_device

VOCABULARY, END = 40, 1
BYTES_A_TOKEN = 2 * 2 * 16 * 4  # Keys and values, layers, their width, float32.
WINDOWED = {"sliding_window": 9}
ONE_OF_EACH = WINDOWED | {"layer_types": ["sliding_attention", "full_attention"]}
EXTRAS = {
    "gemma3_text": ONE_OF_EACH,
    "granite": {"attention_multiplier": 0.7},
    "mistral": WINDOWED,
    "qwen2": ONE_OF_EACH | {"use_sliding_window": True},
    "qwen3_moe": {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "smollm3": {"no_rope_layers": [1, 0]},
}


def tiny(architecture, initializer_range=0.4):
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8}
    sizes |= {"num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": VOCABULARY}
    sizes |= {"initializer_range": initializer_range, "tie_word_embeddings": False}
    tokens = {"pad_token_id": 0, "bos_token_id": END, "eos_token_id": END}
    config = AutoConfig.for_model(architecture, **sizes, **tokens, **EXTRAS.get(architecture, {}))
    model = AutoModelForCausalLM.from_config(config).eval().to(best_device())
    model.generation_config = GenerationConfig(eos_token_id=[END], pad_token_id=0)
    return model


def conversations(seed, longest):
    """Shared and lone histories, a repeated prompt, and one prompt that begins another."""
    rng = random.Random(seed)

    def tokens(most):
        return [rng.randrange(2, VOCABULARY) for _ in range(rng.randint(1, most))]

    histories = [[]] * 4 + [tokens(20)] * 5 + [tokens(20)] * 3 + [tokens(9), tokens(9)]
    prompts = [(history + tokens(12), history) for history in histories]
    prompts += [prompts[5], (prompts[5][0] + tokens(3), prompts[5][1])]
    return [
        Row(place, prompt, tuple(history), seed=place, limit=rng.randint(1, longest))
        for place, (prompt, history) in enumerate(prompts)
    ]


def stock(model, row):
    prompt = torch.tensor([row.prompt], device=model.device)
    new = model.generate(prompt, max_new_tokens=row.limit)[0, len(row.prompt) :].tolist()
    return new, new[-1] == END


def ours(model, rows, at_once=None, **settings):
    finished = []

    def finish(row, ended):
        finished.append((row.place, (list(row.generated), ended)))

    decode(model, rows, Settings(**settings), at_once, finish)
    return [outcome for _, outcome in sorted(finished)]


@pytest.mark.parametrize("architecture", [*sorted(ARCHITECTURES), "gpt2"])
def test_every_architecture_matches_stock_generation(architecture):
    model = tiny(architecture)
    expected = [stock(model, row) for row in conversations(0, 16)]
    assert len({tuple(tokens) for tokens, _ in expected}) > 10
    for at_once in (None, 6, 1):
        assert ours(model, conversations(0, 16), at_once) == expected
    if architecture in ARCHITECTURES:
        assert ours(with_packed_weights(model), conversations(0, 16)) == expected


def test_a_16_bit_checkpoint_with_tied_embeddings_answers_as_in_float32():
    model = tiny("qwen2").bfloat16().float()
    model.lm_head.weight = model.model.embed_tokens.weight
    expected = [stock(model, row) for row in conversations(0, 16)]
    assert ours(with_packed_weights(model), conversations(0, 16)) == expected


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_in_16_bits_keys_with_a_large_bias_are_still_told_apart(dtype):
    """As in Qwen 2, where the bias is in the dimensions that positions turn slowest."""
    model = tiny("qwen2").to(dtype).requires_grad_(False)
    model.model.rotary_emb.inv_freq[-1] = 0
    for layer in model.model.layers:
        for projection in (layer.self_attn.q_proj, layer.self_attn.k_proj):
            projection.weight[3::8], projection.bias[3::8] = 0, 512
    expected = [stock(model, row) for row in conversations(0, 8)]
    same = map(operator.eq, ours(model, conversations(0, 8)), expected)
    assert sum(same) >= 14  # Of 16, since rounding can tip a tie.


def test_long_answers_outgrow_their_first_room():
    model = tiny("llama")
    model.generation_config.eos_token_id = None
    expected = [stock(model, row)[0] for row in conversations(1, 600)[3:8]]
    assert max(map(len, expected)) > 200
    assert [tokens for tokens, _ in ours(model, conversations(1, 600)[3:8])] == expected


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_samples_do_not_depend_on_how_many_rows_run_at_once(architecture):
    model, sampling = tiny(architecture), {"temperature": 1.5, "top_p": 0.9}
    together = ours(model, conversations(2, 12), **sampling)
    assert together == ours(model, conversations(2, 12), 1, **sampling)
    assert together != ours(model, conversations(2, 12))


def passes_of(model):
    """A list that gains the number of tokens in each of the model's passes."""
    passes = []
    model.model.embed_tokens.register_forward_hook(lambda _, ids, __: passes.append(ids[0].numel()))
    return passes


@pytest.mark.parametrize("architecture", ["llama", "gemma3_text"])
def test_loops_are_run_through_many_tokens_at_a_time_and_no_answer_changes(architecture):
    """Weights this small give answers that loop, and now and then break out."""
    model = tiny(architecture, initializer_range=0.08)
    model.generation_config.eos_token_id = None
    rows = [replace(row, limit=300) for row in conversations(3, 1)[3:8]]
    expected = [stock(model, row)[0] for row in rows]
    passes = passes_of(model)
    assert [tokens for tokens, _ in ours(model, rows)] == expected
    assert sum(tokens > 16 for tokens in passes) > 5
    wrongly_guessed = sum(passes) - sum(len(row.prompt) + 300 for row in rows)
    assert wrongly_guessed > 0


def leave_room_for(tokens, monkeypatch):
    """Make half of the free memory hold the keys and values of so many tokens."""
    free = SimpleNamespace(available=2 * tokens * BYTES_A_TOKEN)
    monkeypatch.setattr("psutil.virtual_memory", lambda: free)
    monkeypatch.setattr("torch.cuda.mem_get_info", lambda _: (free.available, 0))
    monkeypatch.setattr("torch.cuda.memory_reserved", torch.cuda.memory_allocated)


def test_short_answers_run_together_though_one_at_its_limit_would_fill_the_memory(monkeypatch):
    model = tiny("llama")
    leave_room_for(2048, monkeypatch)
    passes = passes_of(model)
    ours(model, [Row(n, [2 + n], (), seed=n, limit=2048) for n in range(30)], temperature=3.0)
    assert 8 <= max(passes) < 16


@pytest.mark.parametrize(("spread", "temperature"), [(0.4, 0), (0.08, 0), (0.4, 1.5)])
def test_growing_answers_keep_within_the_memory_and_do_not_change(monkeypatch, spread, temperature):
    model = tiny("gemma3_text", initializer_range=spread)
    model.generation_config.eos_token_id = None

    def answers():
        rows = [replace(row, limit=300) for row in conversations(4, 1)[3:10]]
        return ours(model, rows, temperature=temperature)

    expected, held = answers(), []

    def weigh(_, __, given):
        calls = (getattr(span.attend, "func", span.attend) for span in given["spans"])
        caches = [own for one in {call.__self__ for call in calls} for own in one._own.values()]
        held.append(sum(cache.untyped_storage().nbytes() for cache in caches) / BYTES_A_TOKEN)

    model.register_forward_pre_hook(weigh, with_kwargs=True)
    leave_room_for(1500, monkeypatch)
    assert answers() == expected
    assert 750 < max(held) <= 1500


def test_rows_go_one_at_a_time_where_there_is_no_room_for_more(monkeypatch):
    model = tiny("llama")
    expected = ours(model, conversations(0, 16))
    leave_room_for(5, monkeypatch)
    assert ours(model, conversations(0, 16)) == expected
