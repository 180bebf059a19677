"""Accept a change only by real pytest on the bytes that would be committed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.judge.filing import Filed, filed, move
from bot.judge.finishing import polish
from bot.judge.last_check import Rejected, last_check
from bot.judge.sparing import spared
from bot.judge.trials import Trial
from bot.judge.workbench import Workbench
from bot.runs.paused import Python
from bot.runs.pytest_run import EVERYTHING, Pace, TestRun, file_part
from bot.runs.records import PytestRecord
from bot.runs.suite import Suite
from bot.runs.versions import Version
from bot.source import SourceError
from bot.task import Coverage, Example, Origin, Patch, Task

_PASSING_SEED = 1  # of hashes, for the run that must pass: the search had another
_PEOPLES_SEED = 2  # for the coverage of people's checks, whose Python can so start ahead
PYTHONS = (Python("reporter", _PASSING_SEED), Python("reporter"))  # that most changes need


@dataclass(frozen=True)
class Part:
    """One site's share of a change."""

    bench: Workbench
    trial: Trial
    tests: tuple[Example, ...]
    needs_no_test: bool  # that fails before the change
    goes_further: bool  # whether a generated test takes a branch that people's examples do not
    left_out: tuple[Example, ...] = ()  # those of the tests that are run, and not committed
    filed: Filed = field(default_factory=Filed)

    @property
    def file(self) -> str:
        return self.bench.suite.selector(self.bench.placement.path)

    def owns(self, test: str) -> bool:
        return file_part(test) == self.file and self.filed.owns(test)

    def records(self, run: TestRun) -> list[PytestRecord]:
        """Of its own tests, or of their file if that did not load."""
        found = run.of(self.file) if self.tests else []
        return [record for record in found if "::" not in record.id or self.owns(record.id)]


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
        self.bare = ""

    def __call__(
        self,
        version: Version,
        parts: Sequence[Part],
        tests: Collection[str] = (),
        cover: Sequence[Task] = (),
        seed: int = 0,
    ) -> TestRun:
        """The parts' own tests and `tests`, but no others that share a file with them."""
        suite, files = self._suite, [part.file for part in parts if part.tests]
        if not (select := [*tests, *files]):
            return TestRun({}, True, "", 0.0, dict.fromkeys(cover))
        seconds = max(self._budget.left, suite.total.left / 2 * bool(suite.now.tests))
        # Our own tests are quick, unless they meet the loop that the change is to end.
        limit = max(seconds / 3, Pace.test) if tests else Pace.test
        pace = Pace(test=limit, never=_neighbours(suite, parts, tests))
        bare = [part.file for part in parts if self.bare]
        run = suite.run(version, select, seconds, cover=cover, hash_seed=seed, pace=pace, bare=bare)
        own = (record for part in parts for record in part.records(run))
        stopped = [r for r in own if r.in_setup and r.state != "passed" and not r.raised_in]
        if stopped and not self.bare and _is_not_the_codes(suite, stopped[0]):
            self.bare = stopped[0].cause or f"ended in {stopped[0].message}"
            return self(version, parts, tests, cover, seed)
        return run


def _neighbours(suite: Suite, parts: Sequence[Part], wanted: Collection[str]) -> list[str]:
    """The other tests in the parts' files. They may be slow, or fail for their own reasons."""
    files = {part.file for part in parts if part.tests and EVERYTHING not in wanted} - {*wanted}
    known = (t for t in {*suite.now.config.tests, *suite.now.tests} if file_part(t) in files)
    return [t for t in known if t not in wanted and not any(part.owns(t) for part in parts)]


def _is_not_the_codes(suite: Suite, failure: PytestRecord) -> bool:
    """Whether a fixture's failure has an excuse, or the same one came before the change."""
    known = (record.message for record in suite.before.tests.values() if record.in_setup)
    return bool(failure.cause or failure.blocked_by) or failure.message in known


def accept(parts: Sequence[Part]) -> Accepted:
    suite, budget = parts[0].bench.suite, parts[0].bench.budget
    patch = {part.bench.task: polish(part.bench, part.trial.candidate) for part in parts}
    code, tasks, run_own = suite.tree.version(patch), list(patch), _Runs(suite, parts)
    if any(part.goes_further for part in parts):
        path = tasks[0].path
        suite.tree.paused.expect(
            Python("reporter", _PEOPLES_SEED), suite.tree.stage_for(path), path
        )
    if suite.is_broken:  # people's examples have passed, but a file that never ran is not added
        nothing = dict.fromkeys(tasks)
        return Accepted(patch, code, dict.fromkeys(tasks, ()), nothing, nothing, suite.before)
    parts, files, run = _passing([_spared(part) for part in parts], code, run_own)
    if any(patch[p.bench.task] != p.bench.before and not p.needs_no_test for p in parts):
        _require_failure_before(parts, files, run_own)
    coverage = run.coverage, _people_cover(parts, code.plus(files), run, run_own)
    if any(part.left_out for part in parts):
        lean = [replace(p, tests=tuple(t for t in p.tests if t not in p.left_out)) for p in parts]
        parts, files, run = _passing(lean, code, run_own)
    seen = (*suite.now.tests, *suite.now.unrun, *run.tests)
    version, own = code.plus(files), {t for t in seen if any(part.owns(t) for part in parts)}
    results = last_check(suite, version, tasks, run, own, budget)
    chosen = _project_tests(parts)
    others = (r for t, r in results.tests.items() if t not in own and t not in chosen)
    return Accepted(
        *(patch, version, {part.bench.task: part.tests for part in parts}, *coverage, results),
        *(sum(r.state == "passed" and not r.is_earlier for r in others), run_own.bare),
    )


