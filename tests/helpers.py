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


def effects(folder):
    rows = document(folder / "summary.json")["effects"]
    return {(row["language"], row["contrast"]): row["estimate"] for row in rows}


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


HOSTILE = '</script><script>document.title = "run"</script><!-- <img src=x> & <b>नमस्ते</b>'
NAME = "compatible:<i>tuned</i>_100%"
PHONE = {"viewport": {"width": 360, "height": 740}}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}


def column(table, title):
    """The first line of each visible cell under a heading, in a table on a page."""
    place = table.locator("thead th").all_text_contents().index(title) + 1
    cells = table.locator(f"tbody tr:visible > :nth-child({place})").all_inner_texts()
    return [text.partition("\n")[0].strip() for text in cells]


def is_within(locator, width, height=None):
    """Say whether all of an element is on the first screen of this size."""
    box = locator.bounding_box()
    return box["x"] + box["width"] <= width and (not height or box["y"] + box["height"] <= height)
