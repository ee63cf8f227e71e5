"""A loopback chat server with a fixed latency, cheap enough not to be what is measured."""

import asyncio
import json
import re
import threading
import time
from contextlib import suppress
from itertools import cycle

_LENGTH = re.compile(rb"(?i)content-length: *(\d+)")


class SlowServer:
    """Gives these answers in turn. `times` holds when each request arrived and was answered."""

    def __init__(self, latency: float, answers: list[str]) -> None:
        self.times: list[float] = []
        self._latency, self._replies = latency, cycle(map(_reply, answers))
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def take_rate(self) -> tuple[int, float]:
        """Return the requests since the last call, and their number a second."""
        times, self.times = self.times, []
        return len(times) // 2, len(times) / 2 / (times[-1] - times[0])

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while length := _LENGTH.search(await reader.readuntil(b"\r\n\r\n")):
                await reader.readexactly(int(length[1]))
                self.times.append(time.perf_counter())
                await asyncio.sleep(self._latency)
                self.times.append(time.perf_counter())
                writer.write(next(self._replies))
        writer.close()


def _reply(answer: str) -> bytes:
    message = {"role": "assistant", "content": answer}
    completion = {
        "id": "0",
        "object": "chat.completion",
        "created": 0,
        "model": "mock",
        "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 300, "total_tokens": 400},
    }
    body = json.dumps(completion).encode()
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n".encode() + body
