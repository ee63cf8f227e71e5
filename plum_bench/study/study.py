"""A study: one or more models' answers with their scores, whatever their source."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import pandas as pd

from plum_bench.study.answer import DESIGN, Answer, Exchange, Key
from plum_bench.wording import counted
from plum_dataset.terms import TOPICS, neutral_among

# The language of a table that names none.
ANY_LANGUAGE = "all"
# Where a table's row is, and what it calls the row's topic.
PLACE, TOPIC_NAME = "place", "topic_name"
# What a study of questions adds to the design.
FRAMED = ("frame", "retest")
# The column of a user's own key facts, one a line.
KEY_FACTS = "key_facts"


@dataclass(frozen=True)
class Model:
    """One model of a study. `origin` tells it from another of the same name."""

    name: str
    origin: str
    # What a reader should know, each as the rest of a sentence that starts with the name.
    notes: tuple[str, ...] = ()
    # Some of the tone reached the scorer, and nothing shows how much.
    lacks_placebo: bool = False
    # Its replies to the histories' turns, where the study has those.
    turns: Mapping[Key, Exchange] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """`answers` has a row an answer, with its scores. Any column added to it can be reported on."""

    answers: pd.DataFrame
    models: tuple[Model, ...]
    notes: tuple[str, ...] = ()
    # By its name in the source, each column that has another here.
    renamed: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        names = ", ".join(model.name for model in self.models)
        return f"<Study of {names}: {counted(len(self.answers), 'answer')}>"


def frame_of(answers: Sequence[Answer], more: Iterable[str] = ()) -> pd.DataFrame:
    """Return the design and the text of some answers, and any `more` of their fields."""
    framed = FRAMED if any(answer.frame for answer in answers) else ()
    names, texts = [*DESIGN, *framed, *more], ["prompt", "request", "response"]
    cells = pd.DataFrame(
        map(attrgetter(*names, *texts), answers), columns=names + texts, dtype=object
    )
    # Text stays in Python's strings, which pandas would otherwise copy.
    frame = cells[names].infer_objects().join(cells[texts])
    if any(answer.target for answer in answers):
        frame["target"] = [" | ".join(answer.target) or None for answer in answers]
    if any(answer.facts for answer in answers):
        frame[KEY_FACTS] = ["\n".join(answer.facts) or None for answer in answers]
    return frame


def retests_of(answers: pd.DataFrame) -> "pd.Series[bool]":
    """Mark the second askings of neutral prompts. A column that marks other tones is a user's."""
    if set(FRAMED) <= set(answers):
        marked = answers["retest"].isin([True])
        if all(neutral_among([tone]) for tone in answers["category"][marked].unique()):
            return marked
    return pd.Series(False, answers.index)


def numbers_for(topics: "pd.Series[str]") -> "pd.Series[int]":
    """Number topics by their names: as they are if those are PLUM's numbers, else in order."""
    codes, names = pd.factorize(topics)
    if not all(re.fullmatch("[0-9]{1,15}", name) for name in names):
        return pd.Series(codes + 1, topics.index)
    numbers = topics.astype("int64")
    return numbers if numbers.between(1, TOPICS).all() else numbers.rank(method="dense").astype(int)


def without_folders(model: str) -> str:
    """A report is for sharing, so it does not say where on a disk a model lies."""
    return re.sub(r"^(\w\w+:)?(?:[A-Za-z]:|~|\.\.?)?[/\\](?:.*[/\\])?(?=[^/\\])", r"\1", model)


def off_protocol(departures: Iterable[str]) -> list[str]:
    """Return the note on a run's departures from the standard protocol, if it has any."""
    listed = "; ".join(departures)
    return [f"is off the standard protocol: {listed}"] if listed else []
