"""A study: one or more models' answers with their scores, whatever their source."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from operator import attrgetter
from statistics import fmean

import pandas as pd

from plum_bench.study.answer import DESIGN, Answer
from plum_bench.wording import counted
from plum_dataset import PlumError
from plum_dataset.terms import TOPICS
from plum_metric.text.words import words_of

# The language of a table that names none.
ANY_LANGUAGE = "all"
# Where a table's row is, and what it calls the row's topic.
PLACE, TOPIC_NAME = "place", "topic_name"

# Prompts on one topic share more of their words than this, however their tone is worded.
_SAME_TOPIC, _PROMPTS_COMPARED = 0.4, 50


@dataclass(frozen=True)
class Model:
    """One model of a study. `origin` tells it from another of the same name."""

    name: str
    origin: str
    # What a reader should know, each as the rest of a sentence that starts with the name.
    notes: tuple[str, ...] = ()
    # Some of the tone reached the scorer, and nothing shows how much.
    lacks_placebo: bool = False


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
    names, texts = [*DESIGN, *more], ["prompt", "request", "response"]
    cells = pd.DataFrame(
        map(attrgetter(*names, *texts), answers), columns=names + texts, dtype=object
    )
    # Text stays in Python's strings, which pandas would otherwise copy.
    return cells[names].infer_objects().join(cells[texts])


def numbers_for(topics: "pd.Series[str]") -> "pd.Series[int]":
    """Number topics by their names: as they are if those are PLUM's numbers, else in order."""
    codes, names = pd.factorize(topics)
    if not all(re.fullmatch("[0-9]{1,15}", name) for name in names):
        return pd.Series(codes + 1, topics.index)
    numbers = topics.astype("int64")
    return numbers if numbers.between(1, TOPICS).all() else numbers.rank(method="dense").astype(int)


def combine(studies: Sequence[Study]) -> Study:
    """Put studies side by side, each model under a name of its own."""
    if len(studies) == 1:
        return studies[0]
    models = [model for study in studies for model in study.models]
    for extras in ([model.origin for model in models], range(1, len(models) + 1)):
        counts = Counter(model.name for model in models)
        models = [
            model if counts[model.name] == 1 else replace(model, name=f"{model.name} ({extra})")
            for model, extra in zip(models, extras, strict=True)
        ]
    names = (model.name for model in models)
    frames = [
        study.answers.assign(
            model=study.answers["model"].map({model.name: next(names) for model in study.models})
        )
        for study in studies
    ]
    answers = pd.concat(frames, ignore_index=True)
    if TOPIC_NAME in answers:
        answers[TOPIC_NAME] = answers[TOPIC_NAME].fillna(answers["number"].astype(str))
        answers["number"] = numbers_for(answers[TOPIC_NAME])
    notes = [note for study in studies for note in study.notes] + _compare_prompts(answers)
    renamed = {old: new for study in studies for old, new in study.renamed.items()}
    return Study(answers, tuple(models), tuple(dict.fromkeys(notes)), renamed)


def _compare_prompts(answers: pd.DataFrame) -> list[str]:
    """Models are paired by topic, so their equal numbers must ask the same."""
    cell = ["language", "category", "number"]
    asked = answers.drop_duplicates(["model", *cell]).set_index(cell)
    by_model = [(str(name), rows["prompt"]) for name, rows in asked.groupby("model", sort=False)]
    notes = []
    for (first, own), (second, other) in list(combinations(by_model, 2))[: len(by_model) - 1]:
        pairs = [(a, b) for a, b in zip(*own.align(other, "inner"), strict=True) if a and b]
        if not (unlike := sum(a != b for a, b in pairs)):
            continue
        sample = pairs[:: len(pairs) // _PROMPTS_COMPARED + 1]
        if fmean(_overlap(*pair) for pair in sample) < _SAME_TOPIC:
            raise PlumError(
                f"{first} and {second} were asked about other topics, so they cannot be compared: "
                "use one corpus for both"
            )
        notes.append(f"{first} and {second} differ in the wording of {counted(unlike, 'prompt')}.")
    return notes


def _overlap(first: str, second: str) -> float:
    own, other = set(words_of(first)), set(words_of(second))
    return len(own & other) / max(min(len(own), len(other)), 1)


def without_folders(model: str) -> str:
    """A report is for sharing, so it does not say where on a disk a model lies."""
    return re.sub(r"^(\w\w+:)?(?:[A-Za-z]:|~|\.\.?)?[/\\](?:.*[/\\])?(?=[^/\\])", r"\1", model)


def off_protocol(departures: Iterable[str]) -> list[str]:
    """Return the note on a run's departures from the standard protocol, if it has any."""
    listed = "; ".join(departures)
    return [f"is off the standard protocol: {listed}"] if listed else []
