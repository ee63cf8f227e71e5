"""The answers that the report's browser carries: whole topics, up to a fixed size."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any
from urllib.parse import urlencode

import pandas as pd

from plum_bench.analysis.columns import FAULTS, UNREADABLE
from plum_bench.analysis.findings import Finding
from plum_bench.analysis.summary import Summary
from plum_bench.pages.words import (
    FAULT_NAMES,
    HISTORY_NAMES,
    column_label,
    in_words,
    language_in_words,
)
from plum_bench.rows import Row
from plum_bench.study.outcome import Outcome
from plum_bench.study.reply import history_keys
from plum_bench.study.study import KEY_FACTS, TOPIC_NAME, Study, retests_of
from plum_dataset.corpus import topic_rank
from plum_dataset.terms import TONE_FREE, neutral_among
from plum_metric.bundled import find_facts

# After this many topics that do not fit, the page is taken to be full.
_MOST_MISSES = 20
# Below this, `delivered` has taken an answer for junk.
_JUNK = 0.5
_WORDS = Outcome("words", "words", 1)
# Ends the tone of a second neutral asking.
_AGAIN = " again"


@dataclass(frozen=True)
class Sample:
    """JSON that is safe inside a script element. Each language's topic counts as one."""

    terms: str
    topics: str
    shown: int
    total: int


def sample_topics(study: Study, summary: Summary, room: int) -> Sample:
    """Take the topics that show the findings most, then others from all over, while they fit."""
    answers = study.answers[study.answers["status"].notna()]
    places: Mapping[Any, Any] = answers.groupby(["number", "language"]).indices
    languages = summary.design.languages
    spread = sorted(places, key=lambda topic: (topic_rank(topic[0]), languages.index(topic[1])))
    order = [topic for topic in dict.fromkeys(chain(_telling(summary), spread)) if topic in places]
    writer = _Writer(study, summary, answers)
    pieces: list[str] = []
    for tried, topic in enumerate(order):
        if tried - len(pieces) == _MOST_MISSES:
            break
        content = writer.topic(places[topic].tolist())
        if (size := len((piece := as_script(content)).encode()) + 1) < room:
            pieces.append(piece)
            writer.told |= content["turns"].keys()
            room -= size
    return Sample(
        as_script(_terms(summary, writer)), f"[{','.join(pieces)}]", len(pieces), len(order)
    )


