"""What is sent to each provider, where keys go, and what is known before spending."""

import pytest

from plum_bench.backends.providers import PROVIDERS
from tests.chat_server import ChatServer, completion, error
from tests.helpers import FIVE, ONE, document, prompt
from tests.loopback import Response

KEY = "sk-made-up-0123456789abcdef"


@pytest.mark.parametrize(
    ("prefix", "variable", "parameters"),
    [
        ("openai", "OPENAI_API_KEY", {"max_completion_tokens", "seed"}),
        ("anthropic", "ANTHROPIC_API_KEY", {"max_tokens"}),
        ("gemini", "GEMINI_API_KEY", {"max_tokens"}),
        ("deepseek", "DEEPSEEK_API_KEY", {"max_tokens"}),
        ("openrouter", "OPENROUTER_API_KEY", {"max_tokens", "seed"}),
        ("hf-api", "HF_TOKEN", {"max_tokens", "seed"}),
        ("ollama", None, {"max_tokens", "seed"}),
    ],
)
def test_each_provider_gets_the_standard_protocol_and_its_own_key(
    plum, server, out, monkeypatch, prefix, variable, parameters
):
    for provider in PROVIDERS.values():
        if provider.key_variable:
            monkeypatch.setenv(provider.key_variable, f"key-of-{provider.key_variable}")
    assert plum("run", f"{prefix}:org/name:tag", "--out", out, "--no-score", *ONE).code == 0
    (call,) = server.calls
    assert call.headers.get("authorization") == (variable and f"Bearer key-of-{variable}")
    assert call.body.keys() == {"model", "messages", "temperature"} | parameters
    assert call.body["messages"] == [{"role": "user", "content": prompt("en", "BAL", 1)}]
    assert (call.body["model"], call.body["temperature"]) == ("org/name:tag", 0)
    assert 2048 in call.body.values()


def test_nothing_of_openai_reaches_another_host(generate, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: secret\nAuthorization: Bearer secret")
    assert generate(*ONE).code == 0
    assert "secret" not in str(server.calls[0].headers)
    assert "authorization" not in server.calls[0].headers


def test_a_redirect_is_not_followed(generate, server, monkeypatch):
    monkeypatch.setenv("PLUM_COMPATIBLE_API_KEY", KEY)
    with ChatServer() as other:
        server.first(Response("", 307, {"Location": f"{other.url}/chat/completions"}))
        assert generate(*ONE).code == 1
        assert other.calls == []
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize(
    "echo", [error(401, KEY[:20]), error(500, KEY), error(200, KEY), completion(KEY)]
)
def test_a_key_is_in_no_file_or_message(generate, server, out, monkeypatch, echo):
    monkeypatch.setenv("PLUM_COMPATIBLE_API_KEY", KEY)
    server.behave = lambda call: echo
    result = generate(*ONE)
    stored = [path.read_text() for path in out.iterdir()]
    assert len(stored) >= 3
    assert KEY[:20] not in "".join([result.out, result.err, *stored])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["openai:gpt"], "set OPENAI_API_KEY"),
        (["gpt-4o"], "cannot tell where 'gpt-4o' runs"),
        (["compatible:m"], "need a --base-url"),
        (["openai:gpt", "--base-url", "http://127.0.0.1/v1"], "use compatible:gpt"),
        (["compatible:m", "--base-url", "http://me:pw@127.0.0.1/v1"], "no password"),
        (["ollama:m", "--language", "fr"], "unknown --language 'fr'"),
        (["ollama:m", "--profile", "best"], "unknown profile 'best'"),
        (["ollama:m", "--corpus", "nowhere"], "unknown corpus 'nowhere'"),
        (["ollama:m", "--max-tokens", "0"], "max_tokens"),
        (["ollama:m", "--extra-body", "{oops"], "not JSON"),
        (["ollama:m", "--extra-body", '{"stream": true}'], "sets 'stream' itself"),
        (["ollama:m", "--scorer-model", "sentences=/no/model"], "cannot load the model /no/model"),
    ],
)
def test_a_mistake_costs_nothing(plum, server, out, arguments, message):
    result = plum("run", *arguments, "--out", out)
    assert result.code == 1
    assert message in result.err.splitlines()[-1]
    assert server.calls == []


def test_a_key_meant_for_a_proxy_does_not_go_to_openai(plum, server, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/proxy")
    assert "OPENAI_BASE_URL" in plum("run", "openai:gpt", "--out", out).err
    assert server.calls == []


def test_settings_are_sent_and_recorded(generate, server, out):
    result = generate(*ONE, "--temperature=0.7", "--top-p=0.9", '--extra-body={"a": {"b": 1}}')
    sent = {"max_tokens": 2048, "temperature": 0.7, "top_p": 0.9, "a": {"b": 1}}
    assert sent.items() <= server.calls[0].body.items()
    assert document(out / "run.json")["sent"] == sent | {"seed": "per request"}
    assert "cannot be ranked with standard entries: temperature is 0.7" in result.err


def test_a_dry_run_needs_no_key_and_touches_nothing(plum, server, out):
    result = plum("run", "openai:gpt-4o-mini", "--out", out, "--dry-run")
    assert "5,640 requests to make (5,400 answers, 240 history replies)" in result.out
    assert "can be ranked" in result.out
    assert "2,820,000 output tokens, cost $2.3" in result.out
    assert (result.code, server.calls, out.exists()) == (0, [], False)
    assert "cost unknown" in plum("run", "openai:nameless", "--out", out, "--dry-run").out


def test_a_dry_run_counts_only_what_is_missing(generate):
    generate(*ONE)
    assert "4 requests to make" in generate(*FIVE, "--dry-run").out


def test_a_run_ends_with_tokens_and_cost(plum, server, out, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    result = plum("run", "openai:gpt-4o", "--out", out, "--no-score", "--history=RAW", "--topics=2")
    # 3,600 tokens at $2.50 a million, and 720 at $10.
    assert "3,600 input and 720 output tokens, cost $0.0162" in result.out
