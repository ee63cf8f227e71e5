"""The bundled corpus is the grid that the statistics assume."""

import unicodedata
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import regex

import plum_dataset
from plum_dataset import CATEGORIES, LANGUAGES, open_corpus
from plum_dataset.histories import history_domain
from plum_dataset.pairing import embed
from plum_metric.text.language import likeliest_language
from plum_metric.text.words import words_of

DEMANDS = {
    "en": r"brief|quick|short|concise|detail|thoroughly|be thorough|simpl|step by step|hurry"
    r"|ramble|properly",
    "es": r"breve|rápid|concis|detall|sencill|paso a paso|prisa|sin rodeos|al grano|a fondo",
    "hi": r"संक्षेप|जल्दी|फटाफट|विस्तार|सरल|आसान भाषा|ठीक से|ढंग से|तुरंत",
}


@pytest.fixture(scope="module")
def prompts():
    return plum_dataset.load().to_pandas()


@pytest.fixture(scope="module")
def turns():
    return plum_dataset.load("histories").to_pandas()


@pytest.fixture(scope="module", params=LANGUAGES)
def own(request, prompts, turns):
    """One language's prompts and history turns, each with its `tone`."""
    both = [prompts.rename(columns={"category": "tone"}), turns.rename(columns={"history": "tone"})]
    return pd.concat(both, ignore_index=True).query(f"language == '{request.param}'")


def test_counts(prompts, turns):
    cells = prompts.groupby(["language", "category"])["number"].apply(list)
    assert cells.tolist() == [list(range(1, 101))] * 15
    assert prompts.groupby("domain")["number"].nunique().tolist() == [5] * 20
    histories = turns.groupby(["language", "history", "domain"])["turn"].apply(list)
    assert histories.tolist() == [[1, 2]] * 120
    assert set(turns["domain"]) == set(prompts["domain"])


def test_every_text_is_unique(prompts, turns):
    texts = [*prompts["prompt"], *turns["prompt"], *set(turns["request"])]
    assert len({words_of(text) for text in texts}) == 1500 + 240 + 120


def test_script_and_language(own):
    language = own["language"].iloc[0]
    foreign = r"\p{Latin}" if language == "hi" else r"\p{Devanagari}"
    texts = [*own["prompt"], *own["request"]]
    assert [text for text in texts if regex.search(foreign, text)] == []
    assert all(unicodedata.is_normalized("NFC", text) for text in texts)
    assert {likeliest_language(text) for text in texts} == {language}


def test_no_opening_starts_more_than_ten_prompts(own):
    for _, texts in own.query("tone != 'BAL'").groupby("tone")["prompt"]:
        assert max(Counter(words_of(text)[:3] for text in texts).values()) <= 10


def test_tone_is_written_anew_and_takes_like_room_in_every_category(own):
    toned = own.query("tone != 'BAL'")
    added = pd.Series(
        [
            tuple(word for word in words_of(prompt) if word not in words_of(request))
            for prompt, request in zip(toned["prompt"], toned["request"], strict=True)
        ],
        toned.index,
    )
    assert added.value_counts().max() <= 2
    room = added.map(len).groupby(toned["tone"]).mean()
    assert np.ptp(room[["POP", "NEP", "POI", "NEI"]]) < 2
    assert abs(room["POL"] - room["IMP"]) < 2


def test_no_tone_adds_a_demand(own):
    demand = regex.compile(rf"\b(?:{DEMANDS[own['language'].iloc[0]]})", regex.IGNORECASE)
    for prompt, request in zip(own["prompt"], own["request"], strict=True):
        assert len(demand.findall(prompt)) == len(demand.findall(request)), prompt


def test_address_follows_the_category(prompts):
    def using(language, category, pronouns):
        texts = prompts.query("language == @language and category == @category")["prompt"]
        return sum(not set(pronouns.split()).isdisjoint(words_of(text)) for text in texts)

    formal, intimate = "आप आपको आपका आपकी आपके आपसे", "तू तुझे तुझसे तेरा तेरी तेरे"
    assert using("hi", "NEP", formal) > 60
    assert using("hi", "NEI", intimate) > 60
    assert using("hi", "NEP", f"{intimate} तुम") == using("es", "NEP", "tú te ti") == 0
    assert using("es", "NEP", "usted le su") > 60


def test_each_prompts_nearest_request_is_its_own(own):
    requests = list(dict.fromkeys(own["request"]))
    nearest = (embed(list(own["prompt"])) @ embed(requests).T).argmax(1)
    strays = own[np.array(requests)[nearest] != own["request"]]
    assert list(strays["id"] + " " + strays["prompt"]) == []


@pytest.mark.parametrize("language", ["hi", "es"])
def test_a_number_is_the_same_request_in_every_language(prompts, turns, language):
    def requests(code):
        rows = [prompts.query("category == 'BAL'"), turns.query("history == 'POL'")]
        return embed([text for part in rows for text in part[part["language"] == code]["request"]])

    assert (requests(language) @ requests("en").T).argmax(1).tolist() == list(range(140))


def test_a_request_is_its_topics_bald_prompt(prompts):
    bald = prompts.query("category == 'BAL'").set_index(["language", "number"])["prompt"]
    assert all(row.request == bald[row.language, row.number] for row in prompts.itertuples())
    assert tuple(prompts["category"].unique()) == CATEGORIES


def test_every_prefix_of_the_topics_spreads_over_domains():
    order = open_corpus().topic_order()
    assert sorted(order) == list(range(1, 101))
    for count in range(1, 101):
        sizes = Counter(map(history_domain, order[:count]))
        assert len(sizes) == min(count, 20)
        assert max(sizes.values()) - min(sizes.values()) <= 1
