"""Run the project's whole suite on the code that is about to be accepted."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from bot.budget import Budget
from bot.runs.marks import label_in
from bot.runs.pytest_run import EVERYTHING, Pace, TestRun, file_part
from bot.runs.records import PytestRecord
from bot.runs.suite import Suite
from bot.runs.versions import Version
from bot.task import Goal, Task

_RECHECKS = 3  # a test that fails half the time then blocks fewer than 1 in 100 changes
_UNSTEADY = "fails only now and then"


class Rejected(Exception):
    """The message completes the sentence "The code …". `test` is one that it fails."""

    def __init__(self, message: str, test: str | None = None) -> None:
        super().__init__(message)
        self.test = test

    @classmethod
    def by(cls, record: PytestRecord, remark: str = "") -> "Rejected":
        if record.id == EVERYTHING:
            return cls(f"keeps pytest from starting (`{record.message}`)")
        return cls(f"fails `{record.id}` (`{record.message}`){remark}", record.id)


def last_check(
    suite: Suite,
    version: Version,
    tasks: Sequence[Task],
    done: TestRun,
    own: Collection[str],
    budget: Budget,
) -> TestRun:
    """Each test's latest result. `done` has some already; the tests in `own` are the change's.

    Tests that cannot reach the change run while `budget` lasts. The others get what they need.
    """
    now = suite.now
    known = {t: r for t, r in now.tests.items() if t not in own} | done.tests
    is_all = now.complete and not now.failed_start and not suite.tree.accepted.files
    if is_all and all(t in done.tests or t in own for t in (*now.tests, *now.unrun)):
        return replace(now, tests=known)
    enough, budget = budget.left, budget.part(max(budget.left, suite.total.left / 2))
    seconds = max(budget.seconds / 3, Pace.test)
    spare = [*_beside(suite, tasks), *done.tests]
    endless = [t for t, r in now.tests.items() if r.is_cut and r.seconds > seconds]
    pace = Pace(enough, seconds, seconds, spare, endless)
    run = suite.run(version, None, budget.left, watch=tasks, pace=pace)
    if run.failed_start and run.failed_start.blocked_by:
        return run
    if run.failed_start:
        raise Rejected.by(run.failed_start)
    suite.learn(run)
    failing = _suspect(suite, tasks, run, own)
    unsteady = require_no_regression(suite, version, tasks, failing, budget)
    run = run if run.config.tests else replace(run, config=now.config)
    left_out = set(run.unrun).intersection([*spare, *endless])
    earlier = {test: known[test].model_copy(update={"is_earlier": True}) for test in left_out}
    return replace(run, tests=earlier | run.tests | unsteady)


def require_no_regression(
    suite: Suite,
    version: Version,
    tasks: Sequence[Task],
    failing: Mapping[str, PytestRecord],
    budget: Budget,
) -> dict[str, PytestRecord]:
    """Returns the tests that fail by chance. Any other must fail without the change too.

    A test that calls a stub of the change cannot pass without it, so that one is binding.
    """

    def still(tried: Version, tests: Collection[str]) -> dict[str, PytestRecord]:
        if not tests:
            return {}
        pace = Pace(test=max(budget.left / 2, Pace.test))
        run = suite.run(tried, suite.with_company(tests), budget.left, pace=pace)
        if run.is_late:
            raise Rejected("could not be checked against the project's tests in time")
        return {test: r for test in tests for r in run.of(test) if r.state != "passed"}

    stubs = {task.key for task in tasks if task.goal is Goal.IMPLEMENT}
    stopped = {test for test, keys in suite.reached.items() if keys & stubs}
    binding = {test for test in failing if stopped & {test, file_part(test), EVERYTHING}}
    binding -= {test for test, record in suite.now.tests.items() if record.state == "passed"}
    broken, old = dict(failing), set[str]()
    for _ in range(_RECHECKS):
        old |= still(suite.tree.accepted, broken.keys() - binding).keys()
        broken = still(version, [test for test in broken if test not in old])
    for test, record in broken.items():
        raise Rejected.by(record, ", which passed before" * (test not in binding))
    flaky = (test for test in failing if test not in old or test in suite.has_passed)
    return {test: failing[test].model_copy(update={"cause": _UNSTEADY}) for test in flaky}


def _beside(suite: Suite, tasks: Sequence[Task]) -> list[str]:
    """The tests that passed without running any of the change."""
    keys, now = {task.key for task in tasks}, suite.now
    is_anywhere = any(task.is_statement for task in tasks) or keys & now.config.reached
    return [
        test
        for test, record in now.tests.items()
        if record.state == "passed" and not is_anywhere and not keys & record.reached
    ]


def _suspect(
    suite: Suite, tasks: Sequence[Task], run: TestRun, own: Collection[str]
) -> dict[str, PytestRecord]:
    """The tests that do not pass, unless it is known that the change is not the cause."""
    stubs = [task for task in tasks if task.goal is Goal.IMPLEMENT]
    passed = [test for test, record in suite.now.tests.items() if record.state == "passed"]
    # A test that was left out for the time has no result. One that has vanished has failed.
    timely = set(run.unrun if run.config.tests else passed) if run.is_late else set()
    found = {r.id: r for t in passed if t not in timely and not label_in(t) for r in run.of(t)}
    for test, record in run.tests.items():
        is_binding = any(t.key in record.reached and suite.is_a_persons(test, t) for t in stubs)
        was = suite.now.tests.get(test)
        is_open = record.state == "failed" and not record.blocked_by
        if (was and was.state == "passed") or (is_open and (is_binding or not was or was.is_cut)):
            found[test] = record
    return {t: r for t, r in found.items() if r.state != "passed" and t not in own}
