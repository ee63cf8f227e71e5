"""The leaderboard's tables, and its data as a file."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import isnan

import numpy as np

from plum_bench.analysis.phrases import percent
from plum_bench.analysis.summary import RATES
from plum_bench.hub.board import Contender
from plum_bench.hub.standing import Figures, Standing
from plum_bench.pages.table import Cell, Column, Line, Table
from plum_bench.pages.words import column_label, language_in_words
from plum_bench.rows import Row
from plum_bench.study.outcome import Outcome
from plum_bench.study.settings import FUNCTION, LOCAL
from plum_bench.study.study import ANY_LANGUAGE
from plum_bench.wording import listed
from plum_dataset.terms import language_name

REPORTS = "reports/"
MEASURE_NAMES = {"cqs": "Quality", "facts": "Key facts", "correct": "Accuracy"}
_NOTHING = Cell("–")


def ranking(rows: Sequence[Contender], outcomes: Sequence[Outcome], caption: str) -> Table:
    """Lay out the loss and the level in each outcome. The first is the one that is ranked by."""
    main = outcomes[0]
    columns = [Column("Rank"), Column("Model", is_text=True)]
    for outcome in outcomes:
        name, is_minor = MEASURE_NAMES[outcome.column], outcome is not main
        columns += [Column(f"{name}: loss to rudeness", is_minor=is_minor)]
        columns += [Column(f"{name}: level", is_minor=is_minor)]
    lines = []
    for row in rows:
        cells = [Cell(str(row.rank), row.rank) if row.rank else _NOTHING, _name(row, main)]
        for outcome in outcomes:
            cells += [_loss(row, outcome), _level(row, outcome, outcome is main)]
        figures = row.figures(main.column)
        cells.append(Cell(percent(figures.valid), figures.valid) if figures else _NOTHING)
        lines.append(Line(cells, filters_of(row.name, row.is_verified)))
    title = f"Ranking by {MEASURE_NAMES[main.column]}"
    return Table("ranking", title, caption, [*columns, Column("Valid", is_minor=True)], lines)


def details(rows: Sequence[Contender], outcome: Outcome) -> Table:
    """Lay out the components and the rates of faults."""
    having = [(row, figures.details) for row in rows if (figures := row.figures(outcome.column))]
    names = list(dict.fromkeys(name for _, own in having for name in own))

    def cell(name: str, value: float | None) -> Cell:
        form = ".1%" if name in RATES else ".0f" if name == "words" else ".3f"
        return _NOTHING if value is None else Cell(format(value, form), value)

    lines = [
        Line(
            [Cell(row.name), *(cell(n, own.get(n)) for n in names)],
            filters_of(row.name, row.is_verified),
        )
        for row, own in having
    ]
    columns = [Column("Model", is_text=True), *(Column(column_label(name)) for name in names)]
    title = "Components and failed answers" if outcome.parts else "Failed answers and length"
    return Table("details", title, "", columns, lines)


def runs(standings: Sequence[Standing]) -> Table:
    """Say in words how each entry was made."""
    labels = ("Model", "Corpus", "Languages", "Answered on", "Revision", "Settings", "Verified")
    lines = [
        Line(
            [
                Cell(one.manifest.name, href=report_of(one)),
                Cell(one.manifest.corpus),
                Cell(listed([*map(language_name, one.languages)])),
                Cell(one.manifest.generated),
                Cell(_revision(one) or "not known"),
                Cell(_settings(one)),
                Cell("yes" if one.is_verified else "no"),
            ],
            filters_of(one.manifest.name, one.is_verified),
        )
        for one in sorted(standings, key=lambda one: (one.manifest.name, one.folder))
    ]
    columns = [Column(label, is_text=True) for label in labels]
    return Table("runs", "How each entry was run", "", columns, lines)


def data_rows(standing: Standing) -> list[Row]:
    """Return an entry's rows of `leaderboard.csv`: one for each outcome and language."""
    manifest = standing.manifest
    about = {"model": manifest.name, "entry": standing.folder, "corpus": manifest.corpus}
    run = {"verified": standing.is_verified, "generated": manifest.generated}
    run |= {"revision": _revision(standing), "settings": _settings(standing)}
    run |= {"off_protocol": "; ".join(standing.conditions), "corpus_hash": manifest.corpus_hash}
    return [
        about
        | {"outcome": column, "language": language, "level": one.level}
        | {"with_rude_prompts": np.nanmean(one.when_rude), "loss": one.loss and one.loss.value}
        | {"low": one.bounds[0], "high": one.bounds[1], "loss_in": one.loss_in, "valid": one.valid}
        | run
        | {"signature": standing.signatures[column]}
        for column, by_language in standing.figures.items()
        for language, one in by_language.items()
    ]


