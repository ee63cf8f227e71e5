"""A loopback server that speaks the chat completions protocol, and misbehaves on request."""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "A ship displaces its own weight in water. That is why it floats."


@dataclass
class Call:
    body: dict
    headers: dict
    at: float

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def conversation(self):
        return json.dumps(self.body["messages"])


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Response(None)


def completion(content=ANSWER, finish="stop", model="mock-1", **message):
    choice = {"message": {"role": "assistant", "content": content} | message}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return Response(
        {"model": model, "choices": [choice | {"finish_reason": finish}], "usage": usage}
    )


def error(status, message="failed", headers=None, **details):
    return Response({"error": {"message": message} | details}, status, headers or {})


class ChatServer(ThreadingHTTPServer):
    """Answers each call with `behave(call)`, and keeps the calls."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.calls = []
        self.behave = lambda call: completion()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def first(self, *responses):
        """Give these responses once each, then answer well."""
        waiting = list(responses)
        self.behave = lambda call: waiting.pop(0) if waiting else completion()

    def handle_error(self, request, client_address):
        """Tests kill their clients."""

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        call = Call(body, headers, time.monotonic())
        self.server.calls.append(call)
        response = self.server.behave(call)
        if response is HANG_UP:
            self.close_connection = True
            return
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        self.send_response(response.status)
        sent = {"Content-Type": "application/json", "Content-Length": len(text.encode())}
        for name, value in (sent | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
