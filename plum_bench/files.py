"""Writing files whole and one process at a time, and naming contents by a hash."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedRandom
from pathlib import Path

from filelock import FileLock, Timeout

from plum_dataset import PlumError

LOCK = ".plum.lock"


@contextmanager
def replacing(path: Path) -> Iterator[BufferedRandom]:
    """Yield a file that takes the place of `path` if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".plum-{secrets.token_hex(8)}.part")
    try:
        with draft.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file that is known to be PLUM's. Any other goes through `Outputs`."""
    with replacing(path) as file:
        file.write(content)


@contextmanager
def locked(folder: Path, what: Path) -> Iterator[None]:
    """Keep other processes out of a folder. The lock ends with the process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(blocking=False)
    except Timeout:
        raise PlumError(f"another process is writing {what}: wait for it") from None
    with lock:
        yield


def short_hash(value: object, digits: int = 12) -> str:
    """Hash anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:digits]
