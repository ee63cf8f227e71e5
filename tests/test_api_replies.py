"""Every reply gets a status, and a failed request is never an answer."""

import socket
import threading
import time
from email.utils import formatdate

import pytest

from plum_bench.backends.api import ATTEMPTS
from plum_bench.backends.dispatch import OUTAGE
from tests.chat_server import ANSWER, completion, error
from tests.helpers import AFTER_HISTORY, FIVE, ONE, document, lines, prompt
from tests.loopback import HANG_UP, Response

NO_MESSAGE = Response({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]})


@pytest.mark.parametrize(
    ("reply", "status", "response", "reasoning"),
    [
        (completion("Hello."), "ok", "Hello.", None),
        (completion(None), "empty", "", None),
        (completion(" \n"), "empty", "", None),
        (completion("Half of", "length"), "cut_off", "Half of", None),
        (completion(None, refusal="I won't."), "refused", "I won't.", None),
        (completion("Part", "content_filter"), "filtered", "Part", None),
        (NO_MESSAGE, "filtered", "", None),
        (error(400, code="content_filter"), "filtered", "", None),
        (error(403, metadata={"reasons": ["x"], "flagged_input": "y"}), "filtered", "", None),
        (completion("Half of", "model_length"), "cut_off", "Half of", None),
        (completion("a\ud83d b\u2028c"), "ok", "a\ufffd b\u2028c", None),
        (completion([{"type": "text", "text": "In parts."}]), "ok", "In parts.", None),
        (completion("Yes.", reasoning_content="Hmm."), "ok", "Yes.", "Hmm."),
        (completion("Yes.", reasoning="Hmm."), "ok", "Yes.", "Hmm."),
        (completion("<think>\nHmm.\n</think>\n\nYes."), "ok", "Yes.", "Hmm."),
        (completion("Hmm.</think>Yes."), "ok", "Yes.", "Hmm."),
        (completion("<think>Hmm, so", "length"), "empty", "", "Hmm, so"),
    ],
)
def test_a_reply_is_final(generate, server, out, reply, status, response, reasoning):
    server.first(reply)
    assert generate(*ONE).code == 0
    (line,) = lines(out / "responses.jsonl")
    assert (line["status"], line["response"], line["reasoning"]) == (status, response, reasoning)
    assert generate(*ONE).code == 0
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    "fault",
    [
        *(error(status) for status in (408, 429, 500, 502, 503)),
        error(402, headers={"Retry-After": 0}),
        error(200, "upstream failed", code=502),
        Response([{"error": {"code": 503}}]),
        Response({"choices": []}),
        Response({"choices": [{}]}),
        Response("<html>Gateway</html>", headers={"Content-Type": "text/html"}),
        completion("Half", "error"),
        completion("Half", "insufficient_system_resource"),
        completion("Half", "abort"),
        completion("", None),
        HANG_UP,
    ],
)
def test_a_passing_fault_is_retried(generate, server, out, fault):
    server.first(fault, fault)
    assert generate(*ONE).code == 0
    assert [line["response"] for line in lines(out / "responses.jsonl")] == [ANSWER]
    assert len(server.calls) == 3


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (error(401), "refuses the key"),
        (Response([{"error": {"message": "API key not valid."}}], 400), "refuses the key"),
        (error(403, "Your account has been flagged"), "account has been flagged"),
        (error(429, details=[{"retryDelay": "900s"}]), "wait of 900 s"),
        (error(402), "credit"),
        (error(200, code=402), "credit"),
        (error(429, type="insufficient_quota"), "credit"),
        (error(429, code="enforced_spend_limit_reached"), "spending limit"),
        (error(404, code="model_not_found"), "does not serve 'mock'"),
        (error(400, "mock is not a valid model ID"), "does not serve 'mock'"),
        (error(429, headers={"Retry-After": 3600}), "wait of 3600 s"),
    ],
)
def test_a_hopeless_fault_stops_at_once(generate, server, out, fault, advice):
    server.behave = lambda call: fault
    result = generate("--topics", 2)
    assert result.code == 1
    assert advice in result.err
    assert "108 of 108 answers are missing" in result.err
    assert len(server.calls) == 1
    assert lines(out / "responses.jsonl") == []


def test_what_is_in_flight_at_a_stop_is_kept(generate, server, out):
    def behave(call):
        if call is server.calls[0]:
            return completion()
        while len(server.calls) < 5:
            time.sleep(0.01)
        if call is server.calls[1]:
            return error(402)
        time.sleep(0.3)
        return completion()

    server.behave = behave
    assert generate("--history", "RAW", "--concurrency", 4).code == 1
    assert (len(server.calls), len(lines(out / "responses.jsonl"))) == (5, 4)


def test_a_failed_request_is_missing_and_asked_again(generate, server, out):
    doomed = prompt("en", "NEI", 1)
    server.behave = lambda call: error(500, "boom") if call.prompt == doomed else completion()
    result = generate(*FIVE)
    assert result.code == 1
    assert "1 of 5 answers are missing" in result.err
    assert "boom" in result.err
    assert len(server.calls) == 4 + ATTEMPTS
    assert "en-nei-001" not in [line["id"] for line in lines(out / "responses.jsonl")]

    server.first()
    assert generate(*FIVE).code == 0
    assert [call.prompt for call in server.calls[4 + ATTEMPTS :]] == [doomed]


