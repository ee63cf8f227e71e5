"""One Hub repo, through `huggingface_hub`. A passing fault is retried; others get one line."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from json import JSONDecodeError
from pathlib import Path
from typing import Concatenate, Literal, ParamSpec, TypeVar

import httpx2
from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile, errors
from huggingface_hub.utils.tqdm import disable_progress_bars

from plum_dataset.errors import PlumError, Unreachable, one_line

P = ParamSpec("P")
T = TypeVar("T")

ATTEMPTS = 4
FIRST_BACKOFF = 2.0
_MOST_FILES = 100_000
_LOG_IN = "set HF_TOKEN, or run `hf auth login`"


@dataclass(frozen=True)
class Stored:
    """A file in a repo. `oid` is its git hash, or a large file's SHA-256 or Xet hash."""

    size: int
    oid: str
    # Only the Xet client computes such a hash, and only as it uploads.
    is_xet: bool = False

    def holds(self, content: bytes) -> bool:
        blob = b"blob %d\0%b" % (len(content), content)
        hashes = hashlib.sha1(blob), hashlib.sha256(blob), hashlib.sha256(content)
        return self.oid in (one.hexdigest() for one in hashes)


@dataclass(frozen=True)
class Snapshot:
    """A repo at one commit."""

    commit: str
    private: bool
    files: dict[str, Stored]


def _retried(call: Callable[Concatenate["Repo", P], T]) -> Callable[Concatenate["Repo", P], T]:
    """Wrap a method that is safe to repeat, even where a failed attempt did take effect."""

    @wraps(call)
    def attempt(repo: "Repo", /, *arguments: P.args, **options: P.kwargs) -> T:
        for number in range(ATTEMPTS):
            time.sleep(FIRST_BACKOFF * 2 ** (number - 1) if number else 0)
            try:
                return call(repo, *arguments, **options)
            except PlumError:
                raise
            except errors.HfHubHTTPError as error:
                status = error.response.status_code
                if status < 500 and status not in (412, 429):
                    raise Unreachable(_refusal(repo, error)) from error
                fault = f"HTTP {status}"
            # The client parses some error pages as JSON before it looks at their status.
            except (
                httpx2.TransportError,
                JSONDecodeError,
                errors.LocalEntryNotFoundError,
            ) as error:
                fault = one_line(error)
            except (ValueError, errors.OfflineModeIsEnabled) as error:
                raise Unreachable(f"{repo.id}: {one_line(error)}") from error
        raise Unreachable(f"the Hub keeps failing for {repo.id} ({fault}): run this again later")

    return attempt


def _refusal(repo: "Repo", error: errors.HfHubHTTPError) -> str:
    status = error.response.status_code
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{repo.id} has no such pull request or revision"
    if status == 401:
        return f"the Hub refuses your token, or needs one, for {repo.id}: {_LOG_IN}"
    if status == 403:
        return f"your token may not write to {repo.id}: use one with write access there"
    return f"the Hub refuses the request for {repo.id}: {one_line(error)}"


def _stored(file: RepoFile) -> Stored:
    if file.lfs:
        return Stored(file.size, file.lfs.sha256)
    return Stored(file.size, file.xet_hash or file.blob_id, is_xet=bool(file.xet_hash))


