"""Writes an entry's bytes, the same for the same run every time."""

import gzip
import json
import re
from collections.abc import Iterable, Mapping

import pandas as pd
from pydantic import BaseModel

from plum_bench.files import short_hash
from plum_bench.measures.run_scores import in_grid_order
from plum_bench.measures.table import main_measure, stored_types
from plum_bench.sources.entry import format as fmt
from plum_bench.study.answer import DESIGN, KEY_FIELDS, Answer, Exchange, Key

# Far finer than any tolerance, and half the bytes of full precision.
_PLACES = 8


def entry_files(
    manifest: fmt.Manifest,
    answers: Mapping[Key, Answer],
    histories: Mapping[Key, Exchange],
    scores: pd.DataFrame,
) -> fmt.Files:
    """Pack an entry. Nothing goes in but the schemas' fields and the measures' columns."""
    manifest = manifest.model_copy(update={"format_version": fmt.FORMAT_VERSION})
    table = scores[[name for name in scores if name in (*DESIGN, *stored_types())]].round(_PLACES)
    table.insert(0, "model", manifest.name)
    keys = scores[list(KEY_FIELDS)].itertuples(index=False)
    table["text_hash"] = [answers[tuple(key)].text_hash for key in keys]
    table[main_measure(table).signature_column] = manifest.signature
    return {
        fmt.MANIFEST: (manifest.model_dump_json(indent=2) + "\n").encode(),
        fmt.SUMMARY: (json.dumps(fmt.plain_means(table), indent=2) + "\n").encode(),
        fmt.SCORES: table.to_csv(index=False, lineterminator="\n").encode(),
        fmt.RESPONSES: _packed(in_grid_order(answers.values()), fmt.AnswerLine),
        fmt.HISTORIES: _packed((histories[key] for key in sorted(histories)), fmt.HistoryLine),
    }


def folder_name(manifest: fmt.Manifest, answers: Mapping[Key, Answer]) -> str:
    """Name an entry after its model, and after all that it holds but the scores."""
    hashes = [(answers[key].text_hash, answers[key].status) for key in sorted(answers)]
    model = re.sub("[^a-z0-9.]+", "-", manifest.name.lower())[:80].strip("-.")
    return f"{model}-{short_hash([manifest.model_dump(exclude={'format_version'}), hashes])[:8]}"


def _packed(lines: Iterable[Exchange], schema: type[BaseModel]) -> bytes:
    def cells(line: Exchange) -> dict[str, object]:
        values = ((name, getattr(line, name), field) for name, field in schema.model_fields.items())
        return {name: value for name, value, field in values if value or field.is_required()}

    rows = (json.dumps(cells(line), ensure_ascii=False) for line in lines)
    return gzip.compress("".join(f"{row}\n" for row in rows).encode(), mtime=0)
