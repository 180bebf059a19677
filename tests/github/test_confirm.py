"""`/stubwright confirm`."""

import re

import pytest

from bot.github.state import STATUS, Behaviour, Memory, Row, State, digest
from bot.task import Result
from tests.github.test_bug_report import BRANCH, FEES, GUARDED
from tests.github.world import AGREEING, BARE, DOUBLE, HEADER, ISSUE, LARGEST, PREDICTED

pytestmark = pytest.mark.rows

CONFIRM = "/stubwright confirm"
KEY = "prices.py::double"


def rows_in(text):
    return re.search(r"(?s)no example:\n\n```python\n(.*?)\n```", text)[1].split("\n")


def test_confirming_commits_the_code_that_was_held_back_with_its_rows(world, hub):
    number = world.pull(HEADER + BARE)
    world.run(hub.label(number), AGREEING, PREDICTED)
    rows = rows_in(world.status(number))

    run = world.run(hub.comment(number, CONFIRM, "wen"), {})

    assert (run.outputs["verdict"], len(world.commits())) == ("verified", 1)
    assert "max(items, default=0)" in hub.read("feature", "prices.py")
    assert set(rows) <= set(world.tests())
    assert f"`{rows[0]}`, from `wen`" in world.status(number)
    assert "You confirmed" in world.replies(number)[0].body


def test_a_corrected_row_leads_to_a_new_commit_and_the_others_outlive_a_failure(world, hub):
    number = world.pull()
    world.run(hub.label(number))
    rows = rows_in(hub.line_comments(number)[0].body)
    wrong = min(rows, key=len)  # code may single out only a base case
    corrected = re.sub("== .*", "== 77", wrong)

    world.run(hub.reply(hub.line_comments(number)[0].id, f"{CONFIRM}\n{corrected}"), {})
    assert len(world.commits()) == 1
    right = f"if n == {wrong[7 : wrong.index(')')]}:\n    return 77\nreturn n * 2"
    world.run(hub.comment(number, "/stubwright retry"), {"double": [right]})

    assert len(world.commits()) == 2
    assert set(world.tests()) >= {*rows, corrected} - {wrong}
    assert wrong not in world.tests()


@pytest.mark.parametrize("place", ["issue", "its pull request"])
def test_the_rows_of_an_issue_can_be_confirmed(world, hub, place):
    world.run(hub.label(hub.open_issue("Doubling", ISSUE)))
    (pull,) = hub.pulls
    rows = rows_in(pull.body)

    world.run(hub.comment(1 if place == "issue" else pull.number, CONFIRM), {})

    assert world.commits(pull.branch)[1].startswith("Test double\n")
    assert set(rows) <= set(world.tests(pull.branch))
    assert "Closes #1." in pull.body


def test_confirming_commits_a_bug_reports_fix_that_was_held_back(world, hub):
    hub.push("main", {"fees.py": FEES})
    number = hub.open_issue("Crash", "```python\nshare(10, 0)\n```\nIt should not crash.", "sam")
    world.run(hub.label(number), GUARDED)

    run = world.run(hub.comment(number, CONFIRM), {})

    assert run.outputs["verdict"] == "verified"
    assert "    if not people:\n        return total\n" in hub.read(BRANCH, "fees.py")
    assert "Closes #1." in hub.pulls[0].body


@pytest.fixture
def confirm(world, hub):
    """Store a row, confirm it, and give the examples that the run takes from comments."""

    def run(row, shown=None, text=DOUBLE, is_late=False, body=CONFIRM, stub=DOUBLE + LARGEST):
        number = world.pull(f"{HEADER}from os import system\n{stub}")
        hub.comment(number, "/stubwright")
        behaviour = {KEY: Behaviour(text=digest(text.lstrip("\n")), rows=(row,))}
        answered = {f"comment-{hub.comments(number)[0].id}": ()}
        memory = Memory(behaviour=behaviour, reported=(KEY,), answered=answered)
        report = f"```python\n{row.example}\n```" if shown is None else shown
        state = f"{STATUS}{State(memory=memory).encode()}\n\n<!-- report -->\n{report}"
        status = hub.post("comment", number, hub.login, state)
        event, examples = hub.comment(number, body), []
        if is_late:
            hub.edit(status.id, status.body)

        def solve(root, request, *_, **__):
            examples.extend(e for t in request.tasks for e in t.examples if e.source == "comment")
            return Result(None, "auto")

        assert world.run_with(solve, event).status == 0
        return list(map(str, examples))

    return run


PLAIN = Row(call="double(3)", expected="6")


@pytest.mark.parametrize(
    ("body", "examples"),
    [
        (CONFIRM, ["double(3) == 6"]),
        (f"{CONFIRM}, thanks!", ["double(3) == 6"]),
        (f"{CONFIRM}\ndouble( 3 ) == 7", ["double(3) == 7"]),
        (f"{CONFIRM}\nlargest([1]) == 1", ["double(3) == 6", "largest([1]) == 1"]),
        (f"{CONFIRM} `largest`", []),
    ],
)
def test_what_a_confirmation_binds(confirm, body, examples):
    assert sorted(e.replace("( 3 )", "(3)") for e in confirm(PLAIN, body=body)) == examples


@pytest.mark.parametrize(
    ("row", "options"),
    [
        (PLAIN, {"is_late": True}),
        (PLAIN, {"shown": "```python\ndouble(3) == 60\n```"}),
        (PLAIN, {"shown": "<!--\n```python\ndouble(3) == 6\n```\n-->"}),
        (PLAIN, {"text": "def double(n): ...\n"}),
        (Row(call="double(3)", expected="double(3)"), {}),
        (Row(call="double(open('x'))", expected="6"), {}),
        (Row(call="double(system('true'))", expected="0"), {}),
        (Row(call="double(3)", expected="6", setup="import subprocess"), {}),
        (Row(call="double(3", expected="6"), {}),
        (Row(call="double(3)"), {}),
    ],
    ids=[
        *("shown later", "another result", "hidden", "edited function", "no literal"),
        *("builtin", "the module's import", "its own import", "no Python", "no result"),
    ],
)
def test_a_stored_row_is_bound_only_if_it_was_shown_and_is_plain(confirm, world, row, options):
    assert confirm(row, **options) == []
    assert "Nothing was confirmed" in world.replies(1)[0].body
