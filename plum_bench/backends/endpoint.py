"""One provider's address and key. The key goes to that address, and nowhere else."""

import asyncio
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import openai

from plum_bench.backends.completions import read_outcome
from plum_bench.backends.dispatch import TIMEOUT
from plum_bench.backends.problems import Problem
from plum_bench.backends.protocol import Access
from plum_bench.backends.providers import PROVIDERS
from plum_bench.study.reply import Reply
from plum_dataset.errors import PlumError, one_line

_PLAIN_HEADERS = (
    *("host", "accept", "accept-encoding", "connection", "user-agent"),
    *("content-type", "content-length"),
)
_HEADER = re.compile(r"([\w-]+)\s*[:=]\s*([!-~][ -~]*)", re.ASCII)
_KEY_HEADER = re.compile(r"key|token|secret|auth|passw|cookie", re.IGNORECASE)
# Azure's older addresses need this one. Any other query may hold a key.
_HARMLESS_QUERY = re.compile(r"(?:api-version=[\w-]+)?")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Local servers take dummy keys such as "password", which an answer may contain innocently.
_SHORTEST_REAL_KEY = 16
_SHORTEST_HIDDEN = 4


class Endpoint:
    """Sends single requests through the `openai` SDK."""

    def __init__(self, prefix: str, access: Access) -> None:
        self.provider = PROVIDERS[prefix]
        self.url = access.base_url or self.provider.base_url or ""
        self.timeout = TIMEOUT if access.timeout is None else access.timeout
        if not self.timeout > 0:
            raise PlumError("--timeout must be more than 0 seconds")
        root, mark, query = self.url.partition("?")
        self._completions = f"{root.rstrip('/')}/chat/completions{mark}{query}"
        self._prefix = prefix
        self._key = ""
        self._headers = _read_headers(access.header)
        try:
            address = urlsplit(self.url)
            port = address.port
        except ValueError as error:
            raise PlumError(f"--base-url is not a valid address: {error}") from None
        if address.scheme not in ("http", "https") or not address.hostname:
            raise PlumError(f"{prefix}: models need a --base-url such as http://localhost:8000/v1")
        if "@" in address.netloc or not _HARMLESS_QUERY.fullmatch(address.query):
            raise PlumError(
                "--base-url is recorded, so it may hold no password or query: "
                f"put the key in {PROVIDERS['compatible'].key_variable}, or in a --header"
            )
        # A local server may come back on another port.
        host = address.hostname if port is None else f"{address.hostname}:{port}"
        self.place = ("localhost" if address.hostname in _LOOPBACK else host) + address.path.rstrip(
            "/"
        )

    def find_key(self) -> None:
        """Read the provider's own variable."""
        variable = self.provider.key_variable
        self._key = os.environ.get(variable, "").strip() if variable else ""
        if not self._key and not self.provider.self_hosted:
            raise PlumError(f"{self._prefix}: models need a key: set {variable}")
        if not (self._key.isascii() and self._key.isprintable()):
            raise PlumError(f"{variable} holds a character that no key has: copy the key again")
        elsewhere = os.environ.get("OPENAI_BASE_URL", "").rstrip("/") not in ("", self.url)
        if self._prefix == "openai" and elsewhere:
            raise PlumError(
                "OPENAI_BASE_URL names another server, so OPENAI_API_KEY may be that server's: "
                "unset it, or use compatible:NAME --base-url URL"
            )

    def wrong_address(self) -> str:
        """Say that the address leads to no chat API."""
        if not self.provider.self_hosted:
            return f"{self._completions} is not found: check the model's name, and any proxy"
        return (
            f"the base URL is wrong, since {self._completions} is no chat API: "
            "give the --base-url before /chat/completions, which usually ends in /v1"
        )

    def connect(self) -> openai.AsyncOpenAI:
        """Return a client that neither retries nor follows redirects."""
        # The SDK's default transport takes half as much again of the processor per request.
        transport = openai.DefaultAioHttpClient(
            follow_redirects=False, event_hooks={"request": [self._set_headers]}
        )
        return openai.AsyncOpenAI(
            base_url=self.url.partition("?")[0],
            api_key="unused",
            max_retries=0,
            timeout=openai.Timeout(None, connect=10),
            http_client=transport,
        )

    async def send(
        self, client: openai.AsyncOpenAI, conversation: dict[str, Any], sent: dict[str, Any]
    ) -> Reply | Problem:
        """Make one attempt."""
        try:
            # The client's own limit is between bytes, and some servers send blanks while they hang.
            async with asyncio.timeout(self.timeout):
                raw = await client.post(self._completions, body=conversation | sent, cast_to=bytes)
            status, headers, body = 200, {}, raw.decode(errors="replace")
        except openai.APIStatusError as error:
            status, headers, body = (
                error.status_code,
                dict(error.response.headers),
                error.response.text,
            )
        except TimeoutError:
            return Problem("late", f"no reply within {self.timeout:g} s (--timeout)")
        except openai.APIConnectionError as error:
            return Problem("unreachable", self._hide_secrets(one_line(error.__cause__ or error)))
        if status == 200:
            body = _hidden(body, (key for key in self._keys() if len(key) >= _SHORTEST_REAL_KEY))
        outcome = read_outcome(status, headers, body, sent)
        if isinstance(outcome, Problem):
            return replace(outcome, detail=self._hide_secrets(outcome.detail))
        return outcome

    def _keys(self) -> list[str]:
        # The last word of a header's value is the secret in "Bearer SECRET".
        headers = (value for name, value in self._headers.items() if _KEY_HEADER.search(name))
        return [self._key, *(value.split()[-1] for value in headers)]

    def _hide_secrets(self, message: str) -> str:
        """A message loses nothing by hiding every header, as an answer would."""
        secrets = *self._keys(), *self._headers.values()
        return _hidden(message, (secret for secret in secrets if len(secret) >= _SHORTEST_HIDDEN))

    async def _set_headers(self, request: Any) -> None:
        # The SDK adds headers from OPENAI_* variables, whichever host it is talking to.
        for name in list(request.headers):
            if name not in _PLAIN_HEADERS + self.provider.own_headers:
                del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        request.headers.update(self._headers)


def _hidden(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "[key]").replace(secret.replace("/", "\\/"), "[key]")
    return text


def _read_headers(lines: Sequence[str]) -> dict[str, str]:
    matches = [_HEADER.fullmatch(line.strip()) for line in lines]
    if not all(matches):  # The message must not repeat what may be a key.
        raise PlumError('--header takes "NAME: VALUE", on one line and in ASCII')
    return {match[1]: match[2] for match in matches if match}
