"""The `datasets` builder. `datasets` runs no scripts, so this writes a repo that needs none."""

from collections.abc import Iterator
from pathlib import Path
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


def write_repo(corpus: Corpus, folder: Path) -> None:
    """Write the dataset repo: a JSON Lines file per cell, and the card that lists the configs."""
    (folder / "data").mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as cache:
        for part in (*configs.CELLS, configs.HISTORY_CONFIG):
            path = folder / "data" / f"{part}.jsonl"
            if not configs.rows_of(corpus, part):
                path.unlink(missing_ok=True)  # Left by a fuller corpus.
                continue
            builder = Plum(corpus, config_name=part, cache_dir=cache)
            builder.download_and_prepare()
            builder.as_dataset(configs.SPLIT, in_memory=True).to_json(path, force_ascii=False)
    (folder / "README.md").write_text(dataset_card(corpus), encoding="utf-8", newline="\n")
