"""What pytest's results must show before a change is accepted."""

from types import SimpleNamespace

import pytest

from bot.budget import Budget
from bot.judge.acceptance import Rejected, require_no_regression, require_passes, steady
from bot.runs.records import PytestRecord
from bot.runs.suite import TestRun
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
    with pytest.raises(Rejected, match=why):
        require_passes(run(states, complete), ["old.py::a", "new.py"], {"new.py": 2})


def test_only_a_generated_case_is_dropped_for_failing():
    tests = [
        Example("f(0)", "0"),
        *(Example(f"f({n})", "1", origin=Origin.PREDICTED) for n in (1, 2)),
    ]
    results = run(
        {"t[example-docstring-1]": "failed", "t[predicted-1]": "failed", "t[predicted-2]": "passed"}
    )
    assert steady(tests, list(results.tests.values())) == (tests[0], tests[2])


def suite_in_which(**turns):
    """One test, whose result under each version is given for each run in turn."""
    left = {version: iter(results) for version, results in turns.items()}

    def once(version, select, seconds):
        return run({"t.py::a": "passed" if next(left[version]) == "." else "failed"})

    return SimpleNamespace(run=once, tree=SimpleNamespace(accepted="old"))


@pytest.mark.parametrize(
    ("new", "old", "passed"), [(".", "", 1), ("F.", ".", 0), ("FFF.", "...", 0), ("FF", ".F", 0)]
)
def test_a_test_that_fails_only_now_and_then_blocks_nothing(new, old, passed):
    suite = suite_in_which(new=new, old=old)
    assert require_no_regression(suite, "new", ["t.py::a"], Budget(60)) == passed


def test_a_test_that_keeps_failing_and_passed_before_blocks():
    with pytest.raises(Rejected, match="which passed before"):
        require_no_regression(suite_in_which(new="FFFF", old="..."), "new", ["t.py::a"], Budget(60))
