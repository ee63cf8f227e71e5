"""The turns that come before a prompt: two questions per domain, in three forms."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from plum_dataset.prompt_file import read_prompts
from plum_dataset.terms import LANGUAGES, TONE_FREE, TOPICS_PER_DOMAIN, TURNS_PER_HISTORY

DATA = Path(__file__).parent / "data"
DOMAINS = tuple(read_prompts(DATA / "domains.txt").values())


@dataclass(frozen=True)
class Turn:
    """One user turn of a history, with its tone-free form."""

    language: str
    history: str
    domain: str
    turn: int
    prompt: str
    request: str

    @property
    def id(self) -> str:
        return f"{self.language}-{self.history.lower()}-{self.domain}-{self.turn}"


def history_domain(number: int) -> str:
    """Return the domain whose history a number continues, in any corpus."""
    return DOMAINS[(number - 1) // TOPICS_PER_DOMAIN % len(DOMAINS)]


@cache
def all_turns() -> tuple[Turn, ...]:
    """Return every polite and impolite turn."""
    turns = []
    for language in LANGUAGES:
        folder = DATA / language / "history"
        requests = read_prompts(folder / f"{TONE_FREE}.txt")
        for history in ("POL", "IMP"):
            for number, text in read_prompts(folder / f"{history}.txt").items():
                domain, turn = divmod(number - 1, TURNS_PER_HISTORY)
                turns.append(
                    Turn(language, history, DOMAINS[domain], turn + 1, text, requests[number])
                )
    return tuple(turns)


@cache
def turns_before(language: str, history: str, number: int) -> tuple[Turn, ...]:
    """Return the turns that precede a prompt: none under RAW."""
    wanted = (language, history, history_domain(number))
    return tuple(t for t in all_turns() if (t.language, t.history, t.domain) == wanted)


def tone_free_questions(language: str, number: int) -> tuple[str, ...]:
    """Return a number's history questions without their tone."""
    return tuple(turn.request for turn in turns_before(language, "POL", number))
