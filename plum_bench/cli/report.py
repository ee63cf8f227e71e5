"""`plum report` and `plum paper`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plum_bench.cli.options import OutOption


def report(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="Run folders, entries or scored files.")
    ],
    out: OutOption,
    margin: Annotated[
        float | None,
        Option(
            min=0, max=1, help="Robust means that all intervals lie within it.  [default: 0.01]"
        ),
    ] = None,
) -> None:
    """Analyse one run, or compare several."""
    from plum_bench.analysis.findings import DEFAULT_MARGIN
    from plum_bench.report.build import report_runs

    print(report_runs(runs, out, DEFAULT_MARGIN if margin is None else margin))


def paper(out: OutOption) -> None:
    """Recompute the paper's tables, figure and hypotheses."""
    from plum_bench.report.build import report_paper

    print(report_paper(out))
