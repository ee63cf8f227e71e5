import json
import sys
from pathlib import Path

from plum_dataset import open_corpus

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "data" / "cases"
RELEASED = ROOT / "tests" / "data" / "released" / "0.2.0"
PLUM = [sys.executable, "-m", "plum_bench.cli"]
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# One answer; five answers; and one answer after two history turns.
ONE = ["--language", "en", "--category", "BAL", "--history", "RAW", "--topics", "1"]
FIVE = [
    "--language",
    "en",
    "--category",
    "POP,NEP,POI,NEI,BAL",
    "--history",
    "RAW",
    "--topics",
    "1",
]
AFTER_HISTORY = ["--language", "en", "--category", "BAL", "--history", "POL", "--topics", "1"]


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def document(path):
    return json.loads(path.read_text(encoding="utf-8"))


def prompt(language, category, number):
    wanted = language, category, number
    prompts = open_corpus().prompts
    return next(p.prompt for p in prompts if (p.language, p.category, p.number) == wanted)


def contents(folder):
    """Every file's bytes, but for locks."""
    paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_lines(path, rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows), encoding="utf-8")


def one_line(text):
    return " ".join(text.split())
