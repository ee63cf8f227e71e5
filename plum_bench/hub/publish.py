"""`plum publish`: brings the four Hub repos in line with this package, one commit each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from plum_bench.hub.board_tables import REPORTS
from plum_bench.hub.export import CARD, DATASET, MARKS, METRIC, metric_files, repo_file
from plum_bench.hub.repo import Repo, Snapshot
from plum_bench.hub.results import RepoResults
from plum_bench.hub.site import INDEX, Site, build_site
from plum_bench.sources.entry.format import Files
from plum_dataset import Corpus, PlumError
from plum_dataset.builder import repo_files
from plum_dataset.configs import DATA_FILES

RESULTS, LEADERBOARD = "plum-results", "plum-leaderboard"
# What the Hub itself puts in a new repo.
_STARTERS = {
    "dataset": {".gitattributes"},
    "space": {".gitattributes", CARD, "index.html", "style.css"},
}


@dataclass(frozen=True)
class Target:
    """A repo as it is, and the files that it should hold. Only `owned` paths are ever deleted."""

    repo: Repo
    now: Snapshot | None
    files: Files
    private: bool
    owned: tuple[str, ...] = ()

    def push(self, dry_run: bool) -> str:
        """Make the one commit, if any is needed, and say what it does."""
        stored = self.now.files if self.now else {}
        stale = [path for path in stored if path in self.owned and path not in self.files]
        changed = self.repo.lacking(self.now, self.files) if self.now else self.files
        if not (changed or stale):
            return f"{self.repo.url}: up to date"
        if not dry_run:
            if not self.now:
                self.repo.create(self.private)
            self.repo.update(self.files, "Publish PLUM", stale)
        visibility = "private" if (self.now.private if self.now else self.private) else "public"
        verb = ("update" if self.now else "create") + ("" if dry_run else "d")
        counts = f"{len(changed)} files written, {len(stale)} deleted"
        return f"{self.repo.url}: {'would ' * dry_run}{verb} ({visibility}; {counts})"


def publish(namespace: str, corpus: Corpus, private: bool, dry_run: bool) -> Iterator[str]:
    """Check all four repos, then push each, yielding a line for it."""
    if "/" in namespace:
        raise PlumError(f"{namespace} is not a namespace: give a user or an organisation")
    results = Repo(f"{namespace}/{RESULTS}", "dataset")
    if not dry_run:
        results.check_token()
    dataset, metric = (_on_hub(one, namespace) for one in (repo_files(corpus), metric_files()))
    targets = [
        _target(
            Repo(f"{namespace}/{DATASET}", "dataset"),
            dataset,
            MARKS[DATASET],
            private,
            *DATA_FILES.values(),
        ),
        _target(Repo(f"{namespace}/{METRIC}", "space"), metric, MARKS[METRIC], private),
        _target(results, _card("results", namespace), "pretty_name: PLUM results", private),
    ]
    entries = targets[-1].now
    site = build_site(RepoResults(results, entries) if entries else None, repo=results)
    hidden = private or bool(entries and entries.private)
    for target in (*targets, space_target(f"{namespace}/{LEADERBOARD}", site, hidden)):
        yield target.push(dry_run)


def space_target(space: str, site: Site, private: bool) -> Target:
    """Describe the leaderboard's Space. The site of private results must be private too."""
    pages = site.files | _card("leaderboard", space.partition("/")[0])
    target = _target(Repo(space, "space"), pages, "title: PLUM leaderboard", private)
    if not (now := target.now) or INDEX not in now.files:
        return target
    # PLUM's own reports are those that the last index links to.
    index = target.repo.read(INDEX, now)
    linked = (path for path in now.files if f'href="{path}"'.encode() in index)
    return replace(target, owned=tuple(path for path in linked if path.startswith(REPORTS)))


def _target(repo: Repo, wanted: Files, mark: str, private: bool, *owned: str) -> Target:
    now = repo.snapshot()
    if now and private and not now.private:
        raise PlumError(
            f"{repo.url} is public, and this is to be private: make it private in its settings"
        )
    if now and now.files.keys() - _STARTERS[repo.kind]:
        card = repo.read(CARD, now) if CARD in now.files else b""
        # A results repo may have been given entries before it had a card.
        if mark.encode() not in card and (card or wanted.keys() != {CARD}):
            raise PlumError(f"{repo.url} holds something else than PLUM's: use another namespace")
    return Target(repo, now, wanted, private, owned)


def _on_hub(files: Files, namespace: str) -> Files:
    found = dict(files)
    # On the Hub, the cards' examples load by the full name.
    for name in (DATASET, METRIC):
        for page in found.keys() & {CARD, "index.html"}:
            for call in ("load_dataset", "evaluate.load"):
                bare, full = f'{call}("{name}"', f'{call}("{namespace}/{name}"'
                found[page] = found[page].replace(bare.encode(), full.encode())
    return found


def _card(name: str, namespace: str) -> Files:
    return {CARD: repo_file(f"{name}.md").replace("NAMESPACE", namespace).encode()}
