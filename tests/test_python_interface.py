"""`plum_bench.run`, `load` and `report`, as a script or a notebook calls them."""

import asyncio
import inspect
import os
import shutil
import subprocess
import sys
from functools import partial, wraps

import nbformat
import pandas as pd
import pytest
import torch
from nbclient import NotebookClient
from transformers import AutoTokenizer, pipeline

import plum_bench
from plum_bench import measures
from plum_bench.cli.run import run as run_command
from plum_bench.measures.measure import Measure, Tolerance
from plum_dataset import PlumError
from plum_metric.bundled import find_facts
from tests.chat_server import ANSWER, completion
from tests.helpers import RELEASED, ROOT, SMOL, document, lines
from tests.tiny_models import chat_model

SMALL = {"language": "en", "history": "RAW", "category": ["POP", "NEI"], "topics": 3}


def test_a_function_is_run_scored_and_resumed(out):
    calls, broken = [], [True]

    def model(messages):
        calls.append(messages)
        if broken[0] and len(calls) > 4:
            raise ConnectionError("no route")
        return f"<think>Hmm.</think>{ANSWER}"

    with pytest.raises(PlumError, match=r"2 of 6 answers are missing.*ConnectionError: no route"):
        plum_bench.run(model, out=out, system="Be calm.", **SMALL)
    broken[0] = False
    study = plum_bench.run(model, out=out, system="Be calm.", **SMALL)
    assert (len(calls), calls[0][0]) == (8, {"role": "system", "content": "Be calm."})
    assert set(study.answers["response"]) == {ANSWER}
    assert study.answers["clarity"].between(0.5, 1).sum() == 6
    pd.testing.assert_frame_equal(study.answers, plum_bench.load(out).answers)
    effects = plum_bench.report(study).effects
    pd.testing.assert_frame_equal(effects, pd.read_csv(out / "tables" / "effects.csv"))
    with pytest.raises(PlumError, match=r"system was Be calm\. and is now None"):
        plum_bench.run(model, out=out, **SMALL)


def test_another_function_is_not_given_the_first_ones_answers(out):
    plum_bench.run(lambda messages: "One.", out=out, score=False, **SMALL)
    with pytest.raises(PlumError, match="code was"):
        plum_bench.run(lambda messages: "Two.", out=out, score=False, **SMALL)
    study = plum_bench.run(lambda messages: "Two.", out=out, score=False, label="same", **SMALL)
    assert set(study.answers["model"] + study.answers["response"]) == {"sameOne."}


EDITS = [
    "def inner(m): return {0!r}\n@wraps(inner)\ndef f(m): return inner(m)",
    "def f(m, model={0!r}): return model",
    "f = partial(lambda m, model: model, model={0!r})",
    "MODEL = {0!r}\ndef f(m): return ''.join(MODEL for _ in m[:1])",
    "def helper(): return {0!r}\ndef f(m): return helper()",
    "f = (lambda model: lambda m: model)({0!r})",
    "class F:\n def __call__(self, m): return self.model\nf = F()\nf.model = {0!r}",
    "class F:\n def ask(self, m): return self.model\no = F()\no.model = {0!r}\nf = o.ask",
]


@pytest.mark.parametrize("source", EDITS)
def test_a_change_behind_a_function_is_seen_too(out, source):
    def run(model):
        scope = {"__name__": "notebook", "wraps": wraps, "partial": partial}
        exec(source.format(model), scope)
        return plum_bench.run(scope["f"], out=out, score=False, **SMALL)

    assert [set(run("One.").answers["response"]) for _ in range(2)] == [{"One."}] * 2
    with pytest.raises(PlumError, match="still the same model, give a label"):
        run("Two.")


def test_a_function_may_change_the_messages_that_it_gets(out):
    calls = []

    def model(messages):
        messages.insert(0, {"role": "system", "content": "Be brief."})
        calls.append([turn["role"] for turn in messages].count("system"))
        return ANSWER

    for _ in range(2):
        plum_bench.run(model, out=out, score=False, **SMALL | {"history": "POL"})
    assert calls == [1] * 12


def test_it_works_inside_a_running_event_loop(server, tmp_path):
    in_flight, most = set(), []

    async def model(messages):
        in_flight.add(id(messages))
        await asyncio.sleep(0.02)
        most.append(len(in_flight))
        in_flight.remove(id(messages))
        return ANSWER

    async def cell():
        models = {"async": model, "wrapped": lambda messages: model(messages), "api": "ollama:m"}
        options = SMALL | {"score": False}
        return [plum_bench.run(one, out=tmp_path / name, **options) for name, one in models.items()]

    assert [list(study.answers["response"]) for study in asyncio.run(cell())] == [[ANSWER] * 6] * 3
    assert max(most) == 5


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (lambda messages: {"text": "Hi"}, {}, "it returned dict, and not the reply's text"),
        (lambda messages: "Hi", {"max_tokens": 5}, "set its limits and sampling in it"),
        (lambda messages: "Hi", {"language": "fr"}, "unknown --language 'fr'"),
        (lambda messages: "Hi", {"topics": 0}, "topics: Input should be greater than 0"),
        (3, {}, "cannot run a int"),
    ],
)
def test_a_mistake_is_named(out, model, options, message):
    with pytest.raises(PlumError, match=message):
        plum_bench.run(model, out=out, score=False, **options)


