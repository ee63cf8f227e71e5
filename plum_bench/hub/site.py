"""The leaderboard's static site: an index, and each entry's report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from plum_bench.analysis.summary import summarize
from plum_bench.hub.board_page import board_page
from plum_bench.hub.board_tables import REPORTS, data_rows
from plum_bench.hub.repo import Repo
from plum_bench.hub.rescoring import Rescorer, moved_folder, todays_signature
from plum_bench.hub.results import RepoResults, Results
from plum_bench.hub.standing import Standing, standing_of
from plum_bench.measures.outcomes import outcome_of, outcomes_beside
from plum_bench.outputs import Outputs, holds
from plum_bench.pages.exports import as_csv
from plum_bench.pages.folder import PAGE, is_page
from plum_bench.pages.report import Report, paper_files
from plum_bench.sources.entry.format import Files
from plum_bench.sources.entry.reading import Entry, read_entry
from plum_dataset.errors import PlumError, Unreachable, one_line

INDEX, PAPER, DATA = "index.html", "paper.html", "leaderboard.csv"
# Smaller than a report's own sample, since a site holds many.
_ANSWER_BYTES = 2_000_000


@dataclass
class Site:
    """The pages by path, and what became of the entries."""

    files: Files = field(default_factory=dict)
    standings: list[Standing] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def write(self, out: Path) -> None:
        """Write the pages, and remove the reports of entries that are gone."""
        earlier = [REPORTS + path.name for path in (out / REPORTS).glob("*.html")]
        _outputs(out).write(self.files, earlier)

    def add(self, entry: Entry, verified: bool) -> None:
        """Give an entry its row and its report."""
        if faults := entry.summary_faults():
            raise PlumError(faults[0])
        study = entry.study()
        summary = summarize(study, outcome_of(study, None), beside=outcomes_beside(study))
        html = Report(study, summary).page(_ANSWER_BYTES, f"../{INDEX}")
        self.standings.append(standing_of(entry, study, verified))
        self.files[f"{REPORTS}{entry.folder}.html"] = html.encode()


def check_out(out: Path, results: Results) -> None:
    """Stop if writing the site could destroy anything."""
    _outputs(out).check(
        [INDEX, PAPER, DATA, *(f"{REPORTS}{name}.html" for name in results.folders())]
    )


def _outputs(out: Path) -> Outputs:
    def recognises(path: Path) -> bool:
        if path.name == DATA:
            return holds(path, ",with_rude_prompts,loss,") or path.read_bytes() == b"\n"
        # A report of the user's own, kept among the site's, has no link back.
        return is_page(path) and (path.parent == out or holds(path, f"../{INDEX}"))

    return Outputs(out, "a leaderboard's page", recognises)


def build_site(
    results: Results | None,
    rescorer: Rescorer | None = None,
    store: Callable[[Files, str], None] | None = None,
    repo: Repo | None = None,
) -> Site:
    """Build the site. With a `rescorer`, older entries join the current board through `store`.

    `repo` is where entries are to be sent, if there are no results yet.
    """
    site, hashes = Site(), dict[str, str]()
    folders = results.folders() if results else []
    recorded = results.recorded() if results else set()
    # Of two copies, the one with a record stands.
    for folder in sorted(folders, key=lambda folder: folder not in recorded):
        assert results
        try:
            entry = results.entry(folder)
            if (twin := hashes.setdefault(entry.hash, folder)) != folder:
                raise PlumError(f"it is a copy of {twin}")
            site.add(entry, results.is_verified(entry))
        except Unreachable:
            raise
        except Exception as error:  # Whatever one entry holds, the board stands.
            # An OSError's own text would put this machine's path on a public page.
            site.skipped[folder] = one_line(getattr(error, "strerror", None) or error)[:400]
            continue
        is_old = rescorer and entry.manifest.signature != todays_signature(entry)
        if rescorer and is_old and (moved := moved_folder(entry)) not in folders:
            try:
                rescorer.check_corpus(entry)
            except PlumError as reason:
                site.skipped[moved] = f"{folder} cannot be rescored: {reason}"
                continue
            files = rescorer.moved(entry)
            if store:
                store(files, f"Rescore {folder}")
            folders.append(moved)
            own = {path.removeprefix(f"{moved}/"): content for path, content in files.items()}
            site.add(read_entry(moved, own), verified=True)
    site.files |= _fixed_files(site, results.repo if isinstance(results, RepoResults) else repo)
    return site


def _fixed_files(site: Site, repo: Repo | None) -> Files:
    files = {
        INDEX: board_page(site.standings, site.skipped, repo),
        PAPER: paper_files(INDEX)[1][PAGE],
        DATA: as_csv([row for standing in site.standings for row in data_rows(standing)]),
    }
    return {path: text.encode() for path, text in files.items()}
