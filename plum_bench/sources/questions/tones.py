"""Reads a user's own frames from a small table."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import regex

from plum_bench.sources.tables.columns import candidates_for, key, listed_columns
from plum_bench.sources.tables.formats import read_table
from plum_bench.sources.tables.formats.table import Hints, Table, as_text, from_frame
from plum_bench.sources.tables.labels import MOST_TONES, fold, is_numeral, level_of, read_language
from plum_dataset.errors import PlumError, placed
from plum_dataset.frames import PLACEHOLDER, Frame, numbered_frames
from plum_dataset.terms import TONE_FREE, TONES
from plum_metric.inputs import checked_text
from plum_metric.text.language import likeliest_language

# Their texts are joined around the question.
_BEFORE, _AFTER = ("before", "prefix"), ("after", "suffix")
_WHOLE = ("frame", "frames", "template", "text", "wording", "prompt")
_PLACEHOLDER = regex.compile(r"(?i)\{\{?\s*(?:question|prompt|q)?\s*\}\}?")


def read_frames(
    source: str | Path | pd.DataFrame, languages: Sequence[str], encoding: str
) -> list[Frame]:
    """Read and check every frame. `languages` are those of the questions."""
    if isinstance(source, pd.DataFrame):
        where, table = "the table of tones", from_frame(source)
    else:
        hints = Hints(lambda names: bool(candidates_for("category", names)), encoding)
        where, table = str(source), read_table(Path(source).expanduser(), hints)
    with placed(where):
        rows = _rows(table)
        if not any(language for language, _, _ in rows):
            words = " ".join(text for _, _, text in rows).replace(PLACEHOLDER, "")
            only = languages[0] if len(languages) == 1 else likeliest_language(words)
            rows = [(only, tone, text) for _, tone, text in rows]
        tones = tone_names([tone for _, tone, _ in rows])
        named = ((code, tone, text) for (code, _, text), tone in zip(rows, tones, strict=True))
        frames = numbered_frames(dict.fromkeys(named))
        _check_contrasts(frames)
    return frames


def tone_names(labels: Sequence[str]) -> list[str]:
    """Return PLUM's categories if every label names one, else each label as it was first spelt."""
    levels = [None if is_numeral(label) else level_of("category", label) for label in labels]
    if all(levels):
        return list(map(str, levels))
    firsts = {fold(label): label for label in reversed(labels)}
    if len(firsts) > MOST_TONES:
        raise PlumError(f"there are over {MOST_TONES} tones: check which column holds them")
    return [firsts[fold(label)] for label in labels]


def _rows(table: Table) -> list[tuple[str, str, str]]:
    def column(names: Sequence[str]) -> str | None:
        return next((one for name in names for one in table.columns if key(one) == name), None)

    tone, language = (
        next(iter(candidates_for(r, table.columns)), None) for r in ("category", "language")
    )
    whole, before, after = map(column, (_WHOLE, _BEFORE, _AFTER))
    if not (tone and (whole or before or after)):
        raise PlumError(
            f"it needs the columns `tone` and `frame`, and has {listed_columns(table.columns)}"
        )
    if not table.rows:
        raise PlumError("it has no rows under its header")
    rows = []
    for place, row in zip(table.places, table.rows, strict=True):
        with placed(place):
            for name in filter(None, (tone, language)):
                if not _cell(row, name):
                    raise PlumError(f"{name!r} is empty: fill it in")
            text = _checked(f"{_cell(row, before)} {_whole(row, whole)} {_cell(row, after)}")
            rows.append(
                (read_language(_cell(row, language)), " ".join(_cell(row, tone).split()), text)
            )
    return rows


def _cell(row: dict[str, Any], name: str | None) -> str:
    return "\n".join(checked_text("a cell", as_text(row.get(name or ""))).strip().splitlines())


def _whole(row: dict[str, Any], column: str | None) -> str:
    text = _checked(_cell(row, column))
    return text if PLACEHOLDER in text else f"{text} {PLACEHOLDER}"


def _checked(text: str) -> str:
    text, count = _PLACEHOLDER.subn(PLACEHOLDER, text)
    if count > 1:
        raise PlumError(f"the frame has {PLACEHOLDER} {count} times, and a question is asked once")
    if not count and (other := regex.search(r"\{\w+\}", text)):
        raise PlumError(f"the frame has {other[0]}: write {PLACEHOLDER} where the question goes")
    return text.strip()


def _check_contrasts(frames: Sequence[Frame]) -> None:
    tones: dict[str, set[str]] = defaultdict(set)
    firsts: dict[tuple[str, str], str] = {}
    for frame in frames:
        tones[frame.language].add(frame.category)
        if (
            first := firsts.setdefault((frame.language, frame.frame), frame.category)
        ) != frame.category:
            raise PlumError(
                f"{first} and {frame.category} both have the frame {frame.frame[:60]!r}"
            )
    for language, own in tones.items():
        # PLUM's own tones come with the bare question.
        if len(own | {TONE_FREE} if own <= set(TONES) else own) < 2:
            raise PlumError(
                f"it has one tone in {language}, and nothing to compare it with: add another, "
                f"such as Neutral with the frame {PLACEHOLDER}"
            )
