"""What the action does before it has anything to work on."""

import pytest

from bot.github import action
from tests.github.standin import Event


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("GITHUB_EVENT_NAME", "", "use `stubwright fill`"),
        ("GITHUB_EVENT_NAME", "issues", "does not fit the event issues"),
        ("GITHUB_EVENT_PATH", "missing.json", "Cannot read the event"),
        ("GITHUB_API_URL", "nowhere", "must be an http(s) URL"),
        ("INPUT_GITHUB-TOKEN", " ", "github-token is empty"),
        ("INPUT_GITHUB-TOKEN", "two\nlines", "not a token"),
        ("INPUT_GITHUB-TOKEN", "expired-token", "Check the input github-token"),
        ("INPUT_TIME-LIMIT", "soon", "The setting time-limit"),
    ],
)
def test_a_bad_environment_gives_one_error(world, hub, capsys, variable, value, message):
    environ = hub.environ(hub.label(world.pull()), world.temp) | {variable: value}

    assert action.main(environ) == 2

    (line,) = "".join(capsys.readouterr()).splitlines()
    assert line.startswith("::error title=Stubwright::")
    assert message in line
    assert world.commits() == []


@pytest.mark.parametrize(
    "event",
    [
        Event("push", {"ref": "refs/heads/main"}),
        Event("schedule", {}),
        Event("issues", {"action": "opened"}),
        Event("issue_comment", {"action": "edited"}),
        Event("issues", []),
    ],
)
def test_another_event_is_skipped_without_a_request(world, hub, event):
    run = world.run(event)

    assert (run.status, hub.calls, run.outputs["verdict"]) == (0, [], "")
    assert "Nothing to do" in run.log


@pytest.mark.parametrize("name", ["schedule", "workflow_dispatch"])
def test_a_scheduled_job_fetches_the_model_that_it_names(world, hub, monkeypatch, name):
    pulled = []
    monkeypatch.setattr("bot.model.pull", lambda spec, progress: pulled.append(spec))

    run = world.run_with(None, Event(name, {}), model=" qwen2.5-coder-7b ")

    assert (run.status, pulled, hub.calls) == (0, ["qwen2.5-coder-7b"], [])


def test_a_scheduled_job_fails_when_the_model_cannot_be_had(world, hub):
    run = world.run_with(None, Event("schedule", {}), model="qwen2.5-coder-8b")

    assert run.status == 2
    assert "Did you mean" in run.log
