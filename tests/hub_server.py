"""A loopback Hub: repos, commits, pull requests, large files and tokens, held in memory."""

import base64
import hashlib
import json
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

from tests.loopback import LoopbackServer, Response

USERS = {"token-of-lab": "lab", "token-of-guest": "guest"}
_DATE = "2027-01-01T00:00:00.000Z"
_COLOURS = ("red", "yellow", "green", "blue", "indigo", "purple", "pink", "gray")
_REPO = r"(?P<kind>datasets|spaces)/(?P<id>[^/]+/[^/]+?)"
_REVISION = r"/(?P<revision>[^/]+)"


class Refusal(Exception):
    def __init__(self, status, code=None):
        self.response = Response({"error": code or "refused"}, status)
        self.response.headers = {"X-Error-Code": code} if code else {}


def is_large(path):
    return path.endswith(".gz")


def git_hash(data):
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()


def oid(path, data):
    return hashlib.sha256(data).hexdigest() if is_large(path) else git_hash(data)


@dataclass
class Repo:
    private: bool
    trees: dict = field(default_factory=dict)
    parents: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)
    open_titles: dict = field(default_factory=dict)

    @property
    def files(self):
        return self.trees[self.refs["main"]]

    def commit(self, changes, ref="main", on="main"):
        """Apply paths with their bytes, or with None to delete them."""
        parent = self.refs.get(on)
        tree = {p: d for p, d in (self.trees.get(parent, {}) | changes).items() if d is not None}
        sha = git_hash(repr((id(self), len(self.trees), tree)).encode())
        self.trees[sha], self.parents[sha], self.refs[ref] = tree, parent, sha
        return sha

    def propose(self, changes, title="A change"):
        number = 1 + sum(ref.startswith("refs/pr/") for ref in self.refs)
        self.commit(changes, f"refs/pr/{number}")
        self.open_titles[number] = title
        return number

    def merge(self, number):
        sha = self.refs[f"refs/pr/{number}"]
        before = self.trees[self.parents[sha]]
        self.commit({p: data for p, data in self.trees[sha].items() if before.get(p) != data})
        del self.open_titles[number]

    def history(self, sha):
        return [sha, *self.history(self.parents[sha])] if sha else []


@dataclass
class Request:
    user: str | None
    query: dict
    body: bytes
    repo: Repo | None = None
    name: str = ""
    sha: str = ""
    path: str = ""

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def files(self):
        return self.repo.trees[self.sha]


