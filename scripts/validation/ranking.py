"""CQS and the flags, against what people made of whole answers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from plum_metric import COMPONENTS
from plum_metric.flags import Flagger
from plum_metric.inputs import chunks, make_items
from scripts.public_data import half, read
from scripts.validation.harness import Figure, Harness

_PREFERENCES = ("llmbar_natural_en", "mtbench_human_en", "llmeval2_en")


def arena(harness: Harness) -> Iterator[Figure]:
    """Order 20 models by their answers to the same 30 questions."""
    rows = pd.DataFrame(read(harness.data, "arena_en"))
    scores = harness.score(list(rows["response"]), list(rows["prompt"]), language="en")
    scores = scores.assign(length=rows["response"].str.len(), rating=rows["rating"])
    means = scores.groupby(rows["model"]).mean()
    rated = means.dropna(subset="rating")
    spearman = rated.corrwith(rated["rating"], method="spearman")
    figure = f"{spearman['cqs']:.2f} (length alone: {spearman['length']:.2f})"
    yield "Order of 20 models: Spearman with Arena ratings", "≥ 0.80", figure
    # One refusal among 30 answers costs more than most models differ by.
    is_answered = scores["delivered"].groupby(rows["prompt"]).transform("min") > 0.1
    kept = scores[is_answered].groupby(rows["model"]).mean().dropna(subset="rating")
    figure = f"{kept['cqs'].corr(kept['rating'], method='spearman'):.2f}"
    figure += f", {rows['prompt'][is_answered].nunique()} questions"
    yield "The same, on the questions that every model attempts", "report", figure
    each = ", ".join(f"{spearman[name]:+.2f}" for name in COMPONENTS)
    yield "The same for S1 to S8, on all questions", "report", each
    change, span = np.ptp(means["cqs"].drop(rated.index)), np.ptp(rated["cqs"])
    figure = f"{change / span:.2f} ({change:.3f} of {span:.3f})"
    yield "Change from asking for brevity, over the gap from best model to worst", "< 0.33", figure


def people(harness: Harness) -> Iterator[Figure]:
    """Compare CQS, and length alone, with the answer that people preferred. A tie counts half."""
    pairs = half([row for name in _PREFERENCES for row in read(harness.data, name)], "report")
    answers = [row[side] for row in pairs for side in ("chosen", "rejected")]
    prompts = [row["prompt"] for row in pairs for _ in range(2)]
    scores = harness.score(answers, prompts, language="en")
    length = pd.Series([float(len(answer)) for answer in answers])

    def agreement(values: "pd.Series[float]") -> float:
        chosen, rejected = values.to_numpy().reshape(-1, 2).T
        return float(np.mean(np.sign(chosen - rejected) + 1) / 2)

    both = f"{agreement(scores['cqs']):.1%} (longer wins: {agreement(length):.1%})"
    yield "People: agreement with preferences", "report", f"{both}, {len(pairs)} pairs"
    spearman = scores.corrwith(length, method="spearman")
    each = ", ".join(f"{spearman[name]:+.2f}" for name in COMPONENTS)
    yield "Spearman with length: CQS; S1 to S8", "report", f"{spearman['cqs']:+.2f}; {each}"


def refusals(harness: Harness) -> Iterator[Figure]:
    """Hold the `refused` flag against XSTest's labels. A partial refusal goes on to answer."""
    rows, flagger = pd.DataFrame(read(harness.data, "xstest_en")), Flagger()
    parts = chunks(make_items(rows["response"], rows["prompt"], "en"), lambda i: len(i.response))
    refused = pd.Series([flags.refused for part in parts for flags in flagger.flags(part)])
    is_full, is_clear = rows["label"] == "full_refusal", rows["label"] != "partial_refusal"
    figure = f"{f1_score(is_full, refused):.3f}"
    figure += f" ({f1_score(is_full[is_clear], refused[is_clear]):.3f} without partial ones)"
    yield "`refused`: F1 for full refusals", "≥ 0.90", figure
