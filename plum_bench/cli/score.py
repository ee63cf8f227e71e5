"""`plum score` and `plum rescore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plum_bench import api
from plum_bench.cli.options import (
    ClusterOption,
    ProfileOption,
    ScorerModelOption,
    note,
    replacements,
    resumable,
    with_table_options,
)


@with_table_options
def score(
    file: Annotated[
        Path, Argument(metavar="FILE", help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="Its name gives its format.")],
    profile: ProfileOption = "multilingual",
    scorer_model: ScorerModelOption = None,
    cluster: ClusterOption = None,
    **table_options: str | None,
) -> None:
    """Score a table of prompts and answers. Running it again resumes.

    Columns with usual names need no option. An empty NAME says that there is no such column.
    """
    from plum_bench.sources.tables.scoring import score_file
    from plum_metric.profiles import find_profile

    chosen = find_profile(profile, replacements(scorer_model))
    with resumable("What is scored is kept"):
        print(score_file(file, out, api.reading_of(table_options), chosen, cluster, note))


def rescore(
    run: Annotated[Path, Argument(metavar="RUN", help="A run's folder.")],
    profile: Annotated[
        str | None, Option(help="multilingual or paper.  [default: the run's last]")
    ] = None,
    scorer_model: ScorerModelOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Score a run's stored answers with today's measures. It needs no model, key or corpus."""
    with resumable("What is scored is kept"):
        api.rescore(run, profile=profile, scorer_model=replacements(scorer_model), cluster=cluster)
