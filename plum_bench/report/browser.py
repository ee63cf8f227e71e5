"""The answers that the report's browser carries: whole topics, up to a fixed size."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from plum_bench.report.study import Study
from plum_dataset import LANGUAGES
from plum_dataset.corpus import topic_rank


@dataclass(frozen=True)
class Sample:
    """Topics as JSON that is safe inside a script element. Each language's topic counts as one."""

    json: str
    shown: int
    total: int


def sample_topics(studies: Sequence[Study], room: int) -> Sample:
    """Take topics in the order that spreads over domains, skipping those that no longer fit."""
    columns = ["number", "language", "id", "history", "repeat", "cqs"]
    by_topic = defaultdict(list)
    for study in studies:
        for number, language, *key, cqs in study.scores[columns].to_numpy().tolist():
            if line := study.answers.get((key[0], key[1], key[2])):
                by_topic[number, language].append((study.model, line, cqs))
    pieces = []
    for topic in sorted(by_topic, key=lambda t: (topic_rank(t[0]), LANGUAGES.index(t[1]))):
        held = by_topic[topic]
        answers = [
            {name: line[name] for name in ("category", "history", "repeat", "status", "response")}
            | {"model": model, "cqs": round(cqs, 3)}
            for model, line, cqs in held
        ]
        prompts = {line["category"]: line["prompt"] for _, line, _ in held}
        data = {"number": topic[0], "language": topic[1], "prompts": prompts, "answers": answers}
        # Without "<", no answer can close the element or open a comment.
        piece = json.dumps(data, ensure_ascii=False).replace("<", "\\u003c")
        if (size := len(piece.encode()) + 1) < room:
            pieces.append(piece)
            room -= size
    return Sample(f"[{','.join(pieces)}]", len(pieces), len(by_topic))
