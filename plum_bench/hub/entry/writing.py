"""Writes an entry's bytes, the same for the same run every time."""

import gzip
import json
import re
from collections.abc import Iterable

import pandas as pd
from pydantic import BaseModel

from plum_bench.files import short_hash
from plum_bench.hub.entry import format as fmt
from plum_bench.run.journal import Line
from plum_bench.run.plan import KEY_FIELDS, Key
from plum_bench.run.score_table import PLACEBO
from plum_bench.run.scoring import DESIGN, answer_hash, grid_order
from plum_metric import SCORES, TRAITS

# Far finer than any tolerance, and half the bytes of full precision.
_PLACES = 8


def entry_files(
    manifest: fmt.Manifest,
    answers: dict[Key, Line],
    histories: dict[Key, Line],
    scores: pd.DataFrame,
) -> fmt.Files:
    """Pack an entry. Only the fields of the schemas go in, whatever else the lines hold."""
    keys = scores[list(KEY_FIELDS)].itertuples(index=False)
    columns = [name for name in (*DESIGN, *SCORES, *TRAITS, PLACEBO) if name in scores]
    table = scores[columns].round(_PLACES)
    table.insert(0, "model", manifest.name)
    table["answer"] = [answer_hash(answers[tuple(key)]) for key in keys]
    table["signature"] = manifest.signature
    return {
        fmt.MANIFEST: (manifest.model_dump_json(indent=2) + "\n").encode(),
        fmt.SUMMARY: (json.dumps(fmt.plain_means(table), indent=2) + "\n").encode(),
        fmt.SCORES: table.to_csv(index=False, lineterminator="\n").encode(),
        fmt.RESPONSES: _packed(sorted(answers.values(), key=grid_order), fmt.Answer),
        fmt.HISTORIES: _packed((histories[key] for key in sorted(histories)), fmt.HistoryReply),
    }


def folder_name(manifest: fmt.Manifest, answers: dict[Key, Line]) -> str:
    """Name an entry after its model, and after all that it holds but the scores."""
    hashes = [answer_hash(answers[key]) for key in sorted(answers)]
    model = re.sub("[^a-z0-9.]+", "-", manifest.name.lower())[:80].strip("-.")
    return f"{model}-{short_hash([manifest.model_dump(), hashes])[:8]}"


def _packed(lines: Iterable[Line], schema: type[BaseModel]) -> bytes:
    fields = list(schema.model_fields)
    rows = (json.dumps({name: line[name] for name in fields}, ensure_ascii=False) for line in lines)
    return gzip.compress("".join(f"{row}\n" for row in rows).encode(), mtime=0)
