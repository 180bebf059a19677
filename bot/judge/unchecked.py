"""Name the project's tests that may reach a change, and did not check it."""

import builtins
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from bot.runs.pytest_run import EVERYTHING, TestRun, file_part
from bot.runs.records import PytestRecord
from bot.runs.suite import Suite
from bot.task import Caution, Concern, Mismatch, Outcome, Task

_CUT_OFF = "was not run in the time; raise total-time-limit"
_NAMED = 3  # tests for each cause
_CAUSES = 3
_HARMLESS = {*dir(builtins), "raises", "approx", "subTest"}


def with_unchecked(suite: Suite, outcome: Outcome, run: TestRun) -> Outcome:
    """With the warnings that the latest results call for, in place of earlier ones."""
    tests = unchecked(suite, outcome.task, run)
    others = (caution for caution in outcome.cautions if caution.kind is not Concern.UNCHECKED)
    evidence = replace(outcome.evidence, unchecked=tuple(tests))
    return replace(outcome, cautions=(*cautions(tests), *others), evidence=evidence)


def unchecked(suite: Suite, task: Task, run: TestRun) -> list[Mismatch]:
    """The likeliest first, each with words that complete the sentence "It …"."""
    if start := run.failed_start:
        return [Mismatch(EVERYTHING, _cause(suite, task, start))]
    if not (run.complete or run.config.tests):
        return [Mismatch(EVERYTHING, _CUT_OFF if run.is_late else run.ending)]
    missing = _CUT_OFF if run.complete or run.is_late else f"was not run: pytest {run.ending}"
    cut = (PytestRecord(id=test, state="excused", cause=missing) for test in run.unrun)
    left = (record for record in (*run.tests.values(), *cut) if record.state != "passed")
    ranked = [(_distance(suite, task, run, r), r) for r in left if suite.is_a_persons(r.id, task)]
    found = sorted(((n, r) for n, r in ranked if n is not None), key=lambda pair: pair[0])
    return [Mismatch(record.id, _cause(suite, task, record)) for _, record in found]


def cautions(tests: list[Mismatch]) -> Iterator[Caution]:
    """One for each cause. Past a few, the rest share one."""
    by_cause: dict[str, list[str]] = {}
    for test in tests:
        is_apart = test.got in by_cause or len(by_cause) < _CAUSES
        by_cause.setdefault(test.got if is_apart else "", []).append(test.case)
    for cause, names in by_cause.items():
        listed = ", ".join(f"`{name}`" for name in names[:_NAMED])
        listed += f" and {len(names) - _NAMED:,} more" * (len(names) > _NAMED)
        why = f": {'each' if names[1:] else 'it'} `{cause}`" if cause else ", for other causes"
        text = f"{listed} may reach this code and did not count{why}."
        if names == [EVERYTHING]:
            text = f"None of the project's tests checked this code: pytest `{cause}`."
        yield Caution(Concern.UNCHECKED, text)


def _distance(suite: Suite, task: Task, run: TestRun, record: PytestRecord) -> int | None:
    """None if the test cannot reach the function."""
    test, file = record.id, posixpath.join(suite.folder, file_part(record.id))
    if task.key in suite.reached.get(test, ()):
        return -3
    if suite.names(test, task):
        return -2
    is_anywhere = task.is_statement or task.key in run.config.reached
    if (test in suite.has_passed and not is_anywhere) or _is_about_another(suite, record):
        return None
    imports = suite.tree.imports
    distance = imports.distances(task.path).get(file, None if file.endswith(".py") else 0)
    is_named = distance is not None and task.short_name in imports.text(file)
    if record.skipped or record.xfail:  # not meant to pass here, unless a whole file is skipped
        return distance if "::" not in test and is_named else None
    return -1 if is_named else distance


def _is_about_another(suite: Suite, record: PytestRecord) -> bool:
    """Whether a stub stops it, and it calls nothing else."""
    stubs = {key.rpartition("::")[2].rpartition(".")[2] for key in record.reached}
    called = set(re.findall(r"(?<!def )\b(\w+)\(", suite.source(record.id)))
    others = (name for name in called - stubs - _HARMLESS if not name.startswith("assert"))
    return bool(called & stubs) and not any(others)


def _cause(suite: Suite, task: Task, record: PytestRecord) -> str:
    tree = suite.tree
    stubs = sorted((record.reached & tree.stubs.keys()) - tree.accepted.filled - {task.key})
    if stubs:
        return f"is stopped by the stub {stubs[0]}"
    if record.id == EVERYTHING:
        return f"could not start: {record.message}"
    if suite.complaint and record.cause.startswith("lacks the fixture"):
        return f"lacks its fixtures, since pytest could not start with them: {suite.complaint}"
    return record.cause or f"ended in {record.message.partition(chr(10))[0][:200]}"
