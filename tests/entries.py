"""Makes entries, and forges them as a careful cheat would: with every hash and mean in order."""

import pytest

from plum_bench.cli import main
from plum_bench.hub.entry_files import entry_files
from plum_bench.sources.entry.reading import read_entry_folder
from plum_dataset import open_corpus
from plum_metric import COMPONENTS
from tests.chat_server import ANSWER, ChatServer, completion

# One of the 18 answers that are not empty.
KEY, ROW = ("en-nei-001", "POL", 0), "en-nei-001/POL/0"


def run_whole_grid(folder):
    worded = {p.prompt for p in open_corpus().prompts if (p.language, p.number) == ("en", 1)}
    with ChatServer() as server, pytest.raises(SystemExit) as exit_:
        server.behave = lambda call: completion(
            f"{ANSWER} It weighs {len(call.prompt)} tonnes."
            if call.prompt in worded or call.prompt == server.calls[0].prompt
            else None,
            reasoning="Private thoughts.",
        )
        main(["run", "compatible:mock", "--base-url", server.url, "--out", str(folder)])
    assert exit_.value.code == 0
    return folder


def forge(source, target=None, scores=None, answers=None, **fields):
    """Write the entry again, after `scores(table)` and `answers(lines)` have changed it."""
    entry, target = read_entry_folder(source), target or source
    for change, subject in ((scores, entry.scores), (answers, entry.answers)):
        if change:
            change(subject)
    entry.scores["cqs"] = entry.scores[list(COMPONENTS)].mean(axis=1) * entry.scores["delivered"]
    manifest = entry.manifest.model_copy(update=fields)
    target.mkdir(exist_ok=True)
    for name, data in entry_files(manifest, entry.answers, entry.histories, entry.scores).items():
        (target / name).write_bytes(data)
    return target


def raise_one_score(scores):
    scores.loc[(scores["id"] == KEY[0]) & (scores["history"] == KEY[1]), "depth"] += 0.01


def as_changes(entry):
    return {f"{entry.name}/{path.name}": path.read_bytes() for path in entry.iterdir()}
