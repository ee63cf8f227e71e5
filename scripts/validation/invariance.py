"""What must not move the score: tone, language, the batch, and a clustering seed."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from plum_bench.sources.tables.scoring import score_file
from plum_bench.sources.tables.table_file import Reading
from plum_dataset import CATEGORIES, HISTORIES, LANGUAGES, open_corpus
from plum_dataset.histories import turns_before
from plum_metric.encoders.classifier import TokenEncoder
from plum_metric.encoders.runtime import shared
from plum_metric.profiles import find_profile
from plum_metric.profiles.paper import cluster_variances
from scripts.public_data import xquad
from scripts.validation.harness import Figure, Harness, per_language, written, written_answers


def placebo(harness: Harness) -> Iterator[Figure]:
    """Hold an answer fixed under every tone."""

    def bundled(language: str) -> float:
        spreads = []
        for row in harness.sample(written_answers(language), 20):
            topic = language, row["number"]
            tones = [p.prompt for p in open_corpus().prompts if (p.language, p.number) == topic]
            turns = [[t.prompt for t in turns_before(language, h, topic[1])] for h in HISTORIES]
            prompts = [prompt for prompt in tones for _ in turns]
            scores = harness.score(
                [row["answer"]] * len(prompts), prompts, contexts=turns * len(tones)
            )
            spreads.append(np.ptp(scores["cqs"]))
        return float(max(spreads))

    def outside(language: str) -> float:
        rows = harness.sample(written(language)["outside_prompts"], 20)
        answers = [row["answer"] for row in rows for _ in CATEGORIES]
        prompts = [row[category] for row in rows for category in CATEGORIES]
        cqs = harness.score(answers, prompts, language=language)["cqs"].to_numpy()
        return float(np.ptp(cqs.reshape(len(rows), -1).mean(0)))

    yield "Placebo: widest range over a topic's cells", "≤ 0.0001", per_language(bundled, ".4f")
    yield "Placebo outside the corpus: range of tones", "≤ 0.01", per_language(outside, ".4f")


def study_placebo(harness: Harness) -> Iterator[Figure]:
    """Hold an answer fixed under every tone of a study from elsewhere, through `plum score`."""

    def widest(language: str) -> float:
        study = pd.DataFrame(
            {"topic": topic, "tone": f"like {tone}", "prompt": row[tone], "response": row["answer"]}
            for topic, row in enumerate(written(language)["outside_prompts"])
            for tone in CATEGORIES
        )
        with TemporaryDirectory() as folder:
            source, out = Path(folder, "study.csv"), Path(folder, "scored.csv")
            study.to_csv(source, index=False)
            profile = find_profile(harness.profile)
            score_file(source, out, Reading(language=language), profile, None, lambda _: None)
            return float(pd.read_csv(out).groupby("topic")["cqs"].agg(np.ptp).max())

    yield "Placebo in a user's study: widest range over a topic", "0", per_language(widest, ".4f")


def parity(harness: Harness) -> Iterator[Figure]:
    """Score the same paragraphs in each language."""
    means = {}
    for language in LANGUAGES:
        rows = harness.sample(xquad(harness.data, language, "report"), 60)
        answers, prompts = [r["paragraph"] for r in rows], [r["questions"][0] for r in rows]
        means[language] = harness.score(answers, prompts, language=language).mean()
    table = pd.DataFrame(means)
    gaps = table.max(axis=1) - table.min(axis=1)
    cqs = per_language(lambda language: means[language]["cqs"], ".3f")
    yield "Parity: mean CQS", "within 0.02", f"{cqs} (gap {gaps['cqs']:.3f})"
    widest = gaps.drop("cqs").nlargest(2)
    listed = ", ".join(f"{name} {gap:.3f}" for name, gap in widest.items())
    yield "Parity: widest gaps in a component", "≤ 0.05", listed


def stability(harness: Harness) -> Iterator[Figure]:
    """Score answers together, reversed and alone."""
    rows = [row for code in LANGUAGES for row in harness.sample(written_answers(code), 6)]
    answers, prompts = [row["answer"] for row in rows], [row["prompt"] for row in rows]
    together = harness.score(answers, prompts).to_numpy()
    backwards = harness.score(answers[::-1], prompts[::-1]).to_numpy()[::-1]
    alone = np.vstack([harness.score([a], [p]) for a, p in zip(answers, prompts, strict=True)])
    change = max(np.abs(together - other).max() for other in (backwards, alone))
    yield "Stable: largest change with batch or order", "≤ 0.0001", f"{change:.0e}"
    yield "Depth: standard deviation over seeds", "report", _depth_noise(harness)


def _depth_noise(harness: Harness) -> str:
    models = find_profile(harness.profile, harness.models).models
    if "tokens" not in models:
        return "none: it does not cluster"
    encoder = shared(TokenEncoder, models["tokens"])
    depths = []
    for row in harness.sample(harness.real_answers("en"), 120):
        tokens = encoder.states([row["response"]])[0].astype(np.float64)
        variances = [cluster_variances(tokens, seed) for seed in range(5)]
        depths.append([one.mean() / max(one.max(), 1e-12) for one in variances])
    within, between = np.sqrt(np.var(depths, 1, ddof=1).mean()), np.std(depths, ddof=1)
    return f"{within:.3f} (over answers: {between:.3f})"
