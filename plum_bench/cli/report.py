"""`plum report` and `plum paper`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from plum_bench import api
from plum_bench.cli.options import OutOption, note, with_table_options
from plum_dataset.errors import one_line

# 1 is any error, and 2 a mistake in the command.
_GATE_EXITS = {"passed": 0, "undecided": 3, "failed": 4}


@with_table_options
def report(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE...", help="Run folders, entries or table files.")
    ],
    out: Annotated[Path | None, Option(metavar="DIR", help="The folder to write.")] = None,
    outcome: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Any of numbers or truths.  [default: cqs or correct]"),
    ] = None,
    baseline: Annotated[
        str | None,
        Option(metavar="TONE", help="Measure the others from it.  [default: one named neutral]"),
    ] = None,
    margin: Annotated[
        float | None,
        Option(min=0, help="A difference too small to matter, in the outcome's units."),
    ] = None,
    lower_is_better: Annotated[
        bool, Option("--lower-is-better", help="For an outcome such as errors.")
    ] = False,
    tones: Annotated[
        str | None, Option(metavar="A,B", help="Each file's tone, where they have no such column.")
    ] = None,
    gate: Annotated[
        bool,
        Option(
            "--gate",
            help="Exit with 4 if the second model loses more to a tone than the first, by over the "
            "margin, and with 3 if there is too little data to tell.",
        ),
    ] = False,
    **table_options: str | None,
) -> None:
    """Analyse one study, or compare several."""
    from plum_bench.pages.folder import ReportFolder

    if out:
        ReportFolder(out).check()
    result = api.report(
        sources,
        outcome=outcome,
        baseline=baseline,
        margin=margin,
        lower_is_better=lower_is_better,
        tones=tones,
        **table_options,
    )
    if not gate:
        print(f"{result}\n\nReport: {result.save(out)}" if out else result)
        return
    verdict = result.gate()
    if out:
        note(f"Report: {result.save(out)}")
    print(one_line(f"Gate {verdict.result}: {verdict.reason}."))
    raise Exit(_GATE_EXITS[verdict.result])


def paper(out: OutOption) -> None:
    """Recompute the paper's tables, figure and hypotheses."""
    from plum_bench.pages.report import report_paper

    print(report_paper(out))