def _spared(part: Part) -> Part:
    found = spared(part.bench, part.trial.candidate, part.tests)
    return replace(part, tests=found.tests, left_out=found.left_out)


def _passing(
    parts: Sequence[Part], code: Version, run_own: _Runs
) -> tuple[list[Part], dict[str, bytes], TestRun]:
    """Write the tests and run them, with the project's tests that check the code."""
    given, tasks, tests = parts, [part.bench.task for part in parts], _project_tests(parts)
    for is_last in (False, True):
        parts, files = _written(parts, code)
        run = run_own(code.plus(files), parts, tests, tasks, seed=_PASSING_SEED)
        sound = [replace(p, tests=steady(p.tests, p.filed, p.records(run))) for p in parts]
        if is_last or sound == parts:
            break
        parts = sound
    failing = (p for p in parts if any(r.state != "passed" for r in p.records(run)))
    if run.complete and any(move(part.bench) for part in failing):
        return _passing(given, code, run_own)
    require_passes(run, tests, [(part.records(run), len(part.tests)) for part in parts])
    return list(parts), files, run


def _written(parts: Sequence[Part], code: Version) -> tuple[list[Part], dict[str, bytes]]:
    """One after the other, since several may share a file."""
    done, files = [], dict[str, bytes]()
    for part in parts:
        try:
            found = filed(part.bench, part.trial.candidate, code.plus(files), part.tests)
        except SourceError as error:
            if move(part.bench):
                return _written(parts, code)
            raise Rejected(f"has tests that cannot be written ({error})") from error
        done.append(replace(part, filed=found))
        files |= found.files
    return done, files


def steady(
    tests: Sequence[Example], written: Filed, records: Sequence[PytestRecord]
) -> tuple[Example, ...]:
    """Without the generated cases that passed in the search, and fail under pytest."""
    failed = [written.case_of(record.id) for record in records if record.state != "passed"]
    return tuple(test for test in tests if test.origin is Origin.PERSON or test not in failed)


def require_passes(
    run: TestRun, tests: Collection[str], own: Sequence[tuple[Sequence[PytestRecord], int]]
) -> None:
    """`own` has the results of each function's new tests, and the number of its cases."""
    for records in (*map(run.of, tests), *(records for records, _ in own)):
        for record in (record for record in records if record.state != "passed"):
            raise Rejected(str(Rejected.by(record)))
    if not run.complete:
        raise Rejected(f"{run.ending} under pytest")
    if any(len(records) < count for records, count in own):
        raise Rejected("has tests that pytest did not run")


def _require_failure_before(parts: Sequence[Part], files: dict[str, bytes], run_own: _Runs) -> None:
    suite = parts[0].bench.suite
    if any(part.tests for part in parts):
        stubs = suite.tree.scaffolded(part.bench.task for part in parts)
        run = run_own(stubs.plus(files), parts)
        if run.is_late:
            raise Rejected("could not be checked in the time that was left")
        if any(record.state != "passed" for part in parts for record in part.records(run)):
            return
    tests = _project_tests(parts)
    # Any test that has counted for a stub has failed on a sentinel.
    if not (suite.fails(tests) or (tests and any(not p.bench.rules.previous for p in parts))):
        raise Rejected("has no test that fails without it")


def _people_cover(
    parts: Sequence[Part], version: Version, run: TestRun, run_own: _Runs
) -> Mapping[Task, Coverage | None]:
    generated = any(test.origin is not Origin.PERSON for part in parts for test in part.tests)
    # A test of one site may run another.
    generated &= len(parts) > 1 or parts[0].goes_further
    branches = any(coverage and coverage.branches for coverage in run.coverage.values())
    if not (generated and branches and any(part.trial.passed for part in parts)):
        return run.coverage
    ids = list(_project_tests(parts))
    for part in parts:
        cases = {record.id: part.filed.case_of(record.id) for record in part.records(run)}
        ids += [test for test, case in cases.items() if not case or case.origin is Origin.PERSON]
    without_files = [replace(part, tests=()) for part in parts]
    return run_own(version, without_files, ids, list(run.coverage), _PEOPLES_SEED).coverage


def _project_tests(parts: Sequence[Part]) -> Collection[str]:
    return dict.fromkeys(test for part in parts for test in part.trial.tests)
