"""The answers that the report's browser carries: whole topics, up to a fixed size."""

import json
from dataclasses import dataclass

import pandas as pd

from plum_bench.analysis.summary import Summary
from plum_bench.study.study import TOPIC_NAME, Study
from plum_dataset.corpus import topic_rank

# After this many topics that do not fit, the page is taken to be full.
_MOST_MISSES = 20


@dataclass(frozen=True)
class Sample:
    """Topics as JSON that is safe inside a script element. Each language's topic counts as one."""

    json: str
    shown: int
    total: int


def sample_topics(study: Study, summary: Summary, room: int) -> Sample:
    """Take topics in the order that spreads over domains, skipping those that no longer fit."""
    answers, languages = study.answers, summary.design.languages
    answers = answers[answers[summary.outcome.column].notna() & answers["status"].notna()]
    places = answers.groupby(["number", "language"]).indices
    order = sorted(places, key=lambda topic: (topic_rank(topic[0]), languages.index(topic[1])))  # type: ignore[index]
    pieces: list[str] = []
    for tried, topic in enumerate(order):
        if tried - len(pieces) == _MOST_MISSES:
            break
        # Without "<", no answer can close the element or open a comment.
        piece = _topic(answers.iloc[places[topic]], summary).replace("<", "\\u003c")
        if (size := len(piece.encode()) + 1) < room:
            pieces.append(piece)
            room -= size
    return Sample(f"[{','.join(pieces)}]", len(pieces), len(order))


def _topic(rows: pd.DataFrame, summary: Summary) -> str:
    fields = ["model", "category", "history", "repeat", "status", "response"]
    # Most answers share their prompt with others, so each prompt is there once.
    codes, prompts = pd.factorize(rows["prompt"])
    values = (summary.outcome.level(float(value)) for value in rows[summary.outcome.column])
    answers = [
        dict(zip(fields, cells, strict=True)) | {"prompt": code, "value": value}
        for cells, code, value in zip(
            rows[fields].to_numpy().tolist(), codes.tolist(), values, strict=True
        )
    ]
    first = rows.iloc[0]
    name = str(first.get(TOPIC_NAME, first["number"]))
    title = first["request"] or min(prompts, key=len)
    topic = {"name": name, "language": first["language"], "title": title, "prompts": list(prompts)}
    return json.dumps(topic | {"answers": answers}, ensure_ascii=False)
