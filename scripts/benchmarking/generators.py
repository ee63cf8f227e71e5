"""The peers of local generation. Each gets the prompts as tokens, and loading is not timed."""

import json
import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Timer
from typing import Any

import httpx2

_TRANSFORMERS = Path(__file__).parent / "peer_transformers.py"

Tokens = list[list[int]]


@dataclass(frozen=True)
class Race:
    """What a peer is to generate, and the seconds after which it is stopped."""

    prompts: Tokens
    max_tokens: int
    patience: float


@dataclass(frozen=True)
class Finished:
    """A peer's time, and its answers."""

    seconds: float
    answers: Tokens


def llama_server(command: str, race: Race) -> Finished | None:
    """Start llama.cpp's server on loopback, and keep all of its slots busy."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    settings = {"n_predict": race.max_tokens, "temperature": 0, "return_tokens": True}
    with _started(*shlex.split(command), "--port", port) as server, httpx2.Client() as client:

        def answer(prompt: list[int]) -> Any:
            request = settings | {"prompt": prompt, "samplers": ["top_k"], "top_k": 1}
            return client.post(f"{url}/completion", json=request, timeout=None).json()["tokens"]

        slots = _slots_once_loaded(server, url)
        with _clock(server, race) as seconds, suppress(httpx2.TransportError):
            with ThreadPoolExecutor(slots) as pool:
                answers = list(pool.map(answer, race.prompts))
            return Finished(seconds(), answers)
    return None


def generate_batch(model: str, race: Race) -> Finished | None:
    """Run transformers' continuous batching."""
    with TemporaryDirectory() as folder:
        path = Path(folder) / "prompts.json"
        path.write_text(json.dumps(race.prompts))
        with _started(sys.executable, _TRANSFORMERS, model, path, race.max_tokens) as process:
            assert process.stdout
            process.stdout.readline()
            with _clock(process, race) as seconds:
                printed = process.stdout.readline()
                return Finished(seconds(), json.loads(printed)) if printed else None


@contextmanager
def _started(*command: object) -> Iterator["subprocess.Popen[bytes]"]:
    arguments = list(map(str, command))
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def _clock(process: "subprocess.Popen[bytes]", race: Race) -> Iterator[Any]:
    """Yield a stopwatch. A peer that ends by itself has failed, and must not pass for slow."""
    timer, start = Timer(race.patience, process.kill), time.perf_counter()
    timer.start()
    try:
        yield lambda: time.perf_counter() - start
    finally:
        timer.cancel()
    with suppress(subprocess.TimeoutExpired):
        if process.wait(1) and time.perf_counter() - start < race.patience:
            raise SystemExit(f"{process.args!r} failed")


def _slots_once_loaded(server: "subprocess.Popen[bytes]", url: str) -> int:
    while server.poll() is None:
        with suppress(httpx2.HTTPError):
            return int(httpx2.get(f"{url}/props").raise_for_status().json()["total_slots"])
        time.sleep(0.2)
    raise SystemExit(f"{server.args!r} failed")
