"""Places the rows of a study run elsewhere among topics, tones and histories."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from plum_bench.sources.tables.columns import key
from plum_bench.sources.tables.labels import MOST_TONES, fold, is_numeral, level_of, read_history
from plum_bench.sources.tables.table_file import TableFile
from plum_bench.sources.tables.topics import refuse_rows, topic_names
from plum_bench.study.answer import Answer
from plum_bench.study.study import ANY_LANGUAGE, numbers_for
from plum_dataset import pairing
from plum_dataset.corpus import prompt_id
from plum_dataset.errors import PlumError, placed
from plum_dataset.terms import TONES
from plum_metric.bundled import find_prompt

# By the source of the topics, what a reader should know.
_NOTES = {
    "order": "has its prompts numbered in order within each tone, since no column pairs them by "
    "topic",
    "reworded": "has several prompts for one topic and tone, which count as repeats",
}
_NUMERALS = "has its numbered categories read as the paper's, from 1 for POP to 5 for BAL"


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
    if _is_a_file_per_tone(files, design):
        design["model"] = "model"
    source, design["name"] = topic_names(design, check_topics)
    design["number"] = numbers_for(design["name"])
    cells = list(design[["language", "category", "number"]].itertuples(index=False, name=None))
    design["id"] = [prompt_id(*cell) for cell in cells]
    design["repeat"] = design.groupby(["file", "model", "id", "history"]).cumcount()
    design["topic"] = design["number"].astype(str)
    # A shared number is no proof of a shared topic: the authors' own corpus shows that.
    if check_topics and source not in ("bundled", "request", "wording") and all(design["prompt"]):
        topics = pairing.find_topics(dict(zip(cells, design["prompt"], strict=True)), _embed)
        design["topic"] = [topics[cell] for cell in cells]
    fields = ["model", "id", "language", "category", "history", "number", "topic", "repeat"]
    places = iter(design[fields].astype(object).to_numpy().tolist())
    answers = [
        [
            row.answer.model_copy(update=dict(zip(fields, next(places), strict=True)))
            for row in file.rows
        ]
        for file in files
    ]
    names = [rows["name"].tolist() for _, rows in design.groupby("file")]
    notes = [_NOTES[source]] if source in _NOTES else []
    if design["is_numeral"].any() and design["category"].isin(TONES).all():
        notes.append(_NUMERALS)
    return Placed(answers, names, notes)


def _rows(file: TableFile) -> Iterator[dict[str, Any]]:
    in_category_column = "category" in key(file.roles.get("category", ""))
    # The user named the topics' column, or its name has the role's own word.
    given_surely = "number" in file.layout.columns or "number" in key(file.roles.get("number", ""))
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
            "is_numeral": is_numeral(tone),
            "in_category_column": in_category_column,
            "history": history,
            "prompt": answer.prompt,
            "wording": _wording(answer.prompt),
            "request": _wording(answer.request) if answer.request else None,
            "given_surely": given_surely,
            "given": topic,
            "bundled": str(bundled.number) if bundled else None,
            "bundled_language": bundled.language if bundled else None,
            "bundled_category": bundled.category if bundled else None,
        }


def _is_a_file_per_tone(files: Sequence[TableFile], design: pd.DataFrame) -> bool:
    """Say whether the files' names stand for their tones, and so not for models."""
    is_unnamed = len(files) > 1 and not any("model" in file.roles for file in files)
    return is_unnamed and design.groupby("category")["file"].nunique().max() == 1


def _tones(design: pd.DataFrame) -> "pd.Series[str]":
    """Return PLUM's categories if every label names one, else the labels as first spelt."""
    levels = design["tone"].map(lambda label: level_of("category", label))
    # Figures are PLUM's categories only in a column that is called so, or beside their prompts.
    is_meant = design["in_category_column"] | (levels == design["bundled_category"])
    if levels.notna().all() and (is_meant | ~design["is_numeral"]).all():
        if design["bundled"].notna().all():
            mislabelled = levels != design["bundled_category"]
            refuse_rows(design, mislabelled, "the prompt is one of PLUM's, from another category")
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
    too_many = pd.Series(pd.factorize(tones)[0] >= MOST_TONES)
    refuse_rows(design, too_many, f"there are over {MOST_TONES} tones: check --tone-column")
    return tones


def _wording(prompt: str) -> str:
    return " ".join(prompt.casefold().split()).rstrip(" .?!।")


def _embed(texts: list[str]) -> Any:
    from plum_metric.encoders.embedder import Embedder
    from plum_metric.encoders.runtime import shared, using_models

    with using_models():
        vectors = shared(Embedder, pairing.ENCODER).embed(texts, whole=False)
    return np.array([vectors[text] for text in texts])
