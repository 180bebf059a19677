"""A project's tests: how they fared before any change, and which of them check a function."""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, replace
from fnmatch import fnmatch

from bot.budget import Budget
from bot.change.cases import stand_in
from bot.change.scaffold import STUB
from bot.intake import is_test_path
from bot.runs.launch import file_of, launch
from bot.runs.marks import is_a_check, label_in
from bot.runs.pytest_run import EVERYTHING, Pace, TestRun, coverage_of, file_part
from bot.runs.records import PytestRecord
from bot.runs.stage import FALLBACKS
from bot.runs.versions import Tree, Version
from bot.source import SourceError
from bot.task import Goal, Task

MAX_FOR_A_CANDIDATE = 200  # tests; the rest wait for the last check
_CANDIDATE_SECONDS = 8
_COMPANY_SECONDS = 10  # of earlier tests, that a test may rely on
_MAX_COMPANY_TRIES = 6
_SHOWN_ROWS = 6
_VERDICTS = ("AssertionError", "Failed")


class Suite:
    """The tests of one project folder. Ids are relative to that folder."""

    def __init__(self, tree: Tree, folder: str, total: Budget | None = None) -> None:
        """The last check of a change may take half of what the `total` has left."""
        self.tree, self.folder, self.total = tree, folder, total or Budget(0)
        self.stage = tree.stage(folder)
        self.before = TestRun({}, True, "", 0.0)
        self.now = self.before  # each test's latest result on what has been accepted
        self.complaint = ""  # why pytest did not start as the project configures it
        self.reached: dict[str, frozenset[str]] = {}  # by test, in any run
        self.has_passed: set[str] = set()  # with any body
        self._quotes: dict[str, PytestRecord] = {}
        self._telling: list[str] = []  # tests that turned code away in its last check
        self._slow: set[str] = set()
        self._ambient: set[str] = set()  # errors of tests that ran none of the watched code
        self._company = _Company()

    @property
    def notices(self) -> list[str]:
        if not self.complaint:
            return []
        without = "" if self.is_broken else f", so it ran without {self.stage.fallback.without}"
        return [f"pytest could not start (`{self.complaint}`){without}."]

    @property
    def is_broken(self) -> bool:
        """Whether pytest cannot start at all, for a reason that is no stub."""
        start = self.before.failed_start
        return start is not None and not start.reached

    def survey(self, tasks: Sequence[Task], seconds: float) -> None:
        """Learn what passes, and which tests reach which function.

        It goes on past `seconds` only while a stub has neither an example nor a test.
        """
        if not self._may_have_tests():
            return
        stubs = [task for task in tasks if task.goal is Goal.IMPLEMENT]
        bodies = {task: stand_in(task, STUB.body) for task in stubs if not task.is_statement}
        unusual = {task: body for task, body in bodies.items() if body != STUB}
        version = Version(self.tree.version(unusual, self.tree.scaffolded(stubs)).files)
        sought = [task.key for task in bodies if not task.examples and not task.is_new]
        pace = Pace(seconds, max(seconds / 2, Pace.call), spare=None, until=sought)
        budget = self.total.part(max(seconds * 2, self.total.left / 3))
        for fallback in FALLBACKS:
            self.stage.fallback = fallback
            self.before = self.run(version, None, max(budget.left, 0.1), watch=tasks, pace=pace)
            if not self.is_broken:
                break
            self.complaint = self.complaint or self.before.tests[EVERYTHING].message
        self.now = self.before
        self.learn(self.before)
        failed = (r for r in self.before.tests.values() if r.state == "failed" and not r.reached)
        self._ambient = {r.message for r in failed if not r.message.startswith(_VERDICTS)}

    def reaching(self, task: Task) -> list[str]:
        """People's tests that call the function, or would if another stub did not stop them."""
        return [
            test
            for test, keys in self.reached.items()
            if (task.key in keys or self._may_go_on_to(test, task))
            and self.is_a_persons(test, task)
        ]

    def for_candidates(self, task: Task) -> list[str]:
        """Those of the reaching tests that every candidate meets, the likeliest to tell first."""
        tests = self.reaching(task)
        if EVERYTHING in tests:
            return [EVERYTHING]
        telling = [test for test in self._telling if task.key in self.reached.get(test, ())]
        quick = [test for test in tests if test not in self._slow] or tests[:1]
        rows = Counter[str]()

        def order(test: str) -> tuple[bool, int]:
            rows[_function_of(test)] += 1
            return not self.names(test, task), rows[_function_of(test)]

        chosen = set(sorted(quick, key=order)[:MAX_FOR_A_CANDIDATE])
        return list(dict.fromkeys([*telling, *(test for test in quick if test in chosen)]))

    def holds_up(self, task: Task) -> bool:
        """Whether the stub keeps pytest from starting, or a test file from loading."""
        return any("::" not in test and task.key in keys for test, keys in self.reached.items())

    def source(self, test: str) -> str:
        record = self._quotes.get(_function_of(test))
        return record.source if record else ""

    def names(self, test: str, task: Task) -> bool:
        return bool(re.search(rf"\b{re.escape(task.short_name)}\b", self.source(test)))

    def sources(self, task: Task, tests: Sequence[str]) -> list[str]:
        """The tests that would teach a programmer something, each with a few of its parameters."""
        rows: dict[str, list[str]] = {}
        for test in tests:
            if re.search("assert|raises", source := self.source(test)):
                parameters = (record.parameters for record in self.before.of(test))
                rows.setdefault(source, []).extend(filter(None, parameters))
        direct = [source for source in rows if task.short_name in re.findall(r"\w+", source)]
        return [
            "".join(f"# {row}\n" for row in _spread(rows[source])) + source
            for source in direct or rows
        ]

    def learn(self, run: TestRun) -> None:
        """Note the further functions that tests reached once an earlier one had a body."""
        for test, record in run.tests.items():
            if record.reached:
                self.reached[test] = self.reached.get(test, frozenset()) | record.reached
            if record.source:
                self._quotes.setdefault(_function_of(test), record)
            if record.state == "passed":
                self.has_passed.add(test)

    def promote(self, test: str, task: Task) -> None:
        """From now on, every candidate for the function meets this test."""
        self._telling.insert(0, test)
        self.reached[test] = self.reached.get(test, frozenset()) | {task.key}

    def fails(self, tests: Collection[str]) -> set[str]:
        """Those of some tests that did not pass before any change."""
        return {t for t in tests if any(r.state != "passed" for r in self.before.of(t))}

    def selector(self, path: str) -> str:
        return posixpath.relpath(path, self.folder or ".")

    def check(
        self, version: Version, tests: Sequence[str], seconds: float, watch: Sequence[Task]
    ) -> TestRun:
        """Run a candidate's tests, as many as fit its time. One may rely on an earlier test."""
        pace = Pace(min(_CANDIDATE_SECONDS, seconds / 3), spare=None, first=self._telling)
        run = self.run(version, tests, seconds, watch=watch, pace=pace, is_patch=True)
        failed = [r for t in tests for r in run.of(t) if r.state == "failed" and not r.blocked_by]
        wider = self.with_company(record.id for record in failed) if run.complete else []
        if len(wider) > len(failed) and self._company.is_worth_a_try(failed):
            again = self.run(version, self.with_company(tests), seconds, watch=watch)
            if again.complete and self._company.helps(failed, again):
                run = again
        if run.complete and not failed:
            self._slow.update(run.unrun)
        self._slow.update(test for test, record in run.tests.items() if record.is_cut)
        self.learn(run)
        return run

    def with_company(self, tests: Iterable[str]) -> list[str]:
        """With the tests that run before them: all, or those of their files, if they are quick."""
        wanted, order = dict.fromkeys(tests), self.now.config.tests
        places = [place for place, test in enumerate(order) if test in wanted]
        earlier, files = order[: max(places, default=0)], set(map(file_part, wanted))
        for company in (earlier, [test for test in earlier if file_part(test) in files]):
            records = [self.now.tests.get(test) for test in company]
            if sum(r.seconds if r else math.inf for r in records) <= _COMPANY_SECONDS:
                return list(dict.fromkeys([*company, *wanted]))
        return list(wanted)

    def run(
        self,
        version: Version,
        select: Collection[str] | None,
        seconds: float,
        *,
        watch: Sequence[Task] = (),
        cover: Sequence[Task] = (),
        hash_seed: int = 0,
        pace: Pace | None = None,
        bare: Collection[str] = (),
        measure: Collection[str] = (),
        is_patch: bool = False,
    ) -> TestRun:
        """The files in `bare` run without the fixtures that the project gives every test.

        Those in `measure` are in the run's coverage report. `is_patch` says that the version is
        what has been accepted, with new bodies for `watch`.
        """
        if select is not None and EVERYTHING in select:
            select = None
        elif select is not None and self._company.is_needed:
            select = self.with_company(select)
            pace = pace and replace(pace, spare=(), never=list(set(pace.never) - set(select)))
        chosen, pace = set(map(file_part, select or ())), self._aimed(pace or Pace(), watch)
        known = (t for t in self.now.config.tests if select is None or file_part(t) in chosen)
        job = {
            "targets": self.targets(select or ()),
            "select": None if select is None else list(select),
            "known": [test for test in known if "[" in test and not label_in(test)],
            "bare": list(bare),
            "pace": asdict(pace),
            "cover": [file_of(self.tree, path) for path in (*(t.path for t in cover), *measure)],
        }
        run = launch(
            *(self.tree, version, "reporter", job),
            stage=self.stage,
            watch=watch,
            seconds=seconds,
            hash_seed=hash_seed,
            kind=repr({**job, "pace": replace(pace, enough=0)}) if is_patch else None,
        )
        sources = {task: self.tree.source(task.path, version) for task in cover}
        coverage = {
            task: coverage_of(run.coverage, self.selector(task.path), source, task)
            for task, source in sources.items()
        }
        found = TestRun.read(run, coverage)
        for test, record in found.tests.items():
            if record.message in self._ambient and record.state == "failed" and "::" in test:
                found.tests[test] = record.model_copy(update={"state": "excused"})
        return found

    def targets(self, tests: Collection[str]) -> list[str]:
        """What to name on pytest's command line, in the order in which it collects."""
        chosen = set(map(file_part, tests))
        files = (f for f in map(file_part, (*self.now.config.tests, *tests)) if f in chosen)
        # Naming a source file, for its doctests, would make pytest import it its own way.
        named = (f if self._is_test_file(f) else posixpath.dirname(f) for f in dict.fromkeys(files))
        return [f"./{target}" for target in dict.fromkeys(named)]

    def is_a_persons(self, test: str, task: Task) -> bool:
        path = posixpath.join(self.folder, file_part(test))
        try:
            is_marked = b"# stubwright" in (self.tree.read(path) or b"")
            return not is_marked or is_a_check(self.tree.source(path), test, task.key)
        except SourceError:
            return True

    def _aimed(self, pace: Pace, tasks: Sequence[Task]) -> Pace:
        if pace.spare == ():
            return pace
        distances: dict[str, int] = {}
        for task in tasks:
            for path, steps in self.tree.imports.distances(task.path).items():
                if self._is_test_file(path):
                    name = self.selector(path)
                    distances[name] = min(steps, distances.get(name, steps))
        return replace(pace, names=[task.short_name for task in tasks], distances=distances)

    def _is_test_file(self, path: str) -> bool:
        name = posixpath.basename(path)
        return is_test_path(path) or any(fnmatch(name, p) for p in self.before.config.patterns)

    def _may_have_tests(self) -> bool:
        inside = (p for p in self.tree.paths() if p.startswith(posixpath.join(self.folder, "")))
        has_files = any(path.endswith(".py") and is_test_path(path) for path in inside)
        return has_files or bool(self.stage.testing.options)

    def _may_go_on_to(self, test: str, task: Task) -> bool:
        record = self.now.tests.get(test)
        if (record and record.state == "passed") or task.goal is not Goal.IMPLEMENT:
            return False
        if task.short_name.startswith("__"):  # called by syntax, so any test of its class may
            prefix = task.key.rpartition(".")[0] + "."
            return any(key.startswith(prefix) for key in self.reached[test])
        return self.names(test, task)


class _Company:
    """Finds out, in as few runs as it can, whether tests rely on earlier ones."""

    def __init__(self) -> None:
        self.is_needed = False
        self._alone: set[tuple[str, str]] = set()  # failures that are the same in company
        self._tries = 0

    def is_worth_a_try(self, failed: Sequence[PytestRecord]) -> bool:
        is_new = not self._alone.issuperset(map(_kind_of, failed))
        return is_new and not self.is_needed and self._tries < _MAX_COMPANY_TRIES

    def helps(self, failed: Sequence[PytestRecord], again: TestRun) -> bool:
        self._tries += 1
        for record in failed:
            for other in again.of(record.id):
                self.is_needed |= other.state == "passed"
                if other.message == record.message:
                    self._alone.add(_kind_of(record))
        return self.is_needed


def _function_of(test: str) -> str:
    """A test's id without its row."""
    return test.partition("[")[0]


def _kind_of(record: PytestRecord) -> tuple[str, str]:
    return _function_of(record.id), f"{record.message.partition(':')[0]} {record.line}"


def _spread(rows: list[str]) -> list[str]:
    return rows[:: math.ceil(len(rows) / _SHOWN_ROWS) or 1]
