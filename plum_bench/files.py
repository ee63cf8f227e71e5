"""Writing a file so that it is either whole or untouched."""

import os
from pathlib import Path


def write_atomically(path: Path, text: str) -> None:
    """Replace a file's contents with UTF-8 text."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
