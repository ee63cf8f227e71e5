"""Where entries are kept: a folder or a dataset repo, with a folder an entry and records beside."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from pydantic import BaseModel, ValidationError

from plum_bench.files import write_atomically
from plum_bench.outputs import Outputs
from plum_bench.sources.entry.format import FILES, FOLDER_NAME, Files, check_sizes
from plum_bench.sources.entry.reading import Entry, read_entry, sizes_in
from plum_dataset import PlumError

if TYPE_CHECKING:
    from plum_bench.hub.repo import Repo, Snapshot

REPO_VARIABLE = "PLUM_RESULTS_REPO"
RECORD_SUFFIX = ".verified.json"

_REPO_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_LARGEST_RECORD = 10_000


class Verification(BaseModel):
    """`ENTRY.verified.json`: a maintainer rescored every answer of the entry with this hash."""

    entry_hash: str
    signature: str
    verified: str
    plum_bench: str
    largest_difference: float


class Results(ABC):
    """Nothing is read but an entry's five files and its record, each within its size."""

    @abstractmethod
    def folders(self) -> list[str]:
        """List the folders that ought to be entries."""

    @abstractmethod
    def add(self, files: Mapping[str, bytes], message: str) -> None:
        """Write these paths."""

    @abstractmethod
    def _sizes(self, folder: str) -> dict[str, int | None]:
        """List a folder ("" for the top); the size is None for anything but a plain file."""

    @abstractmethod
    def _read(self, path: str) -> bytes: ...

    def has(self, folder: str) -> bool:
        """Say whether an entry of this name is there."""
        return folder in self.folders()

    def files(self, folder: str) -> Files:
        """Return an entry's bytes."""
        if not re.fullmatch(FOLDER_NAME, folder):
            raise PlumError("its folder's name is not up to 120 letters, digits and ._-")
        check_sizes(self._sizes(folder))
        return {name: self._read(f"{folder}/{name}") for name in FILES}

    def entry(self, folder: str) -> Entry:
        """Read and check an entry."""
        return read_entry(folder, self.files(folder))

    def recorded(self) -> set[str]:
        """Name the folders that have a record beside them."""
        return {p.removesuffix(RECORD_SUFFIX) for p in self._sizes("") if p.endswith(RECORD_SUFFIX)}

    def is_verified(self, entry: Entry) -> bool:
        """Say whether a record vouches for exactly these bytes."""
        record = self._record(entry.folder)
        return record is not None and record.entry_hash == entry.hash

    def _record(self, folder: str) -> Verification | None:
        path = folder + RECORD_SUFFIX
        size = self._sizes("").get(path)
        if size is None or size > _LARGEST_RECORD:
            return None
        try:
            return Verification.model_validate_json(self._read(path))
        except ValidationError:
            return None


class FolderResults(Results):
    """Entries on this machine. No link is followed."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def folders(self) -> list[str]:
        if not self.path.is_dir():
            raise PlumError(f"there is no folder {self.path}")
        found = (path for path in self.path.iterdir() if path.is_dir())
        return sorted(path.name for path in found if not path.name.startswith("."))

    def add(self, files: Mapping[str, bytes], message: str) -> None:
        tops = dict.fromkeys(path.partition("/")[0] for path in files)
        for record in (top for top in tops if top.endswith(RECORD_SUFFIX)):
            self.check_record(record.removesuffix(RECORD_SUFFIX))
        self.path.mkdir(parents=True, exist_ok=True)
        # An entry appears whole or not at all, and each process has a draft of its own.
        with TemporaryDirectory(prefix=".plum-draft-", dir=self.path) as draft:
            for path, content in files.items():
                write_atomically(Path(draft, path), content)
            for top in tops:
                try:
                    Path(draft, top).replace(self.path / top)
                except OSError:
                    if not self.has(top):  # Else another process added it first.
                        raise

    def check_record(self, folder: str) -> None:
        """Stop if recording an entry as verified would replace something else than a record."""
        record = folder + RECORD_SUFFIX
        Outputs(self.path, "a record", lambda _: bool(self._record(folder))).check([record])

    def has(self, folder: str) -> bool:
        path = self.path / folder
        # An empty folder gives way to the entry.
        if not os.path.lexists(path) or (path.is_dir() and not any(path.iterdir())):
            return False
        try:
            self.entry(folder)
        except (PlumError, OSError) as fault:
            raise PlumError(f"{path} is in the way, and is no entry ({fault}): move it") from None
        return True

    def _sizes(self, folder: str) -> dict[str, int | None]:
        if folder and (self.path / folder).is_symlink():
            raise PlumError("it is a link, not a folder")
        return sizes_in(self.path / folder)

    def _read(self, path: str) -> bytes:
        return (self.path / path).read_bytes()


class RepoResults(Results):
    """Entries on the Hub, all read at one commit."""

    def __init__(self, repo: "Repo", snapshot: "Snapshot") -> None:
        self.repo, self.snapshot = repo, snapshot

    def folders(self) -> list[str]:
        tops = {path.partition("/")[0] for path in self.snapshot.files if "/" in path}
        return sorted(top for top in tops if not top.startswith("."))

    def add(self, files: Mapping[str, bytes], message: str) -> None:
        self.repo.update(files, message)

    def _sizes(self, folder: str) -> dict[str, int | None]:
        prefix = f"{folder}/" if folder else ""
        files = self.snapshot.files.items()
        return {p.removeprefix(prefix): one.size for p, one in files if p.startswith(prefix)}

    def _read(self, path: str) -> bytes:
        return self.repo.read(path, self.snapshot)


def open_results(source: str | None, revision: str | None = None) -> Results:
    """Open a folder, or the repo NAMESPACE/NAME; by default the one in the environment."""
    source = source or os.environ.get(REPO_VARIABLE)
    if not source:
        raise PlumError(f"no results repo is built in: name one with --repo or {REPO_VARIABLE}")
    path = Path(source).expanduser()
    if path.is_dir() or not _REPO_ID.fullmatch(source):
        return FolderResults(path)
    return open_repo_results(source, revision)


def open_repo_results(repo_id: str, revision: str | None = None) -> RepoResults:
    """Open a results repo on the Hub."""
    from plum_bench.hub.repo import Repo

    repo = Repo(repo_id, "dataset")
    if snapshot := repo.snapshot(revision):
        return RepoResults(repo, snapshot)
    raise PlumError(
        f"the Hub has no dataset {repo_id} that you can see: check the name and HF_TOKEN. "
        f"For a new folder, write ./{repo_id}"
    )


def folder_of_entry(path: Path) -> tuple[FolderResults, str]:
    """Return the results folder around an entry, and the entry's name in it."""
    resolved = path.resolve()
    return FolderResults(resolved.parent), resolved.name


def under(folder: str, files: Files) -> Files:
    """Give an entry's files their paths in a results folder."""
    return {f"{folder}/{name}": content for name, content in files.items()}