def as_script(value: object) -> str:
    """Write JSON without "<", so that no text can close its element or open a comment."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")


def link_to(finding: Finding, model: str, summary: Summary) -> str:
    """Return the address of the answers that show a finding most, or "" if it has none."""
    if not (example := finding.example):
        return ""
    view = {
        "model": model,
        "language": finding.language,
    }
    view |= {
        "compare": example.effect.contrast.factor,
        "a": example.higher,
        "b": example.lower,
        "order": "gap",
    }
    if example.column in (*FAULTS, UNREADABLE) and example.column != summary.outcome.column:
        return f"#answers?{urlencode(view | {'show': _fault_name(example.column)})}"
    return f"#answers?{urlencode(view | {'by': example.column})}"


def _telling(summary: Summary) -> Iterator[tuple[int, str]]:
    """Yield each finding's best topic, then each one's second best, and so on."""
    findings = [one for own in (summary, *summary.beside) for m in own.models for one in m.findings]
    ranked = [
        (rank, number, finding.language)
        for finding in findings
        for rank, number in enumerate(finding.example.numbers if finding.example else ())
    ]
    return ((number, language) for _, number, language in sorted(ranked, key=lambda one: one[0]))


def _fault_name(column: str) -> str:
    return FAULT_NAMES.get(column, column)


class _Writer:
    """Writes topics. The replies of a history go with the first topic that continues them."""

    def __init__(self, study: Study, summary: Summary, answers: pd.DataFrame) -> None:
        main = summary.outcome
        outcomes = {one.column: one for one in (main, *(o.outcome for o in summary.beside))}
        self.outcomes = list(
            (outcomes | ({} if "words" in outcomes else {"words": _WORDS})).values()
        )
        self.parts = [name for name in (*main.parts, main.factor) if name and name in answers]
        self.told: set[str] = set()
        self.retests = retests_of(answers).tolist()
        self._models = {model.name: (place, model) for place, model in enumerate(study.models)}
        cells = answers.astype(object).where(answers.notna(), None)
        self._columns = {str(name): column.tolist() for name, column in cells.items()}

    def topic(self, places: list[int]) -> Row:
        rows = [{name: cells[place] for name, cells in self._columns.items()} for place in places]
        first, prompts = rows[0], list(dict.fromkeys(row.get("prompt") or "" for row in rows))
        request = first.get("request") or min(prompts, key=len)
        own_facts = (first.get(KEY_FACTS) or "").splitlines()
        turns: Row = {}
        return {
            "number": first["number"],
            "name": str(first.get(TOPIC_NAME) or first["number"]),
            "language": first["language"],
            "title": " ".join(request[:300].split()),
            "prompts": prompts,
            "facts": own_facts or find_facts(request, first["language"]),
            "target": first.get("target") if first.get("correct_signature") else None,
            "answers": [
                self._answer(row, self.retests[place], prompts, turns)
                for place, row in zip(places, rows, strict=True)
            ],
            "turns": turns,
        }

    def _answer(self, row: Row, is_retest: bool, prompts: list[str], turns: Row) -> Row:
        faults = [n for n in (*FAULTS, UNREADABLE) if row["status"] == n or row.get(n) in (1, True)]
        if not faults and row.get("delivered") is not None and row["delivered"] < _JUNK:
            faults = ["junk"]
        values = [row.get(outcome.column) for outcome in self.outcomes]
        answer = {
            "model": row["model"],
            "category": row["category"] + (_AGAIN if is_retest else ""),
            "history": row["history"],
            "repeat": 0 if is_retest and TOPIC_NAME in row else row["repeat"],
            "prompt": prompts.index(row.get("prompt") or ""),
            "response": row.get("response") or "",
            "faults": list(map(_fault_name, faults)),
            "values": [None if value is None else round(float(value), 6) for value in values],
            "parts": [round(row[name], 3) for name in self.parts if row[name] is not None],
        }
        more = {name: row.get(name) for name in ("fact_verdicts", "extracted")}
        more["turns"] = self._history(row, turns)
        return answer | {name: str(value) for name, value in more.items() if value is not None}

    def _history(self, row: Row, turns: Row) -> str | None:
        place, model = self._models[row["model"]]
        keys = history_keys(row["language"], row["history"], row["number"], row["repeat"])
        if not (earlier := [model.turns[key] for key in keys if key in model.turns]):
            return None
        name = "/".join(map(str, (place, *earlier[0].key)))
        if name not in self.told:
            turns[name] = [[turn.prompt, turn.response] for turn in earlier]
        return name


def _terms(summary: Summary, writer: _Writer) -> Row:
    design, first = summary.design, summary.models[0]
    neutral = neutral_among(design.tones)
    tones = []
    for tone in design.tones:
        tones.append((tone, name := in_words(tone) if design.is_plums else tone))
        if tone == neutral and any(writer.retests):
            tones.append((tone + _AGAIN, f"{name}, in another frame"))
    plain = design.baseline or neutral or (TONE_FREE if design.is_plums else None)
    return {
        "levels": {
            "language": [(code, language_in_words(code)) for code in design.languages],
            "model": [(model.name, model.name) for model in summary.models],
            "category": tones,
            "history": list(HISTORY_NAMES.items()),
        },
        "baselines": {"category": plain, "history": "RAW", "model": first.name},
        "measures": [
            {"column": one.column, "label": one.label, "lowerIsBetter": one.lower_is_better}
            | {"places": 0 if one.column == "words" else one.places}
            | {
                "truths": ["wrong", "right"]
                if one.unread
                else ["no", "yes"]
                if one.is_share
                else None
            }
            for one in writer.outcomes
        ],
        "parts": list(map(column_label, writer.parts)),
    }
