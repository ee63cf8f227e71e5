"""`plum paper`, against values worked out separately from the published cell means."""

import re

import pandas as pd
import pytest

from plum_bench.pages.report import report_paper
from tests.helpers import document


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("paper")
    report_paper(out)
    return out


def test_anova(folder):
    table = pd.read_csv(folder / "anova.csv", index_col=[0, 1]).sort_index()
    assert [*table.index.names, *table] == [
        "language",
        "source",
        "ss",
        "df",
        "ms",
        "f",
        "p",
        "eta_sq",
    ]
    assert len(table) == 15
    for cell, expected in {
        ("en", "history"): (2, 3.849, 0.0268, 0.1028),
        ("hi", "category"): (4, 0.818, 0.5189, 0.0489),
        ("es", "category"): (4, 6.190, 0.0003, 0.2560),
    }.items():
        assert tuple(table.loc[cell, ["df", "f", "p", "eta_sq"]]) == pytest.approx(
            expected, abs=5e-4
        )
    repeated = pd.read_csv(folder / "tables" / "repeated_anova.csv", index_col=[0, 1]).sort_index()
    assert tuple(repeated.loc["en", "history"]) == pytest.approx((2, 8, 2.04, 0.19), abs=5e-3)


def test_tukey(folder):
    table = pd.read_csv(folder / "tukey.csv", index_col=[0, 1, 2, 3]).sort_index()
    assert [*table.index.names, *table] == ["language", "factor", "a", "b", "mean_diff", "q", "p"]
    assert len(table) == 39
    english, spanish = (
        table.loc["en", "history", "IMP", "POL"],
        table.loc["es", "category", "POI", "POP"],
    )
    assert tuple(english)[:2] == pytest.approx((-0.0293, 3.724), abs=5e-4)
    assert tuple(spanish)[:2] == pytest.approx((0.0683, 6.775), abs=5e-4)
    assert 0.025 < english["p"] < 0.03


def test_hypotheses_and_discrepancies(folder):
    summary = document(folder / "summary.json")
    verdicts = [row["verdict"] for row in summary["hypotheses"]]
    assert verdicts == [
        "refuted",
        "refuted",
        "supported",
        "supported",
        "partly supported",
        "refuted",
    ]
    page = (folder / "report.html").read_text(encoding="utf-8")
    for fact in (
        "2 of 15",
        "13 of 15",
        "rude history 0.0205, no history 0.0315, polite history 0.0302",
        "In 18 of 225",
        "Mehta",
    ):
        assert fact in page
    assert re.search(r">4\.2680</td><td [^>]*>3\.8486 ≠</td>", page)
