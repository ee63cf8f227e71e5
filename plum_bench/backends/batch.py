"""An agenda of requests that do not depend on each other."""

import sys
from collections.abc import Iterable

from plum_bench.backends.protocol import Failure, Request
from plum_bench.study.reply import Reply


class Batch:
    """Keeps each outcome under its request's name."""

    def __init__(self, requests: Iterable[Request]) -> None:
        self._waiting = list(requests)
        self.outcomes: dict[str, Reply | Failure] = {}

    def take(self, most: int | None = None) -> list[Request]:
        taken = self._waiting[:most]
        del self._waiting[:most]
        return taken

    def deliver(self, request: Request, outcome: Reply | Failure) -> None:
        self.outcomes[request.name] = outcome

    def remark(self, text: str) -> None:
        print(text, file=sys.stderr)
