"""The `datasets` builder. `datasets` runs no scripts, so this writes a repo that needs none."""

from collections.abc import Iterator
from io import BytesIO
from tempfile import TemporaryDirectory
from typing import Any

import datasets

from plum_dataset import configs
from plum_dataset.card import dataset_card
from plum_dataset.corpus import Corpus


class Plum(datasets.GeneratorBasedBuilder):  # type: ignore[misc]
    """Builds any config of one corpus."""

    BUILDER_CONFIGS = tuple(datasets.BuilderConfig(name) for name in configs.CONFIGS)
    DEFAULT_CONFIG_NAME = configs.DEFAULT_CONFIG

    def __init__(self, corpus: Corpus, **options: Any) -> None:
        self.corpus = corpus
        super().__init__(hash=corpus.hash, **options)

    def _info(self) -> Any:
        return datasets.DatasetInfo(features=configs.features_of(self.config.name))

    def _split_generators(self, dl_manager: Any) -> list[Any]:
        return [datasets.SplitGenerator(configs.SPLIT)]

    def _generate_examples(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for row in configs.rows_of(self.corpus, self.config.name):
            yield row["id"], row


def repo_files(corpus: Corpus) -> dict[str, bytes]:
    """Return the dataset repo: a JSON Lines file per cell, and the card that lists the configs."""
    files = {}
    with TemporaryDirectory() as cache:
        for part, path in configs.DATA_FILES.items():
            if configs.rows_of(corpus, part):
                builder = Plum(corpus, config_name=part, cache_dir=cache)
                builder.download_and_prepare()
                lines = BytesIO()
                builder.as_dataset(configs.SPLIT, in_memory=True).to_json(lines, force_ascii=False)
                files[path] = lines.getvalue()
    return files | {"README.md": dataset_card(corpus).encode()}
