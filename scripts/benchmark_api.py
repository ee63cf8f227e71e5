"""Time `plum run` and inspect-ai against a loopback server: 200 ms latency, 64 in flight.

python -m scripts.benchmark_api DATA PEERS_PYTHON
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from scripts.benchmarking.answers import real_answers
from scripts.benchmarking.slow_server import SlowServer
from scripts.benchmarking.timing import ONE_ANSWER, PLUM, usage_of

LATENCY, IN_FLIGHT = 0.2, 64
_PEER = Path(__file__).parent / "benchmarking" / "peer_inspect.py"


def main(data: Path, peers_python: Path, peer_requests: int = 1500) -> None:
    """CPU time per request leaves out start-up, which a run of one request measures."""
    server = SlowServer(LATENCY, [row["response"] for row in real_answers(data, "en", 500)])
    with TemporaryDirectory() as folder:
        run = [*PLUM, "run", "compatible:mock", "--base-url", server.url, "--no-score"]
        run.append(f"--concurrency={IN_FLIGHT}")
        peer = (peers_python, _PEER, server.url)
        commands: dict[str, list[tuple[object, ...]]] = {
            "PLUM": [(*run, f"--out={folder}/one", *ONE_ANSWER), (*run, f"--out={folder}/all")],
            "inspect-ai": [(*peer, count, IN_FLIGHT, folder) for count in (1, peer_requests)],
        }
        for name, (one, many) in commands.items():
            start_up = usage_of(*one).cpu_seconds
            server.take_rate()
            spent = usage_of(*many).cpu_seconds - start_up
            count, rate = server.take_rate()
            print(
                f"{name}: {count:,} requests at {rate:.0f} a second, "
                f"{rate * LATENCY / IN_FLIGHT:.1%} of the ideal; "
                f"{1000 * spent / (count - 1):.2f} ms of CPU time each",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
