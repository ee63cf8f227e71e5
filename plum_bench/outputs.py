"""The rule for every output: PLUM replaces or deletes only what it can tell that it wrote."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BufferedRandom, BufferedReader
from pathlib import Path

from plum_bench.files import replacing
from plum_dataset import PlumError

# A line for each version of each file that was written in its folder: kind, hash and name.
LEDGER = ".plum-written"


@dataclass(frozen=True)
class Outputs:
    """The files of one kind, such as a report's, in one folder."""

    folder: Path
    kind: str
    # Tells by its contents whether a file that the ledger does not list is PLUM's own. Release
    # 0.2.0 kept no ledger, and a copy of a folder may leave hidden files behind.
    recognises: Callable[[Path], bool]

    def check(self, names: Iterable[str]) -> None:
        """Stop if writing any of these files would destroy something."""
        ledger = self._ledger()
        for name in names:
            path = self.folder / name
            if blocked := next((up for up in path.parents if up.is_file()), None):
                raise PlumError(f"{blocked} is a file, where PLUM needs a folder: write elsewhere")
            if os.path.lexists(path) and not self._wrote(name, ledger):
                raise PlumError(
                    f"{path} is not {self.kind} as PLUM wrote it, so it is left as it is: "
                    "move it away, or write elsewhere"
                )

    def write(self, files: Mapping[str, bytes], obsolete: Iterable[str] = ()) -> None:
        """Write all of the files or none, and delete those of `obsolete` that are PLUM's."""
        self.check(files)
        ledger = self._ledger()
        for name in [name for name in obsolete if name not in files and self._wrote(name, ledger)]:
            (self.folder / name).unlink()
        for name, content in files.items():
            with self._recorded(name, ledger) as file:
                file.write(content)

    @contextmanager
    def replacing(self, name: str) -> Iterator[BufferedRandom]:
        """Yield a file that takes this name if the block ends well."""
        with self._recorded(name, self._ledger()) as file:
            yield file
            self.check([name])

    @contextmanager
    def _recorded(self, name: str, ledger: set[bytes]) -> Iterator[BufferedRandom]:
        with replacing(self.folder / name) as file:
            yield file
            file.seek(0)
            # The line goes first, so that a kill cannot leave a file of PLUM's unlisted.
            if (line := self._line(name, file)) not in ledger:
                with (self.folder / LEDGER).open("ab") as lines:
                    lines.write(line + b"\n")

    def _wrote(self, name: str, ledger: set[bytes]) -> bool:
        path = self.folder / name
        if not path.is_file():
            return False
        if not any(line.endswith(b"\t" + os.fsencode(name)) for line in ledger):
            return self.recognises(path)
        with path.open("rb") as file:
            return self._line(name, file) in ledger

    def _line(self, name: str, file: BufferedReader | BufferedRandom) -> bytes:
        digest = hashlib.file_digest(file, "sha256").hexdigest()[:20]
        return os.fsencode(f"{self.kind}\t{digest}\t{name}")

    def _ledger(self) -> set[bytes]:
        path = self.folder / LEDGER
        return set(path.read_bytes().splitlines()) if path.exists() else set()


def holds(path: Path, *marks: str | bytes) -> bool:
    """Say whether a file is there and has all of these marks in it."""
    content = path.read_bytes() if path.is_file() else b""
    return all((mark.encode() if isinstance(mark, str) else mark) in content for mark in marks)
