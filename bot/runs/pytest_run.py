"""Run real pytest once, and read what came of each test."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from bot.change.edit import locate
from bot.runs.launch import Launched
from bot.runs.records import CollectionRecord, ExitRecord, PytestRecord
from bot.source import Source
from bot.task import Coverage, Task

EVERYTHING = "."  # as a selector; also the id of a record about pytest's start
_NOTHING_COLLECTED = CollectionRecord(patterns=())


@dataclass(frozen=True)
class Pace:
    """How a run spends its time. Times are in seconds."""

    enough: float = 10**9  # from then on, spare tests are left out
    test: float = 30  # the most for one test
    call: float = 10  # and for one call of a watched function
    spare: Sequence[str] | None = ()  # None for all
    never: Sequence[str] = ()  # tests that are left out in any event
    until: Sequence[str] = ()  # no spare test is left out before these functions are reached
    # If the time runs short, these decide the order.
    first: Sequence[str] = ()
    names: Sequence[str] = ()
    distances: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class TestRun:
    __test__ = False

    tests: dict[str, PytestRecord]  # by pytest id
    complete: bool
    ending: str
    seconds: float
    coverage: Mapping[Task, Coverage | None] = field(default_factory=dict)
    config: CollectionRecord = _NOTHING_COLLECTED
    is_late: bool = False  # whether the time ran out
    report: bytes | None = field(default=None, repr=False)  # coverage.py's

    @classmethod
    def read(cls, run: Launched, coverage: Mapping[Task, Coverage | None]) -> "TestRun":
        tests = {record.id: record for record in run.records(PytestRecord)}
        config = next(run.records(CollectionRecord), None)
        last = next(run.records(ExitRecord), None)
        if config is None and not run.finished.stopped:
            reached = last.reached if last else frozenset()
            tests[EVERYTHING] = PytestRecord(
                id=EVERYTHING,
                state="failed",
                message=_complaint(last.ending if last else run.finished.output),
                reached=reached,
                blocked_by=reached - run.watched,
            )
        stopped, config = run.finished.stopped, config or _NOTHING_COLLECTED
        complete = last is not None and not stopped
        seconds, is_late = run.finished.seconds, stopped == "time"
        return cls(tests, complete, run.ending, seconds, coverage, config, is_late, run.coverage)

    @property
    def failed_start(self) -> PytestRecord | None:
        return self.tests.get(EVERYTHING)

    @cached_property
    def unrun(self) -> list[str]:
        return [test for test in self.config.tests if test not in self.tests]

    def of(self, selector: str) -> list[PytestRecord]:
        """The results for a test, a file or everything.

        There is none for a test that the pace left out, nor for a row whose id has changed, as one
        with the time in it does. Any other that did not run has failed.
        """
        if selector in self.tests or (self.failed_start and not self.config.tests):
            return [self.tests.get(selector) or self.tests[EVERYTHING]]
        found = list(self.tests.values()) if selector == EVERYTHING else self._by_file.get(selector)
        is_renamed = selector.endswith("]") and file_part(selector) not in self.tests
        if found or (self.complete and (selector in self._left_out or is_renamed)):
            return found or []
        why = "was not collected" if self.complete else self.ending
        missing = PytestRecord(id=selector, state="failed", message=why)
        return [self.tests.get(file_part(selector), missing)]

    @cached_property
    def _by_file(self) -> dict[str, list[PytestRecord]]:
        files: dict[str, list[PytestRecord]] = {}
        for test, record in self.tests.items():
            files.setdefault(file_part(test), []).append(record)
        return files

    @cached_property
    def _left_out(self) -> Collection[str]:
        return {*self.unrun, *map(file_part, self.unrun)}


def file_part(test: str) -> str:
    return test.partition("::")[0]


def coverage_of(
    report: bytes | None, name: str, source: Source, task: Task, *, even_if_unrun: bool = False
) -> Coverage | None:
    """The function's share of coverage.py's report, its nested functions included."""
    function = locate(source, task)
    body = range(function.statements[0].lineno, function.lines[1] + 1)
    try:
        file = json.loads(report or b"")["files"][name]
        run, missed = (
            [int(line) for line in file[key] if line in body]
            for key in ("executed_lines", "missing_lines")
        )
        taken, untaken = (
            [(int(start), int(end)) for start, end in file[key] if start in body]
            for key in ("executed_branches", "missing_branches")
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    if not (run or even_if_unrun):
        return None
    return Coverage(len(run + missed), tuple(missed), len(taken + untaken), tuple(untaken))


def _complaint(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search(r"(?i)error\b.*:|^E +\w+:|\bexit:", line)]
    return re.sub(r"^(E|INTERNALERROR>) +", "", (errors or lines or ["no message"])[-1])[:200]
