"""Run people's checks on a patch, and say what came of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from bot.runs.calls import run_examples
from bot.runs.records import CheckRecord
from bot.runs.suite import Suite
from bot.task import Candidate, Example, Mismatch, Patch, Task


@dataclass(frozen=True, kw_only=True)
class Results:
    fault: str | None = None  # what the code did that no result can make up for
    examples: tuple[Example, ...] = ()  # that pass
    tests: tuple[str, ...] = ()  # project tests that pass
    failures: tuple[Mismatch, ...] = ()
    excused: tuple[Mismatch, ...] = ()  # tests that fail for a reason of their own
    records: Mapping[str, CheckRecord] = field(default_factory=dict)  # by `Mismatch.case`

    @property
    def viable(self) -> bool:
        return self.fault is None and not self.failures

    @property
    def passed(self) -> int:
        return len(self.examples) + len(self.tests)

    @property
    def blocked_by(self) -> frozenset[str]:
        """The unfilled stubs that stopped a check."""
        return frozenset().union(*(record.blocked_by for record in self.records.values()))

    @property
    def merit(self) -> tuple[int, ...]:
        return (self.fault is None, self.viable, self.passed, -len(self.failures))


@dataclass(frozen=True, kw_only=True)
class Trial(Results):
    """One candidate's results. Of the checks that pass, it has only those that could fail."""

    candidate: Candidate
    awaits: bool = False  # whether a stub stopped a check, and this run has yet to work on it


def run_checks(
    suite: Suite,
    patch: Patch,
    task: Task,
    examples: Sequence[Example],
    tests: Sequence[str],
    optional: Collection[str],
    seconds: float,
) -> Results:
    """The examples first, in `task`'s module. Tests that are `optional` may fail."""
    version = suite.tree.version(patch)
    calls = run_examples(suite.tree, version, task, examples, seconds, others=patch, is_patch=True)
    if failure := calls.import_failure:
        if stubs := (failure.reached & suite.tree.stubs.keys()) - version.filled:
            return Results(fault=f"cannot be imported while `{min(stubs)}` is a stub")
        return Results(fault=f"broke the import: {failure.import_error}")
    ran = list(zip(examples, calls.records, strict=True))
    for example, record in ran:
        if record.state == "fault":
            return Results(fault=f"{record.got} on `{example.call}`")
    ended = [(example, record) for example, record in ran if not record.blocked_by]
    results = Results(
        examples=tuple(example for example, record in ended if record.state == "passed"),
        failures=tuple(Mismatch(str(e), r.got) for e, r in ended if r.state != "passed"),
        records={str(example): record for example, record in ran},
    )
    if not results.viable or not tests:
        return results
    return _with_tests(results, suite, patch, tests, optional, seconds)


def _with_tests(
    results: Results,
    suite: Suite,
    patch: Patch,
    tests: Sequence[str],
    optional: Collection[str],
    seconds: float,
) -> Results:
    run = suite.check(suite.tree.version(patch), tests, seconds, list(patch))
    if not run.complete:
        return replace(results, fault=f"{run.ending} under the project's tests")
    ran = [(test, record) for test in tests for record in run.of(test)]
    passed, failures, excused = [], list[Mismatch](), list[Mismatch]()
    for test, record in {record.id: (test, record) for test, record in ran}.values():
        if record.blocked_by:
            continue
        # Other code has shown that such a test can pass here.
        has_excuse = record.state == "excused" and record.id not in suite.has_passed
        if record.state == "passed":
            passed.append(record.id)
        elif has_excuse or test in optional:
            excused.append(Mismatch(record.id, record.cause or f"ended in {record.message}"))
        else:
            failures.append(Mismatch(record.id, f"ended in {record.message}"))
    # What ran as the project was imported bears on every test.
    early = run.config.reached.intersection(task.key for task in patch)
    records = {r.id: r.model_copy(update={"reached": r.reached | early}) for _, r in ran}
    return replace(
        results,
        tests=tuple(passed),
        failures=tuple(failures),
        excused=tuple(excused),
        records={**results.records, **records},
    )
