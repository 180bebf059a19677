"""Accept a change only by real pytest on the bytes that would be committed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.budget import Budget
from bot.judge.finishing import files_for_tests, polish
from bot.judge.trials import Trial
from bot.judge.workbench import Workbench
from bot.runs.marks import label_in
from bot.runs.records import PytestRecord
from bot.runs.suite import Suite, TestRun
from bot.runs.versions import Version
from bot.task import Coverage, Example, Origin, Patch, Task
from bot.testgen.testfile import labels

_RECHECKS = 3  # a test that fails half the time then blocks fewer than 1 in 100 changes


class Rejected(Exception):
    """The message completes the sentence "The code …"."""


@dataclass(frozen=True)
class Part:
    """One site's share of a change."""

    bench: Workbench
    trial: Trial
    tests: tuple[Example, ...]
    is_vouched_for: bool  # a person's draft that no check settles, so none has to fail before

    @property
    def file(self) -> str:
        return self.bench.suite.selector(self.bench.placement.path)


@dataclass(frozen=True)
class Accepted:
    patch: Patch  # as formatted
    version: Version
    tests: Mapping[Task, tuple[Example, ...]]
    coverage: Mapping[Task, Coverage | None]
    people_cover: Mapping[Task, Coverage | None]  # without the generated tests
    other_tests: int


def accept(parts: Sequence[Part]) -> Accepted:
    suite, budget = parts[0].bench.suite, parts[0].bench.budget
    patch = {part.bench.task: polish(part.bench, part.trial.candidate) for part in parts}
    code = suite.tree.version(patch)
    for _ in range(2):
        files = {k: v for p in parts for k, v in files_for_tests(p.bench, code, p.tests).items()}
        select = [*_project_tests(parts), *(part.file for part in parts if part.tests)]
        run = suite.run(code.plus(files), select, budget.left, cover=list(patch), hash_seed=1)
        tried, parts = parts, [replace(p, tests=steady(p.tests, run.of(p.file))) for p in parts]
        if parts == tried:
            break
    require_passes(run, select, {part.file: len(part.tests) for part in parts})
    if any(patch[p.bench.task] != p.bench.before and not p.is_vouched_for for p in parts):
        _require_failure_before(parts, files)
    version, own = code.plus(files), {part.file for part in parts}
    others = [t for t in suite.passing() if t not in select and t.partition("::")[0] not in own]
    other_tests = require_no_regression(suite, version, others, budget)
    tests = {part.bench.task: part.tests for part in parts}
    people_cover = _people_cover(parts, version, run)
    return Accepted(patch, version, tests, run.coverage, people_cover, other_tests)


def steady(tests: Sequence[Example], records: Sequence[PytestRecord]) -> tuple[Example, ...]:
    """Without the generated cases that passed in the search, and fail under pytest."""
    failed = {label_in(record.id) for record in records if record.state != "passed"}
    labelled = zip(tests, labels(tests), strict=True)
    return tuple(t for t, label in labelled if t.origin is Origin.PERSON or label not in failed)


def require_passes(run: TestRun, select: Sequence[str], counts: Mapping[str, int]) -> None:
    """`counts` has the number of cases that each new file holds."""
    for record in (record for selector in select for record in run.of(selector)):
        if record.state != "passed":
            raise Rejected(_failure(record))
    if not run.complete:
        raise Rejected(f"{run.ending} under pytest")
    if any(len(run.of(file)) < count for file, count in counts.items()):
        raise Rejected("has tests that pytest did not run")


def require_no_regression(suite: Suite, version: Version, tests: list[str], budget: Budget) -> int:
    """Returns how many passed. A test blocks only if it keeps failing now and passing before."""

    def failing(tried: Version, selectors: list[str]) -> dict[str, PytestRecord]:
        if not selectors:
            return {}
        run = suite.run(tried, selectors, budget.left)
        if not run.complete and not budget.left:
            raise Rejected("could not be checked against the project's tests in time")
        return {s: r for s in selectors for r in run.of(s) if r.state != "passed"}

    broken = failing(version, tests)
    passed = len(tests) - len(broken)
    for _ in range(_RECHECKS):
        unsteady = failing(suite.tree.accepted, list(broken))
        broken = failing(version, [test for test in broken if test not in unsteady])
    if broken:
        raise Rejected(_failure(next(iter(broken.values()))) + ", which passed before")
    return passed


def _require_failure_before(parts: Sequence[Part], files: dict[str, bytes]) -> None:
    suite, budget = parts[0].bench.suite, parts[0].bench.budget
    if new := [part.file for part in parts if part.tests]:
        stubs = suite.tree.scaffolded(part.bench.task for part in parts)
        run = suite.run(stubs.plus(files), new, budget.left)
        if not run.complete and not budget.left:
            raise Rejected("could not be checked in the time that was left")
        if any(record.state != "passed" for file in new for record in run.of(file)):
            return
    if not suite.fails(_project_tests(parts)):
        raise Rejected("has no test that fails without it")


def _people_cover(
    parts: Sequence[Part], version: Version, run: TestRun
) -> Mapping[Task, Coverage | None]:
    generated = any(test.origin is not Origin.PERSON for part in parts for test in part.tests)
    branches = any(coverage and coverage.branches for coverage in run.coverage.values())
    if not (generated and branches and any(part.trial.passed for part in parts)):
        return run.coverage
    ids = list(_project_tests(parts))
    for part in parts:
        labelled = zip(part.tests, labels(part.tests), strict=True)
        ours = {label for test, label in labelled if test.origin is not Origin.PERSON}
        ids += [r.id for r in run.of(part.file) if part.tests and label_in(r.id) not in ours]
    bench = parts[0].bench
    return bench.suite.run(version, ids, bench.budget.left, cover=list(run.coverage)).coverage


def _project_tests(parts: Sequence[Part]) -> Collection[str]:
    return dict.fromkeys(test for part in parts for test in part.trial.tests)


def _failure(record: PytestRecord) -> str:
    return f"fails `{record.id}` (`{record.message}`)"
