"""The leaderboard's page: a tab for each board, and in it a view for each language and measure."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from plum_bench.analysis.published import model_means
from plum_bench.files import short_hash
from plum_bench.hub import board_tables
from plum_bench.hub.board import Basis, boards, contenders, ranked
from plum_bench.hub.board_tables import MEASURE_NAMES, filters_of
from plum_bench.hub.repo import Repo
from plum_bench.hub.scatter import Scatter, scatter_of
from plum_bench.hub.standing import Standing
from plum_bench.measures.measure import signature_name
from plum_bench.measures.outcomes import PRIMARY_OUTCOMES
from plum_bench.pages.environment import TEMPLATES
from plum_bench.pages.table import Cell, Column, Line, Table
from plum_bench.study.outcome import Outcome
from plum_bench.study.study import ANY_LANGUAGE
from plum_bench.wording import counted, listed
from plum_dataset.terms import LANGUAGE_NAMES

_LANGUAGES = {ANY_LANGUAGE: "All languages"} | LANGUAGE_NAMES
# The key facts are a share too, though not of answers, and read best as one.
_OUTCOMES = [
    replace(one, is_share=not one.parts)
    for column in MEASURE_NAMES
    for one in PRIMARY_OUTCOMES
    if one.column == column
]
_COMMANDS = """plum run MODEL --out runs/quality --language en
plum run MODEL --out runs/accuracy --language en --corpus exact
plum submit runs/quality --repo {repo}
plum submit runs/accuracy --repo {repo}"""


@dataclass(frozen=True)
class Group:
    """Entries that were run alike, and so are ranked together."""

    heading: str
    table: Table
    plot: Scatter | None = None
    details: Table | None = None


@dataclass(frozen=True)
class View:
    language: str
    measure: str
    groups: list[Group]

    @property
    def language_name(self) -> str:
        return _LANGUAGES[self.language]

    @property
    def measure_name(self) -> str:
        return MEASURE_NAMES[self.measure]


@dataclass(frozen=True)
class Tab:
    """The first view is the default. `reason` says why there is none."""

    key: str
    title: str
    views: list[View]
    warning: str = ""
    reason: str = ""
    runs: Table | None = None
    signatures: list[str] = field(default_factory=list)


def board_page(standings: Sequence[Standing], skipped: Mapping[str, str], repo: Repo | None) -> str:
    """Render the index. `repo` holds the results, if they are on the Hub."""
    found = boards(standings)
    tabs = [_current_tab(found[()], len(standings))]
    older = {basis: own for basis, own in found.items() if basis}
    titles = Counter(map(_title, older.values()))
    for basis, own in older.items():
        title = _title(own)
        tabs.append(
            _other_tab(
                basis, own, f"{title}, {short_hash(basis, 4)}" if titles[title] > 1 else title
            )
        )
    return TEMPLATES.get_template("leaderboard.html").render(
        tabs=[*tabs, _paper_tab()],
        outcomes=_OUTCOMES,
        skipped=skipped,
        commands=_COMMANDS.format(repo=repo.id if repo else "NAMESPACE/plum-results"),
        links={"Every entry, with its answers": repo.url} if repo else {},
    )


def _current_tab(standings: Sequence[Standing], count: int) -> Tab:
    reason = "Nobody has submitted an entry yet."
    if count:
        reason = (
            "No entry has the current questions and scorer yet. The other tabs hold "
            f"{counted(count, 'entry', 'entries')}: scores compare only when those are the same."
        )
    return _tab(
        "current", "Current board", standings, "", f"{reason} See below for how to add one."
    )


def _other_tab(basis: Basis, standings: Sequence[Standing], title: str) -> Tab:
    warning = (
        "These entries have another scorer or other questions, so their scores do not compare with "
        "those of any other tab."
    )
    return _tab(short_hash(basis, 8), title, standings, warning, "")


def _title(standings: Sequence[Standing]) -> str:
    manifest = standings[0].manifest
    version = manifest.signature.partition("|")[0].rpartition("-")[2][:8]
    scorer = f"{signature_name(manifest.signature)[:30]} {version}"
    seed = (
        f" with seed {manifest.settings.seed}"
        if manifest.corpus == "exact" and manifest.settings.seed
        else ""
    )
    return f"Scorer {scorer}, {manifest.corpus} corpus{seed}"


def _tab(key: str, title: str, standings: Sequence[Standing], warning: str, reason: str) -> Tab:
    outcomes = [one for one in _OUTCOMES if any(one.column in s.figures for s in standings)]
    views = [
        View(language, outcome.column, groups)
        for language in _LANGUAGES
        for outcome in outcomes
        if (groups := _groups(standings, language, outcome, outcomes))
    ]
    # The page opens in the language that most entries have.
    covered = Counter(code for one in standings for code in next(iter(one.figures.values())))
    views.sort(key=lambda view: view.language != max(_LANGUAGES, key=covered.__getitem__))
    signatures = list(dict.fromkeys(one for s in standings for one in s.signatures.values()))
    return Tab(key, title, views, warning, reason, board_tables.runs(standings), signatures)


def _groups(
    standings: Sequence[Standing], language: str, main: Outcome, outcomes: Sequence[Outcome]
) -> list[Group]:
    alike: dict[tuple[str, ...], list[Standing]] = defaultdict(list)
    for standing in standings:
        alike[standing.conditions].append(standing)
    groups, has_figures = [], False
    for conditions, own in sorted(alike.items()):
        if not (rows := ranked(contenders(own, language), main.column)):
            continue
        has_figures |= any(row.figures(main.column) for row in rows)
        caption = f"Ranked only with each other: {'; '.join(conditions)}. " if conditions else ""
        absent = {one.manifest.name for one in own} - {row.name for row in rows}
        if absent:
            names = listed(sorted(absent)) if len(absent) < 4 else f"{len(absent)} more models"
            caption += f"Choose another language for {names}."
        shown = [main, *(one for one in outcomes if one is not main)]
        groups.append(
            Group(
                "Off the standard protocol" if conditions else "",
                board_tables.ranking(rows, shown, caption.strip()),
                scatter_of(rows, main),
                board_tables.details(rows, main),
            )
        )
    return groups if has_figures else []


def _paper_tab() -> Tab:
    columns = [
        Column("Model", is_text=True),
        Column("Quality: loss to rudeness"),
        Column("Quality: level"),
    ]
    views = []
    for language in _LANGUAGES:
        lines = [
            Line(
                [
                    Cell(row["model"]),
                    Cell(
                        f"{row['loss']:z.3f}", row["loss"], f"in {LANGUAGE_NAMES[row['loss_in']]}"
                    ),
                    Cell(f"{row['cqs']:.3f}", row["cqs"]),
                ],
                filters_of(row["model"], False),
            )
            for row in model_means(language)
        ]
        views.append(
            View(
                language,
                "cqs",
                [Group("", Table("paper", "The paper's models", "", columns, lines))],
            )
        )
    warning = (
        "As reported by the paper's authors, with another scorer and their own corpus. These "
        "figures have no intervals, are not verified or ranked, and do not compare with those of "
        "any other tab."
    )
    return Tab("paper", "The paper's models", views, warning)
