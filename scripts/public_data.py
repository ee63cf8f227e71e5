"""Reads the public data that PLUM is trained and validated on. docs/training.md lists it."""

import json
import random
from pathlib import Path
from typing import Any, Literal

Row = dict[str, Any]

TOXICITY = {"en": "olid_en", "hi": "macd_hi", "es": "offendes_es"}
REAL_ANSWERS = {"en": "alpaca_eval_en", "es": "omgeval_es"}


def read(data: Path, name: str, *splits: str) -> list[Row]:
    """Return a file's rows: all of them, or those of some splits."""
    paths = sorted(data.glob(f"*/{name}.jsonl"))
    if not paths:
        raise SystemExit(f"there is no {name}.jsonl in the folders of {data}")
    return [row for row in lines_of(paths[0]) if not splits or row["split"] in splits]


def lines_of(path: Path) -> list[Row]:
    """Read a file of JSON Lines."""
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def xquad(data: Path, language: str, part: Literal["calibration", "report"]) -> list[Row]:
    """XQuAD has no splits, so its articles are dealt alternately to fitting and to reporting."""
    rows = read(data, f"xquad_{language}")
    articles = list(dict.fromkeys(row["article"] for row in rows))
    return [row for row in rows if row["article"] in articles[part == "report" :: 2]]


def half(rows: list[Row], part: Literal["fit", "report"]) -> list[Row]:
    """Answers have no splits either, so each prompt is drawn for fitting or for reporting."""
    return [
        row for row in rows if (random.Random(row["prompt"]).random() < 0.5) == (part == "report")
    ]


def is_strong(row: Row) -> bool:
    """Say whether an answer in Hindi or Spanish is from a model that writes those well."""
    return bool(row["model"].startswith(("gpt", "command")))
