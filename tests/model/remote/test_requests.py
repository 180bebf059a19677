"""`complete` on servers of different habits."""

import itertools
import json
import os
import signal
import threading

import pytest

from bot.errors import Cancelled, EngineError
from bot.model import disclosure
from bot.task import Message
from tests.model.remote.server import Raw, error, event, stream

ADD = [Message("user", "Implement `add`.")]
HEAD = '```python\ndef add(a, b):\n    """Add."""\n    '
STOP = r"\n {0,3}\S|```"
AFRESH = "Sure:\n```python\ndef add(a: int, b: int):\n    return a + b\n\nprint(add(1, 2))\n```"


def texts(completion):
    return [(sample.text.rstrip(), sample.finished) for sample in completion.samples]


@pytest.mark.parametrize("streams", [True, False])
@pytest.mark.parametrize("habit", ["continues", "echoes", "ignores", "refuses", "crashes"])
def test_every_kind_of_server_gives_the_text_after_the_prefill(server, connect, habit, streams):
    server.prefill, server.streams = habit, streams
    goes_on = habit in ("continues", "echoes")
    server.answer = lambda _: "\n    return a + b\nprint(add(1, 2))" if goes_on else AFRESH

    completion = connect(server.url).complete(ADD, HEAD, n=2, stop=STOP)

    assert texts(completion) == [("return a + b", True)] * 2
    last = server.bodies[-1]["messages"][-1]
    assert last["role"] == ("assistant" if goes_on else "user")
    assert last["content"].endswith(HEAD.rstrip())
    assert (server.bodies[-1]["max_tokens"] == 256) == goes_on


def test_a_server_that_went_on_once_may_still_answer_afresh(server, connect):
    server.answer = lambda _: AFRESH

    assert texts(connect(server.url).complete(ADD, HEAD, stop=STOP)) == [("return a + b", True)]


def test_each_sample_is_a_request_with_a_seed_of_its_own(server, connect):
    server.answer = lambda body: str(body["seed"])
    model = connect(server.url)

    first, again, other = (texts(model.complete(ADD, n=6, seed=seed)) for seed in (1, 1, 2))

    assert first == again
    assert len(set(first + other)) == 12
    assert not any("n" in body or "stop" in body for body in server.bodies)


def test_it_hangs_up_at_the_stop(server, connect):
    def events():
        yield from (event("one"), event("\n"), event("two"))
        server.ended.wait()

    server.answer = lambda _: stream(events())

    (sample,) = connect(server.url).complete(ADD, stop=r"\n\S").samples

    assert (sample.text, sample.finished, sample.tokens) == ("one", True, 3)


def test_the_deadline_keeps_what_has_arrived(server, connect):
    def events():
        yield event("one")
        while not server.ended.wait(0.02):
            yield b": still here\n\n"

    server.answer = lambda _: stream(events())
    model = connect(server.url)

    assert texts(model.complete(ADD, n=5, seconds=5)) == [("one", False)] * 4 + [("", False)]
    server.requests.clear()
    assert texts(model.complete(ADD, seconds=0)) == [("", False)]
    assert not server.requests


def test_a_cancelled_run_leaves_no_request_behind(server, connect):
    def cancel(*_):
        raise Cancelled

    def answer(_):
        os.kill(os.getpid(), signal.SIGUSR1)
        server.ended.wait()
        return Raw(None)

    server.answer = answer
    model = connect(server.url)
    before = signal.signal(signal.SIGUSR1, cancel)
    try:
        with pytest.raises(Cancelled):
            model.complete(ADD)
    finally:
        signal.signal(signal.SIGUSR1, before)
    model.close()

    assert not [thread for thread in threading.enumerate() if thread.name == "remote model"]


def test_a_server_that_ignores_the_token_cap_is_cut_off(server, connect):
    server.answer = lambda _: stream(itertools.repeat(event("la ")))

    (sample,) = connect(server.url).complete(ADD, max_tokens=10).samples

    assert (len(sample.text), sample.finished) == (160, False)


def test_the_servers_counts_and_odds_are_passed_on(server, connect):
    odds = {"content": [{"logprob": -1}, {"logprob": -2}, {"logprob": float("nan")}]}
    choice = {"message": {"content": [{"text": "a\ud800"}]}, "finish_reason": "length"}
    usage = {
        "prompt_tokens": 9,
        "completion_tokens": 3,
        "prompt_tokens_details": {"cached_tokens": 4},
    }
    document = {"choices": [choice | {"logprobs": odds}], "usage": usage}
    server.answer = lambda _: Raw(200, b"\xef\xbb\xbf" + json.dumps(document).encode())

    completion = connect(server.url).complete(ADD, n=2)

    assert completion.prompt_tokens == 10
    assert vars(completion.samples[0]) == {
        "text": "a?", "tokens": 3, "logprob": -103 / 3, "finished": False
    }  # fmt: skip


