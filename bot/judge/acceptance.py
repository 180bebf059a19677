"""Accept a change only by real pytest on the bytes that would be committed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from bot.judge.finishing import files_for_tests, polish
from bot.judge.last_check import Rejected, last_check
from bot.judge.trials import Trial
from bot.judge.workbench import Workbench
from bot.runs.marks import label_in
from bot.runs.pytest_run import Pace, TestRun, file_part
from bot.runs.records import PytestRecord
from bot.runs.suite import Suite
from bot.runs.versions import Version
from bot.task import Coverage, Example, Origin, Patch, Task
from bot.testgen.testfile import labels


@dataclass(frozen=True)
class Part:
    """One site's share of a change."""

    bench: Workbench
    trial: Trial
    tests: tuple[Example, ...]
    needs_no_test: bool  # that fails before the change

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
    results: TestRun  # of the project's tests
    other_tests: int = 0
    bare: str = ""  # why the new tests ran without the project's fixtures


class _Runs:
    """Runs the change's own tests. They do without fixtures that cannot run here."""

    def __init__(self, suite: Suite, parts: Sequence[Part]) -> None:
        self._suite, self._budget = suite, parts[0].bench.budget
        self._files = [part.file for part in parts]
        self.bare = ""

    def __call__(
        self, version: Version, select: Sequence[str], cover: Sequence[Task] = (), seed: int = 0
    ) -> TestRun:
        suite = self._suite
        if not select:
            return TestRun({}, True, "", 0.0, dict.fromkeys(cover))
        seconds = max(self._budget.left, suite.total.left / 2 * bool(suite.now.tests))
        # Our own tests are quick, unless they meet the loop that the change is to end.
        is_ours = set(select) <= set(self._files)
        pace = Pace(test=Pace.test if is_ours else max(seconds / 3, Pace.test))
        bare = self._files if self.bare else ()
        run = suite.run(version, select, seconds, cover=cover, hash_seed=seed, pace=pace, bare=bare)
        own = (record for test, record in run.tests.items() if file_part(test) in self._files)
        stopped = [r for r in own if r.in_setup and r.state != "passed" and not r.raised_in]
        if stopped and not self.bare and _is_not_the_codes(suite, stopped[0]):
            self.bare = stopped[0].cause or f"ended in {stopped[0].message}"
            return self(version, select, cover, seed)
        return run


def _is_not_the_codes(suite: Suite, failure: PytestRecord) -> bool:
    """Whether a fixture's failure has an excuse, or the same one came before the change."""
    known = (record.message for record in suite.before.tests.values() if record.in_setup)
    return bool(failure.cause or failure.blocked_by) or failure.message in known


def accept(parts: Sequence[Part]) -> Accepted:
    suite, budget = parts[0].bench.suite, parts[0].bench.budget
    patch = {part.bench.task: polish(part.bench, part.trial.candidate) for part in parts}
    code, tasks, run_own = suite.tree.version(patch), list(patch), _Runs(suite, parts)
    if suite.is_broken:  # people's examples have passed, but a file that never ran is not added
        nothing = dict.fromkeys(tasks)
        return Accepted(patch, code, dict.fromkeys(tasks, ()), nothing, nothing, suite.before)
    for _ in range(2):
        written = (files_for_tests(p.bench, p.trial.candidate, code, p.tests) for p in parts)
        files = {path: data for own in written for path, data in own.items()}
        select = [*_project_tests(parts), *(part.file for part in parts if part.tests)]
        run = run_own(code.plus(files), select, tasks, seed=1)
        tried, parts = parts, [replace(p, tests=steady(p.tests, run.of(p.file))) for p in parts]
        if parts == tried:
            break
    require_passes(run, select, {part.file: len(part.tests) for part in parts})
    if any(patch[p.bench.task] != p.bench.before and not p.needs_no_test for p in parts):
        _require_failure_before(parts, files, run_own)
    version, own = code.plus(files), {part.file for part in parts}
    results = last_check(suite, version, tasks, run, own, budget)
    chosen = set(select)
    others = (r for t, r in results.tests.items() if t not in chosen and file_part(t) not in own)
    return Accepted(
        *(patch, version, {part.bench.task: part.tests for part in parts}),
        *(run.coverage, _people_cover(parts, version, run, run_own), results),
        *(sum(r.state == "passed" and not r.is_earlier for r in others), run_own.bare),
    )


def steady(tests: Sequence[Example], records: Sequence[PytestRecord]) -> tuple[Example, ...]:
    """Without the generated cases that passed in the search, and fail under pytest."""
    failed = {label_in(record.id) for record in records if record.state != "passed"}
    labelled = zip(tests, labels(tests), strict=True)
    return tuple(t for t, label in labelled if t.origin is Origin.PERSON or label not in failed)


def require_passes(run: TestRun, select: Sequence[str], counts: Mapping[str, int]) -> None:
    """`counts` has the number of cases that each new file holds."""
    for record in (record for selector in select for record in run.of(selector)):
        if record.state != "passed":
            raise Rejected(str(Rejected.by(record)))
    if not run.complete:
        raise Rejected(f"{run.ending} under pytest")
    if any(len(run.of(file)) < count for file, count in counts.items()):
        raise Rejected("has tests that pytest did not run")


def _require_failure_before(parts: Sequence[Part], files: dict[str, bytes], run_own: _Runs) -> None:
    suite = parts[0].bench.suite
    if new := [part.file for part in parts if part.tests]:
        stubs = suite.tree.scaffolded(part.bench.task for part in parts)
        run = run_own(stubs.plus(files), new)
        if run.is_late:
            raise Rejected("could not be checked in the time that was left")
        if any(record.state != "passed" for file in new for record in run.of(file)):
            return
    tests = _project_tests(parts)
    # Any test that has counted for a stub has failed on a sentinel.
    if not (suite.fails(tests) or (tests and any(not p.bench.rules.previous for p in parts))):
        raise Rejected("has no test that fails without it")


def _people_cover(
    parts: Sequence[Part], version: Version, run: TestRun, run_own: _Runs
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
    return run_own(version, ids, list(run.coverage)).coverage


def _project_tests(parts: Sequence[Part]) -> Collection[str]:
    return dict.fromkeys(test for part in parts for test in part.trial.tests)
