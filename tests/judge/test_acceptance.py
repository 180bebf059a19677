"""What pytest's results must show before a change is accepted."""

from types import SimpleNamespace

import pytest

from bot.budget import Budget
from bot.judge.acceptance import require_passes, steady
from bot.judge.filing import Filed
from bot.judge.last_check import Rejected, require_no_regression
from bot.runs.pytest_run import TestRun
from bot.runs.records import PytestRecord
from bot.task import Example, Origin


def run(states, complete=True):
    records = {test: PytestRecord(id=test, state=state) for test, state in states.items()}
    return TestRun(records, complete, "did not finish in time", 1.0)


@pytest.mark.parametrize(
    ("states", "complete", "why"),
    [
        ({"old.py::a": "failed", "new.py::a": "passed"}, True, "fails `old.py::a`"),
        ({"old.py::a": "passed", "new.py::a": "excused"}, True, "fails `new.py::a`"),
        ({"new.py::a": "passed", "new.py::b": "passed"}, True, "was not collected"),
        ({"old.py::a": "passed", "new.py::a": "passed"}, False, "did not finish in time under"),
        ({"old.py::a": "passed", "new.py::a": "passed"}, True, "tests that pytest did not run"),
    ],
)
def test_every_selected_test_must_run_and_pass(states, complete, why):
    results = run(states, complete)
    with pytest.raises(Rejected, match=why):
        require_passes(results, ["old.py::a"], [(results.of("new.py"), 2)])


def test_only_a_generated_case_is_dropped_for_failing():
    tests = [
        Example("f(0)", "0"),
        *(Example(f"f({n})", "1", origin=Origin.PREDICTED) for n in (1, 2)),
    ]
    written = Filed(cases=dict(zip(["a", "t[predicted-1]", "t[predicted-2]"], tests, strict=True)))
    results = run({"f::a": "failed", "f::t[predicted-1]": "failed", "f::t[predicted-2]": "passed"})
    assert steady(tests, written, list(results.tests.values())) == (tests[0], tests[2])


def recheck(**turns):
    """One test, whose result under each version is given for each run in turn."""
    left = {version: iter(results) for version, results in turns.items()}

    def once(version, select, seconds, pace):
        return run({"t.py::a": "passed" if next(left[version]) == "." else "failed"})

    suite = SimpleNamespace(run=once, with_company=list, has_passed={"t.py::a"}, reached={})
    suite.tree, suite.now = SimpleNamespace(accepted="old"), run({"t.py::a": "passed"})
    return require_no_regression(suite, "new", [], run({"t.py::a": "failed"}).tests, Budget(60))


@pytest.mark.parametrize(("new", "old"), [(".", "."), ("FF.", "..."), ("F", ".F")])
def test_a_test_that_fails_only_now_and_then_blocks_nothing(new, old):
    assert recheck(new=new, old=old)["t.py::a"].cause == "fails only now and then"


def test_a_test_that_keeps_failing_and_passed_before_blocks():
    with pytest.raises(Rejected, match="which passed before"):
        recheck(new="FFF", old="...")
