"""`plum score`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from plum_bench.cli.options import (
    ClusterOption,
    ProfileOption,
    ScorerModelOption,
    note,
    replacements,
)


def _column_of(what: str) -> Any:
    return Option(metavar="NAME", help=f"The column of {what}.")


def score(
    file: Annotated[
        Path, Argument(metavar="FILE", help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Its name gives its format.")],
    language: Annotated[
        str | None, Option(help="Of every row.  [default: its column's, or its prompt's]")
    ] = None,
    prompt_column: Annotated[str | None, _column_of("prompts")] = None,
    response_column: Annotated[str | None, _column_of("answers")] = None,
    messages_column: Annotated[str | None, _column_of("whole chats")] = None,
    language_column: Annotated[str | None, _column_of("languages")] = None,
    request_column: Annotated[str | None, _column_of("tone-free prompts")] = None,
    contexts_column: Annotated[str | None, _column_of("earlier user turns")] = None,
    status_column: Annotated[str | None, _column_of("statuses")] = None,
    model_column: Annotated[str | None, _column_of("models, for a report")] = None,
    category_column: Annotated[str | None, _column_of("tones, for a report")] = None,
    history_column: Annotated[str | None, _column_of("histories, for a report")] = None,
    number_column: Annotated[str | None, _column_of("topics, for a report")] = None,
    encoding: Annotated[str, Option(help="Of text without a byte order mark.")] = "utf-8",
    sheet: Annotated[str | None, Option(metavar="NAME", help="Of a workbook.")] = None,
    profile: ProfileOption = "multilingual",
    scorer_model: ScorerModelOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Score a table of prompts and answers. Running it again resumes.

    Columns with usual names need no option. An empty NAME says that there is no such column.
    """
    from plum_bench.answer_files.answers import AnswerFile, Layout
    from plum_bench.answer_files.labels import read_label
    from plum_bench.answer_files.scoring import check_out, score_file
    from plum_metric.profiles import find_profile

    named = {
        "prompt": prompt_column,
        "response": response_column,
        "messages": messages_column,
        "language": language_column,
        "request": request_column,
        "contexts": contexts_column,
        "status": status_column,
        "model": model_column,
        "category": category_column,
        "history": history_column,
        "number": number_column,
    }
    layout = Layout(
        columns={role: name for role, name in named.items() if name is not None},
        language=read_label("language", language) if language else None,
    )
    chosen = find_profile(profile, replacements(scorer_model))
    check_out(file, out)
    answers = AnswerFile(file, None if layout == Layout() else layout, encoding, sheet)
    try:
        print(score_file(answers, out, chosen, cluster, note))
    except KeyboardInterrupt:
        note("\nStopped. What is scored is kept: run this again to go on.")
        raise
