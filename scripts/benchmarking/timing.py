"""Times a call, or a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any, TypeVar

T = TypeVar("T")

PLUM = (sys.executable, "-m", "plum_bench.cli")
PYTHON = (sys.executable, "-c")
ONE_ANSWER = ("--language=en", "--category=BAL", "--history=RAW", "--topics=1")


@dataclass(frozen=True)
class Usage:
    """What a process took, start-up included, and what it printed."""

    seconds: float
    cpu_seconds: float
    peak_gigabytes: float
    output: str


def timed(call: Callable[..., T], *arguments: Any) -> tuple[float, T]:
    """Return the seconds that a call takes, and its result."""
    start = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - start, result


def usage_of(*command: object) -> Usage:
    """Run a command to its end, on Linux. A failure ends the benchmark."""
    with TemporaryFile("w+") as out, TemporaryFile("w+") as err:
        process = subprocess.Popen(list(map(str, command)), stdout=out, stderr=err)
        seconds, (_, status, used) = timed(os.wait4, process.pid, 0)
        process.returncode = status
        out.seek(0)
        err.seek(0)
        if status:
            raise SystemExit(f"{command} failed:\n{out.read()}{err.read()[-3000:]}")
        gigabytes = used.ru_maxrss * 1024 / 1e9
        return Usage(seconds, used.ru_utime + used.ru_stime, gigabytes, out.read())
