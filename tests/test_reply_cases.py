"""Replies that must not become a false zero, or be scored with their reasoning."""

import random
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plum_bench.study.reasoning import MARKERS, Parts, split
from tests.chat_server import ANSWER, completion, error
from tests.helpers import CASES, FIVE, ONE, lines, prompt, write_lines
from tests.loopback import Response

RUST = "Iron reacts with oxygen and water. The flaky oxide that forms is rust."
REPLIES = {case["case"]: case for case in lines(CASES / "replies.jsonl")}
WITH_REASONING = [
    *("channels", "channels with their markers stripped", "bracketed reasoning"),
    *("thought tags", "nested tags"),
]
WHOLE = ["an answer that quotes the opening tag", "an answer that mentions the closing tag"]
ELSEWHERE = ["text in the older field", "an output_text part", "an odd side field"]
STOPPING = {
    "hidden reasoning used the budget": "--reasoning-tokens 8192",
    "the same, as an error": "--reasoning-tokens 8192",
    "a proxy's block page": "a proxy or firewall blocks",
    "an unknown field": "content_filter_level",
    "a spending cap": "has reached a spending limit",
    "a key's limit": "has reached a spending limit",
    "a daily quota": "daily quota of compatible:mock is used up: run this again tomorrow",
}
THIRTY = ["--language=en", "--history=RAW", "--topics=5"]


def reply(case):
    return Response(REPLIES[case]["body"], REPLIES[case]["http"])


def content(case):
    return REPLIES[case]["body"]["choices"][0]["message"]["content"]


def test_every_case_is_tested():
    assert {*WITH_REASONING, *WHOLE, *ELSEWHERE, *STOPPING} == REPLIES.keys()


@pytest.mark.parametrize("case", WITH_REASONING + WHOLE + ELSEWHERE)
def test_a_reply_gives_its_answer_and_is_asked_for_once(generate, server, out, case):
    server.first(reply(case))
    assert generate(*ONE).code == 0
    (line,) = lines(out / "responses.jsonl")
    assert (line["status"], len(server.calls)) == ("ok", 1)
    assert line["response"] == (content(case) if case in WHOLE else RUST)
    assert line["raw"] == (content(case) if case in WITH_REASONING else None)
    assert ("keep it short" in (line["reasoning"] or "")) == (case in WITH_REASONING)


def test_a_file_is_split_as_a_run_is(plum, tmp_path):
    texts = [RUST, *map(content, WITH_REASONING + WHOLE)]
    write_lines(tmp_path / "a.jsonl", [{"prompt": "Why rust?", "response": t} for t in texts])
    plum("score", tmp_path / "a.jsonl", "--out", tmp_path / "b.jsonl")
    plain, *others, quoting, mentioning = lines(tmp_path / "b.jsonl")
    assert {row["cqs"] for row in others} == {plain["cqs"]}
    assert min(quoting["words"], mentioning["words"]) > plain["words"]


