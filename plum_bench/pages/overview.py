"""A report's first screen: the answer for each model, its scale, and how far to trust it."""

from collections import Counter
from dataclasses import dataclass
from math import isnan

from plum_bench.analysis.effects import Effect
from plum_bench.analysis.findings import Finding
from plum_bench.analysis.phrases import interval, percent, sides
from plum_bench.analysis.summary import ModelSummary, Summary
from plum_bench.analysis.verdicts import VALID_SHARE
from plum_bench.pages.words import in_words
from plum_bench.study.study import ANY_LANGUAGE, Study
from plum_bench.wording import counted, listed
from plum_dataset.frames import bundled_frames
from plum_dataset.terms import language_name
from plum_metric.bundled import find_prompt

_VERDICTS = {
    "tone-sensitive": "Tone matters",
    "robust": "Tone hardly matters",
    "undetermined": "Not settled",
    "withheld": "No verdict",
}
_PROMPTS_CHECKED = 50


@dataclass(frozen=True)
class Answer:
    """One sentence on one model, and what its other outcomes add."""

    model: str
    # Its place among the models, from 1.
    place: int
    verdict: str
    sentence: str
    beside: list[str]
    # The finding that the sentence tells of.
    finding: Finding | None


@dataclass(frozen=True)
class Overview:
    """`tally` sums the answers up, where there are several."""

    tally: str
    answers: list[Answer]
    scale: str
    trust: list[str]


def overview_of(study: Study, summary: Summary) -> Overview:
    """Say in a few sentences what the rest of the report supports."""
    answers = [
        Answer(
            model.name,
            place + 1,
            _VERDICTS[model.verdict],
            _sentence(model, summary),
            [
                _sentence(other.models[place], other)
                for other in summary.beside
                if other.models[place].verdict == "tone-sensitive"
            ],
            next(
                (
                    one
                    for one in model.findings
                    if one.example and one.example.effect is _largest(model)
                ),
                None,
            ),
        )
        for place, model in enumerate(summary.models)
    ]
    if len(answers) > 2:  # Those with something to tell go first.
        answers.sort(key=lambda answer: list(_VERDICTS.values()).index(answer.verdict))
    counts = Counter(answer.verdict.lower() for answer in answers)
    tally = ", ".join(f"{verdict} for {count}" for verdict, count in counts.items())
    tally = f"Of {len(answers)} models: {tally}." if len(answers) > 2 else ""
    return Overview(tally, answers, _scale(summary), _trust(study, summary))


def _found(model: ModelSummary, differs: str) -> list[Effect]:
    """Return the findings between prompts that differ in this way, the largest first."""
    shown = {one.language for one in model.verdicts if one.name == "tone-sensitive"}
    found = [one for one in model.effects if one.is_finding and one.language in shown]
    alike = [one for one in found if one.contrast.differs == differs]
    return sorted(alike, key=lambda one: -abs(one.estimate.value))


def _largest(model: ModelSummary) -> Effect | None:
    return next(iter(_found(model, "tone")), None)


def _sentence(model: ModelSummary, summary: Summary) -> str:
    outcome, largest = summary.outcome, _largest(model)
    if largest:
        value, (first, second) = (
            largest.estimate.value,
            sides(largest.contrast, summary.design.is_plums),
        )
        where = (
            "" if largest.language == ANY_LANGUAGE else f"in {language_name(largest.language)}, "
        )
        size = f"{outcome.amount(abs(value))} {'higher' if value > 0 else 'lower'}"
        text = f"{where}{outcome.label} is {size} {first} than {second} "
        text += interval(largest.estimate, outcome.number)
        count = len(_found(model, "tone"))
        text += f", the largest of {count} effects of tone" if count > 1 else ""
        mixed = [abs(one.estimate.value) for one in _found(model, "tone and length")]
        if mixed and mixed[0] > abs(value):
            text += (
                f"; prompts that differ in length too are up to {outcome.amount(mixed[0])} apart"
            )
    elif model.verdict == "robust":
        text = f"no tone moves {outcome.label} by more than {outcome.amount(summary.margin)}"
    elif model.verdict == "withheld":
        text = (
            f"only {percent(model.valid or 0)} of its answers are valid, too few to judge tone by"
        )
    else:
        text = _unsettled(model, summary)
    return in_words(f"{text[0].upper()}{text[1:]}.")


