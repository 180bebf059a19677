"""Each failure at each API call of each flow in turn, and then the same event again."""

import pytest

from bot.github.state import read_state
from tests.github.standin import Fault
from tests.github.world import ISSUE, RIGHT

REVISED = {"largest": ["return max(items, default=-1)"]}


def labelled_pull(world, hub):
    return hub.label(world.pull()), "feature", RIGHT


def labelled_issue(world, hub):
    return hub.label(hub.open_issue("Doubling", ISSUE)), "stubwright/issue-1", RIGHT


def review_comment(world, hub):
    note = hub.line_comments(world.filled_pull())[0]
    return hub.reply(note.id, "/stubwright largest([]) should return -1"), "feature", REVISED


def tally(world, hub, branch):
    return {
        "commits": len(world.commits(branch)),
        "statuses": len(world.statuses(1)),
        "comments": len(hub.comments(1)),
        "reviews": len(hub.reviews(1)),
        "line comments": len(hub.line_comments(1)),
        "pull requests": len(hub.pulls),
        "branches": len(hub.git.text("branch").splitlines()),
    }


@pytest.mark.parametrize("kind", ["502 before", "502 after", "rate limit", "kill"])
@pytest.mark.parametrize(
    ("flow", "counts"),
    [
        (labelled_pull, [1, 1, 1, 1, 1, 1, 2]),
        (labelled_issue, [1, 1, 1, 0, 0, 1, 2]),
        (review_comment, [2, 1, 1, 1, 3, 1, 2]),  # after a first run, and with the command
    ],
    ids=["pull request", "issue", "review comment"],
)
def test_every_call_may_fail(world, hub, record_property, flow, counts, kind):
    event, branch, bodies = flow(world, hub)
    restore, first = hub.save(), len(hub.calls)
    world.run(event, bodies)
    calls, code = hub.calls[first:], hub.read(branch, "prices.py")
    expected = tally(world, hub, branch)
    assert list(expected.values()) == counts
    record_property("cases", len(calls))

    for index, call in enumerate(calls):
        where = f"call {index}: {call.method} {call.path}"
        restore()
        hub.faults = [fault := Fault(kind, len(hub.calls) + index)]
        run = world.run(event, bodies)
        hub.faults = []
        assert fault.struck, where
        if kind != "kill":  # the run itself gets over it
            assert (run.status, tally(world, hub, branch)) == (0, expected), where
        theirs = branch if hub.head(branch) else "main"
        commit = hub.push(theirs, {"README.md": "Meanwhile.\n"})

        assert world.run(event, bodies).status == 0, where

        assert tally(world, hub, branch) == expected, where
        assert commit in hub.git.text("rev-list", branch), where
        assert hub.read(branch, "README.md") == "Meanwhile.\n", where
        assert hub.read(branch, "prices.py") == code, where
        state = read_state(world.statuses(1)[0].body)
        assert (state.working, state.pending) == (False, None), where
        assert "| verified |" in world.status(1), where
