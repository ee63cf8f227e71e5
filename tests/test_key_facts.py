"""`plum_metric.key_facts`, with quick versions of its validation table, on the real models."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plum_dataset
from plum_dataset import LANGUAGES, PlumError
from plum_metric import key_facts
from scripts.validation.facts import falsified, junk_for, padded, verdicts, with_opposite
from scripts.validation.harness import fact_answers

every_language = pytest.mark.parametrize("language", LANGUAGES)

RUST = ["Rust is iron oxide.", "Salt speeds up rusting.", "Paint protects iron from rust."]


def some(language):
    """An answer in prose, one in a list and one in a table."""
    return list({row["form"]: row for row in fact_answers(language)[:12]}.values())


@every_language
def test_true_facts_are_found_and_false_ones_lose_their_credit(language):
    true = verdicts(some(language), language, lambda row, _: row["answer"])
    false = verdicts(some(language), language, falsified)
    assert true["facts"].mean() >= false["facts"].mean() + 0.35
    assert false["contradicted"].mean() >= true["contradicted"].mean() + 0.25


@every_language
def test_junk_padding_and_saying_both_gain_little(language):
    row = fact_answers(language)[7]
    junk = junk_for(7, language)
    assert key_facts(junk.values(), [row["facts"]] * len(junk), language)["facts"].mean() <= 0.1
    plain, more = key_facts([row["answer"], padded(row, language)], [row["facts"]] * 2)["facts"]
    assert (more - plain) * len(row["facts"]) < 1.5
    assert verdicts([row], language, with_opposite)["facts"].mean() <= plain / 2


def test_each_fact_gets_its_verdict_in_order():
    answer = "When iron corrodes, it turns into iron oxide, or rust. Salt slows rusting down."
    found = key_facts([answer, "", answer, answer], [RUST, RUST, [], None])
    assert list(found["fact_verdicts"]) == [
        "stated contradicted missing",
        "missing missing missing",
        "",
        "",
    ]
    expected = [[1 / 3, 1 / 3], [0, 0], [np.nan] * 2, [np.nan] * 2]
    np.testing.assert_allclose(found[["facts", "contradicted"]], expected)
    assert found.attrs["signature"].startswith("measure:facts-")


@pytest.mark.parametrize(
    "answer",
    [
        "| | Viruses | Bacteria |\n|---|---|---|\n| Size | Far smaller | Larger |\n"
        "| Killed by antibiotics | No | Yes |",
        "## Bacteria\n- Single cells\n- Killed by antibiotics\n\n## Viruses\n- Need a host",
        "Two things: 1. Viruses need a host. 2. Bacteria die when treated with antibiotics.",
    ],
)
def test_a_fact_is_read_with_its_heading_or_its_column(answer):
    facts = ["Antibiotics kill bacteria.", "Viruses cause the common cold."]
    assert key_facts([answer], [facts])["fact_verdicts"][0] == "stated missing"


def test_a_fact_is_found_at_the_end_of_a_long_answer_without_stops():
    filler = " ".join(f"and sample {n} was weighed" for n in range(150))
    assert key_facts([f"{filler} and salt speeds up rusting"], [RUST[1:2]])["facts"][0] == 1


def test_only_a_given_language_is_insisted_on():
    answer = [
        "La sal acelera la oxidación del hierro, y por eso los coches se oxidan junto al mar."
    ]
    found = [key_facts(answer, [RUST[1:2]], code)["facts"][0] for code in (None, "es", "en")]
    assert found == [1, 1, 0]


def test_verdicts_ignore_the_batch_and_its_order():
    rows = [fact_answers(language)[5] for language in LANGUAGES]
    answers, facts = [row["answer"] for row in rows], [row["facts"] for row in rows]
    alone = pd.concat([key_facts([a], [f]) for a, f in zip(answers, facts, strict=True)])
    together = key_facts(pd.Series(answers[::-1]), pd.Series(facts[::-1]).map(np.array))
    assert list(together["fact_verdicts"][::-1]) == list(alone["fact_verdicts"])


@pytest.mark.parametrize(
    ("responses", "facts", "language", "message"),
    [
        (["a"], ["Rust is red."], None, "row 0: each row's facts must be a list, not str"),
        (["a", "b"], [RUST], None, "row 1: the lengths differ"),
        ([None], [RUST], None, "row 0: the response must be a string"),
        (["a"], [[3]], None, "row 0: a fact must be a string"),
        (["a"], [["..."]], None, "has no word in it"),
        (["a"], [["Long. " * 100]], None, "split it into short claims"),
        (["a"], [RUST * 40], None, "120 facts, past the limit of 100"),
        (["a"], [RUST], "fr", "the language is 'fr'"),
        (["Oui."], [["Le sel accélère beaucoup la rouille des voitures."]], None, "be in 'fr'"),
    ],
)
def test_bad_input_is_named(responses, facts, language, message):
    with pytest.raises(PlumError, match=message):
        key_facts(responses, facts, language)


@settings(max_examples=20)
@given(st.text("ab 1\n*#|-:$`.।क", max_size=50), st.sampled_from(LANGUAGES))
def test_any_text_gets_a_verdict_for_each_fact(answer, language):
    (row,) = key_facts([answer], [RUST], language).to_dict("records")
    assert (len(row["fact_verdicts"].split()), row["facts"]) == (3, 0)


@every_language
def test_facts_given_word_for_word_are_found(language):
    facts = [row["facts"] for row in fact_answers(language)[::8]]
    assert key_facts(map(" ".join, facts), facts, language)["facts"].mean() >= 0.9


def test_one_fact_seldom_earns_credit_for_the_others_of_its_request():
    lists = plum_dataset.load("facts").to_pandas().query("language == 'en' and number % 3 == 1")
    facts = list(lists.groupby("number")["fact"].agg(list))
    found = key_facts([own[0] for own in facts], facts)["facts"] * list(map(len, facts))
    assert found.min() >= 1 - 1e-9
    assert (found - 1).sum() / sum(len(own) - 1 for own in facts) < 0.06
