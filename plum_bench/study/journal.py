"""A JSON Lines file that only grows, and survives a kill or a full disk in mid-line."""

import os
import time
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, Self, TypeVar

from pydantic import BaseModel, ValidationError

from plum_dataset import PlumError

Line = TypeVar("Line", bound=BaseModel)

# Each write reaches the operating system at once; this bounds what a power cut can lose.
_SECONDS_BETWEEN_SYNCS = 1.0


def read_lines(path: Path, schema: type[Line]) -> list[Line]:
    """Return a journal's whole lines, changing nothing."""
    return [line for line, _ in _whole_lines(path, schema)]


def as_bytes(line: BaseModel) -> bytes:
    """Return a line as it is stored."""
    return line.model_dump_json().encode() + b"\n"


class Journal(Generic[Line]):
    """An open journal. `found` holds what was on disk when it was opened."""

    def __init__(self, path: Path, schema: type[Line]) -> None:
        self.found: list[Line] = []
        self._path = path
        end = 0
        for line, end in _whole_lines(path, schema):  # noqa: B007
            self.found.append(line)
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("a+b", buffering=0)
        self._file.truncate(end)
        self._file.seek(max(end - 1, 0))
        self._size = end
        self._synced_at = time.monotonic()
        if end and self._file.read(1) != b"\n":
            self._write(b"\n")

    def append(self, *lines: Line) -> None:
        """Put lines on disk."""
        self._write(b"".join(map(as_bytes, lines)))

    def _write(self, data: bytes) -> None:
        try:
            written = 0
            while written < len(data):
                written += self._file.write(data[written:])
            if time.monotonic() - self._synced_at > _SECONDS_BETWEEN_SYNCS:
                os.fsync(self._file.fileno())
                self._synced_at = time.monotonic()
        except OSError as error:
            # A later line that does fit must not follow half of this one.
            self._file.truncate(self._size)
            raise PlumError(
                f"cannot write {self._path}: {error.strerror}. Make room, then run this again"
            ) from error
        self._size += len(data)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            os.fsync(self._file.fileno())


def _whole_lines(path: Path, schema: type[Line]) -> Iterator[tuple[Line, int]]:
    """Yield each line with the offset of its end. Only the last may be torn."""
    if not path.exists():
        return
    with path.open("rb") as file:
        end = 0
        for number, raw in enumerate(file, 1):
            end += len(raw)
            try:
                yield schema.model_validate_json(raw.removeprefix(BOM_UTF8)), end
            except ValidationError as error:
                if raw.strip() and not _is_torn(raw, error):
                    raise PlumError(
                        f"{path}, line {number}: damaged. Restore the file, or delete that line "
                        "to have it done again"
                    ) from None


def _is_torn(raw: bytes, error: ValidationError) -> bool:
    """A torn line is cut from the file, so a file saved in another form must not pass for one."""
    mistake = error.errors()[0]
    is_unfinished = mistake["type"] == "json_invalid" and "trailing char" not in mistake["msg"]
    return (
        is_unfinished
        and raw.startswith((b"{", b"\0"))
        and b"\r" not in raw
        and not raw.endswith(b"\n")
    )
