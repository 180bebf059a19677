"""GitHub may show a pull request as it was, for a while after its branch has moved."""

import pytest

from bot.github import delivery
from tests.github.world import DOUBLE, HEADER, HELPER


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(delivery, "sleep", taken.append)
    return taken


def lag(hub, lasts):
    old, present = hub.head("feature"), hub.pull_head
    hub.pull_head = lambda pull: old if lasts() else present(pull)


def test_the_review_waits_for_the_diff_of_our_commit(world, hub, pauses):
    number = world.pull()
    lag(hub, lambda: len(pauses) < 2)

    run = world.run(hub.label(number))

    (comment,) = hub.line_comments(number)
    assert (pauses, comment.path) == ([1, 2], "prices.py")
    (review,) = (c.body for c in hub.calls if c.method == "POST" and c.path.endswith("/reviews"))
    assert review["commit_id"] == run.outputs["commit"]


def test_if_the_diff_stays_old_the_notes_are_in_the_reviews_body(world, hub, pauses):
    number = world.pull()
    lag(hub, lambda: True)

    run = world.run(hub.label(number))

    (review,) = hub.reviews(number)
    assert "double" in review.body
    assert hub.line_comments(number) == []
    assert "::warning" not in run.log
    assert 0 < sum(pauses) < 10


def test_a_later_push_is_not_taken_for_a_lag(world, hub, pauses):
    number = world.pull(HEADER + DOUBLE)

    def push_after_ours():
        if world.commits():
            hub.push("feature", {"other.py": HELPER})

    hub.before[f"/pulls/{number}/reviews"] = [push_after_ours] * 9

    run = world.run(hub.label(number))

    assert hub.head("feature") != run.outputs["commit"]
    assert (pauses, len(hub.line_comments(number))) == ([], 1)
