"""GitHub dropped a label's waiting job for a later one."""

import pytest

from bot.task import Result
from tests.github.world import DOUBLE, HEADER, ISSUE

QUOTE = "> /stubwright\n\nWhat is that?"


@pytest.fixture
def names(world):
    """Runs the action, and gives the functions that it set out to write."""

    def run(event):
        found = []

        def solve(root, request, *_, **__):
            found.extend(task.name for task in request.tasks)
            return Result(None, "auto")

        assert world.run_with(solve, event).status == 0
        return found

    return run


@pytest.mark.parametrize("author", ["sam", "wen"])
@pytest.mark.parametrize("place", ["issue", "pull request"])
def test_the_job_that_displaced_a_label_answers_it_once(world, hub, names, place, author):
    number = hub.open_issue("Doubling", ISSUE, "sam") if place == "issue" else world.pull()
    label = hub.label(number)

    assert names(hub.comment(number, QUOTE, author)) == ["double"]
    assert names(hub.comment(number, QUOTE, author)) == []
    assert names(label) == []


def test_a_label_that_had_its_own_job_is_not_answered_again(world, hub, names):
    number = world.pull()
    label = hub.label(number)
    kind, sender, _, name = hub.topics[number].history.pop()
    hub.topics[number].history.append((kind, sender, hub._now(), name))  # a second later

    assert names(label) == ["double"]
    assert names(hub.comment(number, QUOTE, "sam")) == []


@pytest.mark.parametrize("case", ["no writer", "edited", "removed", "fork"])
def test_a_label_that_vouches_for_nothing_is_left(hub, names, case):
    number = hub.open_issue("Doubling", ISSUE, "sam")
    if case == "fork":
        number = hub.open_fork_pull("patch", {"prices.py": HEADER + DOUBLE})
    hub.label(number, sender="tom" if case == "no writer" else "wen")
    if case == "edited":
        hub.edit_issue(number, body=f"{ISSUE}!")
    if case == "removed":
        hub.topics[number].labels = []

    assert names(hub.comment(number, QUOTE, "sam")) == []
    assert hub.writes == [call for call in hub.writes if "graphql" in call.path]
