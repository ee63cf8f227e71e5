"""Where a model comes from, and how it is named in a signature."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from plum_dataset.errors import loading_model

# What transformers reads from a model folder.
_MODEL_FILES = ("*.json", "*/config.json", "*.txt", "*.model", "*.jinja", "*.safetensors", "*.bin")


@dataclass(frozen=True)
class Checkpoint:
    """A Hub id at a revision (its latest if none is given), or a local folder."""

    name: str
    revision: str | None = None

    def identity(self) -> str:
        """Name the exact weights, without revealing a local path."""
        if Path(self.name).is_dir():
            return f"folder@{folder_digest(Path(self.name))}"
        return f"{self.name}@{self._commit()[:12]}"

    def load(self, loader: Any, **options: Any) -> Any:
        """Call a `from_pretrained`-like function; a failure names this model."""
        with loading_model(self.name):
            return loader(self.name, revision=self.revision, **options)

    def _commit(self) -> str:
        if self.revision and re.fullmatch("[0-9a-f]{40}", self.revision):
            return self.revision
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        # The cache keeps a snapshot in a folder named after its commit.
        with disable_progress_bars():
            return Path(self.load(snapshot_download, allow_patterns="*config.json")).name


def folder_digest(folder: Path) -> str:
    """Hash the files of a folder that make up a model."""
    return files_digest(sorted(path for pattern in _MODEL_FILES for path in folder.glob(pattern)))


def files_digest(paths: Iterable[Path]) -> str:
    """Hash the contents of files, in order."""
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:12]
