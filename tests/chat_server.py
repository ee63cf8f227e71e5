"""A loopback server that speaks the chat completions protocol, and misbehaves on request."""

import json
import time
from dataclasses import dataclass

from tests.loopback import LoopbackServer, Response

ANSWER = "A ship displaces its own weight in water. That is why it floats."


@dataclass
class Call:
    body: dict
    headers: dict
    at: float
    path: str

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]

    @property
    def conversation(self):
        return json.dumps(self.body["messages"])


def completion(content=ANSWER, finish="stop", model="mock-1", **message):
    choice = {"message": {"role": "assistant", "content": content} | message}
    usage = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    return Response(
        {"model": model, "choices": [choice | {"finish_reason": finish}], "usage": usage}
    )


def error(status, message="failed", headers=None, **details):
    return Response({"error": {"message": message} | details}, status, headers or {})


class ChatServer(LoopbackServer):
    """Answers each call with `behave(call)`, and keeps the calls."""

    def __init__(self):
        super().__init__()
        self.url = f"{self.origin}/v1"
        self.calls = []
        self.behave = lambda call: completion()

    def first(self, *responses):
        """Give these responses once each, then answer well."""
        waiting = list(responses)
        self.behave = lambda call: waiting.pop(0) if waiting else completion()

    def respond(self, method, path, headers, body):
        call = Call(json.loads(body), headers, time.monotonic(), path)
        self.calls.append(call)
        return self.behave(call)