def _unsettled(model: ModelSummary, summary: Summary) -> str:
    outcome, judged = summary.outcome, [one for one in model.verdicts if one.name != "withheld"]
    languages = [one.language for one in judged]
    effects = [one for one in model.effects if one.language in languages]
    if found := next((one for one in effects if one.is_finding), None):
        return next(one.sentence for one in judged if one.language == found.language)[:-1]
    sizes = [one.detectable for one in effects if one.contrast.differs != "length"]
    where = ""
    if len(judged) < len(model.verdicts):
        where = f" in {listed([*map(language_name, languages)])}"
    if known := [size for size in sizes if not isnan(size)]:
        return (
            f"no effect of tone on {outcome.label} was found{where}, but one smaller than "
            f"{outcome.amount(max(known))} could have been missed"
        )
    return (
        f"no effect of tone on {outcome.label} was found{where}, but the run is too small to tell"
    )


def _scale(summary: Summary) -> str:
    """Put the largest finding, or else the margin, in terms of whole answers."""
    outcome, means = summary.outcome, [model.mean for model in summary.models]
    found = [(abs(one.estimate.value), m) for m in summary.models if (one := _largest(m))]
    size, model = max(found, key=lambda one: one[0], default=(summary.margin, summary.models[0]))
    levels = " to ".join(dict.fromkeys(map(outcome.level, (min(means), max(means)))))
    text = f"Mean {outcome.label} is {levels} here"
    if outcome.is_primary and not outcome.is_share:
        text += ", on a scale from 0 to 1"
    text += ". "
    whole = 1 if outcome.is_share else model.mean if outcome.is_primary else 0
    if 0 < size <= whole / 2:
        what = "changing sides" if outcome.is_share else "being lost entirely"
        what = "turning from right to wrong" if outcome.unread else what
        text += (
            f"A change of {outcome.amount(size)} is like one answer in {whole / size:,.0f} {what}. "
        )
    return f"{text}Anything under {outcome.amount(summary.margin)} counts as too small to matter."


def _trust(study: Study, summary: Summary) -> list[str]:
    outcome, sentences = summary.outcome, []
    if shares := [model.valid for model in summary.models if model.valid is not None]:
        span = " to ".join(dict.fromkeys(map(percent, (min(shares), max(shares)))))
        means = "whole, and with an answer that can be read"
        means = means if outcome.unread else "whole, not refused, and in the right language"
        sentences.append(f"{span} of the answers are valid: {means}.")
        if min(shares) < VALID_SHARE:
            sentences[-1] += " That is too few to call a model unmoved by tone."
    topics = counted(max(model.topics for model in summary.models), "topic")
    sentences.append(f"It rests on {topics}. {_authorship(study)}".strip())
    is_modelled = any(
        one.outcome.signature and not one.outcome.unread for one in (summary, *summary.beside)
    )
    if is_modelled and "hi" in summary.design.languages:
        sentences.append("The scores are less well validated in Hindi than in English and Spanish.")
    return sentences


def _authorship(study: Study) -> str:
    answers, unchecked = study.answers, "are model-written, and people have not validated them."
    if "frame" in answers:
        is_bundled = answers["frame"].isin({frame.id for frame in bundled_frames()}).any()
        return f"The wordings of the tones {unchecked}" if is_bundled else ""
    prompts = answers["prompt"][:_PROMPTS_CHECKED].tolist() if "prompt" in answers else []
    return f"The prompts {unchecked}" if any(map(find_prompt, filter(None, prompts))) else ""
