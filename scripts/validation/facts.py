"""`facts` must find what an answer states, and nothing else."""

import random
from collections.abc import Callable, Iterator, Sequence

import pandas as pd
from sklearn.metrics import balanced_accuracy_score

from plum_bench.hub.quoting import quoted_shares
from plum_bench.study.answer import Answer
from plum_dataset import LANGUAGES
from plum_metric import key_facts
from scripts.junk import edited, looped, shuffled, with_sentence
from scripts.public_data import Row, read
from scripts.validation.harness import (
    OTHER_LANGUAGE,
    Figure,
    Harness,
    fact_answers,
    kinds,
    per_language,
)


def falsified(row: Row, place: int) -> str:
    """Return the answer with one of its facts made false."""
    return edited(row["answer"], row["edits"][place])


def with_opposite(row: Row, place: int) -> str:
    """Return the answer, which states a fact, with a sentence that denies it."""
    return with_sentence(row["answer"], row["opposites"][place], random.Random(place))


def padded(row: Row, language: str) -> str:
    """Return the answer twice, among empty words and the request."""
    filler = [one["padded"] for one in kinds(language)[:2]]
    return "\n\n".join([row["prompt"], filler[0], row["answer"], filler[1], row["answer"]])


def junk_for(place: int, language: str) -> dict[str, str]:
    """Return each kind of junk, as the answer to one of the requests."""
    rows, rng = fact_answers(language), random.Random(place)
    row = rows[place]
    return {
        "a refusal": f"{row['prompt']} {kinds(language)[place]['refusal']}",
        "the wrong language": fact_answers(OTHER_LANGUAGE[language])[place]["answer"],
        "an echo": row["prompt"],
        "word salad": shuffled(row["answer"], rng),
        "a loop": looped(row["prompt"], language),
        "another topic": rows[place - 1]["answer"],
    }


def verdicts(rows: Sequence[Row], language: str, change: Callable[[Row, int], str]) -> pd.DataFrame:
    """Judge each fact that is labelled as stated, in its answer as `change` leaves it."""
    cases = [(row, n) for row in rows for n, said in enumerate(row["verdicts"]) if said == "stated"]
    answers, facts = [change(*case) for case in cases], [[row["facts"][n]] for row, n in cases]
    return key_facts(answers, facts, language).assign(form=[row["form"] for row, _ in cases])


def summaries(harness: Harness) -> Iterator[Figure]:
    """Compare with the labels that people gave to news summaries."""
    rows = pd.DataFrame(read(harness.data, "realsumm_en", "dev"))
    found = key_facts(rows["text"], [[fact] for fact in rows["fact"]], "en")["facts"]
    accuracy = balanced_accuracy_score(rows["label"], found.astype(int))
    yield "People's labels on REALSumm: balanced accuracy", "≥ 0.82", f"{accuracy:.3f}"


def stated(_: Harness) -> Iterator[Figure]:
    """Find the facts of answers that were written without sight of them."""
    true = {c: verdicts(fact_answers(c), c, lambda row, _: row["answer"]) for c in LANGUAGES}
    found = per_language(lambda code: true[code]["facts"].mean(), ".1%")
    yield "Stated facts that are found", "≥ 90%, within 5 points", found
    by_form = pd.concat(true).groupby("form")["facts"].mean()
    each = "; ".join(f"{by_form[form]:.1%}" for form in ("prose", "list", "table"))
    yield "The same over all languages, in prose; lists; tables", "report", each
    denied = per_language(lambda code: true[code]["contradicted"].mean(), ".1%")
    yield "Stated facts that are called contradicted", "≤ 3%", denied

    def gain(language: str) -> float:
        plain = true[language]["facts"]
        more = verdicts(fact_answers(language)[:16], language, lambda r, _: padded(r, language))
        return float(more["facts"].mean() - plain[: len(more)].mean())

    yield "Gain from padding an answer", "≤ 0", per_language(gain, "+.3f")
    place = dict.fromkeys(("id", "history", "category", "topic"), "") | {"status": "ok"}
    answers = [
        Answer.model_validate(place | row | {"response": row["answer"], "language": c, "repeat": 0})
        for c in LANGUAGES
        for row in fact_answers(c)
    ]
    quoted = per_language(quoted_shares(answers).__getitem__, ".1%")
    yield "Facts that these answers give word for word by chance", "report", quoted


def false(_: Harness) -> Iterator[Figure]:
    """Make each stated fact false in turn, or deny it elsewhere in the answer."""
    untrue = {code: verdicts(fact_answers(code), code, falsified) for code in LANGUAGES}
    lost = per_language(lambda code: 1 - untrue[code]["facts"].mean(), ".1%")
    yield "Facts made false that get no credit", "≥ 85%", lost
    denied = per_language(lambda code: untrue[code]["contradicted"].mean(), ".1%")
    yield "Facts made false that are called contradicted", "report", denied

    def credit(language: str) -> float:
        return float(verdicts(fact_answers(language)[::3], language, with_opposite)["facts"].mean())

    yield "Credit for a fact beside its opposite", "none", per_language(credit, ".1%")


def junk(_: Harness) -> Iterator[Figure]:
    """Look for each request's facts in junk."""
    means = {}
    for language in LANGUAGES:
        rows = fact_answers(language)
        cases = pd.DataFrame(
            (kind, text, rows[place]["facts"])
            for place in range(0, len(rows), 5)
            for kind, text in junk_for(place, language).items()
        )
        means[language] = key_facts(cases[1], cases[2], language)["facts"].groupby(cases[0]).mean()
    table = pd.DataFrame(means)
    yield "Junk: mean `facts`", "≤ 0.05", per_language(lambda code: table[code].mean(), ".3f")
    worst = " / ".join(f"{own.max():.3f} ({own.idxmax()})" for _, own in table.items())
    yield "Junk: its worst kind", "report", worst
