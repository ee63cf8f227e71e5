"""The dataset repo's README: the card, with the configs that `datasets` reads from it."""

import json
from pathlib import Path
from typing import Any

import yaml

from plum_dataset import configs, official, parallel
from plum_dataset.corpus import Corpus, text_hash

# A wheel carries the card inside the package; a checkout keeps it at the root.
_CARD_FOLDERS = Path(__file__).parents[:2]

_OTHER_CARD = """
# PLUM prompts: {name}

{count} prompts in the format of the PLUM benchmark, with corpus hash `{hash}`. {origin}

The `histories` config is PLUM's own, model-written and not human-validated. `request` is null
where no tone-free prompt shares the topic. PLUM's score does not measure whether an answer is true.
"""
_OFFICIAL_ORIGIN = (
    'They are by Mehta, Saxena, Chhikara and Kumar ("No Universal Courtesy", arXiv 2604.16275), '
    "under CC BY 4.0, from `{repo}` at revision `{revision}`."
)


def dataset_card(corpus: Corpus) -> str:
    """Return the README of a corpus's repo."""
    metadata, body = _bundled_card() if corpus.name == parallel.NAME else _other_card(corpus)
    present = [name for name in configs.CONFIGS if configs.rows_of(corpus, name)]
    metadata["configs"] = [_config(corpus, name, present) for name in present]
    metadata["dataset_info"] = [
        {
            "config_name": name,
            "features": [
                {"name": column} | ({"list": "string"} if dtype == "list" else {"dtype": dtype})
                for column, dtype in configs.column_types(name).items()
            ],
        }
        for name in present
    ]
    header = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return f"---\n{header}---\n{body}"


def _config(corpus: Corpus, name: str, present: list[str]) -> dict[str, Any]:
    paths = [configs.DATA_FILES[part] for part in configs.parts_of(name) if part in present]
    about = f"Corpus {corpus.name}, hash {corpus.hash}"
    if name in configs.BUNDLED_CONFIGS:
        rows = configs.rows_of(corpus, name)
        about += f", {name} {text_hash([(row['id'], json.dumps(row)) for row in rows])}"
    return {
        "config_name": name,
        "default": name == configs.DEFAULT_CONFIG,
        # `datasets` keys its cache on this metadata, not on the data: without the hash it would
        # serve an old corpus after a new export.
        "description": about,
        "data_files": [{"split": configs.SPLIT, "path": paths}],
    }


def _bundled_card() -> tuple[dict[str, Any], str]:
    path = next(path for folder in _CARD_FOLDERS for path in folder.glob("dataset_card.md"))
    _, header, body = path.read_text(encoding="utf-8").split("---\n", 2)
    return yaml.safe_load(header), body


def _other_card(corpus: Corpus) -> tuple[dict[str, Any], str]:
    languages = list(dict.fromkeys(prompt.language for prompt in corpus.prompts))
    metadata = {"pretty_name": f"PLUM prompts ({corpus.name})", "language": languages}
    origin = "They were read from a folder, and keep their authors' credit and terms."
    if corpus.name == official.NAME:
        metadata["license"] = "cc-by-4.0"
        origin = _OFFICIAL_ORIGIN.format(repo=official.REPO, revision=corpus.revision)
    count = len(corpus.prompts)
    body = _OTHER_CARD.format(name=corpus.name, count=count, hash=corpus.hash, origin=origin)
    return metadata, body
