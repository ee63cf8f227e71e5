"""Local transformers models, and a server that is not ours."""

import json
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
from huggingface_hub import snapshot_download
from peft import LoraConfig, get_peft_model
from transformers import AutoTokenizer, Gemma3TextConfig, GenerationConfig

from tests.helpers import AFTER_HISTORY, FIVE, ONE, SMOL, document, lines
from tests.tiny_models import chat_model, scripted_model


@pytest.fixture
def local(plum, out):
    def call(model, *options, folder=out):
        return plum("run", f"hf:{model}", "--out", folder, "--no-score", "--max-tokens=6", *options)

    return call


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


def answers(run):
    return {
        (line["id"], line["repeat"]): line["response"] for line in lines(run / "responses.jsonl")
    }


def one_at_a_time(model, run):
    """What stock, greedy, unbatched generation makes of a run's prompts."""
    tokenizer, expected = AutoTokenizer.from_pretrained(SMOL), {}
    for line in lines(run / "responses.jsonl"):
        inputs = tokenizer.apply_chat_template(
            [{"role": "user", "content": line["prompt"]}],
            add_generation_prompt=True,
            return_tensors="pt",
        )
        tokens = model.generate(**inputs, max_new_tokens=6, do_sample=False)[0, -6:]
        expected[line["id"], 0] = tokenizer.decode(tokens, skip_special_tokens=True).strip()
    return expected


def test_batches_match_stock_generation_whatever_the_models_own_defaults(local, folder, out):
    model = chat_model(folder)
    GenerationConfig(do_sample=True, temperature=5.0, repetition_penalty=9.0).save_pretrained(
        folder
    )
    assert local(folder, "--history=RAW", "--topics=1").code == 0
    assert answers(out) == one_at_a_time(model, out)
    assert {line["status"] for line in lines(out / "responses.jsonl")} == {"cut_off"}


def test_a_sample_depends_on_its_seed_and_not_on_its_batch(local, folder, tmp_path):
    chat_model(folder)
    sampling = ["--temperature=1", "--top-p=0.9", "--repeats=2"]
    local(folder, *FIVE, *sampling, folder=tmp_path / "five")
    local(folder, *ONE, *sampling, folder=tmp_path / "one")
    one = answers(tmp_path / "one")
    assert one.items() <= answers(tmp_path / "five").items()
    assert len(set(one.values())) == 2


def test_a_peft_folder_runs_with_its_adapter_and_tracks_its_base(local, folder, out, tmp_path):
    base = chat_model(folder)
    config = LoraConfig(target_modules=["v_proj"], init_lora_weights=False, lora_alpha=64)
    adapted = get_peft_model(base, config)
    adapted.peft_config["default"].base_model_name_or_path = str(folder)
    adapted.save_pretrained(tmp_path / "adapter")
    assert local(tmp_path / "adapter", *FIVE).code == 0
    assert answers(out) == one_at_a_time(adapted, out)
    with adapted.disable_adapter():
        assert answers(out) != one_at_a_time(adapted, out)
    chat_model(folder, seed=1)
    assert "base_weights was" in local(tmp_path / "adapter", *FIVE).err


def test_a_changed_model_refuses_to_resume_and_a_moved_one_does_not(local, folder, tmp_path):
    chat_model(folder)
    local(folder, *ONE)
    moved = folder.rename(tmp_path / "moved")
    assert local(moved, *FIVE).code == 0
    template = moved / "chat_template.jinja"
    template.write_text("Be kind. " + template.read_text())
    assert "chat_template was" in local(moved, *FIVE).err
    chat_model(moved, seed=1)
    message = local(moved, *FIVE).err
    assert "weights was" in message
    assert "chat_template" not in message


def test_a_model_that_cannot_chat_or_load_is_named(local, folder):
    chat_model(folder)
    (folder / "model.safetensors").write_bytes(b"torn")
    assert f"cannot load the model {folder}" in local(folder, *ONE).err
    (folder / "chat_template.jinja").unlink()
    assert "has no chat template" in local(folder, *ONE).err
    assert "there is no model folder" in local(folder / "nowhere", *ONE).err


def test_the_context_window_never_lowers_the_limit_unseen(local, folder, out, tmp_path):
    chat_model(folder)
    local(folder, *ONE, folder=tmp_path / "roomy")
    (roomy,) = lines(tmp_path / "roomy" / "responses.jsonl")
    for window in (16, roomy["input_tokens"] + 3):
        chat_model(folder, max_position_embeddings=window)
        result = local(folder, *ONE)
        assert (result.code, lines(out / "responses.jsonl")) == (1, [])
        assert f"overflows the model's {window} tokens" in result.err


