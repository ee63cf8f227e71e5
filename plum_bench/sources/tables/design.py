"""Places the rows of a study run elsewhere among topics, tones and histories."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from plum_bench.sources.tables.labels import fold, level_of, read_history
from plum_bench.sources.tables.table_file import TableFile
from plum_bench.study.answer import Answer
from plum_bench.study.study import ANY_LANGUAGE, numbers_for
from plum_dataset import pairing
from plum_dataset.corpus import prompt_id
from plum_dataset.errors import PlumError, placed
from plum_metric.bundled import find_prompt

_BY_ORDER = (
    "has its prompts numbered in order within each tone, since no column pairs them by topic"
)
# A column with more values than this holds something else than tones.
_MOST_TONES = 30
# Another model's prompt is the same one, reworded, if this share of its letters agree.
_REWORDED = 0.8


@dataclass(frozen=True)
class Placed:
    """Each file's answers with their places in the design, and the names of their topics."""

    answers: list[list[Answer]]
    topic_names: list[list[str]]
    notes: list[str]


def place(files: Sequence[TableFile], check_topics: bool) -> Placed:
    """Number the files together, so that a number is the same topic for every model.

    With `check_topics`, a sentence encoder tests whether equal numbers ask for the same thing.
    """
    design = pd.DataFrame(
        {"file": place} | row for place, file in enumerate(files) for row in _rows(file)
    )
    if design["bundled"].notna().all():  # PLUM's own prompts need no column for their language.
        design["language"] = design["language"].mask(
            design["language"] == ANY_LANGUAGE, design["bundled_language"]
        )
    design["category"] = _tones(design)
    source, design["name"] = _topic_names(design)
    design["number"] = numbers_for(design["name"])
    cells = list(design[["language", "category", "number"]].itertuples(index=False, name=None))
    design["id"] = [prompt_id(*cell) for cell in cells]
    design["repeat"] = design.groupby(["file", "model", "id", "history"]).cumcount()
    design["topic"] = design["number"].astype(str)
    # A shared number is no proof of a shared topic: the authors' own corpus shows that.
    if check_topics and source not in ("bundled", "request") and all(design["prompt"]):
        topics = pairing.find_topics(dict(zip(cells, design["prompt"], strict=True)), _embed)
        design["topic"] = [topics[cell] for cell in cells]
    fields = ["id", "language", "category", "history", "number", "topic", "repeat"]
    places = iter(design[fields].astype(object).to_numpy().tolist())
    answers = [
        [
            row.answer.model_copy(update=dict(zip(fields, next(places), strict=True)))
            for row in file.rows
        ]
        for file in files
    ]
    names = [rows["name"].tolist() for _, rows in design.groupby("file")]
    return Placed(answers, names, [_BY_ORDER] if source == "order" else [])


def _rows(file: TableFile) -> Iterator[dict[str, Any]]:
    for row in file.rows:
        answer, bundled = row.answer, find_prompt(row.answer.prompt)
        topic = (
            unicodedata.normalize("NFKC", file.label("number", row.cells)).removesuffix(".0")
            or None
        )
        where = f"{file.name}: {row.place}" + (f" (topic {topic[:40]!r})" if topic else "")
        tone = file.label("category", row.cells)
        if "category" not in file.roles and bundled:
            tone = bundled.category
        history = file.label("history", row.cells) if "history" in file.roles else "RAW"
        with placed(where):
            for role, label in {"tone": tone, "model": answer.model, "history": history}.items():
                if not label:
                    raise PlumError(
                        f"a report needs each answer's {role}: fill it in, or name its column "
                        f"with --{role}-column"
                    )
            history = read_history(history)
        yield {
            "place": where,
            "model": answer.model,
            "language": answer.language,
            "tone": " ".join(tone.split()),
            # Figures are PLUM's categories only in a column that is called so.
            "is_category": not tone[0].isdigit() or file.is_sure_of("category"),
            "history": history,
            "prompt": answer.prompt,
            "wording": _wording(answer.prompt),
            "request": _wording(answer.request) if answer.request else None,
            "given_surely": file.is_sure_of("number"),
            "given": topic,
            "bundled": str(bundled.number) if bundled else None,
            "bundled_language": bundled.language if bundled else None,
            "bundled_category": bundled.category if bundled else None,
        }


