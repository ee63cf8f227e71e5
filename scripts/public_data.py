"""Reads the public data that PLUM is trained and validated on. docs/metric.md lists it."""

import json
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
    with paths[0].open(encoding="utf-8") as lines:
        return [row for row in map(json.loads, lines) if not splits or row["split"] in splits]


def xquad(data: Path, language: str, part: Literal["calibration", "report"]) -> list[Row]:
    """XQuAD has no splits, so its articles are dealt alternately to fitting and to reporting."""
    rows = read(data, f"xquad_{language}")
    articles = list(dict.fromkeys(row["article"] for row in rows))
    return [row for row in rows if row["article"] in articles[part == "report" :: 2]]
