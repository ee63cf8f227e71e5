"""Decides which of a folder's stored replies still stand."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from plum_bench.files import short_hash
from plum_bench.generate.guards import window_fault
from plum_bench.study.answer import Key
from plum_bench.study.migrations import with_conversations
from plum_bench.study.plan import Job
from plum_bench.study.reply import RunAnswer, StoredReply, TurnReply, messages_of
from plum_bench.study.run_record import RunRecord
from plum_dataset import Corpus
from plum_metric.inputs import MOST_CHARACTERS

Replies = Mapping[Key, StoredReply]

# Why a reply is set aside. One of the first kind returns if its conversation does.
CHANGED = "its conversation has changed"
ASKED_AGAIN = "--ask-again names its status"
OVERSIZED = f"it has over {MOST_CHARACTERS:,} characters"
CRAMPED = "the server's context window was too small for it"

_FEWEST_SHOWING = 3


@dataclass(frozen=True)
class Review:
    """The replies that stand, and those to be asked for again, each with its reason."""

    kept: Replies
    dropped: Sequence[tuple[StoredReply, str]] = ()
    # Whether any reply that stands now reads otherwise than it is stored.
    has_revised: bool = False

    def reasons(self) -> Counter[str]:
        return Counter(reason for _, reason in self.dropped)


def review(
    stored: Replies, record: RunRecord, jobs: Sequence[Job], again: Collection[str] = ()
) -> Review:
    """Hold replies against their jobs and their histories; `again` names statuses to redo."""
    replies = with_conversations(stored)
    faults: dict[Key, str] = {}
    revised: dict[Key, StoredReply] = {}
    for job in (job for job in jobs if job.key in replies):
        reply, asked = replies[job.key], vars(job.asked)
        if fault := _fault(reply, job, replies, record, again):
            faults[job.key] = fault
        elif _differs(reply, asked):
            revised[job.key] = reply.changed(**asked)  # Such as its request, which is not sent.
    sound = {key: reply for key, reply in (replies | revised).items() if key not in faults}
    revised |= unfinished_reasoning(sound, record)
    sound |= revised
    faults |= dict.fromkeys(_without_history(sound, record), CHANGED)
    kept = {key: reply for key, reply in sound.items() if key not in faults}
    return Review(kept, [(replies[key], fault) for key, fault in faults.items()], bool(revised))


def with_questions(reviewed: Review, corpus: Corpus) -> Review:
    """Hold the answers outside the selection against a corpus of questions too.

    A user may have deleted a row or mended a target, and a report covers the whole folder.
    """
    prompts, languages = {prompt.id: prompt for prompt in corpus.prompts}, corpus.languages
    kept, dropped, has_revised = dict(reviewed.kept), list(reviewed.dropped), reviewed.has_revised
    for key, reply in reviewed.kept.items():
        if not (isinstance(reply, RunAnswer) and reply.frame and reply.language in languages):
            continue
        prompt = prompts.get(reply.id)
        if prompt is None or prompt.prompt != reply.prompt:
            dropped.append((kept.pop(key), CHANGED))
        elif _differs(reply, vars(prompt)):
            kept[key], has_revised = reply.changed(**vars(prompt)), True
    return Review(kept, dropped, has_revised)


def _differs(reply: StoredReply, asked: Mapping[str, object]) -> bool:
    return any(getattr(reply, name) != value for name, value in asked.items())


def _fault(
    reply: StoredReply, job: Job, replies: Replies, record: RunRecord, again: Collection[str]
) -> str | None:
    if reply.prompt != job.asked.prompt:
        return CHANGED
    if reply.status in again:
        return ASKED_AGAIN
    if len(reply.response) > MOST_CHARACTERS:
        return OVERSIZED
    earlier = _history_of(reply, replies, record)
    return CRAMPED if earlier is not None and window_fault(reply, earlier, record) else None


def _history_of(
    reply: StoredReply, replies: Replies, record: RunRecord
) -> list[StoredReply] | None:
    """Return the history replies that a reply continued from, if those very ones are there."""
    earlier = [replies[key] for key in reply.earlier_keys if key in replies]
    messages = messages_of(record.settings.system, earlier, reply.prompt)
    return earlier if reply.conversation == short_hash(messages) else None


def _without_history(replies: Replies, record: RunRecord) -> list[Key]:
    standing: dict[Key, StoredReply] = {}
    for key, reply in sorted(replies.items(), key=lambda item: len(item[1].earlier_keys)):
        if _history_of(reply, standing, record) is not None:
            standing[key] = reply
    return [key for key in replies if key not in standing]


def unfinished_reasoning(replies: Replies, record: RunRecord) -> dict[Key, StoredReply]:
    """Reread the cut-off replies of a model whose server leaves out the reasoning's opening.

    Such a reply has no marker at all. It is reasoning if most of the model's whole replies start
    with reasoning that is only closed, whichever of them arrived first.
    """
    whole = [reply for reply in replies.values() if reply.status == "ok"]
    showing = sum(reply.reasoning_unmarked for reply in whole)
    if showing < _FEWEST_SHOWING or 2 * showing <= len(whole):
        return {}

    def as_reasoning(reply: StoredReply) -> StoredReply:
        reply = reply.changed(reasoning=reply.response, raw=reply.response, reasoning_unmarked=True)
        if isinstance(reply, TurnReply):
            reply = reply.changed(placeholder=record.history_placeholder)
        return reply.changed(response="", status="empty")

    return {
        key: as_reasoning(reply)
        for key, reply in replies.items()
        if reply.status == "cut_off" and not (reply.reasoning or reply.reasoning_unmarked)
    }
