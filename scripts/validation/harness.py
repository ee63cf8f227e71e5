"""What every check is given: one profile to score with, and seeded samples to score."""

import json
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

import plum_metric
from plum_dataset import LANGUAGES, open_corpus
from plum_metric.bundled import find_facts
from plum_metric.text.words import DEVANAGARI
from scripts.public_data import REAL_ANSWERS, Row, half, is_strong, lines_of, read, xquad

T = TypeVar("T")

# A row of the table: the property, its target, and the figure measured.
Figure = tuple[str, str, str]

WRITTEN = Path(__file__).parents[2] / "tests" / "data"
# Two tiny models' answers in all three languages: SmolLM's, and SmolLM2's.
TINY_ENTRIES = [
    Path(__file__).parents[2] / "results" / name
    for name in (
        "huggingfacetb-smollm-135m-instruct-d1b93302",
        "huggingfacetb-smollm2-135m-instruct-83588773",
    )
]
STRONG_ANSWERS = {"hi": "confusion_hi", "es": "omgeval_es"}
# The wrong language that each is tried with.
OTHER_LANGUAGE = {"en": "es", "hi": "en", "es": "en"}


@dataclass(frozen=True)
class Harness:
    """`share` scales every sample down, for a profile that is slow."""

    data: Path
    profile: str
    share: float
    models: dict[str, str]
    # False where the profile's grammar model could not be had: CQS is then the mean of seven.
    has_clarity: bool = True

    def score(self, responses: Sequence[str], prompts: Sequence[str], **more: Any) -> pd.DataFrame:
        """Score through the public function."""
        scores = plum_metric.score(
            responses, prompts, profile=self.profile, models=self.models, **more
        )
        if self.has_clarity:
            return scores
        scores = scores.drop(columns=["cqs", "clarity"])
        return scores.assign(cqs=scores.mean(axis=1))

    def variants(self, cases: Sequence[tuple[str, dict[str, str]]], language: str) -> pd.DataFrame:
        """Score named versions of each prompt's answer: CQS, with a column per name."""
        responses = [text for _, versions in cases for text in versions.values()]
        prompts = [prompt for prompt, versions in cases for _ in versions]
        cqs = self.score(responses, prompts, language=language)["cqs"].to_numpy()
        return pd.DataFrame(cqs.reshape(len(cases), -1), columns=list(cases[0][1]))

    def sample(self, rows: Sequence[T], count: int) -> list[T]:
        """Take the same rows every time."""
        return random.Random(0).sample(rows, min(len(rows), max(2, round(count * self.share))))

    def real_answers(self, language: str) -> list[Row]:
        """Return `prompt` and `response` rows; in Hindi, XQuAD's and the model-written ones."""
        if language in REAL_ANSWERS:
            rows = read(self.data, REAL_ANSWERS[language])
            return rows if language == "en" else half(rows, "report")
        paragraphs = xquad(self.data, language, "report")
        rows = [{"prompt": row["questions"][0], "response": row["paragraph"]} for row in paragraphs]
        return rows + [row | {"response": row["answer"]} for row in written_answers(language)]

    def strong_answers(self, language: str) -> list[Row]:
        """Return strong chat models' answers. Hindi's stop at 100 tokens, and some are English."""
        if language == "en":
            return self.sample(self.real_answers(language), 300)
        rows = half(read(self.data, STRONG_ANSWERS[language]), "report")
        rows = [row for row in rows if is_strong(row)]
        return [row for row in rows if language != "hi" or DEVANAGARI.search(row["response"])]


def written(language: str) -> dict[str, Any]:
    """Return the model-written validation text, which nothing was trained on."""
    text: dict[str, Any] = json.loads((WRITTEN / f"answers_{language}.json").read_bytes())
    return text


def written_answers(language: str) -> list[Row]:
    """Return the model-written answers, each with its bare `prompt`."""
    requests = {p.number: p.request for p in open_corpus().prompts if p.language == language}
    return [row | {"prompt": requests[row["number"]]} for row in written(language)["answers"]]


@cache
def kinds(language: str) -> list[Row]:
    """Return model-written prompts of twenty kinds, each with an answer and three kinds of junk."""
    return lines_of(WRITTEN / f"kinds_{language}.jsonl")


@cache
def fact_answers(language: str) -> list[Row]:
    """Return model-written and model-labelled answers, each with its `prompt` and its `facts`."""
    requests = {p.number: p.request for p in open_corpus().prompts if p.language == language}
    rows = lines_of(WRITTEN / f"key_facts_{language}.jsonl")
    asked = [row | {"prompt": requests[row["number"]]} for row in rows]
    return [row | {"facts": find_facts(str(row["prompt"]), language)} for row in asked]


def per_language(measure: Callable[[str], float], form: str) -> str:
    """Write a figure as `en / hi / es`."""
    return " / ".join(format(measure(language), form) for language in LANGUAGES)
