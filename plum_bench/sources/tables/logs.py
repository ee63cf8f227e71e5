"""Gives the logs of lm-eval and Inspect the columns of a plain table."""

from typing import Any

from plum_bench.sources.tables import chats

Row = dict[str, Any]

# Inspect's marks: correct, partly correct, incorrect, and no answer.
_MARKS = {"C": 1, "P": 0.5, "I": 0, "N": 0}


def is_inspect_log(value: Any) -> bool:
    """Say whether a file's only value is one."""
    return isinstance(value, dict) and "eval" in value and isinstance(value.get("samples"), list)


def inspect_rows(log: Row) -> list[Row]:
    """Return a row per sample and epoch, with its metadata and each scorer's value as columns."""
    return [_inspect_row(sample, log["eval"].get("model")) for sample in log["samples"]]


def _inspect_row(sample: Row, model: str | None) -> Row:
    output = sample.get("output") or {}
    choice: Row = next(iter(output.get("choices") or []), {})
    asked = sample.get("messages") or sample["input"]
    messages = [{"role": chats.USER, "content": asked}] if isinstance(asked, str) else asked
    earlier, prompt, said = chats.last_exchange(chats.read_turns(messages))
    row = {"model": model, "id": sample.get("id"), "epoch": sample.get("epoch"), "prompt": prompt}
    row |= {"contexts": earlier, "response": said or output.get("completion")}
    row |= {"target": sample.get("target"), "finish_reason": choice.get("stop_reason")}
    row["status"] = "error" if sample.get("error") else "ok"
    for scorer, score in (sample.get("scores") or {}).items():
        value = score.get("value")
        for name, one in (value if isinstance(value, dict) else {scorer: value}).items():
            row |= _beside(row, {name: _MARKS.get(str(one), one)}, "score")
    return row | _beside(row, sample.get("metadata") or {}, "metadata")


def with_lm_eval_columns(rows: list[Row]) -> list[Row]:
    """Add the prompt, the answer and the document's fields to lm-eval's samples."""
    if not {"doc", "arguments", "resps"} <= rows[0].keys() or "prompt" in rows[0]:
        return rows
    # Each answer is there once per filter, with that filter's scores.
    has_filters = len({str(row.get("filter")) for row in rows}) > 1
    filled = []
    for row in rows:
        answer = _first(row["resps"])
        # A task that compares the likelihoods of choices has no answers.
        is_generated = len(row["resps"]) == 1 and isinstance(row["resps"][0][0], str)
        own = {"prompt": _first(row["arguments"]), "response": answer if is_generated else None}
        own |= {"model": row.get("filter")} if has_filters else {}
        filled.append(row | own | _beside(row | own, row["doc"], "doc"))
    return filled


def _first(value: Any) -> Any:
    while value and isinstance(value, list | dict):
        value = next(iter(value.values() if isinstance(value, dict) else value))
    return value


def _beside(row: Row, fields: Row, prefix: str) -> Row:
    return {f"{prefix}.{name}" if name in row else name: value for name, value in fields.items()}
