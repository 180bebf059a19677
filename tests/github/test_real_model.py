"""The main job with nothing replaced but GitHub: the real command, sandbox and model."""

import json
import runpy

import pytest

from tests.github.world import HEADER, run_pytest

pytestmark = pytest.mark.real_model

MODEL = "smollm3-3b"
AVERAGE = '''

def average_price(prices: list[float]) -> float:
    """Return the mean of the prices.

    >>> average_price([2.0, 4.0])
    3.0
    >>> average_price([1.0, 2.0, 6.0, 7.0])
    4.0
    """
    raise NotImplementedError
'''
ISSUE = """\
Please add `clamp(value: int, low: int, high: int) -> int` to `limits.py`.
It returns the value, limited to the range from low to high.

- `clamp(5, 0, 10)` should return `5`
- `clamp(-3, 0, 10)` should return `0`
- `clamp(42, 0, 10)` should return `10`
"""


def act(world, event):
    run = world.finish(world.start(event, model=MODEL, time_limit=900), seconds=1200)
    assert (run.status, run.outputs["verdict"]) == (0, "verified"), run.log
    assert json.loads(run.outputs["report"])["model"] == MODEL
    return run


def assert_tests_fail_with(folder, path, text):
    (folder / path).write_text(text)
    done = run_pytest(folder)
    assert done.returncode == 1, done.stdout  # they ran, and failed
    return done.stdout


def test_a_pull_request_is_filled_and_then_revised_from_a_review_comment(world, hub, tmp_path):
    number = world.pull(HEADER + AVERAGE)

    act(world, hub.label(number))

    first = hub.export("feature", tmp_path / "first")
    average = runpy.run_path(first / "prices.py")["average_price"]
    assert [average([5.5]), average([1.0, 2.0]), average([-3.0, 0.0, 9.0])] == [5.5, 1.5, 2.0]
    assert run_pytest(first).returncode == 0
    assert "passed" not in assert_tests_fail_with(first, "prices.py", HEADER + AVERAGE)
    (note,) = hub.line_comments(number)
    assert "% of lines" in note.body
    assert " of 100" in note.body
    before = hub.read("feature", "prices.py")

    act(world, hub.reply(note.id, "/stubwright average_price([]) should return None"))

    second = hub.export("feature", tmp_path / "second")
    average = runpy.run_path(second / "prices.py")["average_price"]
    assert [average([]), average([2.0, 4.0]), average([0.0]), average([1, 2])] == [None, 3, 0, 1.5]
    assert len(world.commits()) == 2
    assert run_pytest(second).returncode == 0
    calls = {case[: case.index(")") + 1] for case in world.tests()}
    assert {"average_price([])", "average_price([2.0, 4.0])"} <= calls
    assert "comment" in assert_tests_fail_with(second, "prices.py", before)
    (reply,) = world.replies(number)
    assert reply.reply_to == note.id
    assert hub.head("feature") in reply.body


def test_an_issue_becomes_a_pull_request(world, hub, tmp_path):
    number = hub.open_issue("Keep a number in range", ISSUE, "sam")

    run = act(world, hub.label(number))

    (pull,) = hub.pulls
    assert run.outputs["commit"] == hub.head(pull.branch)
    assert f"Closes #{number}." in pull.body
    assert "% of lines" in pull.body
    assert "Maintainability" in pull.body
    folder = hub.export(pull.branch, tmp_path / "after")
    clamp = runpy.run_path(folder / "limits.py")["clamp"]
    assert [clamp(value, -2, 3) for value in range(-4, 6)] == [-2, -2, -2, -1, 0, 1, 2, 3, 3, 3]
    assert run_pytest(folder).returncode == 0
    stub = "def clamp(value, low, high):\n    raise NotImplementedError\n"
    assert "passed" not in assert_tests_fail_with(folder, "limits.py", stub)
