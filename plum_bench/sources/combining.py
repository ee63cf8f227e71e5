"""Makes one study of several."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from statistics import fmean

import pandas as pd

from plum_bench.study.study import TOPIC_NAME, Model, Study, numbers_for, retests_of
from plum_bench.wording import counted
from plum_dataset import PlumError
from plum_metric.text.words import words_of

# Prompts on one topic share more of their words than this, however their tone is worded.
_SAME_TOPIC, _PROMPTS_COMPARED = 0.4, 50


def combine(studies: Sequence[Study]) -> Study:
    """Put studies side by side, each model under a name of its own."""
    if len(studies) == 1:
        return studies[0]
    studies = _with_tones_joined(studies)
    models = [model for study in studies for model in study.models]
    for extras in ([model.origin for model in models], range(1, len(models) + 1)):
        counts = Counter(model.name for model in models)
        models = [
            model if counts[model.name] == 1 else replace(model, name=f"{model.name} ({extra})")
            for model, extra in zip(models, extras, strict=True)
        ]
    names = (model.name for model in models)
    renamed = {old: new for study in studies for old, new in study.renamed.items()}
    frames = []
    for study in studies:
        own = study.answers
        model = own["model"].map({model.name: next(names) for model in study.models})
        # A table's own `words` is compared with a run's, which has not been renamed.
        same = {new: own[old] for old, new in renamed.items() if new not in own and old in own}
        frames.append(own.assign(model=model, **same))
    answers = pd.concat(frames, ignore_index=True)
    if TOPIC_NAME in answers:
        answers[TOPIC_NAME] = answers[TOPIC_NAME].fillna(answers["number"].astype(str))
        answers["number"] = numbers_for(answers[TOPIC_NAME])
    notes = [note for study in studies for note in study.notes] + _compare_prompts(answers)
    return Study(answers, tuple(models), tuple(dict.fromkeys(notes)), renamed)


def _with_tones_joined(studies: Sequence[Study]) -> list[Study]:
    """Join the tables that have the same models under different tones."""
    joined: list[Study] = []
    for study in studies:
        place = next((i for i, one in enumerate(joined) if _has_other_tones(one, study)), None)
        if place is None:
            joined.append(study)
            continue
        first = joined[place]
        more = {model.name: model for model in study.models}
        answers = pd.concat([first.answers, study.answers], ignore_index=True)
        # Each file was scored alone, so a placebo does not span their tones.
        needs_placebo = bool(answers.filter(regex="^placebo_").count().any())
        joined[place] = Study(
            answers,
            tuple(_joined(model, more[model.name], needs_placebo) for model in first.models),
            first.notes + study.notes,
            {**first.renamed, **study.renamed},
        )
    return joined


def _has_other_tones(first: Study, second: Study) -> bool:
    are_tables = TOPIC_NAME in first.answers and TOPIC_NAME in second.answers
    names, tones = (
        [set(one.answers[column].unique()) for one in (first, second)]
        for column in ("model", "category")
    )
    return are_tables and names[0] == names[1] and tones[0].isdisjoint(tones[1])


def _joined(first: Model, second: Model, needs_placebo: bool) -> Model:
    notes = tuple(dict.fromkeys(first.notes + second.notes))
    lacks_placebo = needs_placebo or first.lacks_placebo or second.lacks_placebo
    return replace(first, notes=notes, lacks_placebo=lacks_placebo)


def _compare_prompts(answers: pd.DataFrame) -> list[str]:
    """Models are paired by topic, so their equal numbers must ask the same."""
    cell = ["language", "category", "number"]
    # A retest shares its cell with the neutral prompt, in other words.
    asked = answers[~retests_of(answers)].drop_duplicates(["model", *cell]).set_index(cell)
    by_model = [(str(name), rows["prompt"]) for name, rows in asked.groupby("model", sort=False)]
    if "frame" in asked and TOPIC_NAME not in asked:
        _compare_questions(asked)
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


def _compare_questions(asked: pd.DataFrame) -> None:
    """Frames and the instruction make any two questions look alike, so these must be the same."""
    framed = asked.dropna(subset=["frame", "request"])
    counts = framed.groupby(["language", "number"])["request"].nunique()
    if (counts > 1).any():
        language, number = counts.index[counts > 1][0]
        raise PlumError(
            f"the runs ask different things as question {number} in {language}, so they cannot be "
            "compared: use one corpus, seed and instruction for all"
        )


def _overlap(first: str, second: str) -> float:
    own, other = set(words_of(first)), set(words_of(second))
    return len(own & other) / max(min(len(own), len(other)), 1)
