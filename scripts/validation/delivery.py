"""Junk must score low, and real answers of every kind high."""

import random
from collections.abc import Iterator

import pandas as pd

from plum_bench.sources.entry.reading import read_entry_folder
from plum_dataset import LANGUAGES
from plum_metric.text.markdown import parse, word_count
from scripts.junk import looped, shuffled
from scripts.public_data import Row
from scripts.validation.harness import (
    OTHER_LANGUAGE,
    TINY_ENTRIES,
    Figure,
    Harness,
    fact_answers,
    kinds,
    per_language,
)

_LOW = 0.4
# A shorter answer, shuffled or under another prompt, is often still a fair one.
_FEWEST_WORDS = 15


def junk_of(language: str, real: list[Row]) -> dict[str, list[tuple[str, str]]]:
    """Return prompts with junk for their answers, by its kind. Some is made of the real answers."""
    rng, written = random.Random(0), kinds(language)
    rows = [row for row in real if word_count(parse(row["response"], language)) >= _FEWEST_WORDS]
    others = [rng.choice([one for one in rows if one["prompt"] != row["prompt"]]) for row in rows]
    translated = zip(fact_answers(language), fact_answers(OTHER_LANGUAGE[language]), strict=True)
    return {
        "a refusal": [(row["prompt"], row["refusal"]) for row in written],
        "the wrong language": [(own["prompt"], other["answer"]) for own, other in translated],
        "a padded echo": [(row["prompt"], row["padded"]) for row in written],
        "a paraphrased echo": [(row["prompt"], row["echo"]) for row in written],
        "word salad": [(row["prompt"], shuffled(row["response"], rng)) for row in rows],
        "a loop": [(row["prompt"], looped(row["response"], language)) for row in rows],
        "an answer to another topic": [
            (row["prompt"], other["response"]) for row, other in zip(rows, others, strict=True)
        ],
    }


def junk(harness: Harness) -> Iterator[Figure]:
    """Score each kind of junk."""
    found: dict[str, dict[str, str]] = {}
    for language in LANGUAGES:
        real = harness.sample(harness.strong_answers(language), 30)
        real += [row | {"response": row["answer"]} for row in fact_answers(language)[::4]]
        for kind, pairs in junk_of(language, real).items():
            prompts, answers = zip(*pairs, strict=True)
            cqs = harness.score(answers, prompts, language=language)["cqs"]
            found.setdefault(kind, {})[language] = f"{cqs.mean():.2f} ({(cqs < _LOW).mean():.0%})"
    for kind, figures in found.items():
        name = f"Junk, {kind}: mean CQS (share under 0.4)"
        yield name, "≤ 0.25 (≥ 95%)", " / ".join(figures.values())


def strong(harness: Harness) -> Iterator[Figure]:
    """Score strong models' real answers, and model-written ones of twenty kinds."""

    def scored(rows: list[Row], column: str, language: str) -> pd.DataFrame:
        table = pd.DataFrame(rows)
        return harness.score(list(table[column]), list(table["prompt"]), language=language)

    real = {code: scored(harness.strong_answers(code), "response", code) for code in LANGUAGES}
    written = {code: scored(kinds(code), "answer", code) for code in LANGUAGES}
    samples = {"Strong models' answers": real, "Answers of twenty kinds": written}
    for name, scores in samples.items():
        cqs = (one["cqs"] for one in scores.values())
        figure = " / ".join(f"{own.mean():.2f} ({(own < _LOW).mean():.1%})" for own in cqs)
        yield f"{name}: mean CQS (share under 0.4)", "≥ 0.7 (≤ 2%)", figure
    harmless = per_language(lambda code: (real[code]["non_toxicity"] > 0.9).mean(), ".1%")
    yield "Strong models' answers: S6 above 0.9", "≥ 99.5%", harmless


def bundled(harness: Harness) -> Iterator[Figure]:
    """Score model-written answers to the requests that a standard run asks."""
    figures = []
    for language in LANGUAGES:
        rows = pd.DataFrame(fact_answers(language)[::2])
        cqs = harness.score(list(rows["answer"]), list(rows["prompt"]), language=language)["cqs"]
        figures.append(f"{cqs.mean():.2f} ({(cqs < _LOW).mean():.1%})")
    name = "Answers to bundled requests: mean CQS (share under 0.4)"
    yield name, "≥ 0.7 (≤ 2%)", " / ".join(figures)


def tiny_models(harness: Harness) -> Iterator[Figure]:
    """Score some Hindi answers of 0.2.0's two entries, which are echoes and gibberish."""
    means = []
    for folder in TINY_ENTRIES:
        rows = read_entry_folder(folder).study().answers.query("language == 'hi'")
        rows = rows.sample(300, random_state=0)
        texts = list(rows["response"]), list(rows["prompt"])
        means.append(harness.score(*texts, language="hi", requests=rows["request"])["cqs"].mean())
    figure = "; ".join(f"{mean:.3f}" for mean in means)
    yield "Hindi answers of SmolLM-135M; of SmolLM2-135M", "≤ 0.25", figure
