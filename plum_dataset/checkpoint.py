"""Where a model comes from, and how it is named in a signature."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

from plum_dataset.errors import PlumError, loading_model, one_line

# What transformers reads from a model folder.
_MODEL_FILES = ("*.json", "*/config.json", "*.txt", "*.model", "*.jinja", "*.safetensors", "*.bin")
_STAMP = ("st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")

TRANSFORMER_FILES = ("config.json", "model.safetensors", "tokenizer_config.json")
SENTENCE_MODEL_FILES = (
    *TRANSFORMER_FILES,
    *("tokenizer.json", "special_tokens_map.json", "modules.json", "1_Pooling/config.json"),
    *("sentence_bert_config.json", "config_sentence_transformers.json"),
)


@dataclass(frozen=True)
class Checkpoint:
    """A Hub id at a revision (its latest if none is given), or a local folder."""

    name: str
    revision: str | None = None
    # Of a model that PLUM pins: all the files that it needs, and their size. Once they are in the
    # cache, loading it makes no request.
    files: tuple[str, ...] = ()
    megabytes: int = 0

    def identity(self) -> str:
        """Name the exact weights, without revealing a local path."""
        if Path(self.name).is_dir():
            return f"folder@{folder_digest(Path(self.name))}"
        return f"{self.name}@{self._commit()[:12]}"

    def load(self, loader: Any, **options: Any) -> Any:
        """Call a `from_pretrained`-like function; a failure names this model."""
        with loading_model(self.name):
            if self.files:
                return loader(str(self.folder()), **options)
            return loader(self.name, revision=self.revision, **options)

    def folder(self) -> Path:
        """Return where a pinned model's files are, after fetching any that are missing."""
        download([self])
        return Path(str(self._cached_folder()))

    def _cached_folder(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        paths = [
            try_to_load_from_cache(self.name, name, revision=self.revision) for name in self.files
        ]
        return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None

    def _commit(self) -> str:
        if self.revision and re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", self.revision):
            return self.revision
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars

        # The cache keeps a snapshot in a folder named after its commit.
        with disable_progress_bars():
            return Path(self.load(snapshot_download, allow_patterns="*config.json")).name


def download(checkpoints: Iterable[Checkpoint]) -> None:
    """Fetch the pinned models that are not in the cache, after saying which and how large."""
    missing = [one for one in checkpoints if one.files and not one._cached_folder()]
    if not missing:
        return
    from huggingface_hub import constants, hf_hub_download

    wanted = " and ".join(f"{one.name} ({one.megabytes:,} MB)" for one in missing)
    if not constants.is_offline_mode():
        print(f"Downloading, once: {wanted}", file=sys.stderr)
    try:
        for one in missing:
            for name in one.files:
                hf_hub_download(one.name, name, revision=one.revision)
    except Exception as error:
        cause = "HF_HUB_OFFLINE is set" if constants.is_offline_mode() else one_line(error)
        raise PlumError(
            f"PLUM needs to download {wanted}, and cannot: {cause.rstrip('.')}. Run this once with "
            "a connection to the Hub, or copy a Hugging Face cache that has them"
        ) from error


@contextmanager
def quiet_loading() -> Iterator[None]:
    """Hide transformers' report of the layers and heads that PLUM leaves out on purpose."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(
        lambda bar, args, options: bar(*args, **options | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def folder_digest(folder: Path) -> str:
    """Hash the files of a folder that make up a model."""
    return files_digest(sorted(path for pattern in _MODEL_FILES for path in folder.glob(pattern)))


def files_digest(paths: Iterable[Path]) -> str:
    """Hash the contents of files, in order."""
    digests = (_file_digest(path, *attrgetter(*_STAMP)(path.stat())) for path in paths)
    return hashlib.sha256(b"".join(digests)).hexdigest()[:12]


@cache
def _file_digest(path: Path, *stamp: int) -> bytes:
    """Read a file again only if its stamp has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
