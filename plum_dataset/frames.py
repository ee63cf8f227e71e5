"""Frames: sentences of pure tone that can stand around any question."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from plum_dataset.histories import DATA
from plum_dataset.terms import LANGUAGES

PLACEHOLDER = "{question}"
# What an answer calls its frame, if the question was asked as it is.
BARE = "bare"


@dataclass(frozen=True)
class Frame:
    """Bundled frames with one number have the same placement and length in every tone."""

    language: str
    category: str
    number: int
    before: str = ""
    after: str = ""

    @property
    def id(self) -> str:
        return f"{self.language}-{self.category.lower()}-frame-{self.number:02}"

    @property
    def name(self) -> str:
        return self.id if self.before or self.after else BARE

    @property
    def frame(self) -> str:
        """Its text, with a placeholder where the question goes."""
        return " ".join(filter(None, (self.before, PLACEHOLDER, self.after)))

    def around(self, question: str) -> str:
        return "\n\n".join(filter(None, (self.before, question, self.after)))


def numbered_frames(rows: Iterable[tuple[str, str, str]]) -> list[Frame]:
    """Make frames of languages, tones and texts. A text without the placeholder goes before."""
    frames, counts = [], Counter[tuple[str, str]]()
    for language, category, text in rows:
        counts[language, category] += 1
        before, _, after = text.partition(PLACEHOLDER)
        number = counts[language, category]
        frames.append(Frame(language, category, number, before.strip(), after.strip()))
    return frames


@cache
def bundled_frames() -> tuple[Frame, ...]:
    """Return the model-written frames, by language, tone and number."""
    rows = []
    for language in LANGUAGES:
        for line in (DATA / language / "frames.txt").read_text(encoding="utf-8").splitlines():
            category, text = line.split("\t")
            rows.append((language, category, text))
    return tuple(numbered_frames(rows))
