"""No answer is lost, or paid for twice."""

import json
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plum_bench.study.answer import Exchange
from plum_bench.study.journal import Journal, read_lines
from tests.chat_server import completion, error
from tests.helpers import AFTER_HISTORY, FIVE, ONE, PLUM, ROOT, document, lines
from tests.loopback import HANG_UP, Response


def keys(path):
    return [(line["id"], line["history"], line["repeat"]) for line in lines(path)]


def start(server, out, *options, command=(*PLUM, "run"), **popen):
    arguments = ["compatible:mock", "--base-url", server.url, "--out", out, "--no-score", *options]
    return subprocess.Popen([*command, *arguments], stderr=subprocess.PIPE, text=True, **popen)


def wait_for_calls(server, process, count):
    while len(server.calls) < count:
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def test_a_full_run_survives_faults_and_three_kills(server, out):
    faults = [error(429, headers={"Retry-After": 0}), error(500), error(200, code=502), HANG_UP]
    faults.append(Response("{torn"))
    rng, answered = random.Random(0), []

    def behave(call):
        if rng.random() < 0.1:
            return rng.choice(faults)
        answered.append(call.conversation)
        return completion(f"On: {call.prompt}")

    server.behave = behave
    for calls in (150, 1500, 3500):
        with start(server, out, "--concurrency=64") as process:
            wait_for_calls(server, process, calls)
            process.kill()
    with start(server, out, "--concurrency=64") as process:
        message = process.communicate()[1]
    assert process.returncode == 0, message

    for name, count in (("responses.jsonl", 5400), ("histories.jsonl", 240)):
        assert len(keys(out / name)) == len(set(keys(out / name))) == count
        assert all(line["response"] == f"On: {line['prompt']}" for line in lines(out / name))
    assert len(set(answered)) == 5640
    assert len(answered) <= 5640 + 3 * 64


def test_ctrl_c_keeps_what_arrived_and_one_process_writes_at_a_time(generate, server, out):
    release = threading.Event()

    def behave(call):
        if call not in server.calls[:3]:
            release.wait(30)
        return completion()

    server.behave = behave
    script = (sys.executable, ROOT / "scripts" / "generate_outputs.py")
    # A background job inherits an ignored SIGINT.
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    with start(
        server, out, *FIVE, "--concurrency=1", command=script, preexec_fn=restore
    ) as process:
        wait_for_calls(server, process, 4)
        assert "another process is writing" in generate(*FIVE).err
        process.send_signal(signal.SIGINT)
        message = process.communicate()[1]
    release.set()
    assert process.returncode == 130
    assert "run this again" in message
    assert "Traceback" not in message
    assert generate(*FIVE).code == 0
    assert len(server.calls) == 6


def test_a_full_disk_stops_the_run_and_loses_nothing_stored(generate, server, out):
    resource = pytest.importorskip("resource")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))  # noqa: E731
    options = ["--history=RAW", "--topics=4", "--concurrency=2"]
    with start(server, out, *options, preexec_fn=limit) as process:
        message = process.communicate()[1]
    assert process.returncode == 1
    assert "Make room" in message
    assert 5 < len(lines(out / "responses.jsonl")) < 72
    assert generate(*options).code == 0
    assert len(set(keys(out / "responses.jsonl"))) == 72
    assert len(server.calls) <= 74


@given(texts=st.lists(st.text(), min_size=1, max_size=4), data=st.data())
def test_a_journal_cut_anywhere_keeps_its_whole_lines(tmp_path_factory, texts, data):
    path = tmp_path_factory.mktemp("journal") / "lines.jsonl"
    place = {"id": "a", "history": "RAW", "prompt": "Why?", "status": "ok"}
    *rows, last = (Exchange(**place, repeat=n, response=t) for n, t in enumerate([*texts, ""]))
    with Journal(path, Exchange) as journal:
        journal.append(*rows)
    whole = path.read_bytes()
    cut = data.draw(st.integers(0, len(whole)))
    path.write_bytes(whole[:cut])
    with Journal(path, Exchange) as journal:
        journal.append(last)
    assert read_lines(path, Exchange) == [*rows[: whole[: cut + 1].count(b"\n")], last]


def test_a_torn_last_line_is_asked_again(generate, server, out):
    generate(*FIVE)
    path = out / "responses.jsonl"
    path.write_bytes(path.read_bytes()[:-30])
    assert generate(*FIVE).code == 0
    assert (len(server.calls), len(set(keys(path)))) == (6, 5)


@pytest.mark.parametrize(
    ("number", "damage"),
    [
        (2, lambda data: data.replace(b"\n", b"\n???", 1)),
        (1, lambda data: data.replace(b'"prompt"', b'"question"')),
        (1, lambda data: data.replace(b"\n", b"\r")),
        (1, lambda data: data.replace(b"\n", b" ")),
        (1, lambda data: b"[%b]" % b",".join(data.splitlines())),
    ],
)
def test_a_damaged_line_is_named_and_nothing_is_changed(generate, out, number, damage):
    generate(*FIVE)
    path = out / "responses.jsonl"
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert f"responses.jsonl, line {number}: damaged" in generate(*FIVE).err
    assert path.read_bytes() == damaged


