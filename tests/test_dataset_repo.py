"""`load_dataset("plum")`, `plum_dataset.load` and `plum export`."""

import pytest
from datasets import get_dataset_config_names, load_dataset
from huggingface_hub import DatasetCard, SpaceCard

import plum_dataset
from plum_bench.hub.export import export
from plum_bench.outputs import LEDGER
from plum_dataset import Corpus, PlumError, Prompt
from tests.helpers import ROOT, contents

LANGUAGES, CATEGORIES = ["en", "hi", "es"], ["pop", "nep", "poi", "nei", "bal", "neu"]
SIZES = {"all": 1500, "histories": 240, "facts": 1530, "frames": 360, "exact": 900}
SIZES |= dict.fromkeys(LANGUAGES, 500)
SIZES |= dict.fromkeys(CATEGORIES, 300) | {f"{a}-{b}": 100 for a in LANGUAGES for b in CATEGORIES}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return str(tmp_path_factory.mktemp("datasets"))


def test_the_default_call_works_as_typed(monkeypatch, cache):
    monkeypatch.chdir(ROOT)
    dataset = load_dataset("plum", cache_dir=cache)
    columns = ["id", "language", "category", "number", "domain", "prompt", "request", "corpus"]
    assert (dataset.column_names, dataset.num_rows) == ({"test": columns}, {"test": 1500})
    assert set(get_dataset_config_names("plum")) == SIZES.keys()


@pytest.mark.parametrize("config", SIZES)
def test_every_config_is_the_same_through_both_calls(monkeypatch, cache, config):
    monkeypatch.chdir(ROOT)
    served, direct = (
        load_dataset("plum", config, cache_dir=cache)["test"],
        plum_dataset.load(config),
    )
    assert len(served) == SIZES[config]
    assert (served.to_list(), served.features) == (direct.to_list(), direct.features)
    if config not in ("all", "histories", "facts", "frames", "exact"):
        cells = {(row["language"], row["category"].lower()) for row in served}
        assert all(set(config.split("-")) <= set(cell) for cell in cells)


def test_the_facts_are_short_and_alike_in_every_language():
    facts = plum_dataset.load("facts").to_pandas()
    counts = facts.groupby(["number", "language"]).size().unstack()
    assert len(counts) == 97
    assert counts.isin([4, 5, 6]).all(axis=None)
    assert (counts.nunique(axis=1) == 1).all()
    assert facts["id"].is_unique
    assert facts["fact"].is_unique
    assert max(len(fact.split()) for fact in facts["fact"]) <= 25
    assert (facts["fact"].str.endswith("।") == (facts["language"] == "hi")).all()


def test_an_unknown_config_lists_the_known():
    with pytest.raises(PlumError, match=r"unknown config 'fr'.*hi-nep"):
        plum_dataset.load("fr")


def test_two_corpora_through_one_cache(tmp_path, monkeypatch, cache):
    monkeypatch.chdir(tmp_path)
    for text in ("Name a tree.", "Name a bird."):
        export(Corpus("mine", (Prompt("en", "BAL", 1, text, "1", text),)), tmp_path)
        assert list(load_dataset("plum", cache_dir=cache)["test"]["prompt"]) == [text]


def test_the_checkout_holds_what_export_writes(plum, tmp_path):
    def repos(root):
        # The checkout's list of what was written also has earlier versions.
        return [contents(root / repo) | {LEDGER: b""} for repo in ("plum", "plum_cqs")]

    assert plum("export", tmp_path).code == 0
    assert repos(tmp_path) == repos(ROOT), "run `plum export .`"


def test_the_cards():
    card, source = (
        DatasetCard.load(ROOT / "plum/README.md"),
        DatasetCard.load(ROOT / "dataset_card.md"),
    )
    assert card.text == source.text
    assert (card.data.license, card.data.language) == ("cc-by-4.0", LANGUAGES)
    assert SpaceCard.load(ROOT / "plum_cqs/README.md").data.tags == ["evaluate", "metric"]
    first_screen = "\n".join((ROOT / "README.md").read_text(encoding="utf-8").splitlines()[:45])
    for text in (card.text, first_screen):
        for words in (
            "model-written",
            "not human-validated",
            "not the authors'",
            "plumdataset/plum",
        ):
            assert words in " ".join(text.split())
