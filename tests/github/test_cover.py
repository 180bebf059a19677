"""`/stubwright cover`. Most cases give the action a fixed result, and look at what it does."""

from functools import partial

import pytest

from bot import cover as covering
from bot.cover.values import CoveredFile, CoveredFunction, CoverResult
from bot.github.inert import is_inert
from bot.task import FileChange
from tests.github.test_conversation import command
from tests.github.world import DOUBLE, HEADER, HELPER, ISSUE, run_pytest
from tests.scripted import ScriptedModel

ADD = "\n\ndef add(a, b):\n    return a + b\n"
TEST = FileChange("tests/test_halve.py", None, b"def test_it():\n    assert 3 // 2 == 1\n")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("cover", True),
        ("Cover this, please", True),
        ("cover `halve` and prices.py", True),
        (f"cover {'a' * 40}", True),
        ("add tests for this", True),
        ("Looks fine. Could you write some unit tests?", True),
        ("this needs tests", True),
        ("cover the empty list too", False),
        ("cover(1) == 2", False),
        ("cover should return 2", False),
        ("don't add tests", False),
        ("fill this in and add tests", False),
        ("add a test that halve(3) == 1", False),
    ],
)
def test_which_commands_ask_for_tests(text, wanted):
    assert command(f"/stubwright {text}").wants_tests == wanted


def test_add_tests_commits_tests_that_pass_and_notice_a_change(world, hub, tmp_path):
    code = f"{HEADER}\n\ndef fee(days: int) -> int:\n    return 18 if days > 9 else days * 2\n"
    event = hub.comment(world.pull(code), "/stubwright add tests for this")

    world.run_with(None, event, cover=partial(covering.run, open_model=ScriptedModel().open))

    changed = hub.git.text("diff", "--name-only", "feature^", "feature").split()
    assert set(changed) - {"tests/__init__.py"} == {"tests/test_prices.py"}
    assert "pin what the code does today" in world.status(1)
    assert is_inert(world.status(1).partition("<!-- report -->")[2], f"{hub.url}/acme/shop")
    folder = hub.export("feature", tmp_path / "after")
    assert run_pytest(folder).returncode == 0
    (folder / "prices.py").write_text(code.replace("18", "19"))
    assert run_pytest(folder).returncode == 1


@pytest.fixture
def covered(world):
    """Runs the action, and gives the names that each call of `cover` got."""

    def run(event, change=TEST, during=None, **inputs):
        calls = []

        def cover(root, sites, *_, **__):
            calls.append([site.name for site in sites])
            if during and len(calls) == 1:
                during()
            functions = tuple(CoveredFunction(site, 1, None, None) for site in sites)
            return CoverResult((CoveredFile("prices.py", functions, change.path, 1),), (change,))

        run.last = world.run_with(world.result, event, cover=cover, **inputs)
        return calls

    return run


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("add tests", ["halve", "add"]),
        ("add tests for halve", ["halve"]),
        ("cover add", ["add"]),
        ("cover prices.py", ["halve", "add"]),
    ],
)
def test_one_commit_of_tests_for_the_changed_functions(world, hub, covered, text, names):
    hub.push("main", {"prices.py": HEADER + "\n\ndef old():\n    return 1\n"})
    number = world.pull(hub.read("main", "prices.py") + HELPER + ADD + DOUBLE)
    event = hub.comment(number, f"/stubwright {text}")

    assert covered(event) == [names]

    assert world.commits()[0].startswith(f"Test {' and '.join(names)}\n")
    assert hub.git.text("diff", "--name-only", "feature^", "feature") == TEST.path
    assert covered.last.outputs["commit"] == hub.head("feature")
    assert hub.head("feature") in world.status(number)
    assert covered.last.summary.count("Committed") == 1
    before = world.snapshot()
    assert (covered(event), world.snapshot()) == ([], before)


def test_on_a_line_it_means_that_function_and_the_verdicts_stay(world, hub, covered):
    number = world.filled_pull(HEADER + DOUBLE)
    report = world.status(number)
    event = hub.comment_on_line(number, "prices.py", world.line_of("n * 2"), "/stubwright cover")

    assert covered(event) == [["double"]]

    (reply,) = world.replies(number)
    assert (reply.reply_to, world.status(number)) == (event.id, report)
    assert hub.head("feature") in reply.body


def test_a_moved_branch_is_covered_again(world, hub, covered):
    event = hub.comment(world.pull(HEADER + HELPER), "/stubwright cover")

    calls = covered(event, during=lambda: hub.push("feature", {"prices.py": HEADER + ADD}))

    assert (calls, len(world.commits())) == ([["halve"], ["add"]], 1)
    assert hub.read("feature", "prices.py") == HEADER + ADD


def test_with_push_never_the_tests_are_a_patch(world, hub, covered):
    covered(hub.comment(world.pull(HEADER + HELPER), "/stubwright cover"), push="never")

    assert world.commits() == []
    assert "+def test_it():" in world.status(1)


def test_a_change_to_the_code_is_refused(world, hub, covered):
    change = FileChange("prices.py", (HEADER + HELPER).encode(), b"")

    covered(hub.comment(world.pull(HEADER + HELPER), "/stubwright cover"), change)

    assert (covered.last.status, world.commits()) == (2, [])


@pytest.mark.parametrize(
    ("text", "answer"), [("cover", "changes no function"), ("cover nothing_here", "no function or")]
)
def test_with_nothing_to_cover_it_says_so(world, hub, covered, text, answer):
    assert covered(hub.comment(world.pull(), f"/stubwright {text}")) == []
    assert answer in world.status(1)


def test_on_an_issue_it_points_to_a_pull_request(world, hub, covered):
    assert covered(hub.comment(hub.open_issue("Doubling", ISSUE), "/stubwright cover")) == []
    assert "ask on a pull request" in world.status(1)