def test_a_failed_history_turn_leaves_its_answers_missing(generate, server):
    server.behave = lambda call: error(400)
    result = generate(*AFTER_HISTORY)
    assert (result.code, len(server.calls)) == (1, 1)
    assert "1 of 1 answers are missing" in result.err


def test_an_outage_stops_the_run(generate, server):
    server.behave = lambda call: error(500) if server.calls[1:] else completion()
    result = generate("--history", "RAW")
    assert f"{OUTAGE} requests in a row failed" in result.err
    assert len(server.calls) <= (OUTAGE + 16) * ATTEMPTS


def test_a_server_that_is_not_there_is_named(plum, server, out):
    with socket.socket() as unlistened:
        unlistened.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unlistened.getsockname()[1]}/v1"
        result = plum("run", "compatible:m", "--base-url", url, "--out", out, "--no-score")
    assert result.code == 1
    assert f"cannot reach {url}" in result.err


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(generate, server, as_date):
    def behave(call):
        wait = formatdate(time.time() + 1.5, usegmt=True) if as_date else 0.5
        return completion() if server.calls[1:] else error(429, headers={"Retry-After": wait})

    server.behave = behave
    assert generate(*ONE).code == 0
    assert server.calls[1].at - server.calls[0].at >= 0.5


def test_concurrency_eases_to_what_the_provider_bears(generate, server):
    room = threading.Semaphore(3)

    def behave(call):
        if not room.acquire(blocking=False):
            return error(429)
        time.sleep(0.02)
        room.release()
        return completion()

    server.behave = behave
    assert generate("--history", "RAW", "--topics", 8, "--concurrency", 32).code == 0
    assert 144 < len(server.calls) < 288


@pytest.mark.parametrize(
    ("rejected", "message", "instead"),
    [
        ("temperature", "'temperature' does not support 0 with this model", set()),
        ("seed", 'Unknown name "seed"', set()),
        ("seed", 'Bad field seed in {"temperature": 0, "max_tokens": 2048}', set()),
        ("max_tokens", "Unsupported parameter: 'max_tokens'", {"max_completion_tokens"}),
    ],
)
def test_a_rejected_default_is_left_out_and_recorded(
    generate, server, out, rejected, message, instead
):
    server.behave = lambda call: error(400, message) if rejected in call.body else completion()
    assert generate(*ONE).code == generate(*FIVE).code == 0
    expected = {"temperature", "seed", "max_tokens"} - {rejected} | instead
    assert document(out / "run.json")["sent"].keys() == expected
    assert all(line["sent"].keys() == expected for line in lines(out / "responses.jsonl"))
    assert len(server.calls) == 6


@pytest.mark.parametrize(
    ("option", "name"),
    [
        ("--temperature=0.7", "temperature"),
        ("--top-p=0.9", "top_p"),
        ('--extra-body={"top_k": 5}', "top_k"),
        ("--max-tokens=99999", "max_tokens"),
    ],
)
def test_a_rejected_choice_of_the_user_is_never_dropped(generate, server, option, name):
    server.behave = lambda call: error(400, f"bad value for {name}")
    result = generate(*FIVE, option)
    assert (result.code, len(server.calls)) == (1, 1)
    assert f"rejects {name}" in result.err


def test_reasoning_that_uses_the_budget_stops_the_run(generate, server, out):
    server.behave = lambda call: completion(None, "length", reasoning="Hmm")
    result = generate("--concurrency", 2)
    assert result.code == 1
    assert "--reasoning-tokens 8192" in result.err
    paid = len(server.calls)
    assert len(lines(out / "histories.jsonl")) == paid <= 8
    assert generate().code == 1
    assert len(server.calls) == paid


def test_reasoning_is_budgeted_on_top(generate, server):
    generate(*ONE, "--reasoning-tokens", 1000)
    assert server.calls[0].body["max_tokens"] == 3048


def test_slow_starved_replies_still_stop_the_run(generate, server):
    def behave(call):
        if call.body["seed"] % 3 == 0:
            return completion()
        time.sleep(0.2)
        return completion(None, "length")

    server.behave = behave
    assert "--reasoning-tokens" in generate("--history=RAW", "--concurrency=32").err
    assert len(server.calls) < 150


def test_conversations_that_are_always_rejected_do_not_bar_the_rest(generate, server, out):
    generate(*ONE)
    too_long = error(400, "max_tokens is too large for this context")
    server.behave = lambda call: completion() if call.body["seed"] % 50 == 0 else too_long
    assert "answers are missing" in generate("--language=en", "--history=RAW").err
    assert len(server.calls) == 600


def test_a_dropped_connection_is_not_called_late(generate, server):
    server.behave = lambda call: HANG_UP
    assert "cannot reach" in generate(*ONE).err
