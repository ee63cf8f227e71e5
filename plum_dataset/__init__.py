"""PLUM's prompts and conversation histories."""

from pathlib import Path
from typing import TYPE_CHECKING

from plum_dataset import configs, exact, official, parallel
from plum_dataset.corpus import Corpus, Prompt
from plum_dataset.errors import CorpusWarning, PlumError
from plum_dataset.terms import CATEGORIES, HISTORIES, LANGUAGES

if TYPE_CHECKING:
    from datasets import Dataset

__all__ = [
    "CATEGORIES",
    "HISTORIES",
    "LANGUAGES",
    "Corpus",
    "CorpusWarning",
    "PlumError",
    "Prompt",
    "load",
    "open_corpus",
]


def open_corpus(corpus: str | Path = parallel.NAME, seed: int = 0) -> Corpus:
    """Read `parallel`, `exact` with its seed, `official`, or a folder in the official layout."""
    if corpus == exact.NAME:
        return exact.exact_corpus(seed)
    if corpus == parallel.NAME:
        return parallel.parallel_corpus()
    if corpus == official.NAME:
        return official.download_corpus()
    folder = Path(corpus).expanduser()
    if not folder.is_dir():
        raise PlumError(
            f"unknown corpus {str(corpus)!r}: give parallel, exact, official or a folder"
        )
    name = folder.resolve().name
    # A folder cannot vouch for being one of the named corpora.
    reserved = name in (parallel.NAME, exact.NAME, official.NAME)
    return official.read_corpus(folder, f"{name}-folder" if reserved else name)


def load(config: str = configs.DEFAULT_CONFIG, corpus: str | Path = parallel.NAME) -> "Dataset":
    """Return one config of a corpus, from any working directory.

    >>> load("hi-nep")[6]["id"]
    'hi-nep-007'
    """
    from datasets import Dataset, NamedSplit

    rows = configs.rows_of(open_corpus(corpus), config)
    if not rows:
        raise PlumError(f"the corpus {corpus} has no prompts in the config {config!r}")
    return Dataset.from_list(rows, configs.features_of(config), split=NamedSplit(configs.SPLIT))
