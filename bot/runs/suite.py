"""Run a project's tests with real pytest, and know how they fared before any change."""

import json
import math
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch

from bot.change.cases import stand_in
from bot.change.edit import locate
from bot.change.scaffold import STUB
from bot.intake import is_test_path
from bot.runs.launch import Launched, file_of, launch
from bot.runs.marks import label_in, tested_key
from bot.runs.records import CollectionRecord, ExitRecord, PytestRecord
from bot.runs.versions import Tree, Version
from bot.source import SourceError
from bot.task import Coverage, Goal, Task

TEST_SECONDS = 10
_SHOWN_ROWS = 6
_SETTINGS = ("pyproject.toml", "pytest.toml", "pytest.ini", "setup.cfg", "tox.ini")
_SECTION = re.compile(rb"\[(tool[.:])?pytest\b")
_NOTHING_COLLECTED = CollectionRecord(patterns=())
_CANNOT_START = (3, 4)  # pytest's internal and usage errors
# When pytest cannot start as the project configures it, do without more and more of that.
_FALLBACKS = (
    ((), ""),
    (("--override-ini=addopts=",), "its addopts"),
    (("--config-file=/dev/null",), "its configuration"),
    (("--config-file=/dev/null", "--noconftest"), "its configuration and conftest.py files"),
)


@dataclass(frozen=True)
class TestRun:
    __test__ = False

    tests: dict[str, PytestRecord]  # by pytest id
    complete: bool
    ending: str
    seconds: float
    coverage: Mapping[Task, Coverage | None] = field(default_factory=dict)
    config: CollectionRecord = _NOTHING_COLLECTED

    def of(self, selector: str) -> list[PytestRecord]:
        """The results for a test or a whole file. A test that did not run has failed."""
        file = selector.partition("::")[0]
        found = [
            record
            for test, record in self.tests.items()
            if test in (selector, file) or test.partition("::")[0] == selector
        ]
        why = "was not collected" if self.complete else self.ending
        return found or [PytestRecord(id=selector, state="failed", message=why)]


