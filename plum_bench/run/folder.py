"""A run folder: its files, and the rule for resuming it."""

import filecmp
from collections.abc import Iterable
from pathlib import Path

from plum_bench.files import write_atomically
from plum_bench.outputs import Outputs
from plum_bench.run.journal import Journal, Line, as_bytes, read_replies
from plum_bench.run.plan import Key
from plum_bench.run.record import RunRecord, read_record
from plum_bench.run.review import Review
from plum_dataset import PlumError


class RunFolder:
    """The paths of one run."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.record = path / "run.json"
        self.responses = path / "responses.jsonl"
        self.histories = path / "histories.jsonl"
        self.set_aside = path / "set_aside.jsonl"
        self.scores = path / "scores.csv"
        self.scores_by_signature = path / "scores"
        self.tables = Outputs(path, "a run's table of scores", self._is_table)

    def replies(self) -> dict[Key, Line]:
        """Return the stored history replies and answers."""
        return read_replies(self.histories) | read_replies(self.responses)

    def resume(self, wanted: RunRecord, holds_replies: bool) -> RunRecord:
        """Return the record to go on with, or refuse if old and new replies would not be alike."""
        if not self.record.exists():
            ours = (self.responses, self.histories, self.set_aside, self.scores)
            if taken := [path for path in ours if path.exists()]:
                raise PlumError(f"{taken[0]} exists, but no run.json beside it: use another --out")
            return wanted
        stored = read_record(self.record)
        if not holds_replies:
            return wanted
        if differences := stored.differences(wanted):
            raise PlumError(
                f"cannot resume {self.path}: {'; '.join(differences)}. "
                "Undo the change, or use another --out"
            )
        return stored

    def apply(self, review: Review, record: RunRecord) -> None:
        """Move what no longer stands out of the journals. Nothing that was paid for is deleted."""
        if review.dropped:
            self.put_aside(review.dropped, record)
        if review.dropped or review.has_reread:
            # Answers go first, so that a kill leaves none without its history.
            for path, is_turn in ((self.responses, False), (self.histories, True)):
                lines = (line for line in review.kept.values() if ("turn" in line) == is_turn)
                write_atomically(path, b"".join(map(as_bytes, lines)))

    def put_aside(self, replies: Iterable[tuple[Line, str]], record: RunRecord) -> None:
        """Keep replies that are not to be scored, each with the reason."""
        with Journal(self.set_aside) as journal:
            for line, reason in replies:
                journal.append(line | {"set_aside": reason, "fingerprint": record.fingerprint()})

    def save(self, record: RunRecord) -> None:
        """Write `run.json`."""
        write_atomically(self.record, (record.model_dump_json(indent=2) + "\n").encode())

    def _is_table(self, path: Path) -> bool:
        """Each table stands beside the journal of its scores, and the latest at the top too."""
        journals = self.scores_by_signature.glob("*.jsonl")
        tables = [table for one in journals if (table := one.with_suffix(".csv")).is_file()]
        return any(filecmp.cmp(path, table, shallow=False) for table in tables)
