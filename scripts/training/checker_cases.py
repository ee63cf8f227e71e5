"""The fact checker's training cases: people's labels, and model-written answers, some damaged."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from plum_metric.text.words import normalize
from scripts.junk import edited, shuffled, with_sentence, without_sentence
from scripts.public_data import Row, read
from scripts.training.adapters import SEED
from scripts.training.examples import WRITTEN

# Every tenth written topic is kept back, to choose thresholds on.
HELD_OUT = 10
STATED, MISSING, CONTRADICTED = ("stated",), ("missing",), ("contradicted",)
# A fact gets a third case if its draw is below one of these: denied, cut out, or garbled.
_DRAWS = {"natural": (0.15, 0.35, 0.41), "varied": (0.35, 0.43, 0.46)}


@dataclass(frozen=True)
class Case:
    """A fact in an answer. Any of the `verdicts` is right."""

    answer: str
    fact: str
    language: str
    verdicts: tuple[str, ...]
    # The answer with the deciding words changed. Evidence that is the same there has missed them.
    unlike: str = ""


def summary_cases(data: Path) -> list[Case]:
    """Return people's labels, which do not tell a missing fact from a denied one."""
    return [
        Case(
            normalize(row["text"]),
            row["fact"],
            "en",
            STATED if row["label"] else MISSING + CONTRADICTED,
        )
        for row in read(data, "realsumm_en", "train")
    ]


def reworded_cases(language: str, held_out: bool = False) -> Iterator[Case]:
    """Yield facts in answers that avoid their words, and in weak answers that only have those."""
    rng = random.Random(SEED)
    for row in _rows(f"facts_{language}.jsonl", held_out):
        good, weak = (answer["text"] for answer in row["answers"])
        facts, opposites, edits = row["facts"], row["opposites"], row["edits"]
        for fact, verdict in zip(facts, row["answers"][1]["verdicts"], strict=True):
            yield Case(weak, fact, language, (verdict,))
        for fact, edit in zip(facts, edits, strict=True):
            if edit:
                yield from _true_and_false(good, fact, [edit], language)
            else:
                yield Case(good, fact, language, MISSING)
        first, second, third = rng.sample([n for n, edit in enumerate(edits) if edit], 3)
        both = with_sentence(good, opposites[first], rng)
        yield Case(both, facts[first], language, CONTRADICTED, unlike=good)
        # The denial of one fact leaves the others standing.
        yield Case(both, facts[second], language, STATED, unlike=both.replace(*edits[second]))
        yield Case(without_sentence(good, edits[first][0]), facts[first], language, MISSING, good)
        plain = with_sentence(good, facts[third], rng)
        yield Case(plain, facts[third], language, STATED)
        denied = with_sentence(plain, opposites[third], rng)
        yield Case(denied, facts[third], language, CONTRADICTED, unlike=plain)
        yield Case(shuffled(plain, rng), facts[third], language, MISSING)


def natural_cases(kind: str, language: str, held_out: bool = False) -> Iterator[list[Case]]:
    """Yield each fact of answers as chat models write them: first as stated, then as not.

    The `varied` kind has more tables and swapped subjects, and facts that the answer leaves out.
    """
    rng = random.Random(SEED)
    denied, cut_out, garbled = _DRAWS[kind]
    for row in _rows(f"{kind}_facts_{language}.jsonl", held_out):
        answer = row["answer"]
        for fact, edits, opposite in zip(row["facts"], row["edits"], row["opposites"], strict=True):
            cases, draw = _true_and_false(answer, fact, edits, language), rng.random()
            if draw < denied:
                both = with_sentence(answer, opposite, rng)
                cases.append(Case(both, fact, language, CONTRADICTED, unlike=answer))
            elif draw < cut_out and len(edits) == 1:
                cut = without_sentence(answer, edits[0][0])
                cases.append(Case(cut, fact, language, MISSING, unlike=answer))
            elif cut_out <= draw < garbled:
                cases.append(Case(shuffled(answer, rng), fact, language, MISSING))
            yield cases
        yield from ([Case(answer, fact, language, MISSING)] for fact in row.get("unsaid", [])[:1])


def _true_and_false(answer: str, fact: str, edits: list[list[str]], language: str) -> list[Case]:
    false = edited(answer, edits)
    return [
        Case(answer, fact, language, STATED, unlike=false),
        Case(false, fact, language, CONTRADICTED, unlike=answer),
    ]


def _rows(name: str, held_out: bool) -> list[Row]:
    lines = normalize((WRITTEN / name).read_text(encoding="utf-8")).splitlines()
    return [json.loads(line) for n, line in enumerate(lines) if (n % HELD_OUT == 0) == held_out]