class Suite:
    """The tests of one project folder. Ids are relative to that folder."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self.tree = tree
        self.folder = folder
        self.before = TestRun({}, True, "", 0.0)
        self.notices: list[str] = []
        self._fallback = 0

    def survey(self, tasks: Sequence[Task], seconds: float) -> None:
        """Run everything once, to learn what passes and which tests reach which function."""
        if not self._may_have_tests():
            return
        stubs = [task for task in tasks if task.goal is Goal.IMPLEMENT]
        bodies = {task: stand_in(task, STUB.body) for task in stubs if not task.is_statement}
        unusual = {task: body for task, body in bodies.items() if body != STUB}
        version = self.tree.version(unusual, self.tree.scaffolded(stubs))
        self.before = self.run(Version(version.files), None, seconds, watch=tasks)
        if not self.before.complete:
            self.notices.append(
                f"The project's tests {self.before.ending} after {self.before.seconds:.0f} s. "
                f"Only the {len(self.before.tests)} that ran were used. A higher time-limit "
                "gives them longer."
            )
        broken = [
            test for test, r in self.before.tests.items() if "::" not in test and not r.reached
        ]
        if broken:
            self.notices.append(
                f"{len(broken)} of the project's test files could not be loaded and were not "
                f"used, such as `{broken[0]}`: `{self.before.tests[broken[0]].message}`"
            )

    def reaching(self, task: Task) -> list[str]:
        """People's tests that call the function, or would if another stub did not stop them."""
        return [
            test
            for test, record in self.before.tests.items()
            if (task.key in record.reached or _may_go_on_to(record, task))
            and self._is_a_persons(test, task)
        ]

    def sources(self, task: Task, tests: Sequence[str]) -> list[str]:
        """The tests that would teach a programmer something, each with a few of its parameters."""
        rows: dict[str, list[str]] = {}
        for record in (self.before.tests[test] for test in tests):
            if re.search("assert|raises", record.source):
                rows.setdefault(record.source, []).extend(filter(None, [record.parameters]))
        direct = [source for source in rows if task.short_name in re.findall(r"\w+", source)]
        return [
            "".join(f"# {row}\n" for row in _spread(rows[source])) + source
            for source in direct or rows
        ]

    def learn(self, run: TestRun) -> None:
        """Note the further stubs that tests reached once the first one had a body."""
        for test, record in run.tests.items():
            if old := self.before.tests.get(test):
                reached = old.reached | record.reached
                self.before.tests[test] = old.model_copy(update={"reached": reached})

    def passing(self) -> list[str]:
        """What must keep passing: the tests that did, and the files accepted since."""
        accepted = (path for path, data in self.tree.accepted.files.items() if tested_key(data))
        files = [path for path in map(self.selector, accepted) if not path.startswith("../")]
        return files + [
            test
            for test, record in self.before.tests.items()
            if record.state == "passed" and test.partition("::")[0] not in files
        ]

    def fails(self, tests: Collection[str]) -> set[str]:
        """Those of some tests that did not pass before any change."""
        return {t for t in tests if any(r.state != "passed" for r in self.before.of(t))}

    def selector(self, path: str) -> str:
        return posixpath.relpath(path, self.folder or ".")

    def run(
        self,
        version: Version,
        select: Collection[str] | None,
        seconds: float,
        *,
        watch: Sequence[Task] = (),
        cover: Sequence[Task] = (),
        hash_seed: int = 0,
    ) -> TestRun:
        files = sorted({selector.partition("::")[0] for selector in select or ()})
        # Naming a source file, for its doctests, would make pytest import it its own way.
        targets = {f"./{f if self._is_test_file(f) else posixpath.dirname(f)}" for f in files}
        complaint = ""
        for level in range(self._fallback, len(_FALLBACKS)):
            job = {
                "arguments": [*_FALLBACKS[level][0], *sorted(targets)],
                "select": None if select is None else list(select),
                "names": [task.short_name for task in watch],
                "seconds": TEST_SECONDS,
                "cover": [file_of(self.tree, task.path) for task in cover],
            }
            cwd = self.tree.workspace.root / self.folder
            run = launch(
                self.tree,
                version,
                "reporter",
                job,
                watch=watch,
                seconds=seconds,
                cwd=cwd,
                hash_seed=hash_seed,
            )
            status = next((record.status for record in run.records(ExitRecord)), None)
            # Only the survey may fall back: later, the cause could be the new code.
            if status not in _CANNOT_START or (select is not None and self.before.seconds):
                break
            complaint = complaint or _complaint(run)
            seconds = max(seconds - run.finished.seconds, 0.1)
        if complaint and status not in _CANNOT_START:
            self._fallback = level
            self.notices.append(
                f"pytest could not start (`{complaint}`), so it ran without {_FALLBACKS[level][1]}."
            )
        return TestRun(
            {record.id: record for record in run.records(PytestRecord)},
            status is not None and not run.finished.stopped,
            run.ending,
            run.finished.seconds,
            {task: self._coverage(run.coverage, version, task) for task in cover},
            next(run.records(CollectionRecord), _NOTHING_COLLECTED),
        )

    def _is_test_file(self, path: str) -> bool:
        name = posixpath.basename(path)
        return is_test_path(path) or any(fnmatch(name, p) for p in self.before.config.patterns)

    def _may_have_tests(self) -> bool:
        inside = [p for p in self.tree.paths() if p.startswith(posixpath.join(self.folder, ""))]
        settings = (posixpath.join(self.folder, name) for name in _SETTINGS)
        return any(path.endswith(".py") and is_test_path(path) for path in inside) or any(
            _SECTION.search(self.tree.read(path) or b"") for path in settings if path in inside
        )

    def _is_a_persons(self, test: str, task: Task) -> bool:
        label = label_in(test)
        if label is None:
            return True
        try:
            data = self.tree.original(posixpath.join(self.folder, test.partition("::")[0]))
        except SourceError:
            return True
        owner = tested_key(data or b"")
        # The function's own file is read as examples, which a newer one may replace.
        return owner is None or (owner != task.key and label.startswith("example"))

    def _coverage(self, report: bytes | None, version: Version, task: Task) -> Coverage | None:
        """The function's share of coverage.py's report, its nested functions included."""
        function = locate(self.tree.source(task.path, version), task)
        body = range(function.statements[0].lineno, function.lines[1] + 1)
        try:
            file = json.loads(report or b"")["files"][self.selector(task.path)]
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
        if not run:
            return None
        return Coverage(len(run + missed), tuple(missed), len(taken + untaken), tuple(untaken))


def _spread(rows: list[str]) -> list[str]:
    return rows[:: math.ceil(len(rows) / _SHOWN_ROWS) or 1]


def _may_go_on_to(record: PytestRecord, task: Task) -> bool:
    if record.state == "passed" or not record.reached or task.goal is Goal.FIX:
        return False
    if task.short_name.startswith("__"):  # called by syntax, so any test of its class may
        return any(key.startswith(task.key.rpartition(".")[0] + ".") for key in record.reached)
    return task.short_name in re.findall(r"\w+", record.source)


def _complaint(run: Launched) -> str:
    lines = [line.strip() for line in run.finished.output.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower()]
    return (errors or lines or ["no message"])[-1][:200]
