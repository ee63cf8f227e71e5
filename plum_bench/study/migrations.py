"""Reads what release 0.2.0 stored as if it were written today. No file is changed by that."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from pydantic import BaseModel

from plum_bench.files import short_hash
from plum_bench.study.answer import KEY_FIELDS, Exchange, Key
from plum_bench.study.journal import read_lines
from plum_bench.study.reply import StoredReply, messages_of
from plum_metric.text.words import normalize, words_of

# The same bundled text has another hash now that the tone-free history questions are part of it.
_BUNDLED = "|bundled:c48f62897910", "|bundled:9d137bc7888e"
# The flags had no signature of their own, and this is what they were made by.
_FLAGS = (
    "measure:flags-1|judge:MoritzLaurer/mDeBERTa-v3-base-mnli-xnli@8adb042d524e"
    "|weights:e16a5f45dc97|precision:float32"
)
# How it told that a cell held reasoning, and what it then took out.
_HAD_REASONING = re.compile(r"\A\s*<think>|\n</think>")
_REASONING = re.compile(r"(?s)\A(?:(?!<think>).)*?</think>|<think>.*?(?:</think>|\Z)")


class _ScoredAnswer(BaseModel):
    id: str
    history: str
    repeat: int
    answer: str


def current_signature(signature: str) -> str:
    """Take out of a signature what the scores do not depend on."""
    signature = re.sub(r"\|corpus:\w+$", "", signature)
    before, now = _BUNDLED
    return signature.replace(before, "" if signature.startswith("profile:paper-") else now)


def with_signatures(scores: pd.DataFrame) -> pd.DataFrame:
    """Bring the signatures of a table of scores up to date."""
    if "signature" not in scores:
        return scores
    stored = scores["signature"]
    current = {one: current_signature(one) for one in stored.dropna().unique()}
    scores = scores.assign(signature=stored.map(current))
    if "flags_signature" in scores or "refused" not in scores:
        return scores
    return scores.assign(flags_signature=_FLAGS)


def reply_hash(reply: Exchange) -> str:
    """Hash a reply as its first runs and entries did, and as an entry's histories still do."""
    return short_hash([reply.response, reply.status])


def with_text_hashes(
    scores: pd.DataFrame, answers: Mapping[Key, Exchange], journals: Path | None = None
) -> pd.DataFrame:
    """Give each row the `text_hash` of its answer, unless that is not the one that was scored.

    An entry's table said which that was. A run's did not, but the journal of its scores did.
    """
    if "text_hash" in scores:
        return scores
    keys = list(zip(*(scores[name].tolist() for name in KEY_FIELDS), strict=True))
    if journals is None:
        scored = dict(zip(keys, scores.get("answer", [""] * len(keys)), strict=True))
    else:
        pattern = f"*-{short_hash(scores['signature'].iloc[0])}.jsonl"
        lines = (
            line for path in journals.glob(pattern) for line in read_lines(path, _ScoredAnswer)
        )
        scored = {(line.id, line.history, line.repeat): line.answer for line in lines}

    def text_hash(key: Key) -> str:
        answer = answers.get(key)
        is_scored = answer and (key not in scored or scored[key] == reply_hash(answer))
        return answer.text_hash if answer and is_scored else ""

    return scores.drop(columns="answer", errors="ignore").assign(text_hash=[*map(text_hash, keys)])


def is_first_text_hash(stored: str) -> bool:
    """Say whether a scored file's row is 0.2.0's."""
    return stored.startswith("h")


def first_text_hash(prompt: str, cell: str) -> str:
    """Hash a scored file's row as 0.2.0 did, from the answer's cell with any reasoning in it."""
    answer = _REASONING.sub("", cell) if _HAD_REASONING.search(cell) else cell
    return "h" + short_hash([words_of(prompt), words_of(normalize(answer))])


def with_conversations(replies: Mapping[Key, StoredReply]) -> dict[Key, StoredReply]:
    """Give replies the hash of their conversation, if their history was there before them."""
    filled = dict(replies)
    for key, reply in replies.items():
        if reply.conversation is None:
            earlier = [replies[turn] for turn in reply.earlier_keys if turn in replies]
            if sum(turn.created <= reply.created for turn in earlier) == len(reply.earlier_keys):
                messages = messages_of(None, earlier, reply.prompt)
                filled[key] = reply.changed(conversation=short_hash(messages))
    return filled
