"""Decides which of a folder's stored replies still stand."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from plum_bench.run.conversations import earlier_keys, with_conversations, without_history
from plum_bench.run.guards import window_fault
from plum_bench.run.journal import Line
from plum_bench.run.plan import Key
from plum_bench.run.record import RunRecord
from plum_metric.inputs import MOST_CHARACTERS

# Why a reply is set aside. One of the first kind returns if its conversation does.
CHANGED = "its conversation has changed"
ASKED_AGAIN = "--ask-again names its status"
OVERSIZED = f"it has over {MOST_CHARACTERS:,} characters"
CRAMPED = "the server's context window was too small for it"

_FEWEST_SHOWING = 3


@dataclass(frozen=True)
class Review:
    """The replies that stand, and those to be asked for again, each with its reason."""

    kept: dict[Key, Line]
    dropped: list[tuple[Line, str]]
    # Whether any reply that stands is now read otherwise than it was stored.
    has_reread: bool

    def reasons(self) -> Counter[str]:
        return Counter(reason for _, reason in self.dropped)


def review(stored: Mapping[Key, Line], record: RunRecord, again: Collection[str] = ()) -> Review:
    """Hold each reply against the folder's others; `again` names statuses to ask for again."""
    replies = with_conversations(stored)
    faults = {
        key: f for key, line in replies.items() if (f := _fault(line, replies, record, again))
    }
    sound = {key: line for key, line in replies.items() if key not in faults}
    reread = unfinished_reasoning(sound, record)
    sound |= reread
    faults |= dict.fromkeys(without_history(sound), CHANGED)
    kept = {key: line for key, line in sound.items() if key not in faults}
    return Review(kept, [(replies[key], fault) for key, fault in faults.items()], bool(reread))


def _fault(
    line: Line, replies: Mapping[Key, Line], record: RunRecord, again: Collection[str]
) -> str | None:
    if line["status"] in again:
        return ASKED_AGAIN
    if len(line["response"]) > MOST_CHARACTERS:
        return OVERSIZED
    earlier = [replies[key] for key in earlier_keys(line) if key in replies]
    if "conversation" not in line or len(earlier) < len(earlier_keys(line)):
        return None
    return CRAMPED if window_fault(line, earlier, record) else None


def unfinished_reasoning(replies: Mapping[Key, Line], record: RunRecord) -> dict[Key, Line]:
    """Reread the cut-off replies of a model whose server leaves out the reasoning's opening.

    Such a reply has no marker at all. It is reasoning if most of the model's whole replies start
    with reasoning that is only closed, whichever of them arrived first.
    """
    whole = [line for line in replies.values() if line["status"] == "ok"]
    showing = sum(line["reasoning_unmarked"] for line in whole)
    if showing < _FEWEST_SHOWING or 2 * showing <= len(whole):
        return {}
    blank = {"response": "", "status": "empty", "reasoning_unmarked": True}
    return {
        key: line
        | blank
        | {"reasoning": line["response"], "raw": line["response"]}
        | ({"placeholder": record.history_placeholder} if "turn" in line else {})
        for key, line in replies.items()
        if line["status"] == "cut_off" and not (line["reasoning"] or line["reasoning_unmarked"])
    }
