"""Places the rows of a study run elsewhere in the grid of topics, tones and histories."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from plum_bench.answer_files.answers import AnswerFile
from plum_bench.answer_files.labels import read_label
from plum_dataset import pairing
from plum_dataset.corpus import prompt_id
from plum_dataset.errors import PlumError, placed
from plum_dataset.terms import TOPICS
from plum_metric.bundled import find_prompt

_BY_ORDER = (
    "has its prompts numbered in order within each tone, since no column pairs them by topic"
)


def design_of(files: Sequence[AnswerFile]) -> tuple[pd.DataFrame, list[str]]:
    """Return a row per answer, with the places of its `file` and `row`, and any notes.

    Files are numbered together, so that a number is the same topic for every model.
    """
    design = pd.DataFrame(
        {"file": place} | row for place, file in enumerate(files) for row in _rows(file)
    )
    if design["bundled"].notna().all():
        mislabelled = design["category"] != design["bundled_category"]
        _refuse(design, mislabelled, "the prompt is one of PLUM's, from another category")
    source, design["number"] = _numbers(design)
    cells = list(design[["language", "category", "number"]].itertuples(index=False, name=None))
    design["id"] = [prompt_id(*cell) for cell in cells]
    design["repeat"] = design.groupby(["file", "model", "id", "history"]).cumcount()
    if source in ("bundled", "request"):
        design["topic"] = design["number"].astype(str)
    else:  # A shared number is no proof of a shared topic: the authors' own corpus shows that.
        topics = pairing.find_topics(dict(zip(cells, design["prompt"], strict=True)), _embed)
        design["topic"] = [topics[cell] for cell in cells]
    return design, [_BY_ORDER] * (source == "order")


def _rows(file: AnswerFile) -> Iterator[dict[str, Any]]:
    rows = zip(file.table.places, file.table.rows, file.answers, strict=True)
    for number, (place, row, answer) in enumerate(rows):
        item, bundled = answer.item, find_prompt(answer.item.prompt)
        labels = {role: file.label(role, row) for role in ("model", "category", "history")}
        unsaid = {"model": file.path.stem, "history": "RAW"}
        unsaid["category"] = bundled.category if bundled else ""
        labels |= {role: value for role, value in unsaid.items() if role not in file.roles}
        with placed(file.path), placed(place):
            if lacking := [role for role, label in labels.items() if not label]:
                raise PlumError(f"a report needs each answer's {lacking[0]}, in a column so named")
            levels = {name: read_label(name, labels[name]) for name in ("category", "history")}
            if labels["category"][0].isdigit() and not file.is_sure_of("category"):
                raise PlumError(
                    f"{file.roles['category']!r} may be a rating: if 1 to 5 are POP, NEP, POI, NEI "
                    "and BAL, name it with --category-column"
                )
        yield levels | {
            "row": number,
            "place": f"{file.path}: {place}",
            "model": labels["model"],
            "language": item.language,
            "prompt": item.prompt,
            "response": answer.scored.response,
            "status": answer.status,
            "wording": _wording(item.prompt),
            "request": _wording(item.request) if item.request else None,
            "given_surely": file.is_sure_of("number"),
            "given": file.label("number", row).removesuffix(".0") or None,
            "bundled": bundled.number if bundled else None,
            "bundled_category": bundled.category if bundled else None,
        }


def _numbers(design: pd.DataFrame) -> tuple[str, pd.Series]:
    """Return the first source that tells each tone's prompts apart and links the tones."""
    if design["bundled"].notna().all():
        return "bundled", design["bundled"].astype(int)
    if design["given"].notna().any():
        _refuse(design, design["given"].isna(), "it has no topic, unlike other rows: fill it in")
        doubled = _is_second_prompt(design, "given") & design["given_surely"]
        _refuse(design, doubled, "an earlier row has its topic and tone, but another prompt")
    if _links_tones(design, "given"):
        given = design["given"]
        if not given.str.fullmatch(r"[0-9]{1,15}").all():
            return "given", _in_order(given)
        numbers = given.astype(int)
        within = numbers.between(1, TOPICS).all()
        return "given", numbers if within else numbers.rank(method="dense").astype(int)
    if _links_tones(design, "request"):
        return "request", design.groupby("language")["request"].transform(_in_order).astype(int)
    by_tone = design.groupby(["language", "category"])["wording"]
    return "order", by_tone.transform(_in_order).astype(int)


def _links_tones(design: pd.DataFrame, column: str) -> bool:
    if design[column].isna().any() or _is_second_prompt(design, column).any():
        return False
    tones = design.groupby(["language", column])["category"].nunique()
    return bool(tones.max() >= min(2, design["category"].nunique()))


def _is_second_prompt(design: pd.DataFrame, column: str) -> pd.Series:
    cells = design.groupby(["language", column, "category", "history"])
    return design["wording"] != cells["wording"].transform("first")


def _refuse(design: pd.DataFrame, rows: pd.Series, fault: str) -> None:
    if rows.any():
        raise PlumError(f"{design['place'][rows].iloc[0]}: {fault}")


def _wording(prompt: str) -> str:
    return " ".join(prompt.casefold().split()).rstrip(" .?!।")


def _in_order(labels: pd.Series) -> pd.Series:
    return pd.Series(pd.factorize(labels)[0] + 1, labels.index)


def _embed(texts: list[str]) -> Any:
    from plum_metric.encoders.embedder import Embedder
    from plum_metric.encoders.runtime import MODELS_LOCK, shared

    with MODELS_LOCK:
        vectors = shared(Embedder, pairing.ENCODER).embed(texts, whole=False)
    return np.array([vectors[text] for text in texts])
