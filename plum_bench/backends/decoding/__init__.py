"""Generates rows that each have their own seed and limit, and reports each as it ends."""

from collections.abc import Sequence
from typing import Any

from plum_bench.backends.decoding import packed, padded
from plum_bench.backends.decoding.rows import Finish, Row
from plum_bench.study.settings import Settings


def decode(
    model: Any, rows: Sequence[Row], settings: Settings, at_once: int | None, finish: Finish
) -> None:
    """Generate, at most `at_once` rows together, until every row has been handed to `finish`."""
    way = packed if model.config.model_type in packed.ARCHITECTURES else padded
    way.decode(model, rows, settings, at_once or way.ROWS_AT_ONCE, finish)
