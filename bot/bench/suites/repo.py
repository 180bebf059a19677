"""Your own repository as a suite: blank a well-tested function, and withhold the tests."""

import ast
import math
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from bot.bench.problem import BASE, Problem, Staged, digest_of
from bot.change.body import revise
from bot.change.cases import sentinel, stand_in
from bot.change.scaffold import STUB
from bot.environment.workspace import Workspace
from bot.errors import StubwrightError
from bot.intake import is_test_path
from bot.intake.files import python_files
from bot.intake.project import Project
from bot.intake.tasks import Module
from bot.progress import Progress, Silent
from bot.runs.marks import tested_key
from bot.runs.pytest_run import file_part
from bot.runs.suite import Suite
from bot.runs.versions import Tree, Version
from bot.settings import Settings
from bot.source import Function, Source, SourceError, read_source
from bot.task import Goal, Request, Task

MAX_BODY_LINES = 40
MIN_BRANCH_SHARE = 0.8
_TESTS_SECONDS = 900


@dataclass(frozen=True, kw_only=True)
class Blanked(Problem):
    root: Path
    build: bool
    task: Task  # as intake reads the stub
    selectors: tuple[str, ...]  # pytest's ids of the tests that call the function
    withheld: tuple[str, ...]  # files
    test_digest: str

    @property
    def digest(self) -> str:
        return digest_of(self.stub, self.reference, self.test_digest)

    @property
    def test_sets(self) -> Sequence[str]:
        return [BASE]

    @contextmanager
    def stage(self) -> Iterator[Staged]:
        task = _read_stub(self.root, Source(self.path, self.stub), self.task)
        replaced: dict[str, bytes | None] = dict.fromkeys(self.withheld)
        yield Staged(self.root, Request((task,)), replaced | {self.path: self.stub}, self.build)

    def scoring_workspace(self, settings: Settings, path: str) -> Workspace:
        return Workspace(self.root, settings, Silent(), paths=[path], build=self.build)

    def passes(self, tree: Tree, version: Version, path: str, test_set: str) -> bool:
        suite = Suite(tree, tree.workspace.project_dir(path))
        # Only the function's file: the new tests may have taken a withheld file's name.
        return _all_pass(suite, Version({path: version.files[path]}), self.selectors)


def problems(root: Path, settings: Settings, progress: Progress, build: bool) -> Iterator[Blanked]:
    """In the order of their names' hashes, so that a limit takes a fair and lasting sample."""
    own = [path for path in python_files(root) if not is_test_path(path)]
    tasks = sorted(_documented(root, own), key=lambda task: digest_of(task.key))
    found = False
    if tasks:
        paths = [task.path for task in tasks]
        with Workspace(root, settings, progress, paths=paths, build=build) as workspace:
            tree = Tree(workspace, [])
            suites = {folder: Suite(tree, folder) for folder in map(workspace.project_dir, paths)}
            progress.step("Running the project's tests")
            for folder, suite in suites.items():
                inside = [task for task in tasks if workspace.project_dir(task.path) == folder]
                suite.survey(inside, _TESTS_SECONDS)
                for notice in suite.notices:
                    progress.notice(notice)
            for task in tasks:
                progress.step(f"Checking the tests of {task.key}")
                suite = suites[workspace.project_dir(task.path)]
                if problem := _blank(root, suite, task, own, build):
                    found = True
                    yield problem
    if not found:
        raise StubwrightError(
            f"No function in {root} has a docstring, at most {MAX_BODY_LINES} lines, and passing "
            "tests that run every line. Check that pytest passes there, or use --suite builtin."
        )


def _documented(root: Path, paths: Sequence[str]) -> Iterator[Task]:
    project = Project(root)
    for path in paths:
        try:
            source = read_source(root, path)
        except SourceError:
            continue
        for function in source.functions if source else ():
            if source and _is_suitable(source, function):
                task = Module(project, source).named_task(function)
                if task.goal is Goal.FIX:
                    yield task


def _is_suitable(source: Source, function: Function) -> bool:
    if not ast.get_docstring(function.node) or not function.statements:
        return False
    return function.lines[1] - function.statements[0].lineno < MAX_BODY_LINES


def _blank(root: Path, suite: Suite, task: Task, own: Sequence[str], build: bool) -> Blanked | None:
    """None unless its tests pass, run every line and most branches, and fail on a sentinel."""
    tree = suite.tree
    files = {
        test: posixpath.join(suite.folder, file_part(test))
        for test in suite.reaching(task)
        if test in suite.has_passed
    }
    # A doctest stays visible, and a test that we wrote is no independent judge.
    files = {
        test: file
        for test, file in files.items()
        if file.endswith(".py")
        and is_test_path(file)
        and not tested_key(tree.original(file) or b"")
    }
    if not files:
        return None
    selectors = tuple(sorted(files))
    run = suite.run(Version(), selectors, _TESTS_SECONDS, cover=[task])
    steady = all(record.state == "passed" for test in selectors for record in run.of(test))
    coverage = run.coverage[task]
    if not steady or not coverage or coverage.missed_lines:
        return None
    taken = coverage.branches - len(coverage.missed_branches)
    if taken < math.ceil(coverage.branches * MIN_BRANCH_SHARE):
        return None
    if _all_pass(suite, tree.version({task: sentinel(task)}), selectors):
        return None
    source = tree.source(task.path)
    function = source.find(task.name, task.ordinal)
    assert function
    stub = Source(
        task.path, source.encode(revise(source, function, stand_in(task, STUB.body).body))
    )
    if _read_stub(root, stub, task).goal is not Goal.IMPLEMENT:
        return None
    return Blanked(
        id=task.key,
        name=task.name,
        path=task.path,
        stub=stub.data,
        reference=source.data,
        domain=task.path,
        root=root,
        build=build,
        task=task,
        selectors=selectors,
        withheld=_withheld(tree, task, own),
        test_digest=digest_of(selectors, *map(tree.original, sorted(set(files.values())))),
    )


def _read_stub(root: Path, stub: Source, task: Task) -> Task:
    function = stub.find(task.name, task.ordinal)
    assert function
    return Module(Project(root), stub).named_task(function)


def _withheld(tree: Tree, task: Task, own: Sequence[str]) -> tuple[str, ...]:
    """All the tests, and what may be a built or vendored copy of the function's file."""
    name = posixpath.basename(task.path)
    return tuple(
        path
        for path in tree.workspace.files
        if is_test_path(path) or (posixpath.basename(path) == name and path not in own)
    )


def _all_pass(suite: Suite, version: Version, selectors: Sequence[str]) -> bool:
    run = suite.run(version, selectors, _TESTS_SECONDS)
    records = (record for selector in selectors for record in run.of(selector))
    return run.complete and all(record.state == "passed" for record in records)
