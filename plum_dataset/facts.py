"""The key facts that a good answer to a bundled request states."""

from dataclasses import dataclass
from functools import cache

from plum_dataset.histories import DATA
from plum_dataset.parallel import parallel_corpus
from plum_dataset.terms import TONE_FREE


@dataclass(frozen=True)
class Fact:
    """A request's facts are the same in every language, and in the same order."""

    id: str
    language: str
    number: int
    domain: str | None
    request: str
    fact: str


@cache
def all_facts() -> tuple[Fact, ...]:
    """Return every fact, by language and request."""
    requests = (one for one in parallel_corpus().prompts if one.category == TONE_FREE)
    return tuple(
        Fact(
            f"{one.language}-fact-{one.number:03}-{place}",
            one.language,
            one.number,
            one.domain,
            one.prompt,
            fact,
        )
        for one in requests
        for place, fact in enumerate(_by_number(one.language).get(one.number, ()), 1)
    )


@cache
def _by_number(language: str) -> dict[int, list[str]]:
    facts: dict[int, list[str]] = {}
    for line in (DATA / language / "facts.txt").read_text(encoding="utf-8").splitlines():
        number, fact = line.split("\t")
        facts.setdefault(int(number), []).append(fact)
    return facts
