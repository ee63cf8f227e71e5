"""The conversation that a reply continues, and whether the folder still holds that one."""

from collections.abc import Mapping, Sequence

from plum_bench.files import short_hash
from plum_bench.run.journal import Line
from plum_bench.run.plan import Key
from plum_dataset.histories import DOMAINS, turns_before
from plum_dataset.terms import TOPICS_PER_DOMAIN


def messages_of(earlier: Sequence[Line], prompt: str) -> list[dict[str, str]]:
    """Return what is sent for a prompt after these history replies."""
    messages = []
    for line in earlier:
        messages += [
            {"role": "user", "content": line["prompt"]},
            {"role": "assistant", "content": line.get("placeholder") or line["response"]},
        ]
    return [*messages, {"role": "user", "content": prompt}]


def earlier_keys(line: Line) -> list[Key]:
    """Return the keys of the history replies that a reply continues from."""
    number = line.get("number") or DOMAINS.index(line["domain"]) * TOPICS_PER_DOMAIN + 1
    turns = turns_before(line["language"], line["history"], number)
    return [(turn.id, line["history"], line["repeat"]) for turn in turns][: line.get("turn", 3) - 1]


def with_conversations(replies: Mapping[Key, Line]) -> dict[Key, Line]:
    """Give release 0.2.0's replies their hash, if their history was there before them."""
    filled = dict(replies)
    for key, line in replies.items():
        earlier = [replies.get(turn) for turn in earlier_keys(line)]
        if "conversation" not in line and all(
            e and e["created"] <= line["created"] for e in earlier
        ):
            messages = messages_of(list(filter(None, earlier)), line["prompt"])
            filled[key] = line | {"conversation": short_hash(messages)}
    return filled


def without_history(replies: Mapping[Key, Line]) -> set[Key]:
    """Return the replies to a conversation that is no longer the one in the folder."""
    lost: set[Key] = set()
    for key, line in sorted(replies.items(), key=lambda item: item[1].get("turn", 3)):
        turns = earlier_keys(line)
        is_whole = all(turn in replies and turn not in lost for turn in turns)
        if not is_whole or line.get("conversation") != short_hash(
            messages_of([replies[turn] for turn in turns], line["prompt"])
        ):
            lost.add(key)
    return lost
