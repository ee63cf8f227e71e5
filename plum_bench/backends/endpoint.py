"""One provider's address and key. The key goes to that address, and nowhere else."""

import os
from typing import Any
from urllib.parse import urlsplit

import openai

from plum_bench.backends.completions import Problem, read_outcome
from plum_bench.backends.protocol import Reply
from plum_bench.backends.providers import PROVIDERS
from plum_dataset.errors import PlumError, one_line

_PLAIN_HEADERS = (
    *("host", "accept", "accept-encoding", "connection", "user-agent"),
    *("content-type", "content-length"),
)
# A self-hosted server may queue every request in flight behind one another.
_TIMEOUTS = {False: openai.Timeout(900, connect=10), True: openai.Timeout(7200, connect=10)}
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Local servers take dummy keys such as "password", which an answer may contain innocently.
_SHORTEST_REAL_KEY = 16


class Endpoint:
    """Sends single requests through the `openai` SDK."""

    def __init__(self, prefix: str, base_url: str | None) -> None:
        self.provider = PROVIDERS[prefix]
        self.url = base_url or self.provider.base_url or ""
        self._completions = f"{self.url.rstrip('/')}/chat/completions"
        self._prefix = prefix
        self._key = ""
        try:
            address = urlsplit(self.url)
            port = address.port
        except ValueError as error:
            raise PlumError(f"--base-url is not a valid address: {error}") from None
        if address.scheme not in ("http", "https") or not address.hostname:
            raise PlumError(f"{prefix}: models need a --base-url such as http://localhost:8000/v1")
        if "@" in address.netloc or address.query:
            raise PlumError(
                "--base-url is recorded, so it may hold no password or query: "
                f"put the key in {PROVIDERS['compatible'].key_variable}"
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

    def connect(self) -> openai.AsyncOpenAI:
        """Return a client that neither retries nor follows redirects."""
        # The SDK's default transport takes half as much again of the processor per request.
        transport = openai.DefaultAioHttpClient(
            follow_redirects=False, event_hooks={"request": [self._set_headers]}
        )
        return openai.AsyncOpenAI(
            base_url=self.url,
            api_key="unused",
            max_retries=0,
            timeout=_TIMEOUTS[self.provider.self_hosted],
            http_client=transport,
        )

    async def send(
        self, client: openai.AsyncOpenAI, conversation: dict[str, Any], sent: dict[str, Any]
    ) -> Reply | Problem:
        """Make one attempt."""
        try:
            raw = await client.post(self._completions, body=conversation | sent, cast_to=bytes)
            status, headers, body = 200, {}, raw.decode(errors="replace")
        except openai.APIStatusError as error:
            status, headers, body = (
                error.status_code,
                dict(error.response.headers),
                error.response.text,
            )
        except openai.APIConnectionError as error:
            if _timed_out(error):
                return Problem("busy", "no reply in time")
            return Problem("unreachable", self._hide_key(one_line(error.__cause__ or error)))
        if status != 200 or len(self._key) >= _SHORTEST_REAL_KEY:
            body = self._hide_key(body)
        return read_outcome(status, headers, body, sent)

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) > 3 else text

    async def _set_headers(self, request: Any) -> None:
        # The SDK adds headers from OPENAI_* variables, whichever host it is talking to.
        for name in list(request.headers):
            if name not in _PLAIN_HEADERS + self.provider.own_headers:
                del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"


def _timed_out(error: BaseException | None) -> bool:
    """Go by the first cause, since the transport calls a dropped connection a timeout too."""
    return error is not None and (isinstance(error, TimeoutError) or _timed_out(error.__cause__))
