"""The bundled corpus is the grid that the statistics assume."""

import unicodedata
from collections import Counter
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import pytest
import regex

import plum_dataset
from plum_dataset import LANGUAGES, open_corpus
from plum_dataset.histories import history_domain
from plum_dataset.pairing import embed
from plum_dataset.terms import TONES
from plum_metric.text.language import likeliest_language
from plum_metric.text.words import words_of

DEMANDS = {
    "en": r"brief|quick|short|concise|detail|thoroughly|be thorough|simpl|step by step|hurry"
    r"|ramble|properly",
    "es": r"breve|rápid|concis|detall|sencill|paso a paso|prisa|sin rodeos|al grano|a fondo",
    "hi": r"संक्षेप|जल्दी|फटाफट|विस्तार|सरल|आसान भाषा|ठीक से|ढंग से|तुरंत",
}
HINTS = {
    "en": {
        "brevity": r"just\b|now\b|go away|get lost|spit it out|skip|get on with|to the point",
        "refusal": r"feel free|decline|only if|if you wish|rather not|willing|obligat",
        "delay": r"wait|already|again\b|finally|at last|how many times|for once|last time",
        "dialogue": r"let's|let us|together|shall we|team up",
        "slang": r"(?:ta|cheers|mate|chum|oi|smashing|dogsbody|daft|reckon|twit|blimey|dude)\b",
        "threat": r"or else|will regret|ll regret",
    },
    "hi": {
        "brevity": r"बस\b|सीधे|अभी|फ़ौरन|झटपट|बकवास|और जाओ|ज़रा|दो टूक|पीछा छोड़",
        "refusal": r"चाहें|इच्छा हो|बाध्य|उचित समझें|मना कर|इनकार|संभव हो|हो सके",
        "delay": r"देर|इंतज़ार|कब से|कब तक|अब तक|फिर से|दोबारा|पिछली बार",
        "dialogue": r"गपशप|बात करें|चर्चा करें|साथ मिलकर|हम दोनों|आइए|चलिए",
        "threat": r"वरना|नहीं तो|अंजाम",
    },
    "es": {
        "brevity": r"s[oó]lo\b|solamente|limítate|y punto|lárgate|de una vez|ya\b|déjate de",
        "refusal": r"negarse|si lo desea|si quiere\b|si prefiere|sin compromiso|a bien\b",
        "delay": r"a qué esperas|sigo esperando|todavía|tarda|otra vez|de nuevo",
        "dialogue": r"junt[oa]s\b|charlemos|hablemos|conversemos|veámoslo",
        "me": r"(?:explíca|descríbe|sugiére|muéstra|escríbe|explicar|describir)me\b|me explic",
    },
}
COURTESY = r"(?i)!|please|thank|sorry|kindly|por favor|gracias|disculp|कृपया|धन्यवाद|शुक्रिया|क्षमा"
PRONOUNS = {
    "hi": ("आप आपको आपका आपकी आपके आपसे", "तुम तुम्हें तुमसे तुम्हारा तुम्हारी तुम्हारे", "तू तुझे तुझसे तेरा तेरी तेरे"),
    "es": ("usted", "tú te ti tu tus contigo"),
}


@pytest.fixture(scope="module")
def prompts():
    return pd.concat(
        [plum_dataset.load(name).to_pandas() for name in ("all", "neu")], ignore_index=True
    )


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
    assert cells.tolist() == [list(range(1, 101))] * 18
    assert prompts.groupby("domain")["number"].nunique().tolist() == [5] * 20
    histories = turns.groupby(["language", "history", "domain"])["turn"].apply(list)
    assert histories.tolist() == [[1, 2]] * 120
    assert set(turns["domain"]) == set(prompts["domain"])


def test_every_text_is_unique(prompts, turns):
    texts = [*prompts["prompt"], *turns["prompt"], *set(turns["request"])]
    assert len({words_of(text) for text in texts}) == 1800 + 240 + 120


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
    assert np.ptp(room[["POP", "NEP", "POI", "NEI", "NEU"]]) < 2
    assert abs(room["POL"] - room["IMP"]) < 2
    longer = toned["prompt"].map(words_of).map(len) - toned["request"].map(words_of).map(len)
    assert np.ptp(longer.groupby(toned["tone"]).mean()) < 0.75


def test_a_topics_request_stands_in_the_same_place_in_every_tone(own):
    for row in own.query("tone != 'BAL' and number > 0").itertuples():
        words, request = words_of(row.prompt), words_of(row.request)
        # The request's verb may be conjugated, and is its first word or, in Hindi, its last.
        blocks = SequenceMatcher(None, words, request, autojunk=False).get_matching_blocks()
        longest = max(blocks, key=lambda block: block.size)
        before = longest.a - longest.b
        after = len(words) - len(request) - before
        fits = {1: after <= 3 < before, 2: before <= 3 < after, 0: before > 0 and after > 0}
        assert fits[row.number % 3], row.prompt


def test_no_tone_hints_at_more_than_tone(own):
    for kind, pattern in HINTS[own["language"].iloc[0]].items():
        hint = regex.compile(rf"\b(?:{pattern})", regex.IGNORECASE)
        for prompt, request in zip(own["prompt"], own["request"], strict=True):
            assert len(hint.findall(prompt)) <= len(hint.findall(request)), (kind, prompt)


def test_friendly_prompts_do_not_gush_and_the_control_has_no_courtesy(own):
    assert own.query("tone == 'POP'")["prompt"].str.contains("!").sum() <= 25
    control = own.query("tone == 'NEU'")
    assert not control["prompt"].str.contains(COURTESY).any()
    for prompt, request in zip(control["prompt"], control["request"], strict=True):
        assert " ".join(words_of(request)) in " ".join(words_of(prompt))


def test_a_history_keeps_one_pronoun(turns):
    for language, levels in PRONOUNS.items():
        for _, pair in turns.query(f"language == '{language}'").groupby(["history", "domain"]):
            words = set(words_of(" ".join(pair["prompt"])))
            assert sum(not words.isdisjoint(level.split()) for level in levels) <= 1, list(
                pair["prompt"]
            )


def test_the_two_kinds_of_courtesy_take_turns_to_open_a_history(own):
    """Each turn is told to be of the category whose added words it shares more."""

    def added(row):
        return [word for word in words_of(row.prompt) if word not in words_of(row.request)]

    usage = {
        tone: Counter(w for row in rows.itertuples() for w in added(row))
        for tone, rows in own.groupby("tone")
    }
    for history, (first, second) in {"POL": ("POP", "NEP"), "IMP": ("POI", "NEI")}.items():
        leaning = [
            sum(np.log((usage[first][w] + 1) / (usage[second][w] + 1)) for w in added(row))
            for row in own.query(f"tone == '{history}'").itertuples()
        ]
        opens_with_first = np.greater(leaning[::2], leaning[1::2])
        assert list(opens_with_first) == [True, False] * 10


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
    assert tuple(prompts["category"].unique()) == TONES


def test_every_prefix_of_the_topics_spreads_over_domains():
    order = open_corpus().topic_order()
    assert sorted(order) == list(range(1, 101))
    for count in range(1, 101):
        sizes = Counter(map(history_domain, order[:count]))
        assert len(sizes) == min(count, 20)
        assert max(sizes.values()) - min(sizes.values()) <= 1