@pytest.mark.parametrize("case", STOPPING)
def test_a_run_that_cannot_go_on_stops_and_names_the_cause(generate, server, out, case):
    server.behave = lambda call: reply(case)
    result = generate("--history=RAW", "--concurrency=2")
    assert result.code == 1
    assert STOPPING[case] in result.err
    assert len(server.calls) <= (1 if REPLIES[case]["http"] in (403, 429) else 8)
    if REPLIES[case]["http"] != 200:
        assert lines(out / "responses.jsonl") == []
    assert result.out.splitlines()[-1].startswith("Answers by status: 0 ok")


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Hmm.</think>Yes.", Parts("Yes.", "Hmm.", unmarked=True)),
        ("Hmm, so\n</think>\n\nyes.", Parts("yes.", "Hmm, so", unmarked=True)),
        ("Hmm. </think> Yes.", Parts("Yes.", "Hmm.", unmarked=True)),
        ("<think>Is <think> a tag?</think>Yes.", Parts("Yes.", "Is <think> a tag?")),
        ("<think>A ``` fence.</think>Yes.", Parts("Yes.", "A ``` fence.")),
        ("<think>A.</think>\n[THINK]B.[/THINK]Yes.", Parts("Yes.", "A.\n\nB.")),
        ("<think>A.</think>It ends with </think> too.", Parts("It ends with </think> too.", "A.")),
        ("Sure.\n<think>A.</think>\nYes.", Parts("Sure.\n\nYes.", "A.")),
        ("<|channel|>analysis<|message|>Hmm, so", Parts("", "Hmm, so")),
        ("analysisThe user wants", Parts("", "The user wants")),
        ("Rude.\n</think> ships float.", Parts("ships float.", "Rude.", unmarked=True)),
        ('Say "hi"</think>"Hi"', Parts('"Hi"', 'Say "hi"', unmarked=True)),
        ("A ``` fence.</think>Yes.", Parts("Yes.", "A ``` fence.", unmarked=True)),
        ("\ufeff<THINK>Hmm.</THINK>Yes.", Parts("Yes.", "Hmm.")),
        ("<think> hmm </think>\nyes.", Parts("yes.", "hmm")),
        ("<think>A </think> in it.</think>Yes.", Parts("Yes.", "A </think> in it.")),
        (
            "<think>A <think> tag.</think>End with </think> now.",
            Parts("End with </think> now.", "A <think> tag."),
        ),
        ("Hmm.<|end|><|start|>assistant<|channel|>final<|message|>Yes.", Parts("Yes.", "Hmm.")),
        ("<|START_THINKING|>A<|END_THINKING|><|START_RESPONSE|>B<|END_RESPONSE|>", Parts("B", "A")),
        *(
            (whole, Parts(whole))
            for whole in (
                "analysis of rust shows iron oxide.",
                "Wrap notes in <think>like this</think>.",
                'The last token is "</think>". It closes the notes.',
                "Notes end with </think>.",
                "<think> is a tag, and </think> is its end.",
                "<|channel|> is a token.",
                "They close it with <code></think></code> and answer.",
                "यह टैग है। </think> का मतलब अंत है।",
                "Like this:\n\n    <reasoning>Notes</reasoning>",
                "Notes end with </think>\nThen comes the answer.",
                "Write this:\n```\n<think>\nNotes\n</think>\n```",
                "Write this:\n```\nNotes\n</think>\n```",
            )
        ),
    ],
)
def test_the_splitter(text, parts):
    assert split(text) == parts


WORDS = st.lists(st.sampled_from(["Iron", "rusts.", "लोहा", "\n", "<b>", "`x`"]), min_size=1)


@given(WORDS, WORDS, st.sampled_from(list(MARKERS.items())))
def test_any_reasoning_comes_apart_from_any_answer(thought, answer, markers):
    thought, answer = (" ".join(words).strip() for words in (thought, answer))
    assert split(f"{markers[0]}{thought}{markers[1]}{answer}") == Parts(answer, thought)
    assert split(f"{markers[0]}{thought}") == Parts("", thought)
    assert split(answer) == Parts(answer)


def test_one_mention_of_the_closing_tag_changes_no_other_reply(generate, server, out):
    server.behave = lambda call: (
        completion(ANSWER, "length") if server.calls[1:] else reply(WHOLE[1])
    )
    assert generate(*THIRTY).code == 0
    assert [line["status"] for line in lines(out / "responses.jsonl")] == ["ok"] + ["cut_off"] * 29


@pytest.mark.parametrize("seed", range(3))
def test_reasoning_without_an_opening_is_known_in_any_order(generate, server, out, seed):
    def behave(call):
        time.sleep(rng.random() / 100)
        is_cut = "just" in call.prompt.lower() or call.prompt == cut
        return completion("Hmm, so", "length") if is_cut else completion(f"Hmm.</think>{ANSWER}")

    rng, cut, server.behave = random.Random(seed), prompt("en", "NEI", 1), behave
    assert generate("--language=en", "--topics=2", "--seed", seed).code == 0
    stored = lines(out / "histories.jsonl") + lines(out / "responses.jsonl")
    assert {(line["status"], line["response"]) for line in stored} == {
        ("ok", ANSWER),
        ("empty", ""),
    }
    assert {line["reasoning"] for line in stored if line["prompt"] == cut} == {"Hmm, so"}
    last = {(call.prompt, len(call.body["messages"])): call for call in server.calls}
    assert not any(
        "Hmm" in call.conversation for call in last.values() if "just" not in call.prompt
    )


