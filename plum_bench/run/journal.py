"""A JSON Lines file that only grows, and survives a kill or a full disk in mid-line."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from plum_bench.run.plan import Key, key_of
from plum_dataset import PlumError

Line = dict[str, Any]

# Each write reaches the operating system at once; this bounds what a power cut can lose.
_SECONDS_BETWEEN_SYNCS = 1.0
REPLY_FIELDS = ("prompt", "response", "status")


def read_lines(path: Path, needed: Sequence[str] = ()) -> dict[Key, Line]:
    """Return a journal's whole lines by key, changing nothing."""
    return {key_of(line): line for line, _ in _whole_lines(path, needed)}


def read_replies(path: Path) -> dict[Key, Line]:
    """Read a journal of a model's replies."""
    return read_lines(path, REPLY_FIELDS)


def as_bytes(line: Line) -> bytes:
    """Return a line as it is stored."""
    return json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


class Journal:
    """An open journal. `lines` holds all that is on disk."""

    def __init__(self, path: Path, needed: Sequence[str] = ()) -> None:
        self.lines: dict[Key, Line] = {}
        self._path = path
        end = 0
        for line, end in _whole_lines(path, needed):  # noqa: B007
            self.lines[key_of(line)] = line
        self._file = path.open("a+b", buffering=0)
        self._file.truncate(end)
        self._file.seek(max(end - 1, 0))
        self._size = end
        self._synced_at = time.monotonic()
        if end and self._file.read(1) != b"\n":
            self._write(b"\n")

    def append(self, line: Line) -> None:
        """Put a line on disk."""
        self._write(as_bytes(line))
        self.lines[key_of(line)] = line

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


def _whole_lines(path: Path, needed: Sequence[str]) -> Iterator[tuple[Line, int]]:
    """Yield each line with the offset of its end. Only the last may be torn."""
    if not path.exists():
        return
    with path.open("rb") as file:
        end = 0
        for number, raw in enumerate(file, 1):
            end += len(raw)
            try:
                line = json.loads(raw)
                hash((key_of(line), *(line[name] for name in needed)))
            except (ValueError, KeyError, TypeError) as error:
                if raw.strip() and not _is_torn(raw, error):
                    raise PlumError(
                        f"{path}, line {number}: damaged. Restore the file, or delete that line "
                        "to have it done again"
                    ) from None
            else:
                yield line, end


def _is_torn(raw: bytes, error: Exception) -> bool:
    """A torn line is cut from the file, so a file saved in another form must not pass for one."""
    is_unfinished = isinstance(error, ValueError) and getattr(error, "msg", "") != "Extra data"
    return is_unfinished and b"\r" not in raw and not raw.endswith(b"\n")
