"""Finds the one entry that a pull request adds."""

import re

from huggingface_hub import constants

from plum_bench.hub.results import RepoResults, open_repo_results, open_results
from plum_dataset import PlumError

_URL = re.compile(r"(https?://.+)/datasets/([^/]+/[^/]+)/discussions/(\d+)/?(?:[#?].*|files)?")
_NUMBER = re.compile(r"(?:refs/pr/|#)?(\d+)")


def open_pull_request(text: str, repo: str | None) -> tuple[RepoResults, str]:
    """Open a pull request by its URL, or by its number in `repo`, and name its entry."""
    if url := _URL.fullmatch(text):
        if url[1] != constants.ENDPOINT:
            raise PlumError(f"{text} is not on {constants.ENDPOINT}, the Hub in use")
        proposed = open_repo_results(url[2], f"refs/pr/{url[3]}")
    elif number := _NUMBER.fullmatch(text):
        opened = open_results(repo, f"refs/pr/{number[1]}")
        if not isinstance(opened, RepoResults):
            raise PlumError("a folder has no pull requests: give --repo NAMESPACE/NAME")
        proposed = opened
    else:
        raise PlumError(f"{text} is neither an entry's folder, nor a pull request's URL or number")
    return proposed, _only_entry(proposed)


def _only_entry(proposed: RepoResults) -> str:
    """Refuse any other change: it could forge a record, or replace another's entry."""
    main = open_repo_results(proposed.repo.id)
    base = proposed.repo.branch_point(proposed.snapshot)
    before, after = (base or main.snapshot).files, proposed.snapshot.files
    changed = {path for path in after if after[path] != before.get(path)}
    # Without the branch point, a deletion cannot be told from a later addition to main.
    changed |= before.keys() - after.keys() if base else set()
    if not changed:
        raise PlumError("the pull request adds no entry: if it is merged, verify a copy of main")
    new = sorted({p.partition("/")[0] for p in changed if "/" in p and p not in before})
    on_main = main.snapshot.files
    if others := sorted(
        path
        for path in changed
        if not (new and path.startswith(f"{new[0]}/"))
        or any(old.startswith(f"{new[0]}/") for old in before)
        or on_main.get(path, after[path]) != after[path]
    ):
        raise PlumError(
            f"the pull request changes {others[0][:200]!r}; it may only add one new entry's folder"
        )
    return new[0]
