"""The ways of particular services, and what a strong model is given."""

import pytest

from bot import intake, pipeline
from bot.errors import EngineError
from bot.model import limits_of
from bot.model.limits import CRAMPED, REMOTE
from bot.progress import Silent
from bot.settings import Settings
from tests.model.remote.server import error, event, stream
from tests.model.remote.test_failures import HELLO, KEY, Log
from tests.model.remote.test_requests import ADD, AFRESH, HEAD, STOP, texts

NO_ROOM = "Could not finish the message because max_tokens or model output limit was reached."
TOO_LOW = "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16."
NOTHING = stream([event("", role="assistant"), event(ending="length")])


@pytest.mark.parametrize("small_cap", [NO_ROOM, TOO_LOW])
def test_openais_reasoning_models_answer(server, connect, small_cap):
    def objection(body):
        for name in ("continue_final_message", "chat_template_kwargs"):
            if name in body:
                return error(400, f"Unknown parameter: '{name}'.")
        if "max_tokens" in body:
            return error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        for name in ("reasoning_effort", "temperature", "top_p"):
            if name in body:
                return error(400, f"Unsupported value: '{name}'.")
        if "logprobs" in body:
            return error(403, "You are not allowed to request logprobs from this model")
        return body["max_completion_tokens"] < 1000 and error(400, small_cap)

    server.prefill, server.objection, server.answer = "echoes", objection, lambda _: AFRESH
    model = connect(server.url, KEY)
    server.requests.clear()

    assert texts(model.complete(ADD, HEAD, stop=STOP)) == [("return a + b", True)]
    (body,) = server.bodies
    assert "seed" in body
    assert body["messages"][-1]["role"] == "user"  # its echo of the probe was no continuation


def test_any_other_403_is_a_refused_key(server, connect):
    server.objection = lambda _: error(403, "Key sk-0123****cdef is disabled")

    with pytest.raises(EngineError, match=r"refused the key \(403\)\. Give"):
        connect(server.url, KEY)


def test_the_temperature_stays_where_only_one_of_it_and_top_p_may(server, connect):
    refusal = error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    server.objection = lambda body: {"temperature", "top_p"} <= body.keys() and refusal

    connect(server.url).complete(HELLO, temperature=0.8)

    assert server.bodies[-1]["temperature"] == 0.8


def test_ollama_is_told_not_to_reason(server, connect):
    server.objection = lambda body: body.get("reasoning_effort") != "none" and NOTHING

    assert texts(connect(server.url).complete(HELLO)) == [("Hello.", True)]
    assert server.bodies[-1]["max_tokens"] == 256


@pytest.mark.parametrize("words", ["Reasoning is mandatory here.", 'invalid think value: "none"'])
def test_a_server_that_must_reason_keeps_the_other_fields(server, connect, words):
    server.objection = lambda body: "reasoning_effort" in body and error(400, words)

    assert texts(connect(server.url).complete(HELLO)) == [("Hello.", True)]
    assert {"seed", "logprobs"} <= server.bodies[-1].keys()


def test_hidden_reasoning_gets_room_without_the_loss_of_a_sample(server, connect):
    server.answer = lambda body: NOTHING if body["max_tokens"] < 4000 else "Hello."

    assert texts(connect(server.url).complete(HELLO, n=5)) == [("Hello.", True)] * 5


@pytest.mark.parametrize("answer", [NOTHING, error(400, NO_ROOM)])
def test_reasoning_that_never_ends_is_named_once(server, connect, answer):
    log = Log()
    server.answer = lambda _: answer

    assert texts(connect(server.url, progress=log).complete(HELLO, n=3)) == [("", False)] * 3
    assert sum("on reasoning, and wrote nothing" in line for line in log.lines) == 1


def test_the_greeting_hangs_up_on_a_model_that_counts_on(server, connect):
    def counting():
        yield from (event(f"{n}, ") for n in range(50))
        server.ended.wait()

    server.objection = lambda body: NOTHING if body["max_tokens"] < 4000 else stream(counting())

    assert connect(server.url).name == f"coder at {server.host}"


@pytest.mark.parametrize(
    "words", ["The maximum context length is 2048 tokens.", "max_tokens is too large: 2048."]
)
def test_a_server_with_little_room_is_asked_for_less(server, connect, words):
    server.objection = lambda body: body["max_tokens"] > 1024 and error(400, words)
    model = connect(server.url)
    assert limits_of(model) == REMOTE

    assert texts(model.complete(HELLO, max_tokens=REMOTE.body)) == [("Hello.", True)]
    assert limits_of(model) == CRAMPED
    assert "seed" in server.bodies[-1]


def test_a_long_docstring_is_shown_whole_and_a_long_body_is_taken(server, project):
    rules = "".join(
        f"    Step {n} adds {n} to the running total. {'So it is. ' * 5}\n\n" for n in range(100)
    )
    stub = (
        f'def total(n):\n    """total(0) -> 4950\n\n{rules}    """\n    raise NotImplementedError\n'
    )
    project.write("maths.py", stub)
    body = "".join(f"\n    n = n + {n}" for n in range(100)) + "\n    return n\n"
    server.answer = lambda asked: body if asked["max_tokens"] >= len(body.split()) * 2 else ""

    result = pipeline.run(
        project.root, intake.scan(project.root), Settings(model=server.url), Silent()
    )

    assert [outcome.verdict for outcome in result.outcomes] == ["verified"]
    assert "Step 99 adds" in server.bodies[1]["messages"][0]["content"]
