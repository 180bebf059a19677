"""A reviewer asks for another form of a finished function."""

import pytest

from bot import intake
from bot.github.state import read_state
from bot.task import Goal
from tests.github.world import HEADER, HELPER, ISSUE, LARGEST

LOOP = """

def squares(items):
    found = []
    for item in items:
        found.append(item * item)
    return found
"""
COMPREHENSION = {"squares": ["return [item * item for item in items]"]}


@pytest.mark.parametrize(
    "text",
    [
        "use a dict here",
        "simplify this",
        "Could this be a comprehension?",
        "too much nesting, return early",
        "Please use `errors.get(key)` instead",
        "make it faster",
        "clean this up",
    ],
)
def test_words_about_form_ask_for_a_rewrite(text):
    assert intake.asks_for_rewrite(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "looks good",
        "this is wrong for negative numbers, use abs",
        "it crashes; use a default",
        "return None instead",
        "it should return a list instead of a tuple",
        "use 0 when the list is empty",
        "use a set: f([1, 1]) == 1",
        "> simplify this\n\nNo.",
    ],
)
def test_words_about_results_do_not(text):
    assert not intake.asks_for_rewrite(text)


def test_a_remark_on_a_line_gives_a_commit_with_the_figures_before_and_after(world, hub):
    test = "from prices import squares\n\n\ndef test_it():\n    assert squares([2, 3]) == [4, 9]\n"
    hub.push("feature", {"tests/test_prices.py": test})
    number = world.pull(HEADER + LOOP)
    line = world.line_of("for item")
    event = hub.comment_on_line(number, "prices.py", line, "/stubwright use a comprehension")

    world.run(event, COMPREHENSION)

    assert world.commits()[0].startswith("Rewrite squares\n")
    assert "append" not in hub.read("feature", "prices.py")
    assert "(before: complexity 2" in world.replies(number)[0].body


def test_with_no_check_a_rewrite_is_only_suggested(world, hub):
    number = world.pull(HEADER + LOOP.replace("(items)", "(items: list[int])"))

    cases = {"squares": ["squares([1, 2]) == [1, 4]", "squares([3]) == [9]"]}

    event = hub.comment(number, "/stubwright rewrite squares as a comprehension")

    run = world.run(event, COMPREHENSION, cases)

    assert (run.outputs["verdict"], world.commits()) == ("plausible", []), run.summary
    assert "```suggestion\n" in hub.line_comments(number)[0].body
    memory = read_state(world.statuses(number)[0].body).memory
    assert (memory.left, memory.shown) == ({}, {})


@pytest.mark.parametrize("place", ["pull request", "issue"])
def test_with_no_rewrite_the_code_and_its_report_stay(world, hub, place):
    number = hub.open_issue("Doubling", ISSUE) if place == "issue" else world.pull()
    world.run(hub.label(number))
    report, heads = world.status(number), world.snapshot()[1]

    run = world.run(hub.comment(number, "/stubwright use a dict here"), {"double": ["return {}"]})

    (task,) = run.solved[0][0].tasks
    assert (task.goal, task.remark) == (Goal.REWRITE, "use a dict here")
    assert (run.outputs["verdict"], world.status(number), world.snapshot()[1]) == (
        "",
        report,
        heads,
    )
    (reply,) = world.replies(number)
    assert "`double` stays as it is." in reply.body
    assert "unsolved" not in reply.body + run.summary
    assert world.run(hub.comment(number, "/stubwright")).solved == []


def test_a_remark_is_guidance_while_an_example_waits_for_its_fix(world, hub):
    number = world.filled_pull(HEADER + LARGEST)
    hub.comment(number, "`largest([])` should return `-1`.")

    event = hub.comment(number, "/stubwright use a default")
    world.run(event, {"largest": ["return max(items, default=-1)"]})

    assert "largest([]) == -1" in world.tests()


def test_a_helper_that_a_remark_recommends_is_not_rewritten(world, hub):
    number = world.pull(HEADER + HELPER)

    assert world.run(hub.comment(number, "/stubwright use `halve` here")).solved == []
