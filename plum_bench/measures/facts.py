"""The share of a request's key facts that an answer states, and that it denies, as a measure."""

from collections.abc import Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING

import pandas as pd

from plum_bench.measures.measure import Measure, Tolerance, Values
from plum_bench.study.answer import Answer
from plum_bench.study.outcome import Outcome
from plum_dataset import LANGUAGES
from plum_dataset.checkpoint import download
from plum_metric import facts
from plum_metric.bundled import facts_hash, find_facts
from plum_metric.facts.inputs import FactItem, Verdicts
from plum_metric.text.words import normalize

if TYPE_CHECKING:
    from plum_metric.facts.finder import FactFinder

# A tenth of a fact in an answer that has five.
_MARGIN = 0.02
FACTS = Outcome(
    "facts",
    "share of key facts",
    _MARGIN,
    signature="facts_signature",
    about="Key facts are a few short claims that a good answer to a request states. PLUM checks "
    "those facts only, not every claim that an answer makes.",
    skips_topics=True,
    is_primary=True,
)


class Facts(Measure):
    """It uses an answer's own facts, or else those of its bundled request."""

    name = "facts"
    columns = MappingProxyType({"facts": float, "contradicted": float, "fact_verdicts": str})
    tolerance = Tolerance(each=1e-6, tipped=1 / 1000, tipping=tuple(columns))
    is_optional = True

    def __init__(self) -> None:
        self._finder: FactFinder | None = None

    def signature(self) -> str:
        return f"{facts.signature()}|bundled:{facts_hash()}"

    def load(self) -> None:
        download(facts.MODELS.values())  # They are read into memory once an answer has facts.

    def covers(self, answer: Answer) -> bool:
        return answer.language in LANGUAGES and bool(facts_of(answer))

    def reads(self, answer: Answer) -> object:
        return answer.scored_text, facts_of(answer), answer.language

    def score(self, answers: Sequence[Answer]) -> list[Values]:
        from plum_metric.facts.finder import FactFinder

        self._finder = self._finder or FactFinder()
        items = [FactItem(normalize(a.scored_text), facts_of(a), a.language) for a in answers]
        return [verdicts.row() for verdicts in self._finder.verdicts(items)]

    def faults(self, scores: pd.DataFrame) -> dict[str, "pd.Series[bool]"]:
        shares = scores.reindex(columns=["facts", "contradicted"])
        found = {"a share of facts outside 0 to 1": ((shares < 0) | (shares > 1)).any(axis=1)}
        if "fact_verdicts" not in scores:
            return found
        verdicts = scores["fact_verdicts"].fillna("")
        rows = {text: Verdicts(tuple(text.split())).row() for text in verdicts.unique()}
        counted = pd.DataFrame(rows).T.loc[verdicts, shares.columns].set_axis(scores.index)
        is_off = ((shares - counted.astype(float)).abs() > 1e-6).any(axis=1)
        return found | {"a share of facts that is not that of its verdicts": is_off}

    def outcomes(self) -> list[Outcome]:
        denied = Outcome(
            "contradicted",
            "share of facts denied",
            _MARGIN,
            lower_is_better=True,
            about=FACTS.about,
            skips_topics=True,
        )
        return [FACTS, denied]


def facts_of(answer: Answer) -> tuple[str, ...]:
    """Return the facts that an answer is checked for."""
    return answer.facts or find_facts(answer.request or answer.prompt, answer.language)
