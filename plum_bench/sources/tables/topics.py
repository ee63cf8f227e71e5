"""Finds which rows of a table are the same question in different tones."""

from difflib import get_close_matches

import pandas as pd

from plum_dataset import PlumError

# Another model's prompt is the same one, reworded, if this share of its letters agree.
_REWORDED = 0.8


def topic_names(design: pd.DataFrame, check_topics: bool) -> tuple[str, "pd.Series[str]"]:
    """Return the first source that links the tones, if possible with one prompt to a cell."""
    if design["bundled"].notna().all():
        return "bundled", design["bundled"]
    if design["given"].notna().any():
        refuse_rows(
            design, design["given"].isna(), "it has no topic, unlike other rows: fill it in"
        )
        doubled = _is_second_prompt(design, "given")
        # A tone that has several wordings has them for most of several topics. Else it is a slip.
        by_topic = doubled.groupby([design["category"], design["given"]]).any()
        is_rare = design["category"].map(by_topic.groupby(level=0).mean() <= 0.5).astype(bool)
        slipped = doubled & (is_rare | (design["given"].nunique() == 1)) & design["given_surely"]
        refuse_rows(
            design, slipped, "an earlier row has its model, topic and tone, but another prompt"
        )
    sources = [one for one in ("given", "request") if _links_tones(design, one)]
    for source in sources:
        if not _is_second_prompt(design, source).any():
            return source, design[source]
        if source == "given" and design["given_surely"].all():
            return "reworded", design[source]
    no_prompt = design["wording"] == ""
    if not no_prompt.any() and _has_one_wording_for_all_tones(design):
        return "wording", design["wording"]
    for source in sources:
        if design[source].nunique() > 1:
            return "reworded", design[source]
    refuse_rows(design, no_prompt, "nothing links its tone with another: name a --topic-column")
    tones = design.groupby(["language", "category"])
    numbers = pd.concat([_in_order(rows) for _, rows in tones]).sort_index()
    if not check_topics:  # Nothing else would show that a missing row has shifted the pairs.
        counts = numbers.groupby([design["language"], design["category"]]).transform("nunique")
        is_short = counts < counts.groupby(design["language"]).transform("max")
        fault = "its tone has fewer prompts than another, so their order cannot pair them"
        refuse_rows(design, is_short, f"{fault}: name a --topic-column")
    return "order", numbers


def _links_tones(design: pd.DataFrame, column: str) -> bool:
    if design[column].isna().any():
        return False
    tones = design.groupby(["language", column])["category"].nunique()
    return bool(tones.max() >= min(2, design["category"].nunique()))


def _has_one_wording_for_all_tones(design: pd.DataFrame) -> bool:
    """The column may hold the bare question, or the tone may lie in a system prompt."""
    is_shared = design.groupby(["language", "wording"])["category"].transform("nunique") > 1
    return bool(is_shared.groupby(design["category"]).mean().min() > 0.5)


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


def refuse_rows(design: pd.DataFrame, rows: "pd.Series[bool]", fault: str) -> None:
    """Stop at the first of the marked rows, if there is one."""
    if rows.any():
        raise PlumError(f"{design['place'][rows].iloc[0]}: {fault}")
