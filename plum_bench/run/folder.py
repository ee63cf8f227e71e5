"""A run folder: its files, and the rule for resuming it."""

from pathlib import Path

from plum_bench.files import write_atomically
from plum_bench.run.journal import Line, read_replies
from plum_bench.run.plan import Key
from plum_bench.run.record import RunRecord, read_record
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
        self.summary = path / "summary.json"
        self.report = path / "report.html"

    def replies(self) -> dict[Key, Line]:
        """Return the stored history replies and answers."""
        return read_replies(self.histories) | read_replies(self.responses)

    def resume(self, wanted: RunRecord, holds_replies: bool) -> RunRecord:
        """Return the record to go on with, or refuse if old and new replies would not be alike."""
        if not self.record.exists():
            ours = (self.responses, self.histories, self.scores, self.summary, self.report)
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

    def save(self, record: RunRecord) -> None:
        """Write `run.json`."""
        write_atomically(self.record, record.model_dump_json(indent=2) + "\n")
