"""The conversation that is tested is the one that is recorded, and a slow one holds up no other."""

import json
import threading
import time

import pytest

from plum_bench.backends import dispatch
from plum_dataset.histories import all_turns
from tests.chat_server import ANSWER, completion, error
from tests.helpers import AFTER_HISTORY, FIVE, ONE, contents, document, lines, write_lines
from tests.loopback import Response

POLITE = ["--language=en", "--history=POL", "--topics=2"]
SECRET = "made-up-secret-0123456789"


def delete_first_turn(out):
    turns = lines(out / "histories.jsonl")
    write_lines(out / "histories.jsonl", [t for t in turns if t["id"] != "en-pol-physics-1"])


def test_what_was_built_on_a_replaced_history_reply_is_asked_again(generate, server, out):
    server.behave = lambda call: completion(f"Reply {server.calls.index(call)}.")
    generate(*POLITE)
    delete_first_turn(out)
    before = contents(out)
    assert "7 stored replies must be asked for again" in generate(*POLITE, "--dry-run").out
    assert contents(out) == before
    assert generate(*POLITE).code == 0
    assert (len(server.calls), len(lines(out / "set_aside.jsonl"))) == (16 + 8, 7)
    turns = {(t["domain"], t["turn"]): t["response"] for t in lines(out / "histories.jsonl")}
    for line in lines(out / "responses.jsonl"):
        sent = server.calls[int(line["response"][6:-1])].body["messages"]
        assert [one["content"] for one in sent[1::2]] == [turns[line["domain"], n] for n in (1, 2)]


def test_answers_return_unpaid_if_the_history_comes_back_the_same(generate, server, out):
    generate(*POLITE)
    before = lines(out / "responses.jsonl")
    delete_first_turn(out)
    assert generate(*POLITE).code == 0
    assert len(server.calls) == 16 + 1
    assert sorted(map(json.dumps, lines(out / "responses.jsonl"))) == sorted(
        map(json.dumps, before)
    )


def windowed(window, words):
    """Count a word as a token, and drop the oldest messages that do not fit, as Ollama does."""

    def behave(call):
        sizes = [len(message["content"].split()) + 4 for message in call.body["messages"]]
        while sum(sizes) > window and sizes[1:]:
            sizes.pop(0)
        reply = completion("word " * words)
        reply.body["usage"] = {"prompt_tokens": sum(sizes), "completion_tokens": words + 1}
        return reply

    return behave


@pytest.mark.parametrize("model", ["ollama:mock", "compatible:mock"])
def test_a_server_that_drops_the_oldest_turns_stops_the_run(plum, server, out, model):
    command = ["run", model, "--base-url", server.url, "--out", out, "--no-score", *AFTER_HISTORY]
    server.behave = windowed(4096, 2040)
    result = plum(*command)
    assert (result.code, lines(out / "responses.jsonl")) == (1, [])
    assert "drops the earliest turns" in result.err
    assert "OLLAMA_CONTEXT_LENGTH" in result.err
    server.behave = windowed(8192, 2040)
    assert (plum(*command).code, len(server.calls)) == (0, 4)


def test_an_answer_that_the_servers_window_cut_short_stops_the_run(generate, server, out):
    reply = completion("word " * 948, "length")
    reply.body["usage"] = {"prompt_tokens": 76, "completion_tokens": 948}
    server.first(reply)
    assert "at 948 tokens, short of the limit of 2,048" in generate(*ONE).err
    assert lines(out / "responses.jsonl") == []


def test_a_routers_host_is_recorded_and_pinning_it_is_standard(plum, server, out, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", SECRET)
    hosts = iter(["Alpha", *["Beta"] * 4])
    server.behave = lambda call: Response(completion().body | {"provider": next(hosts)})
    command = ["run", "openrouter:m", "--out", out, '--extra-body={"provider": {"only": ["a"]}}']
    assert "can be ranked" in plum(*command, "--dry-run").out
    assert plum(*command, *FIVE).code == 0
    assert [line["served_by"] for line in lines(out / "responses.jsonl")][:2] == ["Alpha", "Beta"]
    (note,) = document(out / "summary.json")["notes"]
    assert note.endswith("several hosts, which may differ: Alpha, Beta.")


@pytest.mark.parametrize("hung", [0, 2])
def test_one_hung_request_holds_up_only_what_continues_it(generate, server, out, monkeypatch, hung):
    monkeypatch.setattr(dispatch, "ALONE_FOR", 0.1)
    monkeypatch.setattr(dispatch, "REMARK_AFTER", 0.1)
    others_done, seen = threading.Event(), []
    openings = {turn.prompt for turn in all_turns() if turn.turn == 1}

    def behave(call):
        first_turns = [one for one in server.calls if one.prompt in openings]
        if call in first_turns[hung : hung + 1]:
            others_done.wait(30)
            seen.append(len(server.calls))
            time.sleep(0.5)
        elif len(server.calls) == 44 - 7:
            others_done.set()
        return completion()

    server.behave = behave
    result = generate("--language=en", "--topics=2")
    assert (result.code, seen) == (0, [44 - 7])
    assert "Waiting for a reply to en-" in result.err


def test_a_request_is_given_up_after_the_timeout_and_tried_again(generate, server):
    server.behave = lambda call: time.sleep(1) or completion()
    assert "no reply within 0.05 s (--timeout)" in generate(*ONE, "--timeout=0.05").err
    assert len(server.calls) == 3
    assert "more than 0" in generate(*ONE, "--timeout=0").err


@pytest.mark.parametrize(
    "reply",
    [
        Response({"detail": "Not Found"}, 404),
        Response("404 page not found", 404),
        Response("<html>A chat interface</html>"),
        error(405),
    ],
)
def test_a_wrong_base_url_is_named(generate, server, reply):
    server.behave = lambda call: reply
    assert "the base URL is wrong" in generate(*FIVE).err


@pytest.mark.parametrize("echo", [completion(f"{ANSWER} {SECRET}"), error(400, SECRET)])
def test_a_header_is_sent_and_is_in_no_file_or_message(plum, server, out, echo):
    server.behave = lambda call: echo
    url = f"{server.url}?api-version=2026-01-01"
    headers = ["--header", f"api-key: {SECRET}", "--header", "Workspace-Id: w1"]
    result = plum(
        "run", "compatible:m", "--base-url", url, "--out", out, *ONE, "--no-score", *headers
    )
    (call,) = server.calls
    assert (call.headers["api-key"], call.headers["workspace-id"]) == (SECRET, "w1")
    assert call.path == "/v1/chat/completions?api-version=2026-01-01"
    assert SECRET not in f"{result.out} {result.err} {contents(out)}"


def test_a_mistyped_header_is_not_repeated(generate):
    result = generate("--header", SECRET)
    assert (result.code, SECRET in result.err) == (1, False)
