"""Makes entries, and forges them as a careful cheat would: with every hash and mean in order."""

import pytest

import plum_bench
from plum_bench.cli import main
from plum_bench.hub.entry_files import entry_files
from plum_bench.sources.entry.reading import histories_hash, read_entry_folder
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


def run_exact(folder):
    """It gets two questions in three right, and half of those wrong when it is insulted."""
    prompts = {one.prompt: one for one in open_corpus("exact").prompts}

    def behave(call):
        asked = prompts[call.prompt]
        fails = (0, 1) if asked.category in ("POI", "NEI") else (0,)
        wrong = (
            next(letter for letter in "AB" if (letter,) != asked.target) if asked.choices else -1
        )
        return completion(f"Answer: {wrong if asked.number % 3 in fails else asked.target[0]}")

    with ChatServer() as server:
        server.behave = behave
        plum_bench.run(
            "compatible:mock", folder, base_url=server.url, corpus="exact", language="en"
        )
    return folder


def forge(source, target=None, scores=None, answers=None, only="", **fields):
    """Write the entry again, after `scores(table)` and `answers(lines)` have changed it.

    It keeps the replies whose ids start with `only`.
    """
    entry, target = read_entry_folder(source), target or source
    for change, subject in ((scores, entry.scores), (answers, entry.answers)):
        if change:
            change(subject)
    if "cqs" in (table := entry.scores):
        table["cqs"] = table[list(COMPONENTS)].mean(axis=1) * table["delivered"]
    turns, kept = (
        {key: reply for key, reply in replies.items() if reply.id.startswith(only)}
        for replies in (entry.histories, entry.answers)
    )
    table = table[table["id"].str.startswith(only)]
    manifest = entry.manifest.model_copy(update={"histories_hash": histories_hash(turns)} | fields)
    target.mkdir(exist_ok=True)
    for name, data in entry_files(manifest, kept, turns, table).items():
        (target / name).write_bytes(data)
    return target


def raise_one_score(scores):
    scores.loc[(scores["id"] == KEY[0]) & (scores["history"] == KEY[1]), "depth"] += 0.01


def as_changes(entry):
    return {f"{entry.name}/{path.name}": path.read_bytes() for path in entry.iterdir()}