class HubServer(LoopbackServer):
    """`repos` is keyed as in a URL: `datasets/lab/plum`."""

    def __init__(self):
        super().__init__()
        self.repos, self.large_files, self.requests, self._faults = {}, {}, [], []
        # How the listing hashes files: also "sha256", or "xet" for large files with no LFS hash.
        self.storage = "sha1"
        self._routes = [
            ("GET /api/whoami-v2", self._whoami),
            ("POST /api/repos/create", self._create),
            ("POST /api/validate-yaml", self._validate),
            (f"POST /api/{_REPO}/preupload{_REVISION}", self._preupload),
            (f"POST /api/{_REPO}/commit{_REVISION}", self._commit),
            (f"POST /api/{_REPO}/paths-info{_REVISION}", self._paths_info),
            (f"GET /api/{_REPO}(?:/revision{_REVISION})?", self._info),
            (f"GET /api/{_REPO}/tree{_REVISION}(?:/(?P<path>.*))?", self._tree),
            (f"GET /api/{_REPO}/commits{_REVISION}", self._commits),
            (f"GET /api/{_REPO}/discussions", self._discussions),
            (f"(?:GET|HEAD) /{_REPO}/resolve{_REVISION}/(?P<path>.+)", self._resolve),
            (f"POST /{_REPO}.git/info/lfs/objects/batch", self._large_batch),
            ("PUT /large/(?P<path>.+)", self._large_put),
        ]

    def add_repo(self, name, files=None, private=False):
        repo = self.repos[name] = Repo(private)
        starters = {".gitattributes": b"*.gz filter=lfs\n"}
        if name.startswith("spaces/"):
            starters |= {"README.md": b"---\nsdk: static\n---\n", "index.html": b"Welcome"}
        repo.commit(starters | (files or {}))
        return repo

    def fail(self, part, times=1, status=503, after_acting=False):
        """Answer the next requests that hold `part` with an error page."""
        self._faults += [(part, status, after_acting)] * times

    def writes(self):
        return [line for line in self.requests if re.search("/commit/|/create|^PUT", line)]

    def respond(self, method, path, headers, body):
        url = urlsplit(path)
        line = f"{method} {url.path}"
        self.requests.append(line)
        if fault := next((fault for fault in self._faults if fault[0] in line), None):
            self._faults.remove(fault)
            if fault[2]:
                self._route(line, url.query, headers, body)
            return Response("<html>Unavailable</html>", fault[1])
        return self._route(line, url.query, headers, body)

    def _route(self, line, query, headers, body):
        token = headers.get("authorization", "").removeprefix("Bearer ")
        request = Request(USERS.get(token), parse_qs(query), body)
        try:
            if token and not request.user:
                raise Refusal(401)
            for pattern, handle in self._routes:
                if match := re.fullmatch(pattern, line):
                    self._locate(request, match.groupdict())
                    result = handle(request)
                    return result if isinstance(result, Response) else Response(result)
            raise Refusal(404)
        except Refusal as refusal:
            return refusal.response

    def _locate(self, request, parts):
        request.path = unquote(parts.get("path") or "")
        if "kind" not in parts:
            return
        request.name = f"{parts['kind']}/{parts['id']}"
        repo = request.repo = self.repos.get(request.name)
        if not repo or (repo.private and request.user != parts["id"].split("/")[0]):
            raise Refusal(404 if request.user else 401, "RepoNotFound")
        revision = unquote(parts.get("revision") or "main")
        request.sha = repo.refs.get(revision, revision)
        if request.sha not in repo.trees:
            raise Refusal(404, "RevisionNotFound")

    def _check_may_write(self, request, namespace):
        if not request.user:
            raise Refusal(401)
        if request.user != namespace and "create_pr" not in request.query:
            raise Refusal(403)

    def _whoami(self, request):
        self._check_may_write(request, request.user)
        return {"name": request.user, "type": "user", "orgs": []}

    def _create(self, request):
        asked = request.json
        self._check_may_write(request, asked["organization"])
        name = f"{asked['type']}s/{asked['organization']}/{asked['name']}"
        if asked["type"] == "space" and asked["sdk"] != "static":
            raise Refusal(402)
        if name in self.repos:
            return Response({"url": f"{self.origin}/{name}"}, 409)
        self.add_repo(name, private=asked.get("visibility") == "private")
        return {"url": f"{self.origin}/{name}"}

    def _validate(self, request):
        card = yaml.safe_load(request.json["content"].split("---\n")[1])
        if request.json["repoType"] == "space":
            valid = {card["colorFrom"], card["colorTo"]} <= set(_COLOURS)
            valid &= (card["sdk"], card["app_file"]) == ("static", "index.html")
            valid &= len(card["short_description"]) <= 60
        else:
            valid = all({"config_name", "data_files"} <= set(c) for c in card.get("configs", []))
        return {"warnings": []} if valid else Response({"errors": [{"message": "invalid"}]}, 400)

    def _preupload(self, request):
        self._check_may_write(request, request.name.split("/")[1])
        paths = [one["path"] for one in request.json["files"]]
        return {
            "files": [
                {"path": path, "uploadMode": "lfs" if is_large(path) else "regular"}
                | {"shouldIgnore": False}
                | ({"oid": oid(path, request.files[path])} if path in request.files else {})
                for path in paths
            ]
        }

    def _large_batch(self, request):
        return {
            "objects": [
                one | {"actions": {"upload": {"href": f"{self.origin}/large/{one['oid']}"}}}
                for one in request.json["objects"]
            ]
        }

    def _large_put(self, request):
        self.large_files[request.path] = request.body
        return {}

    def _commit(self, request):
        self._check_may_write(request, request.name.split("/")[1])
        header, *lines = map(json.loads, request.body.splitlines())
        contents = {
            "file": lambda value: base64.b64decode(value["content"]),
            "lfsFile": lambda value: self.large_files[value["oid"]],
            "deletedFile": lambda value: None,
        }
        changes = {line["value"]["path"]: contents[line["key"]](line["value"]) for line in lines}
        repo, url, proposal = request.repo, f"{self.origin}/{request.name}", None
        if "create_pr" in request.query:
            number = repo.propose(changes, header["value"]["summary"])
            sha, proposal = repo.refs[f"refs/pr/{number}"], f"{url}/discussions/{number}"
        elif header["value"].get("parentCommit", request.sha) != request.sha:
            raise Refusal(412)
        else:
            sha = repo.commit(changes)
        return {"commitUrl": f"{url}/commit/{sha}", "commitOid": sha, "pullRequestUrl": proposal}

    def _info(self, request):
        siblings = [{"rfilename": path} for path in request.files]
        about = {"id": request.name.partition("/")[2], "private": request.repo.private}
        return about | {"sha": request.sha, "siblings": siblings}

    def _listing(self, request):
        folders = {path.rpartition("/")[0] for path in request.files} - {""}
        listing = [{"type": "directory", "path": path, "oid": "0" * 40} for path in sorted(folders)]
        for path, data in request.files.items():
            one = {"type": "file", "path": path, "size": len(data), "oid": git_hash(data)}
            if self.storage == "sha256":
                one["oid"] = hashlib.sha256(b"blob %d\0%b" % (len(data), data)).hexdigest()
            if is_large(path) and self.storage == "xet":
                xet = hashlib.blake2s(data).hexdigest()
                one |= {"oid": git_hash(xet.encode()), "xetHash": xet}
            elif is_large(path):
                large = {"oid": oid(path, data), "size": len(data), "pointerSize": 130}
                one |= {"oid": git_hash(large["oid"].encode()), "lfs": large}
            listing.append(one)
        return listing

    def _tree(self, request):
        prefix = f"{request.path}/" if request.path else ""
        deep = request.query.get("recursive", ["false"])[0].lower() == "true"
        inside = [one for one in self._listing(request) if one["path"].startswith(prefix)]
        if not inside:
            raise Refusal(404, "EntryNotFound")
        return [one for one in inside if deep or "/" not in one["path"].removeprefix(prefix)]

    def _paths_info(self, request):
        wanted = parse_qs(request.body.decode())["paths"]
        return [one for one in self._listing(request) if one["path"] in wanted]

    def _commits(self, request):
        about = {"authors": [], "date": _DATE, "title": "", "message": ""}
        return [about | {"id": sha} for sha in request.repo.history(request.sha)]

    def _discussions(self, request):
        repo = {"name": request.name.partition("/")[2], "type": "dataset"}
        about = {"createdAt": _DATE, "status": "open", "isPullRequest": True, "repo": repo}
        found = [
            about | {"num": n, "title": title} for n, title in request.repo.open_titles.items()
        ]
        return {"count": len(found), "start": 0, "discussions": found}

    def _resolve(self, request):
        if request.path not in request.files:
            raise Refusal(404, "EntryNotFound")
        data = request.files[request.path]
        headers = {"X-Repo-Commit": request.sha, "ETag": f'"{oid(request.path, data)}"'}
        return Response(data, headers=headers)
