"""Puts a run's replies into its folder."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

from plum_bench.generate.review import CHANGED, Review
from plum_bench.study.answer import Key
from plum_bench.study.journal import Journal, read_lines
from plum_bench.study.reply import RunAnswer, StoredReply, TurnReply
from plum_bench.study.run_folder import RunFolder
from plum_bench.study.run_record import RunRecord


class Shelf:
    """What a review drops stays until a new reply comes, so that a wrong key changes nothing."""

    def __init__(self, folder: RunFolder, record: RunRecord, reviewed: Review) -> None:
        self._folder, self._record, self._reviewed = folder, record, reviewed
        self._files = ExitStack()
        self._journals: tuple[Journal[TurnReply], Journal[RunAnswer]] | None = None
        self._spare = {one.key: one for one in read_lines(folder.set_aside, StoredReply)}
        self._dropped = [self._marked(one, reason) for one, reason in reviewed.dropped]
        self._spare |= {one.key: one for one in self._dropped}

    def __enter__(self) -> Self:
        if not self._reviewed.dropped:
            self.open()
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def open(self) -> tuple[Journal[TurnReply], Journal[RunAnswer]]:
        """Move what no longer stands out of the journals, once, and return them."""
        if self._journals is None:
            folder, reviewed = self._folder, self._reviewed
            self._append_aside(self._dropped)
            if reviewed.dropped or reviewed.has_revised:
                folder.rewrite(reviewed.kept)
            self._journals = (
                self._files.enter_context(Journal(folder.histories, TurnReply)),
                self._files.enter_context(Journal(folder.responses, RunAnswer)),
            )
        return self._journals

    def store(self, reply: StoredReply) -> None:
        """Add a reply to the run."""
        (histories, responses), record = self.open(), self._record
        if record.sent is None or (reply.served_model and not record.served_model):
            record.served_model = reply.served_model
            record.sent = reply.sent | ({"seed": "per request"} if "seed" in reply.sent else {})
            self._folder.save(record)
        if isinstance(reply, RunAnswer):
            responses.append(reply)
        elif isinstance(reply, TurnReply):
            histories.append(reply)

    def put_aside(self, replies: Iterable[StoredReply], reason: str) -> None:
        """Keep replies that are not to be scored. Nothing that was paid for is deleted."""
        self._append_aside([self._marked(reply, reason) for reply in replies])

    def spare(self, key: Key, conversation: str) -> dict[str, object] | None:
        """Return the fields of a reply to this very conversation that was set aside for another."""
        fields = self._spare[key].model_dump() if key in self._spare else {}
        found = fields.pop("set_aside", None), fields.pop("fingerprint", None)
        fits = found == (CHANGED, self._record.fingerprint())
        return fields if fits and fields["conversation"] == conversation else None

    def _marked(self, reply: StoredReply, reason: str) -> StoredReply:
        return reply.changed(set_aside=reason, fingerprint=self._record.fingerprint())

    def _append_aside(self, replies: list[StoredReply]) -> None:
        if replies:
            with Journal(self._folder.set_aside, StoredReply) as journal:
                journal.append(*replies)
