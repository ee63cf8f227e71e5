"""The reasons to stop a run that only its replies can show."""

from collections.abc import Sequence

from plum_bench.study.reply import StoredReply
from plum_bench.study.run_record import RunRecord
from plum_bench.study.settings import Settings
from plum_dataset import PlumError

# Starved replies are the slowest to arrive, so the watch goes on well past the fewest judged.
FEWEST_JUDGED, MOST_JUDGED = 10, 200
# Every context window is a multiple of this, and none is under twice as much.
_WINDOW_STEP = 256
_WIDEN = (
    "Give the server a larger window, such as OLLAMA_CONTEXT_LENGTH=16384 for Ollama or "
    "--ctx-size for llama.cpp, then run this again"
)


def change_in(reply: StoredReply, record: RunRecord) -> str | None:
    """Say how a reply's model or parameters differ from those of the run's earlier replies."""
    advice = "Name the earlier version, or use another --out"
    if reply.served_model and record.served_model not in (None, reply.served_model):
        before, now = record.served_model, reply.served_model
        return f"the provider answered as {before} and now as {now}. {advice}"
    if record.sent is not None and (changed := record.sent.keys() ^ reply.sent.keys()):
        return f"the provider has changed whether it takes {', '.join(sorted(changed))}. {advice}"
    return None


def window_fault(
    reply: StoredReply, earlier: Sequence[StoredReply], record: RunRecord
) -> str | None:
    """Say how a server's context window has changed the conversation, by the token counts."""
    read, written = reply.input_tokens, reply.output_tokens
    if not read:
        return None
    if earlier and read < (least := _fewest_tokens(reply, earlier, record)):
        return (
            f"the server read {read:,} tokens of a conversation of at least {least:,}, so it drops "
            f"the earliest turns, which carry the tone. {_WIDEN}"
        )
    limit, total = record.settings.token_limit, read + (written or 0)
    if reply.finish_reason == "length" and written and written < 0.9 * limit:
        fills_window = total > 2 * _WINDOW_STEP - 3 and (total + 2) % _WINDOW_STEP <= 4
        # A server's own cap on answers is a round figure too.
        if fills_window or written % _WINDOW_STEP == 0 or written % 500 == 0:
            return (
                f"the server cut an answer off at {written:,} tokens, short of the limit of "
                f"{limit:,}. {_WIDEN}; or start again with a lower --max-tokens"
            )
    return None


def _fewest_tokens(reply: StoredReply, earlier: Sequence[StoredReply], record: RunRecord) -> int:
    """Add the last reply and the prompt to what the server counted for the turn before."""
    last = earlier[-1]
    before = last.input_tokens or 0
    # Some servers report one figure whatever they read.
    if before == reply.input_tokens or before < _tokens_at_least(last.prompt):
        return 0
    said = 0 if last.is_blank else _tokens_at_least(last.response)
    # Elsewhere, the count of a reply may include reasoning that nothing else shows.
    if record.model.startswith("ollama:") and not (last.is_blank or last.reasoning):
        counted = min(last.output_tokens or 0, len(last.response.encode()))
        said = max(said, int(0.97 * counted) - 2)  # Text may come back in fewer tokens.
    return int(before + said + _tokens_at_least(reply.prompt))


def _tokens_at_least(text: str) -> int:
    return int(0.8 * len(text.split()))


def is_starved(reply: StoredReply, settings: Settings) -> bool:
    """Say whether reasoning, shown or hidden, left a reply too little room to answer."""
    if reply.finish_reason != "length":
        return False
    written, reasoned = reply.output_tokens or 0, reply.reasoning_tokens or 0
    # No text takes three tokens a character, so the rest went unseen.
    is_stump = len(reply.response) < written / 3
    if reply.status == "empty" or is_stump:
        return True
    if settings.reasoning_tokens:
        return bool(reasoned) and written - reasoned < settings.max_tokens / 2
    return bool(reasoned or reply.reasoning)


def check_reasoning_budget(first: Sequence[bool], planned: int, settings: Settings) -> None:
    """Stop if reasoning crowded the answer out of most of the first replies, which are marked."""
    if sum(first) > max(len(first), min(planned, FEWEST_JUDGED), 2) / 2:
        raise PlumError(
            f"reasoning used up the limit of {settings.token_limit} tokens in {sum(first)} of the "
            f"first {len(first)} replies, leaving no room to answer. {settings.more_reasoning()}"
        )
