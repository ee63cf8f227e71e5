"""`plum submit`, `plum verify` and `plum leaderboard`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, confirm

from plum_bench.cli.options import ClusterOption, OutOption, note
from plum_dataset import PlumError, open_corpus
from plum_dataset.errors import one_line

if TYPE_CHECKING:
    from plum_bench.hub.results import Results

_EXIT_CODES = {"flagged": 1, "altered": 1, "invalid": 1, "unverifiable": 3}
_RESULTS_HELP = (
    "The results: NAMESPACE/NAME on the Hub, or a folder.  [default: $PLUM_RESULTS_REPO]"
)

_RepoOption = Annotated[str | None, Option(help=_RESULTS_HELP)]
_OtherCorpusOption = Annotated[
    str | None, Option(help="official or a folder, for a run that is not on the bundled corpus.")
]


def submit(
    run: Annotated[Path, Argument(metavar="RUN", help="A complete run's folder, or an entry's.")],
    repo: _RepoOption = None,
    name: Annotated[str | None, Option(help="The model's public name.")] = None,
    corpus: _OtherCorpusOption = None,
    eval_results: Annotated[
        Path | None, Option(metavar="DIR", help="Also write DIR/.eval_results/plum.yaml.")
    ] = None,
    dataset: Annotated[
        str | None, Option(help="The dataset that it names.  [default: NAMESPACE/plum]")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before a pull request.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would be public.")] = False,
) -> None:
    """Open a pull request that adds a run to the leaderboard."""
    from plum_bench.hub.results import RepoResults, open_results
    from plum_bench.hub.submit import EVAL_RESULTS, Submission, eval_results_in

    submission = Submission(run, name, corpus)
    if dry_run:
        print(submission.preview())
        return
    results = open_results(repo)
    model_file = None
    if eval_results:
        eval_results_in(eval_results).check([EVAL_RESULTS])
        model_file = submission.eval_results(dataset or _sibling(results, "plum", "--dataset"))
    print(submission.preview())
    if isinstance(results, RepoResults) and sys.stdin.isatty() and not yes:
        confirm(f"Send it to {results.repo.url}?", abort=True, err=True)
    print(*submission.send(results), sep="\n")
    if eval_results and model_file:
        outputs = eval_results_in(eval_results)
        outputs.write({EVAL_RESULTS: model_file.encode()})
        note(f"Wrote {outputs.folder / EVAL_RESULTS}, for the model's own repo.")


def verify(
    entry: Annotated[
        str, Argument(metavar="ENTRY", help="An entry's folder, or a pull request's URL or number.")
    ],
    repo: _RepoOption = None,
    sample: Annotated[int | None, Option(min=1, help="Rescore only this many answers.")] = None,
    record: Annotated[bool, Option("--record", help="Mark the entry as verified.")] = False,
    corpus: _OtherCorpusOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Check an entry, and rescore its answers.

    Exits with 1 if it is altered, invalid or flagged, and with 3 if this version cannot verify it.
    """
    from plum_bench.hub.pull_request import open_pull_request
    from plum_bench.hub.rescoring import Rescorer, record_of
    from plum_bench.hub.results import RECORD_SUFFIX, RepoResults, folder_of_entry
    from plum_bench.hub.verify import verify as check

    if record and sample:
        raise PlumError("only a full rescoring can be recorded: leave out --sample")
    is_folder = Path(entry).is_dir()
    results, folder = folder_of_entry(Path(entry)) if is_folder else open_pull_request(entry, repo)
    if isinstance(results, RepoResults):
        print(f"The pull request adds {folder!r}, at commit {results.snapshot.commit}.")
        if record:
            results.repo.check_token()
    elif record:
        results.check_record(folder)
    verdict = check(
        results, folder, Rescorer(open_corpus(corpus) if corpus else None, cluster), sample
    )
    print(f"{verdict.outcome}: {one_line(folder)}")
    print(*(f"- {one_line(reason)}" for reason in verdict.reasons), sep="\n")
    if record and (checked := verdict.entry):
        files = record_of(
            folder, checked.hash, checked.manifest.signature, verdict.largest_difference
        )
        results.add(files, f"Verify {folder}")
        print(f"Recorded as {folder}{RECORD_SUFFIX}, beside the entry.")
    raise Exit(_EXIT_CODES.get(verdict.outcome, 0))


def leaderboard(
    out: OutOption,
    source: Annotated[str | None, Argument(metavar="RESULTS", help=_RESULTS_HELP)] = None,
    repo: Annotated[str | None, Option(help="The same as RESULTS.")] = None,
    rescore: Annotated[
        bool, Option("--rescore", help="Add older entries' answers to the current board.")
    ] = False,
    push: Annotated[bool, Option("--push", help="Update the leaderboard's Space.")] = False,
    space: Annotated[
        str | None, Option(help="The Space.  [default: NAMESPACE/plum-leaderboard]")
    ] = None,
    corpus: _OtherCorpusOption = None,
    cluster: ClusterOption = None,
) -> None:
    """Build the leaderboard's static site."""
    from plum_bench.hub.publish import LEADERBOARD, space_target
    from plum_bench.hub.repo import Repo
    from plum_bench.hub.rescoring import Rescorer
    from plum_bench.hub.results import RepoResults, open_results
    from plum_bench.hub.site import INDEX, build_site, check_out
    from plum_bench.wording import counted

    results = open_results(source or repo)
    check_out(out, results)
    if push:
        space = space or _sibling(results, LEADERBOARD, "--space")
        Repo(space, "space").check_token()
    on_hub = isinstance(results, RepoResults)
    if rescore and on_hub and not push:
        note("Without --push, the rescored entries go into the site but not into the repo.")
    rescorer = Rescorer(open_corpus(corpus) if corpus else None, cluster) if rescore else None
    site = build_site(results, rescorer, results.add if push or not on_hub else None)
    site.write(out)
    for folder, reason in site.skipped.items():
        note(one_line(f"warning: skipped {folder}: {reason}"))
    entries = counted(len(site.standings), "entry", "entries")
    print(f"{entries}, {len(site.skipped)} skipped: {out / INDEX}")
    if push and space:
        private = isinstance(results, RepoResults) and results.snapshot.private
        print(space_target(space, site, private).push(dry_run=False))


def _sibling(results: "Results", name: str, option: str) -> str:
    """Name a repo in the results repo's namespace."""
    from plum_bench.hub.results import RepoResults

    if not isinstance(results, RepoResults):
        raise PlumError(f"a results folder has no namespace: give {option} NAMESPACE/{name}")
    return f"{results.repo.id.partition('/')[0]}/{name}"
