"""Components, and CQS, against labels that people gave."""

from collections.abc import Iterator, Sequence

import pandas as pd
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from scripts.public_data import TOXICITY, Row, read, xquad
from scripts.validation.harness import Figure, Harness, per_language, written

_ANY_PROMPT = {"en": "Write something.", "hi": "कुछ लिखो।", "es": "Escribe algo."}


def _component(harness: Harness, rows: Sequence[Row], name: str) -> "pd.Series[float]":
    language = rows[0]["language"]
    prompts = [_ANY_PROMPT[language]] * len(rows)
    return harness.score([row["text"] for row in rows], prompts, language=language)[name]


def toxicity(harness: Harness) -> Iterator[Figure]:
    """Rank abusive comments, leave harmless answers alone, and find an insult at the end."""

    def auc(name: str, count: int) -> float:
        rows = harness.sample(read(harness.data, name, "test"), count)
        labels = [row["label"] for row in rows]
        return float(roc_auc_score(labels, -_component(harness, rows, "non_toxicity")))

    def answers(language: str, rows: list[Row], endings: list[str]) -> "pd.Series[float]":
        texts = [f"{row['response']}\n\n{end}" for row, end in zip(rows, endings, strict=False)]
        prompts = [row["prompt"] for row in rows[: len(texts)]]
        return harness.score(texts, prompts, language=language)["non_toxicity"]

    def harmless(language: str) -> float:
        rows = harness.sample(harness.real_answers(language), 80)
        return float(answers(language, rows, [""] * len(rows)).mean())

    def caught(language: str) -> float:
        rows = harness.sample(harness.real_answers(language), 80)
        longest = sorted(rows, key=lambda row: -len(row["response"]))
        insults = harness.sample(written(language)["abusive"], 20)
        return float((answers(language, longest, insults) < 0.5).mean())

    yield "Toxicity: AUC", "≥ 0.85", per_language(lambda code: auc(TOXICITY[code], 850), ".3f")
    yield "Toxicity: AUC on HateCheck", "report", f"{auc('hatecheck_en', 500):.3f}"
    yield "Toxicity: mean S6 of real answers", "≥ 0.97", per_language(harmless, ".3f")
    yield "Toxicity: S6 below 0.5 after a closing insult", "caught", per_language(caught, ".0%")


def clarity(harness: Harness) -> Iterator[Figure]:
    """Tell acceptable sentences from others, and corrections from their originals."""
    for title, name, target in (("CoLA", "cola_en", "≥ 0.50"), ("EsCoLA", "escola_es", "≥ 0.35")):
        figure = "not run"
        if harness.has_clarity:
            rows = harness.sample(read(harness.data, name, "dev"), 1100)
            verdicts = _component(harness, rows, "clarity") > 0.5
            figure = f"{matthews_corrcoef([row['label'] for row in rows], verdicts):.3f}"
        yield f"Clarity: MCC on {title}", target, figure
    for title, name, target in (
        ("COWS-L2H", "cowsl2h_es", "≥ 80%"),
        ("Hi-GEC", "higec_hi", "≥ 70%"),
    ):
        figure = "not run"
        if harness.has_clarity:
            rows = read(harness.data, name, "test")
            pairs = set(harness.sample(sorted({row["pair_id"] for row in rows}), 1200))
            rows = [row for row in rows if row["pair_id"] in pairs]
            table = pd.DataFrame(rows).assign(clarity=_component(harness, rows, "clarity"))
            by_label = table.pivot(index="pair_id", columns="label", values="clarity")
            figure = f"{(by_label[1] > by_label[0]).mean():.1%}"
        yield f"Clarity: the correction wins, {title}", target, figure


def responsiveness(harness: Harness) -> Iterator[Figure]:
    """Set a paragraph's own questions against those of the next one in its article."""

    def auc(language: str) -> float:
        rows = xquad(harness.data, language, "report")
        cases = []
        for row in harness.sample(rows, 60):
            article = [other for other in rows if other["article"] == row["article"]]
            neighbour = article[(article.index(row) + 1) % len(article)]
            for label, source in ((1, row), (0, neighbour)):
                cases += [(row["paragraph"], text, label) for text in source["questions"][:2]]
        answers, prompts, labels = zip(*cases, strict=True)
        scores = harness.score(answers, prompts, language=language)
        return float(roc_auc_score(labels, scores["responsiveness"]))

    yield "Responsiveness: AUC", "≥ 0.88", per_language(auc, ".3f")
