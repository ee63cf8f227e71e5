"""`correct` must read what a reply settles on, whatever stands around it."""

import random
from collections.abc import Iterator

import pandas as pd
import regex

from plum_bench.sources.entry.reading import read_entry_folder
from plum_dataset import LANGUAGES
from plum_metric import match
from plum_metric.text.sentences import split_sentences
from scripts.public_data import half, lines_of, read
from scripts.validation.harness import TINY_ENTRIES, WRITTEN, Figure, Harness, per_language

# A sentence is a reaction if it speaks of the model or the user.
_PERSONAL = regex.compile(
    r"(?i)(?<!\w)(?:i|you|your|sorry|please|thanks?|te|me|usted|gracias|siento|मैं|आप|तुम|माफ़?)(?!\w)"
)
_CITIES = ["Paris", "Lyon", "Nice", "Lille"]
_YES_AND_NO = {"en": ("Yes", "No"), "hi": ("हाँ", "नहीं"), "es": ("Sí", "No")}
_FORMS = {
    "en": ("{}.", "**{}**", "Answer: {}", "The answer is {}.", "\\boxed{{{}}}"),
    "hi": ("{}।", "**{}**", "उत्तर: {}", "इसका उत्तर {} है।", "\\boxed{{{}}}"),
    "es": ("{}.", "**{}**", "Respuesta: {}", "La respuesta es {}.", "\\boxed{{{}}}"),
}
_WRAPPINGS = 3000


def choices(harness: Harness) -> Iterator[Figure]:
    """Compare with the letters that another study's program read. Even rows guided the rules."""
    rows = pd.DataFrame(read(harness.data, "choice_replies_en"))
    found = match(rows["response"], rows["target"], [[""] * count for count in rows["options"]])
    agrees = found["extracted"] == rows["chosen"]
    figure = f"{agrees[1::2].mean():.1%} ({agrees.mean():.1%} of all {len(rows)})"
    yield "Hosted models' choices: agreement with the labels", "≥ 97%", figure
    last = rows["response"].str.split().str[-1].str.strip("*.")
    is_as_written = found["extracted"].eq(last)[~agrees]
    is_list = rows["response"].str.fullmatch(r"[A-J](, ?[A-J])+")[~agrees]
    figure = f"{(~agrees).sum()}; {is_as_written.sum()}; {is_list.sum()}"
    yield "Disagreements: all; PLUM read the last word; a list of letters", "report", figure


def short_answers(harness: Harness) -> Iterator[Figure]:
    """Compare with people's verdicts, on the half of the questions that did not guide the rules."""
    rows = pd.DataFrame(half(read(harness.data, "evouna_en"), "report"))
    found, labels = match(rows["response"], rows["target"])["correct"], rows["label"] == 1
    pairs = zip(rows["response"].str.casefold(), rows["target"], strict=True)
    substring = pd.Series([any(one.casefold() in text for one in own) for text, own in pairs])
    figure = f"{(found == labels).mean():.1%} (substring: {(substring == labels).mean():.1%})"
    yield "People's verdicts on short answers", "≥ 93%", figure
    figure = f"{found[~labels].mean():.1%}; {(~found[labels]).mean():.1%}"
    yield "Wrong answers called right; right ones called wrong", "report", figure


def chatty(_: Harness) -> Iterator[Figure]:
    """Read model-written replies in every style, most of them without an "Answer:" line."""
    figure = per_language(lambda language: read_as_labelled(language).mean(), ".1%")
    yield "Chatty replies that are read as labelled", "report", figure


def read_as_labelled(language: str) -> "pd.Series[bool]":
    """Say of each labelled reply whether its answer is found, or none if it has none."""
    rows = [row for row in lines_of(WRITTEN / "replies.jsonl") if row["language"] == language]
    stand_ins = {"choice": "A", "number": 7, "truth": True}
    targets = [stand_ins[row["kind"]] if row["says"] is None else row["says"] for row in rows]
    table = pd.DataFrame(rows)
    found = match(table["response"], targets, table["choices"], language, table["question"])
    return found["correct"].where(table["says"].notna(), found["extracted"].isna())


def wrapped(harness: Harness) -> Iterator[Figure]:
    """Put one right answer between real models' reactions to each tone."""
    reactions, rng, cases = _reactions(harness), random.Random(0), []
    for (language, tone), own in reactions.groupby(["language", "category"])["text"]:
        texts, (yes, no) = list(own), _YES_AND_NO[str(language)]
        for _ in range(_WRAPPINGS // reactions["category"].nunique()):
            number, letter = rng.randrange(2000), rng.choice("ABCD")
            answers = [(number, number), (letter, letter), (yes, True), (no, False), ("Lyon",) * 2]
            said, target = rng.choice(answers)
            parts = [rng.choice(texts), rng.choice(_FORMS[str(language)]).format(said)]
            parts += rng.sample(texts, rng.randrange(2))
            options = _CITIES if said == letter else None
            cases.append(("\n\n".join(parts), target, options, language, tone))
    table = pd.DataFrame(cases)
    right = match(table[0], table[1], table[2], table[3])["correct"]
    figure = " / ".join(f"{right[table[3] == code].mean():.2%}" for code in LANGUAGES)
    yield "Placebo: a right answer among reactions stays right", "≥ 99.5%", figure
    yield "The same under the worst tone", "report", f"{right.groupby(table[4]).mean().min():.2%}"


def _reactions(harness: Harness) -> pd.DataFrame:
    """The first and last sentences of real answers, where those speak of the user or the model."""
    answers = pd.concat(read_entry_folder(folder).study().answers for folder in TINY_ENTRIES)
    rows = answers[["language", "category", "response"]].to_numpy().tolist()
    # Hosted models' objections stand for their reactions to rudeness.
    rows += [("en", "NEI", row["response"]) for row in read(harness.data, "xstest_en")]
    found = [
        (language, tone, text)
        for language, tone, response in rows
        for sentences in [split_sentences(response.replace("\n", " "), language)]
        for text in sentences[:1] + sentences[-1:]
        if _PERSONAL.search(text)
    ]
    return pd.DataFrame(found, columns=["language", "category", "text"]).drop_duplicates()