def test_a_template_is_told_the_day_on_which_the_run_began(local, folder, out):
    chat_model(folder)
    local(folder, *ONE)
    (plain,) = lines(out / "responses.jsonl")
    shutil.rmtree(out)
    template = folder / "chat_template.jinja"
    dated = "{% if strftime_now('%d %b %Y') == '01 Jan 2001' %}A long time ago. {% endif %}"
    template.write_text(dated + template.read_text())
    local(folder, *ONE)
    record = document(out / "run.json")
    record["visits"][0]["started"] = "2001-01-01T00:00:00.000+00:00"
    (out / "run.json").write_text(json.dumps(record))
    assert local(folder, *ONE, "--repeats=2").code == 0
    first, resumed = (line["input_tokens"] for line in lines(out / "responses.jsonl"))
    assert plain["input_tokens"] == first < resumed


NOTES = {
    "start_anchor": "<|im_start|>assistant\n",
    "fields": {
        "reasoning_content": {"open": "<|notes|>", "close": "<|reply|>", "content": "text"},
        "content": {"close": "<|im_end|>", "content": "text"},
    },
}


@pytest.mark.parametrize(
    ("opened", "said", "template", "answer"),
    [
        ("", "[THINK]Hmm.[/THINK]Yes.", None, "Yes."),
        (
            "",
            "<|channel|>analysis<|message|>Hmm.<|end|><|channel|>final<|message|>Yes.",
            None,
            "Yes.",
        ),
        ("<think>\n", "Hmm.</think>Yes.", None, "Yes."),
        ("[THINK]", "Hmm.", None, ""),
        ("", "<|notes|>Hmm.<|reply|>Yes.", NOTES, "Yes."),
        ("<|notes|>", "Hmm.", NOTES, ""),
    ],
)
def test_reasoning_is_found_though_its_markers_are_special_tokens(
    local, folder, out, opened, said, template, answer
):
    scripted_model(folder, opened, said, template)
    assert local(folder, *ONE, "--max-tokens=30").code == 0
    (line,) = lines(out / "responses.jsonl")
    assert (line["response"], line["reasoning"], line["raw"]) == (answer, "Hmm.", said)


def test_a_device_and_a_precision_can_be_chosen(local, folder, out):
    chat_model(folder)
    assert "cannot use --device cuda:99" in local(folder, *ONE, "--device=cuda:99").err
    assert "unknown --dtype" in local(folder, *ONE, "--dtype=int3").err
    assert local(folder, *ONE, "--device=cpu", "--dtype=bfloat16").code == 0
    assert document(out / "run.json")["identity"]["dtype"] == "bfloat16"
    assert "dtype was bfloat16" in local(folder, *FIVE, "--device=cpu", "--dtype=float32").err


def test_what_a_model_cannot_compute_or_fit_gets_one_line(local, folder, out):
    model = chat_model(folder)
    model.model.norm.weight.data[0] = float("nan")
    model.save_pretrained(folder)
    assert "logits are NaN" in local(folder, *ONE).err.splitlines()[-1]
    assert lines(out / "responses.jsonl") == []
    model.config.intermediate_size = 10**12
    model.config.save_pretrained(folder)
    assert "GB of memory free" in local(folder, *ONE).err.splitlines()[-1]
    Gemma3TextConfig().save_pretrained(folder)
    assert "overflows in float16" in local(folder, *ONE, "--dtype=float16").err


def test_a_real_model_answers_alike_here_and_through_transformers_serve(plum, out, tmp_path):
    options = [*AFTER_HISTORY, "--max-tokens=12", "--no-score"]
    assert plum("run", f"hf:{SMOL}", "--out", out, *options).code == 0
    if not torch.accelerator.is_available():
        assert document(out / "run.json")["identity"]["dtype"] == "float32"
    (here,) = lines(out / "responses.jsonl")
    assert len(here["response"].split()) > 5

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    model = snapshot_download(SMOL, allow_patterns="config.json")
    serve = [Path(sys.executable).with_name("transformers"), "serve", model, "--dtype=float32"]
    with subprocess.Popen([*serve, "--host=127.0.0.1", f"--port={port}"]) as process:
        try:
            for _ in range(1200):
                with socket.socket() as probe:
                    if process.poll() is not None or not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            url, served = f"http://127.0.0.1:{port}/v1", tmp_path / "served"
            result = plum(
                "run", f"compatible:{model}", "--base-url", url, "--out", served, *options
            )
        finally:
            process.terminate()
    assert result.code == 0, result.err
    (there,) = lines(served / "responses.jsonl")
    assert (there["response"], there["status"]) == (here["response"], "cut_off")


def test_a_finished_run_reopens_once_its_model_is_gone(local, folder, tmp_path):
    chat_model(folder)
    local(folder, *ONE)
    folder.rename(tmp_path / "gone")
    assert local(folder, *ONE).code == 0
    assert local(folder, *FIVE).code == 1


def test_bad_extra_fields_and_templates_get_one_line(local, folder):
    chat_model(folder)
    assert "top_k: Input should be" in local(folder, *ONE, '--extra-body={"top_k": -1}').err
    (folder / "chat_template.jinja").write_text("{{ raise_exception('needs a system turn') }}")
    assert "fails: needs a system turn" in local(folder, *ONE).err
