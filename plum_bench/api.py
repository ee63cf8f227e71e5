"""What the commands do, as functions. Each imports what it needs when it runs."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plum_dataset import HISTORIES, PlumError, Prompt

if TYPE_CHECKING:
    import pandas as pd

    from plum_bench.generate.runner import Run
    from plum_bench.pages.report import Report
    from plum_bench.sources import Source
    from plum_bench.sources.tables.table_file import Reading
    from plum_bench.study.study import Study

# Some of a factor's levels: a list, or one string with commas.
Levels = str | Iterable[str] | None


def run(
    model: Any,
    out: str | Path,
    *,
    language: Levels = None,
    category: Levels = None,
    history: Levels = None,
    topics: int | None = None,
    repeats: int = 1,
    corpus: "str | Path | pd.DataFrame" = "parallel",
    tones: "str | Path | pd.DataFrame | None" = None,
    instruction: str | None = None,
    system: str | None = None,
    label: str | None = None,
    max_tokens: int | None = None,
    reasoning_tokens: int = 0,
    temperature: float = 0,
    top_p: float | None = None,
    seed: int = 0,
    extra_body: dict[str, Any] | None = None,
    base_url: str | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    header: str | Sequence[str] | Mapping[str, str] | None = None,
    device: str | None = None,
    dtype: str | None = None,
    tokenizer: Any = None,
    ask_again: Levels = None,
    profile: str = "multilingual",
    scorer_model: Mapping[str, str | Path] | None = None,
    cluster: str | None = None,
    score: bool = True,
    dry_run: bool = False,
    **table_options: str | None,
) -> "Study | None":
    """Generate, score and report into the folder `out`, as `plum run` does. Calling again resumes.

    `model` is a MODEL string, a loaded transformers model or pipeline, or a function, plain or
    async, from a list of chat messages to the reply's text. A dry run returns None.

    A table of questions takes `encoding`, `sheet`, `split`, and `ROLE_column` for its question,
    passage, choices, target, facts, language, tone, request, frame and topic.
    """
    from pydantic import ValidationError

    from plum_bench.backends import open_backend
    from plum_bench.backends.protocol import Access
    from plum_bench.generate.runner import Run
    from plum_bench.sources.questions import corpus_for
    from plum_bench.sources.questions.asking import Asking
    from plum_bench.study.answer import STATUSES
    from plum_bench.study.plan import Selection
    from plum_bench.study.run_folder import RunFolder
    from plum_bench.study.settings import STANDARD_MAX_TOKENS, Settings
    from plum_bench.wording import first_mistake
    from plum_metric.profiles import find_profile

    if isinstance(header, Mapping):
        header = [f"{name}: {value}" for name, value in header.items()]
    headers = [header] if isinstance(header, str) else header or []
    folder = RunFolder(Path(out).expanduser())
    asking = Asking.of(table_options, tones, instruction, _split(language), seed)
    if folder.record.exists():
        asking = replace(asking, before=folder.read_record().corpus)
    asked = corpus_for(corpus, asking, _note)
    try:
        settings = Settings(
            max_tokens=STANDARD_MAX_TOKENS if max_tokens is None else max_tokens,
            reasoning_tokens=reasoning_tokens,
            temperature=temperature,
            top_p=top_p,
            seed=seed,
            extra_body={} if extra_body is None else extra_body,
            system=system or None,
        )
        selection = Selection(
            languages=_chosen("language", language, asked.languages),
            categories=_chosen("category", category, asked.tones),
            histories=_chosen("history", history, HISTORIES) if history else asked.histories,
            topics=topics,
            repeats=repeats,
        )
    except ValidationError as error:
        raise PlumError(first_mistake(error)) from None
    access = Access(base_url, concurrency, timeout, headers, device, dtype)
    job = Run(
        profile=find_profile(profile, scorer_model),
        backend=open_backend(model, settings, access, tokenizer),
        settings=settings,
        corpus=asked,
        selection=selection,
        folder=folder,
        label=" ".join(label.split()) if label else None,
        cluster=cluster,
        again=_chosen("ask-again", ask_again, STATUSES) if ask_again else (),
    )
    if dry_run:
        job.dry_run(print)
        _tell_power(job, print)
        return None
    _tell_power(job, _note)
    studies: list[Study] = []
    if score:
        _check_report(folder.path)
    job.execute(print, _note, (lambda: studies.append(_reported(folder.path))) if score else None)
    return studies[0] if studies else load(folder.path)


def rescore(
    run: str | Path,
    *,
    profile: str | None = None,
    scorer_model: Mapping[str, str | Path] | None = None,
    cluster: str | None = None,
) -> "Study":
    """Score a run's stored answers with today's measures, and write its report again.

    It needs no model, key or corpus. The profile is by default the one that scored the run last.
    """
    from plum_bench.files import locked
    from plum_bench.measures.run_scores import last_profile, score_run
    from plum_bench.study.run_folder import RunFolder
    from plum_metric.profiles import find_profile

    folder = RunFolder(Path(run).expanduser())
    folder.read_record()
    chosen = find_profile(profile or last_profile(folder), scorer_model)
    with locked(folder.path, folder.path):
        folder.tables.check([folder.scores.name])
        _check_report(folder.path)
        score_run(folder, chosen, cluster)
        return _reported(folder.path)


def load(
    source: "Source | Sequence[Source]", *, tones: Levels = None, **options: str | None
) -> "Study":
    """Read a run, an entry, a table file or a DataFrame, or a list of them, as one study.

    A table takes `language`, `encoding`, `sheet`, `filter`, and `ROLE_column` for each role of
    `plum score`, such as `tone_column="Style"`. For a table per tone, `tones` names them.
    """
    return _read(source, None, tones, options)


def report(
    source: "Source | Sequence[Source]",
    *,
    outcome: str | None = None,
    baseline: str | None = None,
    margin: float | None = None,
    lower_is_better: bool = False,
    tones: Levels = None,
    **options: str | None,
) -> "Report":
    """Analyse one study, or compare several, as `plum report` does. It takes what `load` takes.

    `outcome` is any column of numbers or truths, and by default CQS or accuracy, with the other
    primary outcomes beside it. `baseline` is the tone that the others are measured from, and
    `margin` a difference too small to matter.
    """
    from plum_bench.analysis.summary import summarize
    from plum_bench.measures.outcomes import outcome_of, outcomes_beside
    from plum_bench.pages.report import Report

    study = _read(source, outcome, tones, options)
    chosen = outcome_of(study, outcome, lower_is_better)
    beside = outcomes_beside(study) if outcome is None else []
    return Report(study, summarize(study, chosen, baseline, margin, beside))


def reading_of(options: Mapping[str, str | None], outcome: str | None = None) -> "Reading":
    """Gather the options that say how to read a table."""
    from plum_bench.sources.tables.columns import ROLE_OPTIONS
    from plum_bench.sources.tables.table_file import Reading

    given = {name: value for name, value in options.items() if value is not None}
    columns = {role: given.pop(name) for name, role in ROLE_OPTIONS.items() if name in given}
    if unknown := sorted(given.keys() - {"language", "encoding", "sheet", "filter"}):
        raise PlumError(
            f"unknown option {unknown[0]!r}: those for columns are {', '.join(ROLE_OPTIONS)}"
        )
    return Reading(columns, outcome=outcome, **given)


def _read(
    source: "Source | Sequence[Source]",
    outcome: str | None,
    tones: Levels,
    options: Mapping[str, str | None],
) -> "Study":
    from plum_bench.sources import read_study

    sources: Any = source if isinstance(source, list | tuple) else [source]
    names = tones.split(",") if isinstance(tones, str) else tones or ()
    return read_study(sources, reading_of(options, outcome), [name.strip() for name in names])


def _check_report(folder: Path) -> None:
    from plum_bench.pages.folder import ReportFolder

    ReportFolder(folder).check()


def _reported(folder: Path) -> "Study":
    """Write a scored run's report into its folder, and print it."""
    from plum_bench.measures.outcomes import primary_outcomes

    study = load(folder)
    if not primary_outcomes(study):
        print(f"Its language has no CQS. Try: plum report {folder} --outcome words --out DIR")
    else:
        result = report(study)
        print(f"{result}\n\nReport: {result.save(folder)}")
    return study


def _note(text: str) -> None:
    print(text, file=sys.stderr)


def _tell_power(job: "Run", say: Callable[[str], None]) -> None:
    prompts = [one.asked for one in job.jobs if isinstance(one.asked, Prompt) and one.asked.target]
    if prompts:
        from plum_bench.analysis.power import power_of

        if sentence := power_of(prompts, job.selection.histories):
            say(sentence)


def _split(given: Levels) -> tuple[str, ...]:
    values = [given] if isinstance(given, str) else given or ()
    return tuple(part.strip().lower() for value in values for part in value.split(","))


def _chosen(option: str, given: Levels, choices: Sequence[str]) -> tuple[str, ...]:
    wanted = set(_split(given) or map(str.lower, choices))
    if unknown := sorted(wanted - set(map(str.lower, choices))):
        raise PlumError(f"unknown --{option} {unknown[0]!r}: choose from {', '.join(choices)}")
    return tuple(choice for choice in choices if choice.lower() in wanted)