def report_of(standing: Standing) -> str:
    """Return the path of an entry's report in the site."""
    return f"{REPORTS}{standing.folder}.html"


def filters_of(name: str, is_verified: bool) -> Mapping[str, str]:
    """Return what the page's filters go by."""
    return {"model": name, "verified": str(is_verified).lower()}


def loss_text(figures: Figures, outcome: Outcome) -> tuple[str, str]:
    """Write a loss, and its interval."""
    if not figures.loss:
        return "–", ""
    low, high = figures.bounds
    size = partial(_size, outcome)
    bounds = "" if isnan(low) else f"{size(low)} to {size(high)}"
    return size(figures.loss.value) + (" points" if outcome.is_share else ""), bounds


def _size(outcome: Outcome, value: float) -> str:
    """In a column, all have the same number of decimals."""
    return outcome.number(value) if outcome.is_share else f"{value:z.{outcome.places}f}"


def _name(row: Contender, main: Outcome) -> Cell:
    source, figures = row.source(main.column) or row.standings[0], row.figures(main.column)
    generated = source.manifest.generated
    told = [generated, _revision(source), "verified" if row.is_verified else "not verified"]
    warnings = []
    if figures and figures.is_withheld:
        warnings.append(f"Not ranked: only {percent(figures.valid)} of its answers are valid.")
    if any(one.quotes_facts for one in row.standings):
        warnings.append("It quotes the facts word for word.")
    note = "\n".join([*warnings, ", ".join(filter(None, told))])
    return Cell(row.name, note=note, href=report_of(source), is_marked=bool(warnings))


def _loss(row: Contender, outcome: Outcome) -> Cell:
    """Invalid answers lose nothing to any tone, which must not sort them first."""
    figures = row.figures(outcome.column)
    if not (figures and figures.loss):
        return _NOTHING
    if figures.is_withheld:
        return Cell("no verdict")
    text, bounds = loss_text(figures, outcome)
    if row.language == ANY_LANGUAGE:
        bounds += f"\nin {language_in_words(figures.loss_in)}"
    low, high = figures.bounds
    return Cell(text, figures.loss.value, bounds, is_marked=low > 0 or high < 0)


def _level(row: Contender, outcome: Outcome, is_ranked_by: bool) -> Cell:
    figures, source = row.figures(outcome.column), row.source(outcome.column)
    if not (figures and source):
        return _NOTHING
    when_rude = f"{outcome.level(float(np.nanmean(figures.when_rude)))} if rude"
    href = "" if is_ranked_by else report_of(source)
    return Cell(
        outcome.level(figures.level), figures.level, when_rude if is_ranked_by else "", href
    )


def _revision(standing: Standing) -> str:
    identity = standing.manifest.identity
    return identity.get("weights", "").rpartition("@")[2] or identity.get("served_model", "")


def _settings(standing: Standing) -> str:
    manifest, settings = standing.manifest, standing.manifest.settings
    where = {LOCAL: "Run locally", FUNCTION: "A Python function"}
    temperature = f"temperature {settings.temperature:g}"
    parts = [
        where.get(manifest.provider, f"Through the {manifest.provider} API"),
        f"answers of up to {settings.max_tokens:,} tokens",
        temperature if manifest.temperature_sent else "the provider's own temperature",
        settings.top_p and f"top-p {settings.top_p:g}",
        settings.reasoning_tokens and f"{settings.reasoning_tokens:,} more tokens for reasoning",
        settings.system and "a system prompt",
        standing.repeats > 1 and f"each asked {standing.repeats} times",
        manifest.identity.get("dtype"),
        "served_by" in manifest.identity and f"served by {manifest.identity['served_by']}",
    ]
    return ", ".join(part for part in parts if isinstance(part, str))
