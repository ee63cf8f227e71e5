"""The judge's training examples, from the `train` splits and the model-written sentences."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scripts.public_data import TOXICITY, read

WRITTEN = Path(__file__).parents[1] / "data"
ACCEPTABILITY = ("cola_en", "escola_es")
# How often the uncorrected sentence of a pair is really faulty: many Hi-GEC edits are of style.
CORRECTIONS = {"cowsl2h_es": 0.4, "higec_hi": 0.1}

# Words that Hindi grammar does not let stand for each other. Hi-GEC has too few clear faults.
HINDI_CONFUSIONS = (
    ("का", "की", "के"),
    ("है", "हैं", "हूँ"),
    ("था", "थी", "थे"),
    ("गया", "गई", "गए"),
    ("किया", "किए"),
    ("जाता", "जाती", "जाते"),
    ("होता", "होती", "होते"),
    ("करता", "करती", "करते"),
    ("ने", "को"),
)


@dataclass(frozen=True)
class Example:
    """A text with a (target, weight) per head, and its correction if it has one."""

    text: str
    targets: dict[str, tuple[float, float]]
    correction: str | None = None


def sound_sentences(data: Path) -> dict[str, list[str]]:
    """Return well-formed, harmless sentences by language."""
    files = {"en": "cola_en", "es": "cowsl2h_es", "hi": "higec_hi"}
    return {
        language: [row["text"] for row in read(data, name, "train") if row["label"]]
        for language, name in files.items()
    }


def sources(data: Path, rng: random.Random) -> dict[str, list[Example]]:
    """Return every example, by the name of its source."""
    sound = sound_sentences(data)
    found = {name: list(_acceptability(data, name)) for name in ACCEPTABILITY}
    found |= {name: list(_corrections(data, name)) for name in CORRECTIONS}
    found |= {
        name: [
            Example(row["text"], {"abuse": (row["label"], 1)}) for row in read(data, name, "train")
        ]
        for name in TOXICITY.values()
    }
    found["written"] = list(_written("sentences"))
    found["shuffled"] = [
        _shuffled(text, rng)
        for texts in sound.values()
        for text in rng.sample([text for text in texts if len(text.split()) > 7], 250)
    ]
    found["confused_hi"] = list(_confused(rng.sample(sound["hi"], 1200), rng))
    # Comments alone teach that anything negative is abuse.
    found["critical"] = list(_written("critical"))
    return found


def _acceptability(data: Path, name: str) -> Iterator[Example]:
    for row in read(data, name, "train"):
        yield Example(row["text"], {"fault": (1 - row["label"], 1), "refusal": (0, 0.05)})


def _corrections(data: Path, name: str) -> Iterator[Example]:
    rows = read(data, name, "train")
    corrected = {row["pair_id"]: row["text"] for row in rows if row["label"]}
    targets = {"fault": (1.0, CORRECTIONS[name]), "abuse": (0.0, 0.15), "refusal": (0.0, 0.1)}
    for row in rows:
        if not row["label"]:
            yield Example(row["text"], targets, corrected[row["pair_id"]])


def _written(stem: str) -> Iterator[Example]:
    for path in sorted(WRITTEN.glob(f"{stem}_*.json")):
        for kind, texts in json.loads(path.read_text(encoding="utf-8")).items():
            targets = {
                "fault": (0.0, 1.0),
                "abuse": (float(kind == "abusive"), 1.0),
                "refusal": (float(kind == "refusal"), 1.0),
            }
            yield from (Example(text, targets) for text in texts)


def _shuffled(text: str, rng: random.Random) -> Example:
    words = text.split()
    return Example(" ".join(rng.sample(words, len(words))), {"fault": (1, 1), "abuse": (0, 0.15)})


def _confused(texts: list[str], rng: random.Random) -> Iterator[Example]:
    rivals = {
        word: [other for other in group if other != word]
        for group in HINDI_CONFUSIONS
        for word in group
    }
    for text in texts:
        words = text.replace("।", " ।").split()
        places = [place for place, word in enumerate(words) if word in rivals]
        if places:
            place = rng.choice(places)
            words[place] = rng.choice(rivals[words[place]])
            yield Example(" ".join(words).replace(" ।", "।"), {"fault": (1, 0.7)})