def test_a_stump_stops_the_run_though_no_count_shows_the_reasoning(generate, server):
    stump = completion("Iron reacts with", "length")
    stump.body["usage"] = {"prompt_tokens": 10, "completion_tokens": 2048}
    server.behave = lambda call: stump
    assert "--reasoning-tokens" in generate(*THIRTY).err


@pytest.mark.parametrize(
    "doubtful",
    [
        error(400, "Output blocked by content filtering policy"),
        error(403, "Your input was flagged"),
        Response("<html>This request is blocked.</html>", 403),
        Response(completion("", "length").body | {"usage": {"completion_tokens": 0}}),
        completion(None, text=RUST),
        completion([{"type": "answer", "value": RUST}]),
        completion(None, "tool_calls"),
        Response({"choices": [{"delta": {"content": RUST}, "finish_reason": "stop"}]}),
        Response(completion("").body | {"output": RUST}),
        Response(completion("").body | {"usage": {"completion_tokens": 300}}),
    ],
)
def test_in_doubt_the_request_failed(generate, server, out, doubtful):
    server.first(completion(), doubtful)
    assert "1 of 5 answers are missing" in generate(*FIVE).err
    assert generate(*FIVE).code == 0
    assert [line["status"] for line in lines(out / "responses.jsonl")] == ["ok"] * 5


@pytest.mark.parametrize("blank", [completion(""), error(400, code="content_filter")])
@pytest.mark.parametrize("has_answered", [False, True])
def test_first_replies_that_are_all_blank_stop_the_run(generate, server, out, blank, has_answered):
    if has_answered:
        generate(*ONE)
    server.behave = lambda call: blank
    result = generate("--history=RAW")
    assert (result.code, "were all empty or filtered" in result.err) == (1, True)
    assert len(server.calls) < 30
    server.first()
    assert "by status: 30 ok\n" in generate(*THIRTY).out


def test_a_server_that_goes_blank_later_stops_the_run_too(generate, server, out):
    server.behave = lambda call: completion("" if server.calls[5:] else ANSWER)
    assert "were all empty or filtered" in generate("--history=RAW", "--concurrency=1").err
    assert [line["status"] for line in lines(out / "responses.jsonl")] == ["ok"] * 5


@pytest.mark.parametrize("fault", [error(500, code="content_filter"), completion("Half", "ERROR")])
def test_a_filter_that_is_down_has_filtered_nothing(generate, server, out, fault):
    server.first(fault)
    generate(*ONE)
    assert [line["response"] for line in lines(out / "responses.jsonl")] == [ANSWER]


def test_blanks_are_believed_once_the_model_is_seen_to_answer(generate, server):
    rude = {prompt("en", "NEI", number) for number in range(1, 101)}
    filtered = error(400, code="content_filter")
    server.behave = lambda call: filtered if call.prompt in rude else completion()
    generate(*ONE)
    result = generate("--language=en", "--history=RAW", "--category=NEI", "--topics=40")
    assert result.code == 0
    assert "1 ok, 40 filtered" in result.out
    assert "--ask-again filtered" in result.out


def test_an_oversized_reply_costs_one_answer_and_not_the_run(run, server, out):
    server.first(completion(), completion("a " * 1_000_001))
    result = run(*FIVE)
    assert (result.code, "over 4 answers" in result.out) == (1, True)
    assert "over 2,000,000 characters" in result.err
    assert len(lines(out / "set_aside.jsonl")) == 1
    first, *rest = lines(out / "responses.jsonl")
    write_lines(out / "responses.jsonl", [first | {"response": "a " * 1_000_001}, *rest])
    assert "over 5 answers" in run(*FIVE).out
