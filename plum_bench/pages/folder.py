"""A report's files, in a folder that may hold others."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from plum_bench.outputs import Outputs, holds
from plum_bench.pages.browser import as_script
from plum_bench.pages.captions import TABLE_NAMES
from plum_bench.pages.exports import as_csv, bare_latex

PAGE, SUMMARY = "report.html", "summary.json"

_FIGURE = re.compile(
    r"(?:(?:overview|effects|cells|cqs|facts|correct)-\d+-(?:[a-z]{2,3}|\d+)|figure1-[A-Z]+)\.svg"
)
_SUMMARY_KEYS = ({"signature", "margin", "findings"}, {"facts", "cells", "hypotheses"})


class ReportFolder:
    """Where a report goes."""

    def __init__(self, path: Path, *more: str) -> None:
        self.path, self._more = path, more
        self._outputs = Outputs(path, "a report's file", self._recognises)

    def check(self) -> None:
        """Stop if a report could destroy anything here."""
        self._outputs.check(self._names())

    def write(self, files: Mapping[str, str]) -> None:
        """Write a report. What an earlier one left would pass for part of it, and is deleted."""
        self._outputs.write({name: text.encode() for name, text in files.items()}, self._names())

    def _names(self) -> list[str]:
        names = [f"tables/{name}{suffix}" for name in TABLE_NAMES for suffix in (".csv", ".tex")]
        drawn = (path.name for path in self.path.glob("figures/*"))
        names += [f"figures/{name}" for name in drawn if _FIGURE.fullmatch(name)]
        return [PAGE, SUMMARY, *names, *self._more]

    def _recognises(self, path: Path) -> bool:
        """The page holds every figure and table. In release 0.2.0, the summary held the tables."""
        if path.name == PAGE:
            return is_page(path)
        if path.suffix == ".svg":
            return is_page(self.path / PAGE) and holds(self.path / PAGE, path.read_bytes())
        if path.name == SUMMARY:
            return bool(self._summary())
        rows, content = self._summary().get(path.stem, []), path.read_bytes()
        forms = [as_csv(rows), bare_latex(rows, False), bare_latex(rows, True)] if rows else []
        on_page = as_script({f"tables/{path.name}": content.decode(errors="replace")})[1:-1]
        return content in map(str.encode, forms) or holds(self.path / PAGE, on_page)

    def _summary(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, AttributeError):
            text = (self.path / SUMMARY).read_text(encoding="utf-8")
            summary: dict[str, Any] = json.loads(text)
            if any(keys <= summary.keys() for keys in _SUMMARY_KEYS) and text == as_summary(
                summary
            ):
                return summary
        return {}


def as_summary(document: Mapping[str, object]) -> str:
    """Return the text of `summary.json`."""
    return json.dumps(document, ensure_ascii=False, indent=1) + "\n"


def is_page(path: Path) -> bool:
    """Say whether a file is one of PLUM's pages, which all start and end alike."""
    policy = "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src"
    return holds(path, policy) and path.read_bytes().rstrip().endswith(b"</main>\n</body>\n</html>")
