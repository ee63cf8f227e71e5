"""`plum run`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from plum_bench import api
from plum_bench.cli.options import (
    ClusterOption,
    ProfileOption,
    ScorerModelOption,
    replacements,
    resumable,
    with_question_options,
)
from plum_dataset import HISTORIES, LANGUAGES, PlumError
from plum_dataset.terms import TONES


def _some_of(choices: tuple[str, ...]) -> Any:
    return Option(help=f"Some of {', '.join(choices)}: repeat it, or use commas.")


@with_question_options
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
    category: Annotated[list[str] | None, _some_of(TONES)] = None,
    history: Annotated[list[str] | None, _some_of(HISTORIES)] = None,
    topics: Annotated[int | None, Option(min=1, help="This many, spread over domains.")] = None,
    repeats: Annotated[int, Option(min=1, help="Answers per prompt and history.")] = 1,
    corpus: Annotated[
        str,
        Option(
            help="parallel or exact (both bundled), a table of questions, hub:ID[:CONFIG], "
            "official (the authors'), or a folder like theirs."
        ),
    ] = "parallel",
    tones: Annotated[
        Path | None, Option(metavar="FILE", help="A table of your own tones and their frames.")
    ] = None,
    instruction: Annotated[
        str | None, Option(metavar="TEXT", help="How to answer, in place of the usual sentence.")
    ] = None,
    system: Annotated[str | None, Option(metavar="TEXT", help="A system prompt.")] = None,
    label: Annotated[str | None, Option(metavar="NAME", help="The run's name in reports.")] = None,
    profile: ProfileOption = "multilingual",
    scorer_model: ScorerModelOption = None,
    max_tokens: Annotated[int | None, Option(help="An answer's limit.  [default: 2048]")] = None,
    reasoning_tokens: Annotated[int, Option(help="Added to the limit for reasoning.")] = 0,
    temperature: Annotated[float, Option(help="Above 0, answers are sampled.")] = 0,
    top_p: Annotated[float | None, Option(help="Nucleus sampling.")] = None,
    seed: Annotated[
        int, Option(help="For sampling, the order of requests, frames and `exact`.")
    ] = 0,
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
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only print requests, cost and power.")
    ] = False,
    **table_options: str | None,
) -> None:
    """Generate, score, analyse and report. Running it again resumes."""
    # The options are the function's keywords, so that none can be left behind.
    options: dict[str, Any] = dict(locals())
    options |= options.pop("table_options")
    options["scorer_model"] = replacements(scorer_model)
    try:
        options["extra_body"] = json.loads(extra_body)
    except json.JSONDecodeError as error:
        raise PlumError(f"--extra-body is not JSON: {error}") from None
    with resumable(f"{out} holds all that arrived"):
        api.run(**options)
