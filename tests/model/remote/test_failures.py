"""Servers that fail, and the secrets that must not show when they do."""

import base64
import gzip
import itertools
import json
import logging
import re
import socket
import ssl
import subprocess
import time
import traceback
from contextlib import closing
from email.utils import formatdate

import pytest

from bot.errors import EngineError, PromptTooLongError, StubwrightError
from bot.model import shown
from bot.model.remote import client, model
from bot.progress import Silent
from bot.task import Message
from tests.model.remote.server import Raw, Server, error, event, stream

HELLO = [Message("user", "Say hello.")]
KEY = "sk-0123456789/abcdef"


class Log(Silent):
    def __init__(self):
        self.lines = []
        self.step = self.notice = self.lines.append


@pytest.fixture
def pauses(server, monkeypatch):
    """The pauses between attempts, which take no time."""
    taken, sleep = [], client.asyncio.sleep

    async def record(seconds):
        taken.extend([seconds] * (seconds > 0))
        await sleep(0)

    monkeypatch.setattr(client, "PAUSES", (1, 2, 4, 8))
    monkeypatch.setattr(client.asyncio, "sleep", record)
    return taken


def test_passing_failures_are_retried_after_ever_longer_pauses(server, connect, pauses):
    remote = connect(server.url)
    broken = stream([event("Half an ans")])
    late = stream([event("Half"), b'data: {"error": {"message": "overloaded"}}\n\n'])
    server.script = [Raw(502, b"<html>"), Raw(None), broken, late]

    assert remote.complete(HELLO).samples[0].text == "Hello."
    assert pauses == pytest.approx([1.125, 2.25, 4.5, 9], rel=0.112)


def test_retries_come_to_an_end(server, connect):
    remote = connect(server.url)
    server.script = [error(503, "Loading model")] * 6

    with pytest.raises(EngineError, match=r"answered 503 \(Loading model\)\. Tried 5 times"):
        remote.complete(HELLO)
    assert len(server.script) == 1


@pytest.mark.parametrize(
    ("header", "least", "most"), [("30", 30, 30), ("date", 60, 100), ("soon", 1, 2), ("-5", 1, 2)]
)
def test_retry_after_sets_the_pause(server, connect, pauses, header, least, most):
    remote = connect(server.url)
    header = formatdate(time.time() + 100, usegmt=True) if header == "date" else header
    server.script = [error(429, "Too many tokens for this context window", Retry_After=header)]

    assert remote.complete(HELLO).samples[0].text == "Hello."
    assert least <= pauses[0] <= most


def test_a_pause_ends_at_the_deadline_and_a_very_long_one_is_not_begun(server, connect):
    remote = connect(server.url)
    server.answer = lambda _: error(429, "Slow down", Retry_After="100")
    assert not remote.complete(HELLO, seconds=0.2).samples[0].finished

    server.answer = lambda _: error(429, "Slow down", Retry_After="3600")
    with pytest.raises(EngineError, match="a pause of 3600 seconds"):
        remote.complete(HELLO)


def test_one_failed_sample_does_not_lose_the_others(server, connect):
    log = Log()
    server.answer = lambda body: error(402, "No credit") if body["seed"] == 1 else "Hello."

    samples = connect(server.url, progress=log).complete(HELLO, n=2).samples

    assert [(s.text, s.finished) for s in samples] == [("Hello.", True), ("", False)]
    assert "fewer samples" in log.lines[-1]
    assert "No credit" in log.lines[-1]


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "This model's maximum context length is 4096 tokens."),
        error(400, "request (3031 tokens) exceeds the available context size (2048 tokens)"),
        error(500, "Context size has been exceeded."),
        Raw(400, b'{"message": "prompt is too long: 9 tokens > 8 maximum"}'),
        Raw(422, b'{"error": "`inputs` tokens + `max_new_tokens` must be <= 4096"}'),
        Raw(413, b"<html>Request Entity Too Large</html>"),
        stream([b'data: {"error": {"code": 400, "message": "context window exceeded"}}\n\n']),
    ],
)
def test_a_prompt_that_is_too_long_is_refused_once_and_the_model_goes_on(server, connect, refusal):
    remote = connect(server.url)
    server.script = [refusal]

    with pytest.raises(PromptTooLongError):
        remote.complete(HELLO)
    assert remote.complete(HELLO).samples[0].text == "Hello."


BAD_ANSWERS = {
    "sent a web page, not JSON": Raw(200, b"<!doctype html><title>Sign in</title>"),
    "sent something else, not JSON": Raw(200, b"[" * 100_000),
    "not JSON": stream([b"data: {oops\n\n"]),
    "not JSON. Check": Raw(200, gzip.compress(b" " * 10**7), {"Content-Encoding": "gzip"}),
    "JSON of another API": Raw(200, b'{"choices": 3}'),
    "JSON with no answer": Raw(200, b'{"status": "ok"}'),
    "over 8 MiB": Raw(200, itertools.repeat(b" " * 65536)),
    "over 8 MiB in one": stream(itertools.repeat(b":" * 65535 + b"\n")),
    "sent over 8 MiB": Raw(400, itertools.repeat(b" " * 65536)),
    "answered 402 .No credit": Raw(200, b'{"error": {"code": 402, "message": "No credit"}}'),
    r"answered 404\. Check": Raw(404, b"<html>A proxy's page</html>"),
    "404 .No such model.. Check the URL": error(404, "No such model"),
}


@pytest.mark.parametrize("message", BAD_ANSWERS)
def test_a_bad_answer_is_named(server, connect, message):
    remote = connect(server.url)
    server.script = [BAD_ANSWERS[message]]

    with pytest.raises(EngineError, match=message):
        remote.complete(HELLO)