class Repo:
    """A dataset or a static Space."""

    def __init__(self, repo_id: str, kind: Literal["dataset", "space"]) -> None:
        self.id, self.kind = repo_id, kind
        self._api = HfApi()
        self.url = f"{self._api.endpoint}/{kind}s/{repo_id}"

    @_retried
    def check_token(self) -> None:
        """Stop before any write unless the Hub knows the token."""
        try:
            self._api.whoami()
        except errors.LocalTokenNotFoundError:
            raise PlumError(f"writing to the Hub needs a token: {_LOG_IN}") from None

    @_retried
    def snapshot(self, revision: str | None = None) -> Snapshot | None:
        """List the repo, or return None if there is none that this token can see."""
        return self._snapshot(revision)

    @_retried
    def read(self, path: str, snapshot: Snapshot) -> bytes:
        """Download one file."""
        with disable_progress_bars():
            cached = self._api.hf_hub_download(
                self.id, path, repo_type=self.kind, revision=snapshot.commit
            )
        return Path(cached).read_bytes()

    def lacking(self, snapshot: Snapshot, wanted: Mapping[str, bytes]) -> dict[str, bytes]:
        """Return the files that are absent or different."""

        def is_there(path: str, content: bytes) -> bool:
            stored = snapshot.files.get(path)
            if stored and stored.is_xet and stored.size == len(content):
                return self.read(path, snapshot) == content
            return stored is not None and stored.holds(content)

        return {path: content for path, content in wanted.items() if not is_there(path, content)}

    @_retried
    def create(self, private: bool) -> None:
        """Create the repo, unless it exists."""
        sdk = "static" if self.kind == "space" else None
        self._api.create_repo(
            self.id, repo_type=self.kind, private=private, space_sdk=sdk, exist_ok=True
        )

    @_retried
    def update(
        self, files: Mapping[str, bytes], message: str, stale: Iterable[str] = ()
    ) -> list[str]:
        """Make one commit of what differs, if anything does, and return the paths that did."""
        now = self._existing()
        changed = self.lacking(now, files)
        gone = [path for path in stale if path in now.files]
        if changed or gone:
            self._commit(changed, gone, message, now, create_pr=False)
        return [*changed, *gone]

    @_retried
    def propose(self, files: Mapping[str, bytes], title: str) -> tuple[str, bool]:
        """Return the URL of a pull request with these files, and whether it is new."""
        for number in self._open_pull_requests(title):
            proposed = self._snapshot(f"refs/pr/{number}")
            if proposed and not self.lacking(proposed, files):
                return f"{self.url}/discussions/{number}", False
        return self._commit(files, [], title, self._existing(), create_pr=True) or self.url, True

    @_retried
    def branch_point(self, proposed: Snapshot) -> Snapshot | None:
        """Return the last commit of main that a pull request builds on, if the Hub says."""
        try:
            main, branch = (
                self._api.list_repo_commits(self.id, repo_type=self.kind, revision=revision)
                for revision in (None, proposed.commit)
            )
        except errors.HfHubHTTPError as error:
            if error.response.status_code == 404:
                return None
            raise
        on_main = {commit.commit_id for commit in main}
        shared = next((commit.commit_id for commit in branch if commit.commit_id in on_main), None)
        return self._snapshot(shared) if shared else None

    def _existing(self) -> Snapshot:
        if snapshot := self._snapshot(None):
            return snapshot
        raise PlumError(f"there is no {self.kind} {self.id} that your token can see")

    def _snapshot(self, revision: str | None) -> Snapshot | None:
        try:
            info = self._api.repo_info(self.id, repo_type=self.kind, revision=revision)
        except errors.RepositoryNotFoundError:
            return None
        tree = self._api.list_repo_tree(
            self.id, repo_type=self.kind, revision=info.sha, recursive=True
        )
        listed = list(islice(tree, _MOST_FILES + 1))
        if len(listed) > _MOST_FILES:
            raise PlumError(f"{self.id} has over {_MOST_FILES:,} files")
        files = {one.path: _stored(one) for one in listed if isinstance(one, RepoFile)}
        return Snapshot(str(info.sha), bool(info.private), files)

    def _open_pull_requests(self, title: str) -> list[int]:
        # A repo may hide its discussions; the worst that follows is a second pull request.
        try:
            found = self._api.get_repo_discussions(
                self.id,
                repo_type=self.kind,
                discussion_type="pull_request",
                discussion_status="open",
            )
            return [one.num for one in found if one.title == title]
        except errors.HfHubHTTPError as error:
            if error.response.status_code in (403, 404):
                return []
            raise

    def _commit(
        self,
        files: Mapping[str, bytes],
        gone: list[str],
        message: str,
        parent: Snapshot,
        create_pr: bool,
    ) -> str | None:
        additions = [CommitOperationAdd(path, content) for path, content in files.items()]
        return self._api.create_commit(
            self.id,
            [*additions, *map(CommitOperationDelete, gone)],
            commit_message=message,
            repo_type=self.kind,
            parent_commit=parent.commit,
            create_pr=create_pr,
        ).pr_url