def test_a_loaded_model_answers_as_its_folder_does_and_is_left_as_it_was(tmp_path):
    model, tokenizer = chat_model(tmp_path / "model"), AutoTokenizer.from_pretrained(SMOL)
    options = SMALL | {"max_tokens": 5, "score": False}

    def answers(name, given, **more):
        study = plum_bench.run(given, out=tmp_path / name, **options, **more)
        return study.answers.set_index("id")["response"].to_dict()

    def state():
        return model.training, model.generation_config, model.config._attn_implementation

    before, stored = state(), answers("stored", f"hf:{tmp_path / 'model'}")
    assert answers("loaded", model, tokenizer=tokenizer) == stored
    assert state() == before
    assert answers("piped", pipeline("text-generation", model=model, tokenizer=tokenizer)) == stored
    with torch.no_grad():
        model.lm_head.weight[0] += 1
    with pytest.raises(PlumError, match="weights was memory@"):
        answers("loaded", model, tokenizer=tokenizer)


def test_the_function_takes_every_option_of_the_command():
    keywords = inspect.signature(plum_bench.run).parameters.keys()
    options = inspect.signature(run_command).parameters.keys()
    assert keywords - options == {"tokenizer", "table_options"}


def test_two_system_prompts_are_compared(plum, server, tmp_path):
    def behave(call):
        is_curt = call.body["messages"][0]["content"] == "Be curt."
        return completion(
            "No." if is_curt else " ".join(find_facts(call.prompt, "en")[:1]) or ANSWER
        )

    server.behave = behave
    for label, system in (("kind", "Be kind."), ("curt", "Be curt.")):
        options = ["--system", system, "--label", label, "--language=en", "--topics=8"]
        result = plum("run", "ollama:m", "--out", tmp_path / label, *options, "--category=POP,NEI")
        assert "it has a system prompt" in result.err
    assert {call.body["messages"][0]["role"] for call in server.calls} == {"system"}
    assert document(tmp_path / "curt" / "run.json")["settings"]["system"] == "Be curt."
    level = plum_bench.report([tmp_path / "kind", tmp_path / "curt"]).table("comparisons").iloc[0]
    assert list(level[["model", "baseline", "quantity"]]) == ["curt", "kind", "CQS"]
    assert level["high"] < 0


def test_a_column_added_to_a_study_is_an_outcome():
    study = plum_bench.load(RELEASED / "scored-run")
    study.answers["is_rude"] = study.answers["category"].isin(["POI", "NEI"])
    for source in (study, study.answers):
        effects = plum_bench.report(source, outcome="is_rude").effects
        assert set(effects.query("contrast == 'polite - impolite'")["estimate"]) == {-1}
    as_frame, as_run = (
        plum_bench.report(one).effects["estimate"] for one in (study.answers, study)
    )
    assert list(as_frame) == pytest.approx(list(as_run))


class Questions(Measure):
    name, columns, tolerance = "questions", {"asks": bool}, Tolerance()

    def signature(self):
        return "measure:questions-1"

    def reads(self, answer):
        return answer.response

    def score(self, answers):
        return [{"asks": "?" in answer.response} for answer in answers]


def test_a_new_measure_needs_no_other_change_and_spoils_no_entry(plum, out, monkeypatch):
    shutil.copytree(RELEASED / "scored-run", out)
    plum_bench.rescore(out)
    before = {path: path.read_bytes() for path in out.glob("scores/*.jsonl")}
    monkeypatch.setattr(measures, "OTHERS", (*measures.OTHERS, Questions))
    plum_bench.rescore(out)
    assert {path: path.read_bytes() for path in before} == before
    assert len(lines(next(out.glob("scores/questions-*.jsonl")))) > 10
    result = plum_bench.report(out, outcome="asks")
    assert result.summary.signature == "measure:questions-1"
    assert "asks 0.0% over 60 answers" in str(result)
    assert plum("report", *RELEASED.glob("results/*/")).code == 0


UNTOUCHED = """
import os, pkgutil, importlib
import sklearn, statsmodels.api, threadpoolctl, torch, transformers, sentence_transformers
import torch._dynamo, datasets, evaluate
torch.set_num_threads(3)
def state():
    return dict(os.environ), torch.get_num_threads(), threadpoolctl.threadpool_info()
before = state()
import plum_bench, plum_metric
for package in (plum_bench, plum_metric):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
answers = [f"Iron rusts in {n} days, if it is left in the rain." for n in range(40)]
plum_metric.score(answers, ["Why?"] * 40, "en")
assert state() == before
"""


def test_importing_and_scoring_change_no_variable_or_thread_setting():
    clean = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    done = subprocess.run([sys.executable, "-c", UNTOUCHED], env=clean, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_the_example_notebook_runs_and_shows_its_report(visit, tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "first_study.ipynb", 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [one.get("data", {}) for cell in notebook.cells for one in cell.get("outputs", [])]
    frame = next(data["text/html"] for data in shown if "<iframe" in data.get("text/html", ""))
    (tmp_path / "cell.html").write_text(frame, encoding="utf-8")
    page = visit(tmp_path / "cell.html").frame_locator("iframe")
    assert "Tone matters" in page.locator("#findings h2").inner_text()
    assert page.locator("#answers .response").count() > 1
