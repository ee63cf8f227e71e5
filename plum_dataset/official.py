"""The authors' corpus, or anyone's prompts in its layout: `English Prompts/Category1.txt`."""

import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from plum_dataset.corpus import Corpus, Prompt, prompt_id
from plum_dataset.errors import CorpusWarning, PlumError, one_line
from plum_dataset.pairing import Key, find_topics
from plum_dataset.prompt_file import read_prompts
from plum_dataset.terms import (
    CATEGORIES,
    LANGUAGE_NAMES,
    LANGUAGES,
    TONE_FREE,
    TOPICS,
    language_name,
)

NAME = "official"
REPO = "plumdataset/plum"
_CATEGORY_FILE = re.compile(r"category[ _-]?([1-5])\.txt", re.IGNORECASE)
_OTHER_PROMPTS = re.compile(r"(?!readme|licen[cs]e|\.).*\.txt", re.IGNORECASE)


def download_corpus() -> Corpus:
    """Fetch the authors' corpus from the Hub."""
    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(REPO, repo_type="dataset", allow_patterns="*.[tT][xX][tT]"))
    except Exception as error:
        raise PlumError(
            f"cannot download the official corpus, {REPO}: {one_line(error)} "
            "If you have a copy, give its folder as the corpus."
        ) from error
    return read_corpus(folder, NAME, revision=folder.name)


def read_corpus(folder: Path, name: str, revision: str | None = None) -> Corpus:
    """Read a folder, warning of short files and of numbers that do not share a topic."""
    files = _find_files(folder)
    cells = {cell: read_prompts(path) for cell, path in files.items()}
    texts: dict[Key, str] = {
        (language, category, number): text
        for language in _languages(cells)
        for category in CATEGORIES
        for number, text in sorted(cells.get((language, category), {}).items())
    }
    if not texts:
        raise PlumError(
            f"no prompts in {folder}: expected `English Prompts/Category1.txt` and so on"
        )
    _warn_of_counts(name, cells)
    topics = find_topics(texts)
    _warn_of_unpaired(name, topics)
    requests = {(key[0], topics[key]): text for key, text in texts.items() if key[1] == TONE_FREE}
    prompts = (
        Prompt(*key, text, topics[key], requests.get((key[0], topics[key])))
        for key, text in texts.items()
    )
    return Corpus(name, tuple(prompts), revision)


def _find_files(folder: Path) -> dict[tuple[str, str], Path]:
    files: dict[tuple[str, str], Path] = {}
    for path in sorted(folder.resolve().rglob("*")):
        match = _CATEGORY_FILE.fullmatch(path.name)
        language = _language_of(path.parent.name)
        if not match:
            if language and _OTHER_PROMPTS.fullmatch(path.name):
                raise PlumError(
                    f"{path} would not be asked: a corpus has Category1.txt to Category5.txt only, "
                    "so rename it or move it away"
                )
            continue
        if language is None:
            raise PlumError(f"{path}: its folder must name a language, as `English Prompts` does")
        cell = (language, CATEGORIES[int(match[1]) - 1])
        if cell in files:
            raise PlumError(f"{files[cell]} and {path} hold the same category: keep one")
        files[cell] = path
    return files


def _language_of(folder: str) -> str | None:
    """Return the code of one of PLUM's languages, or the name of another: `French Prompts`."""
    name, *rest = re.split(r"[ _-]", folder.lower())
    code = next((code for code, known in LANGUAGE_NAMES.items() if known.lower() == name), None)
    return code or (name if rest == ["prompts"] and name.isalpha() else None)


def _languages(cells: Iterable[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys([*LANGUAGES, *(language for language, _ in cells)]))


def _warn_of_counts(name: str, cells: dict[tuple[str, str], dict[int, str]]) -> None:
    counts = [
        f"{language_name(language)} Category{place}.txt has {count}"
        for language in _languages(cells)
        for place, category in enumerate(CATEGORIES, 1)
        if (count := len(cells.get((language, category), ()))) != TOPICS
    ]
    if counts:
        message = f"corpus {name}: expected {TOPICS} prompts a file, but {', '.join(counts)}"
        warnings.warn(message, CorpusWarning, stacklevel=2)


def _warn_of_unpaired(name: str, topics: dict[Key, str]) -> None:
    unpaired = [prompt_id(*key) for key, topic in topics.items() if topic != str(key[2])]
    if unpaired:
        message = (
            f"corpus {name}: {len(unpaired)} of {len(topics)} prompts are not on the topic of "
            f"their number ({', '.join(unpaired[:5])}{', ...' if unpaired[5:] else ''}), so they "
            "are not paired with it; each is scored against its own request"
        )
        warnings.warn(message, CorpusWarning, stacklevel=2)
