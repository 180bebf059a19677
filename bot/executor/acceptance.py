"""Accept a change only by real pytest on the bytes that would be committed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.change import testfile
from bot.change.body import body_of
from bot.change.edit import locate
from bot.change.names import free_names
from bot.change.testread import label_in, with_additions
from bot.executor.executor import Executor, Trial
from bot.executor.launch import Record
from bot.executor.style import Style
from bot.executor.tree import Version
from bot.source import Source, SourceError
from bot.task import Candidate, Coverage, Example, Kind, Origin

_RECHECKS = 3  # a test that fails half the time then blocks fewer than 1 in 100 changes


class Rejected(Exception):
    """The message completes the sentence "The code …"."""


@dataclass(frozen=True)
class Accepted:
    candidate: Candidate  # as formatted
    version: Version  # without any partner's body
    tests: tuple[Example, ...]
    coverage: Coverage | None
    other_tests: int
    checked_everywhere: bool  # whether people's checks alone reach all that the tests do


def accept(executor: Executor, trial: Trial, tests: Sequence[Example]) -> Accepted:
    suite, tree, task = executor.suite, executor.tree, executor.task
    candidate = polish(executor, trial.candidate)
    code = tree.version({task: candidate})
    file = suite.selector(executor.placement.path)
    for _ in range(2):
        files = _test_files(executor, code, tests)
        together = tree.version(trial.partners, code.plus(files))
        select = [*trial.tests, *([file] if tests else [])]
        # Another hash seed than before shows up results that depend on the order of a set.
        run = suite.run(together, select, executor.budget.left, cover=task, hash_seed=1)
        failed = [r for selector in select for r in run.of(selector) if r.state != "passed"]
        unstable = {label_in(record.id or "") for record in failed}
        labelled = zip(tests, testfile.labels(tests), strict=True)
        steady = [t for t, label in labelled if t.origin is Origin.PERSON or label not in unstable]
        if len(steady) == len(tests):
            break
        tests = steady
    if failed or not run.complete:
        raise Rejected(_failure(failed[0]) if failed else f"{run.ending} under pytest")
    if tests and len(run.of(file)) < len(tests):
        raise Rejected("has tests that pytest did not run")
    if candidate != executor.before:
        _require_failure_before(executor, trial, files, file if tests else None)
    others = [test for test in suite.passing() if test not in select and not test.startswith(file)]
    kept_passing = _require_no_regression(executor, together, others)
    alone = run.coverage
    if trial.passed and alone and alone.branches and len(tests) > len(trial.examples):
        ids = [r.id or "" for r in run.of(file) if (label_in(r.id or "") or "e").startswith("e")]
        alone = suite.run(together, [*trial.tests, *ids], executor.budget.left, cover=task).coverage
    version = code.plus(files)
    return Accepted(
        candidate, version, tuple(tests), run.coverage, kept_passing, alone == run.coverage
    )


def polish(executor: Executor, candidate: Candidate) -> Candidate:
    """Give a body the project's formatting and safe lint fixes; the rest of the file is dropped."""
    task, tree = executor.task, executor.tree
    style = Style(tree, task.path)

    def tidied(body: Candidate) -> str:
        rough = tree.source(task.path, tree.version({task: body}))
        text = style.format(task.path, style.fix(task.path, rough.text))
        tidy = Source(task.path, rough.encode(text))
        return _own_part(body.body, *(body_of(s, locate(s, task)) for s in (rough, tidy)))

    try:
        # Where a person's lines are not in that style, tidying would rewrite them too.
        if task.kind is Kind.REVISE and tidied(executor.before) != executor.before.body:
            return candidate
        body = tidied(candidate)
        polished = replace(candidate, body=body)
        tree.version({task: polished})
        return polished if free_names(body) == free_names(candidate.body) else candidate
    except (SourceError, SyntaxError, UnicodeError):
        return candidate


def _own_part(body: str, rough: str, tidy: str) -> str:
    """A tidied body without the stub's comments around it, which filling puts back as typed."""
    above, _, below = rough.rpartition(body)
    lines = tidy.split("\n")
    written = [index for index, line in enumerate(lines) if line.strip()]
    first, last = (sum(bool(line.strip()) for line in part.split("\n")) for part in (above, below))
    if not written[first:]:
        return body
    return "\n".join(lines[written[first] : written[-last - 1] + 1]) if body in rough else tidy


def _test_files(executor: Executor, code: Version, tests: Sequence[Example]) -> dict[str, bytes]:
    tree, task, placement = executor.tree, executor.task, executor.placement
    if not tests or set(map(str, tests)) == set(map(str, placement.earlier.examples)):
        return {}
    source = tree.source(task.path, code)
    module = tree.workspace.module_name(task.path)
    style = Style(tree, task.path)
    documented = style.wants_docstrings(placement.path)
    text = testfile.render(task, module, source, tests, placement.earlier.names, documented)
    tree.show(code)  # an import sorter looks at what exists
    text = style.format(placement.path, style.fix(placement.path, text))
    text = with_additions(text.replace("\r\n", "\n"), placement.earlier)
    newline = tree.source(placement.path).newline if tree.read(placement.path) else source.newline
    files = {placement.path: text.replace("\n", newline).encode()}
    return files | ({placement.package_marker: b""} if placement.package_marker else {})


def _require_failure_before(
    executor: Executor, trial: Trial, files: dict[str, bytes], file: str | None
) -> None:
    suite = executor.suite
    if file is not None:
        stub = {executor.task: executor.before} if executor.task.kind is Kind.ADD else {}
        before = executor.tree.version({**trial.partners, **stub}).plus(files)
        run = suite.run(before, [file], executor.budget.left)
        if not run.complete and not executor.budget.left:
            raise Rejected("could not be checked in the time that was left")
        if any(record.state != "passed" for record in run.of(file)):
            return
    if all(record.state == "passed" for test in trial.tests for record in suite.before.of(test)):
        raise Rejected("has no test that fails without it")


def _require_no_regression(executor: Executor, version: Version, tests: list[str]) -> int:
    """Returns how many passed. A test blocks only if it keeps failing now and passing before."""
    suite, budget = executor.suite, executor.budget

    def failing(tried: Version, selectors: list[str]) -> dict[str, Record]:
        if not selectors:
            return {}
        run = suite.run(tried, selectors, budget.left)
        if not run.complete and not budget.left:
            raise Rejected("could not be checked against the project's tests in time")
        return {s: r for s in selectors for r in run.of(s) if r.state != "passed"}

    broken = failing(version, tests)
    passed = len(tests) - len(broken)
    for _ in range(_RECHECKS):
        unsteady = failing(executor.tree.accepted, list(broken))
        broken = failing(version, [test for test in broken if test not in unsteady])
    if broken:
        raise Rejected(_failure(next(iter(broken.values()))) + ", which passed before")
    return passed


def _failure(record: Record) -> str:
    return f"fails `{record.id}` (`{record.message}`)"
