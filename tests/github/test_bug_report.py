"""A labelled bug report, through the action."""

import pytest

from tests.github.world import run_pytest
from tests.scripted import ScriptedModel

BRANCH = "stubwright/issue-1"
FEES = """\
def is_adult(age):
    return age > 18


def fee(age):
    return 25 if is_adult(age) else 10


def share(total, people):
    return total // people
"""
SCRIPT = "```python\nimport fees\nprint(fees.fee(18))\n```\n\n"
GUARDED = {"share": ["if not people:\n    return total\nreturn total // people"]}


@pytest.fixture(autouse=True)
def fees(hub):
    hub.push("main", {"fees.py": FEES})


def test_a_report_ends_in_a_pull_request_for_the_helper(world, hub, tmp_path):
    number = hub.open_issue("Wrong fee at 18", f"{SCRIPT}I get 10, but expected 25.", "sam")

    run = world.run(hub.label(number))

    (pull,) = hub.pulls
    assert (run.outputs["verdict"], pull.draft) == ("verified", False)
    assert "Closes #1." in pull.body
    assert "I get 10, but expected 25." in pull.body
    assert hub.read(BRANCH, "fees.py") == FEES.replace(">", ">=")
    assert "1 passed" in run_pytest(hub.export(BRANCH, tmp_path / "after")).stdout
    assert world.run(hub.label(number)).solved == []


def test_the_reproduction_is_posted_before_the_search_and_stays_without_a_fix(world, hub):
    number = hub.open_issue("Wrong fee at 18", f"{SCRIPT}I get 10, but expected 13.", "sam")
    model, seen = ScriptedModel(), []
    opened = model.open
    model.open = lambda *arguments: seen.append(world.status(number)) or opened(*arguments)

    run = world.run(hub.label(number), model=model)

    assert (run.status, run.outputs["verdict"], hub.head(BRANCH)) == (0, "unsolved", None)
    assert len(hub.comments(number)) == 1
    for comment in (seen[0], world.status(number)):
        assert "reproduced on this commit" in comment
        assert "assert fees.fee(18) == 13" in comment
        assert f"/blob/{hub.head('main')}/fees.py#L2" in comment
    assert "Question" not in world.status(number)


@pytest.mark.parametrize(
    "reply", ["/stubwright fees.fee(18) == 25", "/stubwright It should be 25."]
)
def test_a_maintainers_reply_gives_the_missing_value(world, hub, reply):
    number = hub.open_issue("Wrong fee at 18", f"{SCRIPT}I get 10.", "sam")
    world.run(hub.label(number))
    assert "What should `fees.fee(18)` give?" in world.status(number)

    run = world.run(hub.comment(number, reply))

    assert run.outputs["verdict"] == "verified"
    assert hub.read(BRANCH, "fees.py") == FEES.replace(">", ">=")
    assert "`is_adult` is **verified**" in world.replies(number)[0].body


def test_the_pasted_reply_commits_the_fix_that_was_shown(world, hub):
    number = hub.open_issue("Crash", "```python\nshare(10, 0)\n```\nIt should not crash.", "sam")
    world.run(hub.label(number), GUARDED)
    assert "/stubwright share(10, 0) == 10" in world.status(number)
    assert hub.pulls == []

    run = world.run(hub.comment(number, "/stubwright share(10, 0) == 10"), {})

    assert run.outputs["verdict"] == "verified"
    assert "    if not people:\n        return total\n" in hub.read(BRANCH, "fees.py")


def test_code_that_the_reporter_changed_needs_a_new_label(world, hub):
    number = hub.open_issue("Wrong fee at 18", f"{SCRIPT}I get 10.", "sam")
    world.run(hub.label(number))
    hub.topics[number].body = SCRIPT.replace("print", "x = 1\nprint") + "I expected 25."

    for _ in range(2):
        assert world.run(hub.comment(number, "/stubwright")).solved == []
    assert "add it again" in world.status(number)

    assert world.run(hub.label(number)).outputs["verdict"] == "verified"


def test_a_fix_is_not_laid_over_someone_elses_change(world, hub):
    number = hub.open_issue("Wrong fee at 18", f"{SCRIPT}I get 10, but expected 25.", "sam")
    theirs = FEES.replace("age > 18", "int(age) > 18")

    def meanwhile():
        hub.push(BRANCH, {"fees.py": theirs})

    world.run(hub.label(number), during=meanwhile)

    assert "int(age)" in hub.read(BRANCH, "fees.py")
