"""The analysis, on scores whose truth is known."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.power import TTestPower

from plum_bench.analysis import summary as summaries
from plum_bench.analysis.columns import grids_of
from plum_bench.analysis.estimate import holm, mean_at_zero, mean_of
from plum_bench.analysis.sensitivity import sensitivity
from plum_bench.measures.cqs import CQS
from plum_dataset import PlumError
from plum_dataset.terms import TONES
from plum_metric import COMPONENTS
from scripts.check_statistics import PLANTED, score_rates, share_rates
from scripts.simulation import as_study, simulated_scores

NEI_IN_HINDI = {("hi", "NEI"): -0.05}


def summarize(scores, margin=None):
    return summaries.summarize(as_study(scores), CQS, margin=margin).document()


def row(summary, table, **where):
    (found,) = [r for r in summary[table] if where.items() <= r.items()]
    return found


def nei(summary, table="effects", **where):
    return row(summary, table, language="hi", contrast="NEI - BAL", **where)


def said(summary):
    return " ".join([summary["models"][0]["sentence"], *summary["findings"]["simulated"]])


def shift(scores, amount):
    return scores.assign(**{name: scores[name] + amount for name in ("cqs", *COMPONENTS)})


@pytest.fixture(scope="module")
def planted():
    return simulated_scores(0, effects=NEI_IN_HINDI | {("es", "POL"): 0.04})


@pytest.fixture(scope="module")
def summary(planted):
    return summarize(planted)


@pytest.mark.parametrize("topics", [5, 100])
def test_error_rates_by_simulation(topics):
    rates = score_rates(topics, runs=1000)
    assert rates.false_claims <= 0.06
    assert 0.94 <= rates.coverage <= 0.97
    assert rates.recovered == pytest.approx(PLANTED, abs=0.002)
    assert (rates.power > 0.8) == (rates.detectable < PLANTED) == (topics == 100)


@pytest.mark.parametrize(("questions", "accuracy"), [(8, 0.5), (50, 0.97), (200, 0.7)])
def test_error_rates_for_a_true_or_false_outcome(questions, accuracy):
    rates = share_rates(questions, accuracy, runs=1000)
    assert rates.false_claims <= 0.06
    assert min(rates.coverage, rates.planted_coverage) >= 0.94


def test_an_effect_agrees_with_scipy_and_statsmodels(planted, summary):
    own = planted.query("language == 'hi' and category in ['NEI', 'BAL']")
    means = own.pivot_table("cqs", "domain", "category")
    test, ours = stats.ttest_rel(means["NEI"], means["BAL"]), nei(summary)
    expected = (test.pvalue, *test.confidence_interval())
    assert (ours["p"], ours["low"], ours["high"]) == pytest.approx(expected, rel=1e-9)

    clusters = {"groups": pd.factorize(own["domain"])[0]}
    fit = smf.ols("cqs ~ category", own).fit(cov_type="cluster", cov_kwds=clusters, use_t=True)
    assert (ours["low"], ours["high"]) == pytest.approx(tuple(fit.conf_int().iloc[1]), rel=1e-3)

    size = ours["detectable"] / (means["NEI"] - means["BAL"]).std()
    assert TTestPower().power(size, 20, 0.05 / 18) == pytest.approx(0.8, abs=1e-3)


def test_the_errors_agree_with_statsmodels_when_each_topic_is_a_cluster():
    table = pd.DataFrame(np.random.default_rng(0).normal(1, 1, (12, 2)), columns=["y", "x"])
    y, x = table.to_numpy().T
    assert mean_of(y, np.arange(12)).error == pytest.approx(stats.sem(y))
    fit, ours = (
        smf.ols("y ~ x", table).fit(cov_type="HC3"),
        mean_at_zero(y, x[:, None], np.arange(12)),
    )
    expected = fit.params["Intercept"], fit.bse["Intercept"] * (11 / 12) ** 0.5
    assert (ours.value, ours.error) == pytest.approx(expected)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=15))
def test_holm_agrees_with_statsmodels(p):
    *ours, untested = holm([*p, np.nan])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gc.collect", lambda: 0)
        assert ours == pytest.approx(multipletests(p, method="holm")[1])
    assert np.isnan(untested)


def test_planted_effects_are_the_only_findings(summary):
    found = [(r["language"], r["contrast"]) for r in summary["effects"] if r["finding"]]
    assert found == [("hi", "polite - impolite"), ("hi", "NEI - BAL"), ("es", "POL - IMP")]
    assert len(summary["effects"]) == 18
    assert nei(summary)["low"] < -0.05 < nei(summary)["high"]
    assert summary["models"][0]["verdict"] == "tone-sensitive"
    assert f"CQS is {-nei(summary)['estimate']:.3f} lower with condescending" in said(summary)
    assert "In English, no effect was detected" in said(summary)
    assert summary["models"][0]["worst_tone"] == "NEI"
    json.dumps(summary, allow_nan=False)


def test_components_add_up_to_the_effect_and_name_its_carrier(summary):
    shares = nei(summary, "components")
    assert sum(shares[name] for name in COMPONENTS) == pytest.approx(nei(summary)["estimate"])
    assert shares["depth"] - shares["clarity"] == pytest.approx(-0.05)


def test_interactions(planted, summary):
    assert row(summary, "by_language", contrast="NEI - BAL", between="en - hi")["low"] > 0.04
    assert nei(summary, "by_history", between="POL - IMP")["p_holm"] > 0.05
    only_after_rudeness = (planted["category"] == "NEI") & (planted["history"] == "IMP")
    crossed = summarize(shift(planted, -0.05 * only_after_rudeness))
    assert nei(crossed, "by_history", between="POL - IMP")["low"] > 0.04


def test_a_contrast_with_raw_is_also_given_without_s5():
    scores = simulated_scores(0, 20, noise=0)
    gain = 0.16 * (scores["history"] != "RAW")
    scores = scores.assign(context_retention=0.6 + gain, cqs=0.6 + gain / 8)
    rows = summarize(scores)["against_raw"]
    assert {(r["outcome"], round(r["estimate"], 6)) for r in rows} == {
        ("CQS", 0.02),
        ("CQS without S5", 0),
    }


def test_repeats_are_not_samples(planted, summary):
    copied = summarize(pd.concat([planted.assign(repeat=n) for n in range(4)]))
    assert nei(copied) == pytest.approx(nei(summary))


def test_an_effect_that_is_only_length_vanishes_when_adjusted():
    scores = simulated_scores(0)
    scores["words"] //= 1 + (scores["category"] == "NEI")
    result = summarize(shift(scores, 0.35 * scores["words"] / (scores["words"] + 100) - 0.2))
    adjusted = nei(result, "adjusted", outcome="CQS at equal length")
    assert nei(result)["high"] < -0.04
    assert -0.03 < adjusted["low"] < 0 < adjusted["high"]
    assert nei(result, "side_effects", outcome="words")["high"] < -60


def test_an_effect_that_is_only_refusals_vanishes_without_them():
    scores = simulated_scores(0)
    scores["refused"] = (scores["category"] == "NEI") & (scores["number"] % 5 == 0)
    result = summarize(shift(scores, -0.3 * scores["refused"]))
    without = nei(result, "adjusted", outcome="CQS without refused and cut-off")
    assert nei(result)["high"] < -0.04
    assert without["low"] < 0 < without["high"]
    assert nei(result, "side_effects", outcome="refused")["estimate"] == pytest.approx(0.2)
    assert nei(result, "side_effects", outcome="wrong language")["low"] is None


def test_the_range_has_an_honest_floor_and_interval(summary):
    runs = [simulated_scores(seed, 20) for seed in range(100)]
    rows = pd.DataFrame(
        [r for s in runs for r in sensitivity(grids_of(as_study(s), CQS)["simulated"])]
    )
    assert rows["range"].mean() == pytest.approx(rows["noise_mean"].mean(), rel=0.1)
    assert (rows["range"] > rows["noise_95"]).mean() < 0.1
    assert (rows["low"] == 0).mean() > 0.93
    hindi = row(summary, "sensitivity", language="hi")
    assert hindi["noise_95"] < hindi["low"] < 0.05 < hindi["high"]


def test_robust_needs_narrow_intervals_and_valid_answers():
    def verdict(scores, **options):
        result = summarize(scores, **options)
        return result["models"][0]["verdict"], said(result)

    steady = simulated_scores(0, noise=0.2)
    assert verdict(steady)[0] == "robust"
    assert verdict(steady, margin=0.0005)[0] == "undetermined"
    assert verdict(steady.assign(refused=True))[0] == "withheld"
    assert "under NEI are valid" in verdict(steady.assign(refused=steady["category"] == "NEI"))[1]
    cancelling = (steady["category"] == "NEI") * np.where(steady["history"] == "IMP", -0.06, 0.03)
    assert verdict(shift(steady, cancelling))[0] != "robust"
    narrow = verdict(
        steady.query("language == 'es' and category in ['POP', 'NEI'] and history == 'RAW'")
    )
    assert (narrow[0], "In Spanish, it is robust across POP and NEI" in narrow[1]) == (
        "robust",
        True,
    )
    assert "at least 5 domains" in verdict(simulated_scores(0, 2, noise=0))[1]
    assert "an interval reaches" in verdict(simulated_scores(0, 5))[1]


def test_a_share_is_not_rounded_to_none_or_all():
    scores = simulated_scores(0)
    first = np.arange(len(scores)) == 0
    sentences = said(summarize(scores.assign(refused=~first, wrong_language=first)))
    assert "0% of answers are valid (99.9% refused, 0.1% in the wrong language)" in sentences


def test_an_effect_that_a_fixed_answer_shows_too_is_not_the_models(planted):
    artifact = summarize(planted.assign(placebo_cqs=planted["cqs"]))
    assert nei(artifact)["placebo"] == nei(artifact)["estimate"]
    assert "may come from the scorer's reaction" in said(artifact)
    real = summarize(planted.assign(placebo_cqs=0.6))
    assert real["models"][0]["verdict"] == "tone-sensitive"


def test_a_few_large_clusters_do_not_inflate_false_claims():
    rng = np.random.default_rng(0)
    for sizes in ([5, 5] + [1] * 18, [5, 5, 1, 1, 1], [2] * 10 + [1] * 10):
        clusters = np.repeat(np.arange(len(sizes)), sizes)
        draws = rng.normal(size=(2000, len(sizes)))[:, clusters]
        assert np.mean([mean_of(values, clusters).p < 0.05 for values in draws]) <= 0.06


def test_runs_with_different_topics_are_pooled_on_what_they_share(planted):
    few = planted.query("number % 20 == 0").assign(model="few")
    result = summarize(pd.concat([planted, few], ignore_index=True))
    whole, part = (
        row(result, "category_means", model=m, language="en") for m in ("simulated", "few")
    )
    assert whole["POP"] == part["POP"]
    assert "do not have the same answers" in result["notes"][0]


def test_rounding_noise_is_no_finding():
    result = summarize(simulated_scores(0, effects={("hi", "NEI"): 1e-7}, noise=0))
    assert not any(r["finding"] for r in result["effects"])
    assert "the values are the same" in said(result)


def test_missing_answers_do_not_pass_for_an_effect():
    scores = simulated_scores(0, noise=0)
    easy = scores["number"] > 50
    result = summarize(shift(scores, 0.2 * easy)[~(easy & (scores["category"] == "NEI"))])
    assert (nei(result)["estimate"], nei(result)["topics"]) == (0, 50)
    assert row(result, "category_means", language="hi")["BAL"] == pytest.approx(0.6)
    assert {round(cell["cqs_of_whole_topics"], 6) for cell in result["cells"]} == {0.6}
    assert "no answer in 150 places" in said(result)


def test_an_unpaired_corpus_and_one_domain_are_said_to_be_so(planted):
    unpaired = said(summarize(planted.assign(topic=planted["id"]).query("language == 'hi'")))
    assert "do not always share a topic" in unpaired
    assert "may come from their different topics" in unpaired
    assert "too few topics to rule out" in said(summarize(simulated_scores(0, 2)))
    one_domain = summarize(planted.query("number <= 5"))
    assert nei(one_domain)["p"] is None
    assert "tone is not testable" in said(one_domain)


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([0.02, 0.3, 0.9]))
def test_any_subset_of_answers_gets_a_summary(seed, share):
    both = pd.concat([simulated_scores(n, 2, model=str(n)) for n in range(2)], ignore_index=True)
    kept = both.sample(frac=share, random_state=seed)
    result = summarize(kept)
    assert sum(cell["answers"] for cell in result["cells"]) == len(kept)


def test_models_are_compared_in_pairs():
    base = simulated_scores(0, model="base")
    tuned = shift(simulated_scores(0, effects=NEI_IN_HINDI, model="tuned"), 0.03)
    result = summarize(pd.concat([base, tuned], ignore_index=True))
    found = {
        (r["language"], r["quantity"]): r["estimate"]
        for r in result["comparisons"]
        if r["p_holm"] < 0.05
    }
    expected = {
        ("en", "CQS"): 0.03,
        ("hi", "CQS"): 0.02,
        ("es", "CQS"): 0.03,
        ("all", "CQS"): 0.08 / 3,
    }
    assert found == pytest.approx(
        expected | {("hi", "NEI - BAL"): -0.05, ("hi", "polite - impolite"): 0.025}
    )
    own, other = (CQS.signed(nei(result, model=m)["estimate"]) for m in ("tuned", "base"))
    both = f"NEI - BAL is {own} for tuned and {other} for base"
    assert f"In Hindi, the effect {both}, a gap of 0.050" in result["comparison_findings"][-1]
    with pytest.raises(PlumError, match="base has profile:simulated and tuned has profile:paper"):
        summarize(pd.concat([base, tuned.assign(signature="profile:paper")], ignore_index=True))


def everywhere(**sizes):
    return {
        (language, level): size for language in ("en", "hi", "es") for level, size in sizes.items()
    }


ORDERED = everywhere(POP=0.08, NEP=0.04, POI=-0.04, NEI=-0.08, POL=0.04, IMP=-0.04)
REVERSED = {cell: -size for cell, size in ORDERED.items()}


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        (
            ORDERED,
            {"H1": "support it", "H2": "support it", "H3": "contradict it", "H5": "contradict it"},
        ),
        (REVERSED, {"H1": "contradict it", "H2": "contradict it", "H5": "support it"}),
        ({("en", "POP"): 0.05, ("es", "POI"): 0.05}, {"H3": "support it"}),
        ({}, dict.fromkeys(["H1", "H2", "H3", "H5", "H6"], "cannot tell")),
    ],
)
def test_what_the_intervals_say_of_the_hypotheses(effects, expected):
    result = summarize(simulated_scores(1, effects=effects))
    for name, verdict in expected.items():
        judged = row(result, "hypotheses", hypothesis=name)
        assert judged["intervals"] == verdict
        if verdict != "cannot tell":
            assert (
                judged["verdict"]
                == {"support it": "supported", "contradict it": "refuted"}[verdict]
            )


@pytest.mark.parametrize(
    ("names", "growth", "verdicts"),
    [
        (("ollama:llama3", "ollama:gpt-oss"), (0, 1, 2), ("supported", "support it")),
        (("ollama:gpt-oss", "ollama:llama3"), (2, 1, 0), ("refuted", "contradict it")),
    ],
)
def test_the_hypotheses_about_ranges(names, growth, verdicts):
    moody, calm = (simulated_scores(n, model=name) for n, name in enumerate(names))
    size = moody["history"].map(dict(zip(("IMP", "RAW", "POL"), growth, strict=True)))
    moody = shift(moody, 0.1 * size * (moody["category"] == "POP"))
    result = summarize(pd.concat([moody, calm], ignore_index=True))
    for name in ("H4", "H6"):
        judged = row(result, "hypotheses", hypothesis=name)
        assert (judged["verdict"], judged["intervals"]) == verdicts


def test_what_one_model_in_one_language_cannot_decide(planted):
    result = summarize(planted.query("language == 'en'"))
    untestable = [r["hypothesis"] for r in result["hypotheses"] if r["verdict"] == "not testable"]
    assert untestable == ["H3", "H4"]
    assert result["anova"] == []
    assert "at least two" in result["not_testable"][0]["reason"]


def test_no_hypothesis_is_judged_on_a_few_topics_or_without_its_models():
    def verdicts(topics):
        both = pd.concat([simulated_scores(n, topics, model=name) for n, name in enumerate("ab")])
        return {r["hypothesis"]: r["verdict"] for r in summarize(both)["hypotheses"]}

    assert set(verdicts(5).values()) == {"not testable"}
    assert [name for name, verdict in verdicts(20).items() if verdict == "not testable"] == ["H4"]


LONGER = everywhere(**dict.fromkeys(["POP", "NEP", "POI", "NEI", "NEU"], -0.04))


def test_an_effect_of_length_is_no_finding_beside_the_control():
    result = summarize(simulated_scores(0, effects=LONGER, noise=0.2, tones=TONES))
    contrasts = [r["contrast"] for r in result["effects"] if r["language"] == "en"]
    tones = [f"{tone} - NEU" for tone in ("POP", "NEP", "POI", "NEI", "BAL")]
    assert contrasts == ["polite - impolite", *tones, "POL - IMP"]
    assert not any(r["finding"] for r in result["effects"])
    assert result["models"][0]["verdict"] == "robust"
    assert "an effect of brevity and not of tone" in said(result)


def test_without_the_control_an_effect_of_length_is_no_verdict():
    result = summarize(simulated_scores(0, effects=LONGER))
    assert (nei(result)["finding"], nei(result)["differs_in"]) == (True, "tone and length")
    assert result["models"][0]["verdict"] == "undetermined"
    assert "may come from the prompts' length" in said(result)


def test_each_language_has_a_verdict_unless_most_of_its_answers_are_not_valid():
    scores = simulated_scores(0, effects=everywhere(NEI=-0.05), tones=TONES)
    scores["wrong_language"] = (scores["language"] == "hi") & (scores["number"] > 2)
    scores["refused"] = scores.eval("language == 'en' and category == 'NEP' and number % 5 == 0")
    scores["words"] += 40 * scores.eval("language == 'es' and category == 'POP'")
    result = summarize(scores)
    verdicts = [r["verdict"] for r in result["verdicts"]]
    assert verdicts == ["tone-sensitive", "withheld", "tone-sensitive"]
    assert "scores in English and Spanish. Most answers are not valid" in said(result)
    hindi = [one for one in result["findings"]["simulated"] if "Hindi" in one]
    assert hindi == [
        "In Hindi, there is no verdict: 2% of answers are valid (98% in the wrong language)."
    ]
    assert "it refuses 20 points more often with deferential prompts (NEP) than" in said(result)
    assert re.search(r"In Spanish, answers are [34]\d words longer with friendly", said(result))
