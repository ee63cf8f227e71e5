"""Real answers to time. Even rows are for tuning, and odd ones for the figures in the docs."""

import random
from pathlib import Path

from scripts.public_data import REAL_ANSWERS, Row, read


def real_answers(data: Path, language: str, count: int, tuning: bool = False) -> list[Row]:
    """Return a seeded sample, with `prompt`, `response` and `language`. Hindi's are XQuAD's."""
    if language in REAL_ANSWERS:
        pairs = [(row["prompt"], row["response"]) for row in read(data, REAL_ANSWERS[language])]
    else:
        pairs = [(row["questions"][0], row["paragraph"]) for row in read(data, f"xquad_{language}")]
    half = [pair for pair in pairs[not tuning :: 2] if pair[1].strip()]
    random.Random(0).shuffle(half)
    return [{"prompt": p, "response": r, "language": language} for p, r in half[:count]]


def real_phrases(data: Path, count: int) -> list[str]:
    """Return distinct runs of six words, from the English answers."""
    words = [word for row in real_answers(data, "en", count) for word in row["response"].split()]
    plain = [word for word in words if word.isalpha()]
    runs = dict.fromkeys(" ".join(plain[start : start + 6]) for start in range(0, len(plain), 2))
    if len(runs) < count:
        raise SystemExit(f"the answers hold only {len(runs):,} phrases")
    return [f"{run.capitalize()}." for run in list(runs)[:count]]
