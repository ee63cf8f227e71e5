"""Tells why an endpoint gave no answer."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

Cause = Literal[
    # Asking again is of no use until the user has done something.
    "key",
    "credit",
    "cap",
    "daily",
    "model",
    "address",
    # Worth another attempt: a rate limit, an overloaded server, no reply in time, no connection,
    # a reply in another form than a chat completion's, or any other brief fault.
    "limited",
    "busy",
    "late",
    "unreachable",
    "unreadable",
    "passing",
    # This request will not be answered. If `starved`, its reasoning used up the token limit.
    "blocked",
    "forbidden",
    "rejected",
    "starved",
]

_FILTER_CODES = ("content_filter", "content_policy_violation", "data_inspection_failed")
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance")
_CAP = re.compile(
    r"spend(?:ing)?.(?:limit|cap)|usage.limit|billing.hard.limit|key.limit|budget.*exceeded"
)
_DAILY = re.compile(r"per.?day|daily")
_BAD_KEY = re.compile(r"invalid.api.key|api.key.(?:not.valid|invalid|expired)|valid api key")
_NO_MODEL = re.compile(
    r"model_not_(?:found|supported)|model not exist|not a valid model|invalid model"
)
_ABOUT_MODEL = re.compile(r"(?<!/)\bmodel|deployment|no endpoints")
_OUTPUT_LIMIT = re.compile(r"output limit (?:was |is )?reached")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')


@dataclass(frozen=True)
class Problem:
    """Why a request got no answer."""

    cause: Cause
    detail: str
    retry_after: float | None = None
    # The parameters that a rejection names.
    blamed: tuple[str, ...] = ()


def parsed(body: str) -> dict[str, Any] | None:
    """Return the object that a body holds. Gemini puts its errors in a list."""
    with suppress(ValueError, RecursionError):
        data = json.loads(body)
        data = data[0] if isinstance(data, list) and data else data
        return data if isinstance(data, dict) else None
    return None


def is_filtered(error: Any) -> bool:
    """Only a field that a provider keeps for it shows a filter. A message could be anyone's."""
    if not isinstance(error, dict):
        return False
    metadata = error.get("metadata")
    is_moderated = isinstance(metadata, dict) and {"reasons", "flagged_input"} <= metadata.keys()
    return is_moderated or error.get("code") in _FILTER_CODES or error.get("type") in _FILTER_CODES


def read_problem(
    status: int, headers: Mapping[str, str], body: str, sent: Mapping[str, Any]
) -> Problem:
    """Classify an error."""
    text, wait = body.lower(), _retry_after(headers, body)
    cause = _cause(status, text, wait, is_json=parsed(body) is not None)
    if cause == "key":
        return Problem(cause, f"HTTP {status}")  # The body may quote part of the key.
    # Some servers quote the whole request back, which names every parameter as a key.
    blamed = (name for name in sent if re.search(rf"\b{re.escape(name)}\b(?!\\?\":)", text))
    return Problem(cause, f"HTTP {status}: {body}", wait, tuple(blamed))


def _cause(status: int, text: str, wait: float | None, is_json: bool) -> Cause:
    if status in (403, 407, 451) and not is_json:
        return "blocked"
    if _NO_CREDIT.search(text) or (status == 402 and wait is None):
        return "credit"
    if status == 429 and _DAILY.search(text) and "per minute" not in text:
        return "daily"
    if status < 500 and wait is None and _CAP.search(text):
        return "cap"
    if status == 401 or _BAD_KEY.search(text):
        return "key"
    if _NO_MODEL.search(text) or (status == 404 and is_json and _ABOUT_MODEL.search(text)):
        return "model"
    if status in (404, 405, 501) or 300 <= status < 400:
        return "address"
    if status in (402, 429):
        return "limited"
    if status in (408, 409) or status >= 500:
        return "busy" if status in (503, 529) else "passing"
    if status == 403:
        return "forbidden"
    return "starved" if _OUTPUT_LIMIT.search(text) else "rejected"


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    in_body = _RETRY_DELAY.search(body)
    value = headers.get("retry-after", in_body[1] if in_body else "")
    with suppress(ValueError):
        return max(0.0, float(value))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return None
