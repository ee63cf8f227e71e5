"""The `plum` command. Each command imports what it needs when it runs, so `--help` is quick."""

import atexit
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from plum_bench.cli.leaderboard import leaderboard, submit, verify
from plum_bench.cli.report import paper, report
from plum_bench.cli.repos import export, publish
from plum_bench.cli.run import run
from plum_bench.cli.score import rescore, score
from plum_dataset.errors import PlumError, one_line

app = typer.Typer(
    help="Does the tone of a prompt change the quality of a model's answer?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback with its local variables could show a key.
    pretty_exceptions_enable=False,
)
for command in (run, score, rescore, report, paper, export, publish, submit, verify, leaderboard):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"plum {version('plum-bench')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. A mistake gets one line and a non-zero exit."""
    # Searching the libraries' objects for garbage, as they load and at exit, takes half a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Under a C locale, a Hindi file name arrives as escaped bytes.
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(arguments, prog_name="plum")
        except (PlumError, OSError) as error:
            print(f"error: {one_line(error)}", file=sys.stderr)
            raise SystemExit(1) from None


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"warning: {message}", file=sys.stderr)
