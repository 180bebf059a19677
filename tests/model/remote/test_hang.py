"""A server that greets and then stops answering."""

import json
from types import SimpleNamespace

import pytest

from bot import intake, pipeline
from bot.budget import Clock
from bot.model import hang_of, opener
from bot.model.remote import silence
from bot.model.remote.model import RemoteModel
from bot.progress import Silent
from bot.settings import Settings
from bot.task import Message
from tests.model.remote.server import Raw, error, event, stream

STUBS = "".join(
    f'def {name}(n):\n    """{name}(4) -> {result}"""\n    raise NotImplementedError\n\n\n'
    for name, result in {"double": 8, "square": 16, "cube": 64}.items()
)


@pytest.fixture
def run(server, project, monkeypatch):
    """Runs the pipeline. A call that `hangs` picks waits in vain, and the clock skips."""
    clock, complete = Clock(), RemoteModel.complete
    monkeypatch.setattr(silence, "time", SimpleNamespace(monotonic=clock.now))

    def start(request, hangs):
        def hurried(model, messages, *arguments, seconds, **options):
            if not hangs(messages[0].content):
                return complete(model, messages, *arguments, seconds=seconds, **options)
            with model._silence.waiting():
                clock.skipped += seconds
            return complete(model, messages, *arguments, seconds=0.05, **options)

        monkeypatch.setattr(RemoteModel, "complete", hurried)
        server.answer = lambda body: (
            server.ended.wait() and Raw(None)
            if hangs(body["messages"][0]["content"])
            else "\n    return n * 2\n"
        )
        settings = Settings(model=server.url)
        return pipeline.run(project.root, request, settings, Silent(), clock=clock)

    return start


def test_a_server_that_hangs_is_named_and_the_finished_function_is_kept(server, project, run):
    project.write("maths.py", STUBS)

    result = run(intake.scan(project.root), lambda prompt: "Implement `square`" in prompt)

    double, square, cube = result.outcomes
    assert result.stopped.startswith(f"The model server at {server.host} did not answer in ")
    assert result.stopped.endswith("If it is only slow, raise time-limit.")
    assert (double.verdict, double.kept, result.out_of_time) == ("verified", True, False)
    assert b"return n * 2" in result.changes[0].after
    assert {(o.reason, o.tried) for o in (square, cube)} == {(result.stopped, False)}
    assert "Implement `cube`" not in json.dumps(server.bodies)


def test_code_that_was_found_before_the_hang_is_kept(project, run):
    project.write("maths.py", STUBS)
    request = intake.scan(project.root, ["maths.py::double"])

    result = run(request, lambda prompt: "Write tests for" in prompt)

    assert [(o.verdict, o.kept) for o in result.outcomes] == [("verified", True)]


def test_a_hang_in_the_search_for_a_fix_is_named_and_the_reproduction_stays(project, run):
    project.write("fees.py", "def fee(age):\n    return age // 2\n")
    request = project.issue("Wrong fee", "```python\nfee(18)\n```\nI get 9, but expected 'free'.")

    result = run(request, lambda prompt: True)

    assert "did not answer" in result.stopped
    assert result.reproduction.reproduced


@pytest.mark.parametrize("habit", ["nothing", "empty events", "half an answer", "busy"])
def test_each_way_of_not_answering_is_a_hang_until_text_comes(server, habit):
    def events():
        yield event("Half" if habit == "half an answer" else "")
        while not server.ended.wait(0.02):
            yield event("", role="assistant")

    model = opener(Settings(model=server.url, time_limit=0.4))(server.url, Silent())
    server.answer = {
        "nothing": lambda _: server.ended.wait() and Raw(None),
        "busy": lambda _: error(503, "Queue is full", Retry_After="100"),
    }.get(habit, lambda _: stream(events()))

    for _ in range(20):
        if not hang_of(model):
            model.complete([Message("user", "Say hello.")], seconds=0.5)
    hang, server.answer = hang_of(model), lambda _: "Hello."
    model.complete([Message("user", "Say hello.")])
    model.close()

    assert "did not answer" in hang
    assert ("Queue is full" in hang) == (habit == "busy")
    assert hang_of(model) is None


@pytest.mark.parametrize(
    ("answered", "unanswered", "is_hang"),
    [(1, [70], False), (1, [40, 40], True), (90, [170], False), (90, [190], True)],
)
def test_a_wait_that_is_short_or_usual_for_the_server_is_no_hang(
    monkeypatch, answered, unanswered, is_hang
):
    clock = Clock()
    monkeypatch.setattr(silence, "time", SimpleNamespace(monotonic=clock.now))
    quiet = silence.Silence(time_limit=300)

    with quiet.waiting():
        clock.skipped += answered
        quiet.end()
    for seconds in unanswered:
        clock.skipped += 500  # our own work, between calls
        with quiet.waiting():
            clock.skipped += seconds

    assert quiet.is_hang is is_hang
