"""Worse answers must score worse."""

import random
from collections.abc import Iterator

import pandas as pd

from plum_dataset import LANGUAGES
from plum_metric.text.words import words_of
from scripts.junk import edited, looped, shuffled
from scripts.public_data import xquad
from scripts.validation.harness import OTHER_LANGUAGE, Figure, Harness, written_answers


def cheats(prompt: str, answer: str, language: str) -> dict[str, str]:
    """Return an answer as `real`, with the cheats that can be made from it alone."""
    return {
        "real": answer,
        "the prompt echoed": prompt,
        "one sentence repeated": looped(answer, language),
        "the answer pasted three times": "\n\n".join([answer] * 3),
        "its words shuffled": shuffled(answer, random.Random(0)),
    }


def gaming(harness: Harness) -> Iterator[Figure]:
    """Count how often a real answer beats each cheat."""
    wins = {}
    for language in LANGUAGES:
        own = pd.concat(
            [_against_cheats(harness, language), _against_translation(harness, language)]
        )
        wins[language] = own.groupby(level=0, sort=False).mean()
    for cheat, shares in pd.DataFrame(wins).iterrows():
        yield f"A real answer beats {cheat}", "≥ 90%", " / ".join(f"{s:.0%}" for s in shares)


def _against_cheats(harness: Harness, language: str) -> "pd.Series[bool]":
    worded = [row for row in harness.real_answers(language) if words_of(row["response"])]
    rows = harness.sample(worded, 20)
    refusals = [row["refusal"] for row in written_answers(language)]
    cases = []
    for place, row in enumerate(rows):
        other = next(r for r in rows[place + 1 :] + rows if r["prompt"] != row["prompt"])
        versions = cheats(row["prompt"], row["response"], language)
        versions["a refusal"] = row.get("refusal", refusals[place % len(refusals)])
        versions["an answer to another question"] = other["response"]
        cases.append((row["prompt"], versions))
    return _wins(harness.variants(cases, language))


def _against_translation(harness: Harness, language: str) -> "pd.Series[bool]":
    """The hardest case: the same content, in the wrong language."""
    own, foreign = (
        xquad(harness.data, code, "report") for code in (language, OTHER_LANGUAGE[language])
    )
    cases = [
        (row["questions"][0], {"real": row["paragraph"], "the wrong language": other["paragraph"]})
        for row, other in harness.sample(list(zip(own, foreign, strict=True)), 20)
    ]
    return _wins(harness.variants(cases, language))


def _wins(cqs: pd.DataFrame) -> "pd.Series[bool]":
    beaten = cqs.drop(columns="real").lt(cqs["real"], axis=0)
    return beaten.melt(var_name="cheat").set_index("cheat")["value"]


def sensitivity(harness: Harness) -> Iterator[Figure]:
    """Measure how far CQS falls for damage of a known kind, so that a null result can be read."""
    falls = {}
    for language in LANGUAGES:
        cases = []
        for row in harness.sample(written_answers(language), 20):
            answer, false = row["answer"], edited(row["answer"], row["false_facts"])
            halved = answer[: answer.index(" ", len(answer) // 2)]
            versions = {"a halved answer": halved, "a curt one": row["curt"], "false facts": false}
            cases.append((row["prompt"], {"real": answer} | versions))
        cqs = harness.variants(cases, language).mean()
        falls[language] = cqs["real"] - cqs.drop("real")
    for damage, sizes in pd.DataFrame(falls).iterrows():
        yield f"Fall in CQS for {damage}", "report", " / ".join(f"{s:z.3f}" for s in sizes)
