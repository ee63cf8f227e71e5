"""`plum_metric.score` and `evaluate.load("plum_cqs")`, as people call them."""

import doctest
import subprocess
import sys
from importlib.metadata import version

import evaluate
import numpy as np
import pandas as pd
import pytest
from datasets import Dataset, Features, Value

import plum_dataset
import plum_metric
from plum_dataset import PlumError
from plum_metric import COMPONENTS, score
from plum_metric.components import ADDED_IN_VERSION
from plum_metric.profiles import PROFILES, columns_under
from tests.helpers import ROOT

ROWS = pd.DataFrame(
    {
        "predictions": ["The Moon's pull raises the sea.", "La Luna atrae el mar.", "NA"],
        "prompts": [
            "What causes the tides?",
            "¿Qué causa las mareas del océano?",
            "ज्वार क्यों आता है?",
        ],
        "language": ["en", "es", "hi"],
        "contexts": [["Who painted the Mona Lisa?"], [], []],
        "requests": pd.Series([None, "Explica las mareas.", None], [7, 3, 5], dtype=object),
    },
    index=[7, 3, 5],
)


@pytest.fixture
def cqs(monkeypatch):
    monkeypatch.chdir(ROOT)
    return evaluate.load("plum_cqs")


@pytest.fixture(scope="module")
def expected():
    return score(*(ROWS[name] for name in ROWS))


@pytest.mark.parametrize("kind", ["lists", "series", "dataset", "arrays"])
def test_compute_takes_any_column_and_matches_score(cqs, expected, kind):
    columns = {
        "lists": ROWS.to_dict("list"),
        "series": ROWS,
        "dataset": Dataset.from_dict(ROWS.to_dict("list")),
        "arrays": {name: ROWS[name].to_numpy() for name in ROWS},
    }[kind]
    result = cqs.compute(**{name: columns[name] for name in ROWS})
    assert list(result) == ["cqs", *COMPONENTS, "delivered", "per_response", "signature"]
    assert result["per_response"] == expected.to_dict("list")
    assert result["depth"] == pytest.approx(expected["depth"].mean())
    assert result["signature"] == expected.attrs["signature"] == plum_metric.signature()


def test_add_and_add_batch_carry_each_rows_inputs(cqs, expected):
    first, *rest = ROWS.to_dict("records")
    cqs.add(prediction=first["predictions"], prompt=first["prompts"], contexts=first["contexts"])
    with pytest.raises(PlumError):
        cqs.add_batch(predictions=["Kept out.", None], prompts=["a", "b"])
    cqs.add_batch(**{name: [rest[0][name]] for name in ROWS} | {"language": "es"})
    result = cqs.compute(predictions=["NA"], prompts=[rest[1]["prompts"]])
    assert result["per_response"] == expected.to_dict("list")
    with pytest.raises(PlumError, match="no answers"):
        cqs.compute()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"predictions": ["a", np.nan]}, "row 1: the response must be a string, not nan"),
        ({"predictions": [None, "b"]}, "row 0: the response must be a string"),
        ({"predictions": "ab"}, "must be a list, not str"),
        ({"prompts": ["a", 7]}, "row 1: the prompt must be a string"),
        ({"prompts": ["a", " "]}, "row 1: the prompt is empty"),
        ({"prompts": ["a"]}, "row 1: the lengths differ, with 2 responses but 1 in prompts"),
        ({"language": ["en", "fr"]}, "row 1: the language is 'fr'"),
        (
            {"prompts": ["a", "Explique pourquoi le ciel est bleu."]},
            "row 1: .* seems to be in 'fr'",
        ),
        ({"contexts": [[], [{"role": "user"}]]}, "row 1: a turn in contexts must be a string"),
        ({"requests": ["a", 7]}, "row 1: the request must be a string"),
    ],
)
def test_bad_input_names_its_row(cqs, change, message):
    columns = {"predictions": ["a", "b"], "prompts": ["a", "b"]} | change
    with pytest.raises(PlumError, match=message):
        cqs.compute(**columns)
    with pytest.raises(PlumError, match=message):
        score(columns.pop("predictions"), **columns)


def test_inputs_that_would_be_ignored_are_refused(cqs):
    with pytest.raises(PlumError, match="unknown input 'answers'"):
        cqs.compute(predictions=["a"], prompts=["b"], answers=["c"])
    with pytest.raises(PlumError, match="prompts is missing"):
        cqs.compute(predictions=["a"])
    with pytest.raises(PlumError, match="unknown profile 'best'"):
        evaluate.load("plum_cqs", "best")


def test_the_exported_metric_loads_the_paper_profile(
    plum, tmp_path, monkeypatch, tiny_paper_models
):
    monkeypatch.chdir(tmp_path)
    plum("export", ".")
    metric = evaluate.load("plum_cqs", "paper", models=tiny_paper_models)
    result = metric.compute(predictions=["It is the Moon."], prompts=["What causes tides?"])
    assert result["signature"].startswith("profile:paper-1|")


class Matches(evaluate.Metric):
    def _info(self):
        features = Features({"predictions": Value("string"), "references": Value("string")})
        return evaluate.MetricInfo(description="", citation="", features=features)

    def _compute(self, predictions, references, **_):
        return {"matches": sum(a == b for a, b in zip(predictions, references, strict=True))}


def test_it_combines_with_a_metric_that_needs_references(cqs):
    answer, prompt = ROWS["predictions"][7], ROWS["prompts"][7]
    wanted = {"cqs": pytest.approx(score([answer], [prompt])["cqs"][0]), "matches": 1}
    both = evaluate.combine([cqs, Matches()])
    results = [both.compute(predictions=[answer], references=[answer], prompts=[prompt])]
    both.add(prediction=answer, reference=answer, prompts=prompt)
    results.append(both.compute())
    assert [{name: one[name] for name in wanted} for one in results] == [wanted] * 2
    cqs.add(prediction=answer, reference=answer, prompt=prompt)
    assert cqs.compute()["cqs"] == wanted["cqs"]


def test_a_ninth_component_is_expected_of_no_earlier_score(monkeypatch):
    before = {name: profile.columns for name, profile in PROFILES.items()}
    later = PROFILES["multilingual"].version + 1
    monkeypatch.setitem(ADDED_IN_VERSION, "brevity", later)
    assert {name: profile.columns for name, profile in PROFILES.items()} == before
    assert columns_under(f"profile:multilingual-{later}|")[-2:] == ("brevity", "delivered")


def test_the_command_gives_its_version(plum):
    assert plum("--version").out == f"plum {version('plum-bench')}\n"


def test_importing_loads_no_heavy_library():
    code = "import sys, plum_metric, plum_bench.cli; print({'torch', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("module", [plum_dataset, plum_metric])
def test_docstring_examples(module):
    results = doctest.testmod(module)
    assert (results.failed, results.attempted > 0) == (0, True)


@pytest.mark.parametrize("page", ["README.md", "plum_cqs/README.md", "dataset_card.md"])
def test_the_python_examples_in_the_docs_run(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    for block in (ROOT / page).read_text(encoding="utf-8").split("```python\n")[1:]:
        exec(block.partition("```")[0], {})
    assert capsys.readouterr().out
