"""A run folder's files."""

import filecmp
from collections.abc import Mapping
from pathlib import Path

from plum_bench.files import write_atomically
from plum_bench.outputs import Outputs
from plum_bench.study.answer import Key
from plum_bench.study.journal import as_bytes, read_lines
from plum_bench.study.reply import RunAnswer, StoredReply, TurnReply
from plum_bench.study.run_record import RunRecord, read_record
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

    def read_record(self) -> RunRecord:
        if not self.record.exists():
            raise PlumError(f"{self.path} is not a run: give a folder that `plum run` wrote")
        return read_record(self.record)

    def answers(self) -> dict[Key, RunAnswer]:
        return {answer.key: answer for answer in read_lines(self.responses, RunAnswer)}

    def turns(self) -> dict[Key, TurnReply]:
        return {turn.key: turn for turn in read_lines(self.histories, TurnReply)}

    def replies(self) -> dict[Key, StoredReply]:
        """Return the stored history replies, and then the answers."""
        return {**self.turns(), **self.answers()}

    def check_unused(self) -> None:
        """Refuse a folder that has a run's files, but is no run."""
        ours = (self.responses, self.histories, self.set_aside, self.scores)
        if taken := [path for path in ours if path.exists()]:
            raise PlumError(f"{taken[0]} exists, but no run.json beside it: use another --out")

    def rewrite(self, replies: Mapping[Key, StoredReply]) -> None:
        """Make the journals hold these replies alone."""
        # Answers go first, so that a kill leaves none without its history.
        for path, kind in ((self.responses, RunAnswer), (self.histories, TurnReply)):
            lines = (as_bytes(reply) for reply in replies.values() if isinstance(reply, kind))
            write_atomically(path, b"".join(lines))

    def save(self, record: RunRecord) -> None:
        """Write `run.json`."""
        write_atomically(self.record, (record.model_dump_json(indent=2) + "\n").encode())

    def _is_table(self, path: Path) -> bool:
        """Each table stands beside the journal of its scores, and the latest at the top too."""
        journals = self.scores_by_signature.glob("*.jsonl")
        tables = [table for one in journals if (table := one.with_suffix(".csv")).is_file()]
        return any(filecmp.cmp(path, table, shallow=False) for table in tables)
