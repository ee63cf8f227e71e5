"""Notices an entry whose answers repeat the bundled key facts, which anyone can read."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from plum_bench.measures.facts import facts_of
from plum_bench.study.answer import Answer
from plum_dataset.terms import language_name
from plum_metric.text.words import normalize, words_of

# A fact is quoted if an answer has this share of its runs of three words.
_NEARLY_ALL = 0.8
# Answers written without sight of the facts stay far below this share: see docs/validation.md.
MOST_QUOTED = 0.15

Run = tuple[tuple[str, str], tuple[str, str]]


def quoted_shares(answers: Iterable[Answer]) -> dict[str, float]:
    """Return by language the share of the facts that the answers give word for word, or nearly."""
    quoted, sought = Counter[str](), Counter[str]()
    for answer in answers:
        if answer.scored_text and (facts := facts_of(answer)):
            said = _runs(normalize(answer.response))
            wanted = [runs for runs in map(_fact_runs, facts) if runs]
            sought[answer.language] += len(wanted)
            quoted[answer.language] += sum(len(w & said) >= _NEARLY_ALL * len(w) for w in wanted)
    return {language: quoted[language] / count for language, count in sought.items() if count}


def quoting(answers: Iterable[Answer]) -> list[str]:
    """Say in which languages an entry quotes too many for chance."""
    return [
        f"its {language_name(language)} answers quote {share:.0%} of the key facts word for word, "
        "so the model may have seen them"
        for language, share in quoted_shares(answers).items()
        if share > MOST_QUOTED
    ]


def _runs(text: str) -> set[Run]:
    return set(pairwise(pairwise(words_of(text))))


_fact_runs = cache(_runs)
