"""What only a run's replies can show: reasons to stop it, and departures from the protocol."""

from collections.abc import Iterable
from itertools import islice

from plum_bench.backends.protocol import Reply, Settings
from plum_bench.run.journal import Line
from plum_bench.run.record import RunRecord
from plum_dataset import PlumError

# Starved replies are the slowest to arrive, so the watch goes on well past the fewest judged.
FEWEST_JUDGED, MOST_JUDGED = 10, 200


def change_in(reply: Reply, record: RunRecord) -> str | None:
    """Say how a reply's model or parameters differ from those of the run's earlier replies."""
    if reply.served_model and record.served_model not in (None, reply.served_model):
        return f"the provider answered as {record.served_model} and now as {reply.served_model}"
    if record.sent is not None and (changed := record.sent.keys() ^ reply.sent.keys()):
        return f"the provider has changed whether it takes {', '.join(sorted(changed))}"
    return None


def check_reasoning_budget(replies: Iterable[Line], planned: int, settings: Settings) -> None:
    """Stop if reasoning crowded the answer out of most of the first replies."""
    first = list(islice(replies, MOST_JUDGED))
    starved = [
        line
        for line in first
        if line["finish_reason"] == "length"
        and (line["status"] == "empty" or (line["reasoning"] and not settings.reasoning_tokens))
    ]
    if len(starved) > max(len(first), min(planned, FEWEST_JUDGED), 2) / 2:
        raise PlumError(
            f"reasoning used up the limit of {settings.token_limit} tokens in {len(starved)} of "
            f"the first {len(first)} replies, leaving no room to answer. Start again with another "
            f"--out and --reasoning-tokens {max(8192, 2 * settings.reasoning_tokens)}, or turn "
            "reasoning down with --extra-body"
        )


def answers_past_limit(answers: Iterable[Line], settings: Settings) -> int:
    """Count the answers that ran on into the budget for reasoning."""
    if not settings.reasoning_tokens:
        return 0
    return sum(_answer_tokens(line) > settings.max_tokens for line in answers)


def _answer_tokens(line: Line) -> int:
    """Count a reply's tokens apart from reasoning; 0 where that cannot be told."""
    reasoning = line.get("reasoning_tokens") or 0
    if line.get("reasoning") and not reasoning:
        return 0
    return (line.get("output_tokens") or 0) - reasoning
