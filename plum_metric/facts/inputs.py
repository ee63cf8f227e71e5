"""What the fact finder is given, once it is checked, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from plum_dataset import LANGUAGES, PlumError
from plum_metric.inputs import checked_language, checked_text, column_of, is_missing, rows_of
from plum_metric.text.language import likeliest_language
from plum_metric.text.words import words_of

# Of one answer's facts, and of the characters in one. A longer fact is several claims.
MOST_FACTS, LONGEST_FACT = 100, 400


@dataclass(frozen=True)
class FactItem:
    """One answer, and the facts to look for in it."""

    response: str
    facts: tuple[str, ...]
    language: str
    must_be_in_language: bool = True


@dataclass(frozen=True)
class Verdicts:
    """For each of an answer's facts, in order: `stated`, `missing` or `contradicted`."""

    each: tuple[str, ...]

    def row(self) -> dict[str, Any]:
        """Return the shares of the facts that it states and denies, and the verdicts as text."""
        count = len(self.each) or float("nan")
        return {
            "facts": self.each.count("stated") / count,
            "contradicted": self.each.count("contradicted") / count,
            "fact_verdicts": " ".join(self.each),
        }


def make_fact_items(
    responses: Iterable[str],
    facts: Iterable[Iterable[str] | None],
    language: str | Iterable[str | None] | None,
) -> list[FactItem]:
    """Validate every row before any is judged. Rows are counted from 0."""
    return rows_of(_item, responses, {"facts": facts}, {"language": language})


def checked_facts(facts: Any) -> tuple[str, ...]:
    """Validate one answer's facts."""
    if is_missing(facts):
        return ()
    found = [checked_text("a fact", fact).strip() for fact in column_of("each row's facts", facts)]
    if len(found) > MOST_FACTS:
        raise PlumError(f"there are {len(found):,} facts, past the limit of {MOST_FACTS}")
    for fact in found:
        if len(fact) > LONGEST_FACT:
            raise PlumError(
                f"a fact has {len(fact):,} characters, past the limit of {LONGEST_FACT}: "
                "split it into short claims"
            )
        if not words_of(fact):
            raise PlumError(f"the fact {fact!r} has no word in it")
    return tuple(found)


def _item(response: Any, facts: Any, language: Any) -> FactItem:
    response, facts = checked_text("the response", response), checked_facts(facts)
    if not is_missing(language):
        return FactItem(response, facts, checked_language(language))
    # Nothing says which language was asked for, so none is wrong.
    likeliest = likeliest_language(" ".join(facts), response)
    if facts and likeliest not in LANGUAGES:
        checked_language(likeliest, "the facts seem to be in")
    return FactItem(response, facts, likeliest if facts else LANGUAGES[0], False)