def test_a_wrong_path_scheme_or_port_is_named(server, connect):
    with pytest.raises(EngineError, match=r"answered 404\. Check the URL"):
        connect(f"http://{server.host}/api")
    with pytest.raises(EngineError, match="no secure connection"):
        connect(f"https://{server.host}/v1")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(EngineError, match=r"out of reach .* URL may be wrong"):
            connect(f"http://127.0.0.1:{unheard.getsockname()[1]}")


def test_a_certificate_must_be_trusted(connect, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext"
    files = ["subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with closing(Server(tls)) as server:
        with pytest.raises(EngineError, match=r"no secure connection.*SSL_CERT_FILE"):
            connect(server.url, KEY)
        assert not server.requests

        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert connect(server.url, KEY).complete(HELLO).samples[0].text == "Hello."


def test_a_server_that_never_answers_is_given_up(server, connect, monkeypatch):
    monkeypatch.setattr(model, "GREETING_SECONDS", 0.2)
    server.objection = lambda _: server.ended.wait() and Raw(None)

    with pytest.raises(EngineError, match="did not answer in"):
        connect(server.url)


def test_a_connection_that_stays_silent_is_no_broken_answer(server, connect, monkeypatch):
    monkeypatch.setattr(client, "PAUSES", ())
    remote = connect(server.url)
    remote._client._sdk.timeout = 0.05
    server.answer = lambda _: server.ended.wait() and Raw(None)

    with pytest.raises(EngineError, match=r"did not answer in .* Check the server"):
        remote.complete(HELLO)


@pytest.mark.parametrize(
    "url",
    [
        "ftp://me:hush@a.example",
        "http://",
        "http://me:hush@[::1/v1",
        "http://me:hush#1@a.example",
        "http://hush/1@a.example",
        "http://hush:1#1@a.example",
        "http://a.example:99999/hush",
        "http://a b/hush",
        "http://a.example/hush\n1",
    ],
)
def test_a_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(StubwrightError, match="Write it as https://HOST/v1") as caught:
        shown(url)

    assert "hush" not in str(caught.value)


def test_only_the_host_and_the_models_name_are_shown():
    assert shown("https://me:hush@[::1]:80/hush/v1?key=hush#a%20b@q4") == "a b@q4 at [::1]:80"
    assert shown("smollm2-135m") == "smollm2-135m"


@pytest.mark.parametrize(("key", "message"), [(None, "wants a key"), (KEY, "refused the key")])
def test_a_bad_key_is_named_and_not_tried_again(server, connect, key, message):
    server.script = [error(401, "Incorrect API key: sk-0123****cdef")]

    with pytest.raises(EngineError, match=f"{message} .401.* STUBWRIGHT_MODEL_KEY") as caught:
        connect(server.url, key)

    assert "0123" not in str(caught.value)
    assert [headers["Authorization"] for _, headers, _ in server.requests] == [
        key and f"Bearer {key}"
    ]


def test_a_login_in_the_url_is_sent_but_not_beside_a_key(server, connect):
    url = f"http://me:p%40ss@{server.host}/v1"
    connect(url)

    assert (
        server.requests[-1][1]["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}"
    )
    with pytest.raises(StubwrightError, match="both a key and a login"):
        connect(url, KEY)


@pytest.mark.parametrize("place", ["key", "login", "query"])
def test_a_secret_that_the_server_repeats_shows_nowhere(server, connect, caplog, place):
    caplog.set_level(logging.DEBUG)
    login = "me:sk-0123456789%2Fabcdef@" * (place == "login")
    query = "?key=sk-0123456789%2Fabcdef" * (place == "query")
    server.models = [f"model-of-{KEY}"]
    log = Log()
    remote = connect(f"http://{login}{server.host}/v1{query}", KEY * (place == "key"), log)
    path, headers, _ = server.requests[-1]
    echo = f"{path} {headers['Authorization']} {KEY}"

    server.answer = lambda _: echo
    text = remote.complete(HELLO).samples[0].text
    server.answer = lambda _: error(500, f"{echo}\x1b[2J\n::error::{'.' * 200}{KEY * 9}")
    with pytest.raises(EngineError) as caught:
        remote.complete(HELLO)

    assert "***" in text
    assert str(caught.value).isprintable()
    trace = traceback.format_exception(caught.value)
    everything = json.dumps([text, remote.name, remote.disclosure, log.lines, trace, caplog.text])
    assert "sk-01" not in everything
    assert "bWU6" not in everything  # the login in base64


@pytest.mark.parametrize("key", [None, KEY])
def test_no_variable_of_the_sdk_has_any_effect(server, connect, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Team: ambient é")
    with closing(Server()) as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)

        assert connect(server.url, key).complete(HELLO).samples[0].text == "Hello."
        assert not other.requests
    for _, headers, _ in server.requests:
        assert headers.get_all("Authorization") == (key and [f"Bearer {key}"])
        assert not re.search("ambient|unused|Linux", str(headers))


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_nothing_follows_a_redirect(server, connect, status):
    remote = connect(server.url, KEY)
    with closing(Server()) as other:
        server.script = [Raw(status, headers={"Location": f"{other.url}/chat/completions"})]

        with pytest.raises(EngineError, match="redirects"):
            remote.complete(HELLO)
        assert not other.requests


def test_a_loopback_server_is_not_reached_through_a_proxy(server, connect, monkeypatch):
    with closing(Server()) as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"http://{proxy.host}")

        connect(server.url, KEY)

        assert not proxy.requests
