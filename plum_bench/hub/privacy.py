"""Decides what of a run's record may be public: no key, local path or private address."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from huggingface_hub import get_token

from plum_bench.backends.providers import PROVIDERS
from plum_bench.sources.entry.format import MODEL_NAME, WITHHELD
from plum_bench.study.reply import StoredReply, hosts_of
from plum_bench.study.run_record import RunRecord
from plum_bench.study.settings import FUNCTION, LOCAL
from plum_bench.wording import name_rows
from plum_dataset import PlumError

_LOOKS_LIKE_A_PLACE = re.compile(
    r"^[^A-Za-z0-9]|^[A-Za-z]:/|\\|://|/.*/|\.(?:gguf|bin|safetensors|pt)$|\d+\.\d+\.\d+\.\d+"
    r"|^[^/]*[.:][^/]*/"
)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]{0,15}(?:[_-][a-z]{1,15}){0,4}")
_PRIVATE_FIELD = re.compile(r"key|secret|passw|auth|user|mail|(?<![a-z])token$|_?id$|url|path")
_LOCAL_IDENTITY = ("weights", "base_weights", "chat_template", "dtype")
# Shorter ones are dummies such as "password", which an answer may contain innocently.
_SHORTEST_SECRET = 12


def public_name(record: RunRecord, given: str | None) -> str:
    """Return the model's name on the board: the given one, or the run's if it is no path."""
    provider, _, name = record.model.partition(":")
    given = given or record.label
    if given is None and _is_place(record):
        raise PlumError(
            "the run's name for its model is a local one: give a public one with --name"
        )
    chosen = (name.partition("@")[0] if provider == LOCAL else name) if given is None else given
    if not re.fullmatch(MODEL_NAME, chosen) or "://" in chosen:
        raise PlumError(
            f"{chosen!r} cannot be an entry's name: give a --name of up to 120 letters, digits, "
            "spaces and .:/@+()-_ that starts with a letter or digit"
        )
    return chosen


def public_identity(record: RunRecord, answers: Iterable[StoredReply]) -> dict[str, str]:
    """Return what pins the model down: its hashes, or the name that a hosted provider gave."""
    provider = PROVIDERS.get(record.model.partition(":")[0])
    identity = {name: record.identity[name] for name in _LOCAL_IDENTITY if name in record.identity}
    if provider and not provider.self_hosted and record.served_model:
        identity["served_model"] = record.served_model
        identity["served_by"] = " + ".join(hosts_of(answers))
    return {name: value for name, value in identity.items() if re.fullmatch(MODEL_NAME, value)}


def public_value(value: Any, field: str = "") -> Any:
    """Return an `extra_body` with only its switches, figures and plain words."""
    if _PRIVATE_FIELD.search(field.lower()):
        return WITHHELD
    if isinstance(value, dict):
        plain = {name: item for name, item in value.items() if _is_field_name(name)}
        shown = {name: public_value(item, name) for name, item in plain.items()}
        return shown if len(plain) == len(value) else shown | {WITHHELD: WITHHELD}
    if isinstance(value, list):
        return [public_value(item) for item in value]
    return WITHHELD if isinstance(value, str) and not _PLAIN_WORD.fullmatch(value) else value


def check_replies(record: RunRecord, replies: Iterable[StoredReply]) -> None:
    """Refuse replies that quote a key, the model's path or its server: an edit would alter them."""
    secrets = {name: os.environ.get(name, "").strip() for name in _key_variables()}
    secrets["your Hub token"] = get_token() or ""
    provider, _, name = record.model.partition(":")
    if _is_place(record) and provider != FUNCTION:
        secrets["the model's path"] = name
    endpoint = record.identity.get("endpoint", "")
    if provider in PROVIDERS and PROVIDERS[provider].self_hosted:
        host = endpoint.partition("/")[0]
        secrets["the server's address"] = host if host != "localhost" else ""
    lines = list(replies)
    for what, secret in secrets.items():
        quoting = [line.key for line in lines if secret in line.response]
        if len(secret) >= _SHORTEST_SECRET and quoting:
            raise PlumError(
                f"{what} would become public in {name_rows(quoting)}: delete those lines from the "
                "run, and run it again"
            )


def _key_variables() -> list[str]:
    return [provider.key_variable for provider in PROVIDERS.values() if provider.key_variable]


def _is_field_name(name: str) -> bool:
    return bool(_PLAIN_WORD.fullmatch(name)) or name.isdecimal()


def _is_place(record: RunRecord) -> bool:
    provider, _, name = record.model.partition(":")
    if provider in (LOCAL, FUNCTION):
        return record.is_unpublished or provider == FUNCTION
    self_hosted = provider not in PROVIDERS or PROVIDERS[provider].self_hosted
    is_folder = "/" in name and Path(name).exists()
    return self_hosted and (is_folder or bool(_LOOKS_LIKE_A_PLACE.search(name)))
