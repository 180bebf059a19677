"""The simulated reviewer's round, which is kept apart from pass@1."""

from dataclasses import replace

import pytest

from bot.bench import report
from bot.bench.review import reply_to
from bot.bench.rows import read_runs
from bot.errors import StubwrightError
from bot.settings import Settings
from bot.task import Example, Goal, Outcome, Task, Verdict
from tests.bench.making import DOUBLE, LARGEST, SQUARE, load, run, write_suite
from tests.scripted import ScriptedModel

pytestmark = pytest.mark.rows


@pytest.fixture(scope="module")
def reviewed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reviewed")
    suite = load(write_suite(folder / "suite.jsonl", DOUBLE, SQUARE, LARGEST))
    bodies = {"double": ["return n + n"], "square": ["return n + 2", "return n ** 2"]}
    model = ScriptedModel(bodies)
    rows = run(suite, folder / "rows.jsonl", model, review=True)
    return suite, folder / "rows.jsonl", {row.task: row for row in rows}, model


def test_a_wrong_row_is_corrected_once_and_the_first_result_stays(reviewed):
    *_, rows, model = reviewed
    row, review = rows["square"], rows["square"].review

    assert (row.verdict, row.right, row.body) == ("verified", False, "return n + 2")
    assert (review.action, review.verdict, review.right) == ("corrected", "verified", True)
    (reply,) = review.reply
    assert eval(reply, {"square": lambda n: n * n})
    assert [reply in prompt for prompt in model.prompts if "square" in prompt] == [False, True]
    assert review.committed == {"example": (2, 2)}


def test_right_rows_are_confirmed_without_the_model(reviewed):
    review = reviewed[2]["double"].review

    assert (review.action, review.right, review.tokens) == ("confirmed", True, 0)
    assert review.reply == review.shown
    assert review.committed == {"example": (6, 6)}


def test_the_report_shows_the_round_apart(reviewed):
    runs = read_runs([reviewed[1]])
    first, second = report.markdown(runs).split("### With a simulated reviewer")

    assert reviewed[2]["largest"].review.action == "none"
    assert "| direct | 33% (1/3;" in first
    assert "| direct | before | 50% (1/2;" in second
    assert "| direct | after | 100% (2/2;" in second
    assert report.document(runs)["runs"][0]["review"]["after"]["right"] == (2, 3)


def test_a_run_is_not_resumed_without_its_reviewer(reviewed):
    with pytest.raises(StubwrightError, match="holds a run with --review"):
        run(reviewed[0], reviewed[1])


def test_rows_that_the_task_leaves_open_are_passed_over(reviewed):
    other = b"def largest(items):\n    return max(0, *items)\n"
    problem = replace(reviewed[0].problems[2], corrected={"plus": other})
    rows = (
        Example("largest([])", "0"),
        Example("largest([-1])", "7"),
        Example("largest([1])", "1"),
    )
    task = Task("largest", problem.path, Goal.IMPLEMENT, "")

    reply = reply_to(problem, Outcome(task, Verdict.VERIFIED, behaviour=rows), Settings())

    assert (reply.text, reply.corrects) == ("/stubwright largest([1]) == 1", False)
