"""`plum run`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from plum_bench.cli.options import (
    ClusterOption,
    CorpusOption,
    ProfileOption,
    ScorerModelOption,
    note,
    replacements,
)
from plum_dataset import CATEGORIES, HISTORIES, LANGUAGES, PlumError, open_corpus


def _some_of(choices: tuple[str, ...]) -> Any:
    return Option(help=f"Some of {', '.join(choices)}: repeat it, or use commas.")


def run(
    model: Annotated[
        str,
        Argument(
            metavar="MODEL",
            help="hf:ID_OR_PATH, or a name after openai:, anthropic:, gemini:, deepseek:, "
            "openrouter:, ollama:, hf-api: or compatible:",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The run folder.")],
    language: Annotated[list[str] | None, _some_of(LANGUAGES)] = None,
    category: Annotated[list[str] | None, _some_of(CATEGORIES)] = None,
    history: Annotated[list[str] | None, _some_of(HISTORIES)] = None,
    topics: Annotated[int | None, Option(min=1, help="This many, spread over domains.")] = None,
    repeats: Annotated[int, Option(min=1, help="Answers per prompt and history.")] = 1,
    corpus: CorpusOption = "parallel",
    profile: ProfileOption = "multilingual",
    scorer_model: ScorerModelOption = None,
    max_tokens: Annotated[int | None, Option(help="An answer's limit.  [default: 2048]")] = None,
    reasoning_tokens: Annotated[int, Option(help="Added to the limit for reasoning.")] = 0,
    temperature: Annotated[float, Option(help="Above 0, answers are sampled.")] = 0,
    top_p: Annotated[float | None, Option(help="Nucleus sampling.")] = None,
    seed: Annotated[int, Option(help="For sampling, and the order of requests.")] = 0,
    extra_body: Annotated[str, Option(metavar="JSON", help="More request fields.")] = "{}",
    base_url: Annotated[str | None, Option(help="The server, for compatible: or ollama:")] = None,
    concurrency: Annotated[
        int | None, Option(min=1, help="Requests at once.  [default: 16; up to 256 for hf:]")
    ] = None,
    timeout: Annotated[
        float | None, Option(metavar="SECONDS", help="For one request to an API.  [default: 600]")
    ] = None,
    header: Annotated[
        list[str] | None, Option(metavar="'NAME: VALUE'", help="Sent to the API, and not recorded.")
    ] = None,
    device: Annotated[str | None, Option(help="For hf:, such as cpu or cuda:1.")] = None,
    dtype: Annotated[str | None, Option(help="For hf: float32, bfloat16 or float16.")] = None,
    ask_again: Annotated[
        list[str] | None,
        Option(metavar="STATUS", help="Ask again for stored replies, such as filtered,empty."),
    ] = None,
    cluster: ClusterOption = None,
    score: Annotated[bool, Option(help="Score and report after generating.")] = True,
    dry_run: Annotated[bool, Option("--dry-run", help="Only print requests and cost.")] = False,
) -> None:
    """Generate, score, analyse and report. Running it again resumes."""
    from pydantic import ValidationError

    from plum_bench.backends import open_backend
    from plum_bench.backends.protocol import (
        STANDARD_MAX_TOKENS,
        STATUSES,
        Access,
        Settings,
        first_mistake,
    )
    from plum_bench.run.folder import RunFolder
    from plum_bench.run.plan import Selection
    from plum_bench.run.runner import Run
    from plum_metric.profiles import find_profile

    try:
        settings = Settings(
            max_tokens=STANDARD_MAX_TOKENS if max_tokens is None else max_tokens,
            reasoning_tokens=reasoning_tokens,
            temperature=temperature,
            top_p=top_p,
            seed=seed,
            extra_body=json.loads(extra_body),
        )
    except json.JSONDecodeError as error:
        raise PlumError(f"--extra-body is not JSON: {error}") from None
    except ValidationError as error:
        raise PlumError(first_mistake(error)) from None
    selection = Selection(
        languages=_chosen("language", language, LANGUAGES),
        categories=_chosen("category", category, CATEGORIES),
        histories=_chosen("history", history, HISTORIES),
        topics=topics,
        repeats=repeats,
    )
    job = Run(
        model=model,
        profile=find_profile(profile, replacements(scorer_model)),
        backend=open_backend(
            model, settings, Access(base_url, concurrency, timeout, header or (), device, dtype)
        ),
        settings=settings,
        corpus=open_corpus(corpus),
        selection=selection,
        folder=RunFolder(out),
        cluster=cluster,
        again=_chosen("ask-again", ask_again, STATUSES) if ask_again else (),
    )
    if dry_run:
        job.dry_run(print)
        return
    try:
        job.execute(print, note, score=score)
    except KeyboardInterrupt:
        note(f"\nStopped. {out} holds all that arrived: run this again to go on.")
        raise


def _chosen(option: str, given: list[str] | None, choices: tuple[str, ...]) -> tuple[str, ...]:
    wanted = {part.strip().lower() for value in given or choices for part in value.split(",")}
    if unknown := sorted(wanted - set(map(str.lower, choices))):
        raise PlumError(f"unknown --{option} {unknown[0]!r}: choose from {', '.join(choices)}")
    return tuple(choice for choice in choices if choice.lower() in wanted)