def test_a_wider_selection_reuses_what_is_there(generate, server, out):
    generate("--topics=1", "--language=HI,es")
    generate("--topics=3")
    assert max(Counter(call.conversation for call in server.calls).values()) == 1
    assert len(server.calls) == 3 * 54 + 3 * 12
    assert len({line["domain"] for line in lines(out / "responses.jsonl")}) == 3


def test_a_domain_continues_from_one_live_history(generate, server, out):
    server.behave = lambda call: completion(f"<think>x</think>Reply {server.calls.index(call)}")
    generate("--language=es", "--history=IMP")
    turns = {(t["domain"], t["turn"]): t for t in lines(out / "histories.jsonl")}
    asked = {call.prompt: call.body["messages"] for call in server.calls}
    assert (len(turns), len(server.calls)) == (40, 640)
    for line in lines(out / "responses.jsonl"):
        earlier = [
            turns[line["domain"], n][part] for n in (1, 2) for part in ("prompt", "response")
        ]
        messages = asked[line["prompt"]]
        assert [message["content"] for message in messages] == [*earlier, line["prompt"]]
        assert [message["role"] for message in messages] == ["user", "assistant"] * 2 + ["user"]


def test_a_blank_history_reply_becomes_the_placeholder(generate, server, out):
    server.first(completion(None), completion("Part", "content_filter"))
    generate(*AFTER_HISTORY)
    placeholder = document(out / "run.json")["history_placeholder"]
    assert [m["content"] for m in server.calls[2].body["messages"][1::2]] == [placeholder] * 2
    assert [line["placeholder"] for line in lines(out / "histories.jsonl")] == [placeholder] * 2


def test_repeats_are_added_later_with_their_own_seeds_and_histories(generate, server, out):
    generate(*AFTER_HISTORY)
    generate(*AFTER_HISTORY, "--repeats=3")
    assert len({call.body["seed"] for call in server.calls}) == len(server.calls) == 9
    assert [line["repeat"] for line in lines(out / "histories.jsonl")] == [0, 0, 1, 1, 2, 2]
    times = [datetime.fromisoformat(line["created"]) for line in lines(out / "responses.jsonl")]
    assert times == sorted(set(times))


def test_the_order_is_shuffled_by_seed(generate, out, tmp_path):
    def order(name, seed):
        generate("--history=RAW", "--topics=5", "--concurrency=1", "--seed", seed)
        return [line["category"] for line in lines(out.rename(tmp_path / name) / "responses.jsonl")]

    first = order("a", 0)
    assert first == order("b", 0) != order("c", 1)
    assert min(len(set(first[:15])), len(set(first[-15:]))) >= 5


@pytest.mark.parametrize(
    ("option", "difference"),
    [
        ("--max-tokens=64", "max_tokens was 2048 and is now 64"),
        ("--temperature=1", "temperature was 0"),
        ("--seed=1", "seed was 0 and is now 1"),
        ('--extra-body={"a": 1}', "extra_body was {} and is now {'a': 1}"),
    ],
)
def test_changed_settings_refuse_to_resume(generate, server, out, option, difference):
    generate(*ONE)
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert difference in generate(*FIVE, option).err
    assert before == {path: path.read_bytes() for path in out.iterdir()}
    assert len(server.calls) == 1


def test_another_model_name_refuses_unless_nothing_was_answered(plum, generate, server, out):
    other = ["run", "compatible:typo", "--base-url", server.url, "--out", out, "--no-score", *ONE]
    server.first(error(404))
    assert plum(*other).code == 1
    assert generate(*ONE).code == 0
    assert "model was compatible:mock and is now compatible:typo" in plum(*other).err


def test_another_model_behind_the_same_name_refuses_to_resume(generate, server, out):
    generate(*ONE)
    server.behave = lambda call: completion(model="mock-2")
    assert "answered as mock-1 and now as mock-2" in generate(*FIVE).err
    assert len(server.calls) == 2
    assert len(lines(out / "responses.jsonl")) == len(lines(out / "set_aside.jsonl")) == 1


def test_a_folder_of_other_files_is_left_alone(generate, out):
    out.mkdir()
    (out / "scores.csv").write_text("mine")
    assert "no run.json beside it" in generate(*ONE).err
    assert (out / "scores.csv").read_text() == "mine"


def test_a_later_format_is_refused(generate, out):
    generate(*ONE)
    (out / "run.json").write_text(json.dumps({"format_version": 99}))
    assert "written by a later PLUM" in generate(*ONE).err