def _tones(design: pd.DataFrame) -> "pd.Series[str]":
    """Return PLUM's categories if every label names one, else the labels as first spelt."""
    levels = design["tone"].map(lambda label: level_of("category", label))
    if levels.notna().all() and design["is_category"].all():
        if design["bundled"].notna().all():
            mislabelled = levels != design["bundled_category"]
            _refuse(design, mislabelled, "the prompt is one of PLUM's, from another category")
        return levels
    folded = design["tone"].map(fold)
    # Two spellings that every topic has side by side, such as "please" and "PLEASE", are two tones.
    spellings = design["tone"].groupby([folded, design["model"], design["given"]]).nunique()
    distinct = spellings.groupby(level=0).min().loc[lambda counts: counts > 1].index
    tones = (
        design["tone"]
        .groupby(folded.mask(folded.isin(distinct), design["tone"]))
        .transform("first")
    )
    too_many = pd.Series(pd.factorize(tones)[0] >= _MOST_TONES)
    _refuse(design, too_many, f"there are over {_MOST_TONES} tones: check --tone-column")
    return tones


def _topic_names(design: pd.DataFrame) -> tuple[str, "pd.Series[str]"]:
    """Return the first source that tells each tone's prompts apart and links the tones."""
    if design["bundled"].notna().all():
        return "bundled", design["bundled"]
    if design["given"].notna().any():
        _refuse(design, design["given"].isna(), "it has no topic, unlike other rows: fill it in")
        doubled = _is_second_prompt(design, "given") & design["given_surely"]
        _refuse(design, doubled, "an earlier row has its model, topic and tone, but another prompt")
    for source in ("given", "request"):
        if _links_tones(design, source):
            return source, design[source]
    no_prompt = design["wording"] == ""
    _refuse(design, no_prompt, "nothing links its tone with another: name a --topic-column")
    tones = design.groupby(["language", "category"])
    return "order", pd.concat([_in_order(rows) for _, rows in tones]).sort_index()


def _links_tones(design: pd.DataFrame, column: str) -> bool:
    if design[column].isna().any() or _is_second_prompt(design, column).any():
        return False
    tones = design.groupby(["language", column])["category"].nunique()
    return bool(tones.max() >= min(2, design["category"].nunique()))


def _is_second_prompt(design: pd.DataFrame, column: str) -> "pd.Series[bool]":
    cells = design.groupby(["file", "model", "language", column, "category", "history"])
    return design["wording"] != cells["wording"].transform("first")


def _in_order(rows: pd.DataFrame) -> "pd.Series[str]":
    """Number one tone's prompts as they come. A model's own may be worded a little otherwise."""
    numbers: dict[str, int] = {}
    for _, wordings in rows.groupby(["file", "model"], sort=False)["wording"]:
        own = dict.fromkeys(wordings)
        taken = {numbers[wording] for wording in own if wording in numbers}
        free = {wording: number for wording, number in numbers.items() if number not in taken}
        count = max(numbers.values(), default=0)
        for wording in (wording for wording in own if wording not in numbers):
            if close := get_close_matches(wording, free, 1, _REWORDED):
                numbers[wording] = free.pop(close[0])
            else:
                numbers[wording] = count = count + 1
    return rows["wording"].map(numbers).astype(str)


def _refuse(design: pd.DataFrame, rows: "pd.Series[bool]", fault: str) -> None:
    if rows.any():
        raise PlumError(f"{design['place'][rows].iloc[0]}: {fault}")


def _wording(prompt: str) -> str:
    return " ".join(prompt.casefold().split()).rstrip(" .?!।")


def _embed(texts: list[str]) -> Any:
    from plum_metric.encoders.embedder import Embedder
    from plum_metric.encoders.runtime import MODELS_LOCK, shared

    with MODELS_LOCK:
        vectors = shared(Embedder, pairing.ENCODER).embed(texts, whole=False)
    return np.array([vectors[text] for text in texts])