def test_events_may_be_split_anywhere(server, connect):
    data = 'data:{"choices":[{"delta":{"content":"龘\u2028"}}]}\r\n\r\ndata: [DONE]'.encode()
    server.answer = lambda _: stream(bytes([byte]) for byte in data)

    assert connect(server.url).complete(ADD).samples[0].text == "龘\u2028"


def test_a_stream_may_start_with_a_byte_order_mark(server, connect):
    server.answer = lambda _: stream([b"\xef\xbb\xbf" + event("one"), event(ending="stop")])

    assert texts(connect(server.url).complete(ADD)) == [("one", True)]


def test_a_prompt_may_hold_a_lone_surrogate(server, connect):
    connect(server.url).complete([Message("user", "caf\udce9")])

    assert server.bodies[-1]["messages"][0]["content"] == "caf\udce9"


def test_a_model_that_reasons_gets_room_for_it(server, connect):
    thought = [event(reasoning_content="Hm"), event(ending="length")]
    server.objection = lambda body: body["max_tokens"] < 4000 and stream(thought)
    server.answer = lambda _: f"<think>def add(a, b): ...</think>{AFRESH}"

    assert texts(connect(server.url).complete(ADD, HEAD, stop=STOP)) == [("return a + b", True)]


@pytest.mark.parametrize(
    "name",
    ["grammar", "logprobs", "seed", "stream", "temperature", "max_tokens", "chat_template_kwargs"],
)
def test_a_field_that_the_server_names_is_left_out_from_then_on(server, connect, name):
    hint = " Use 'max_completion_tokens' instead." * (name == "max_tokens")
    server.objection = lambda body: name in body and error(400, f"Unsupported: '{name}'.{hint}")
    model = connect(server.url)
    model.complete(ADD, grammar='root ::= "a"')
    server.requests.clear()

    assert texts(model.complete(ADD, grammar='root ::= "a"')) == [("Hello.", True)]
    (body,) = server.bodies
    assert "top_p" in body
    assert body.get("max_completion_tokens", body.get("max_tokens")) == 256


def test_a_server_that_names_no_field_gets_a_plain_request(server, connect):
    known = {"model", "messages", "max_tokens", "temperature", "stream"}
    server.objection = lambda body: body.keys() - known and Raw(422, b"Bad request")

    assert texts(connect(server.url).complete(ADD, grammar='root ::= "a"')) == [("Hello.", True)]


def test_a_refusal_that_no_field_explains_is_reported_and_teaches_nothing(server, connect):
    model = connect(server.url)
    server.objection = lambda _: error(400, "Not today.")
    with pytest.raises(EngineError, match=r"answered 400 \(Not today\)"):
        model.complete(ADD)

    server.objection = lambda _: None
    model.complete(ADD)
    assert "seed" in server.bodies[-1]


@pytest.mark.parametrize(("habit", "start"), [("continues", '" "'), ("ignores", '"Say \\"x\\": "')])
def test_the_grammar_covers_what_the_server_must_write_of_the_prefill(
    server, connect, habit, start
):
    server.prefill = habit

    connect(server.url).complete(ADD, 'Say "x": ', grammar='root ::= "root" [root] root?')

    assert server.bodies[-1]["grammar"] == (
        f'root ::= {start} after-prefill\nafter-prefill ::= "root" [root] after-prefill?'
    )


@pytest.mark.parametrize("end", ["", "/", "/v1/", "/v1/chat/completions", "/v1?version=2"])
def test_the_only_model_is_found_under_any_form_of_the_url(server, connect, end):
    model = connect(f"http://{server.host}{end}")

    assert model.name == f"coder at {server.host}"
    assert server.bodies[-1]["model"] == "coder"
    assert server.requests[-1][0].endswith("?version=2") == ("?" in end)
    assert disclosure(model) == f"Source code was sent to the remote model server at {server.host}."


def test_one_of_several_models_must_be_named(server, connect):
    server.models = ["org/large:q4", "small"]
    with pytest.raises(EngineError, match=r"2 models\. Name one .*`#`.*: org/large:q4, small"):
        connect(server.url)

    assert connect(f"{server.url}#org/large:q4").name == f"org/large:q4 at {server.host}"
    assert server.bodies[-1]["model"] == "org/large:q4"


@pytest.mark.parametrize(("models", "name"), [(None, "the model"), (["/srv/a.gguf"], "a.gguf")])
def test_a_server_may_list_no_model_or_a_path(server, connect, models, name):
    server.models = models

    assert connect(server.url).name == f"{name} at {server.host}"
