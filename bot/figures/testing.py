"""Run a project's tests once, and read what they cover of a change."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from posixpath import relpath

from pydantic import BaseModel, ValidationError

from bot.budget import Budget
from bot.figures.values import Gap, Tally
from bot.intake import ChangedFunction
from bot.runs.launch import file_of, launch
from bot.runs.pytest_run import Pace, TestRun
from bot.runs.stage import FALLBACKS
from bot.runs.versions import Tree, Version
from bot.task import Coverage, Mismatch, Task


class _File(BaseModel):
    executed_lines: list[int]
    missing_lines: list[int]
    executed_branches: list[tuple[int, int]] = []
    missing_branches: list[tuple[int, int]] = []


class _Report(BaseModel):
    """coverage.py's."""

    files: dict[str, _File]


@dataclass(frozen=True)
class Measured:
    folder: str
    run: TestRun
    report: _Report | None
    notice: str

    def coverage(self, task: Task, change: ChangedFunction) -> Coverage | Gap:
        file = self.report and self.report.files.get(relpath(task.path, self.folder or "."))
        is_called = any(task.key in record.reached for record in self.run.tests.values())
        if not self.run.complete or self.run.failed_start or (is_called and not self.report):
            return Gap.UNMEASURED
        function = change.function
        first = function.statements[0].lineno if function.statements else function.lines[1] + 1
        body = set(range(first, function.lines[1] + 1))
        if is_called and not (file and body.intersection(file.executed_lines)):
            return Gap.ELSEWHERE
        if not file:
            return Gap.UNLOADED
        lines = body & change.lines
        # Importing a file runs the line of `def f(): return 1`, and not its body.
        unrun = set() if is_called else {function.node.lineno}
        counted = lines.intersection([*file.executed_lines, *file.missing_lines])
        missed = counted & (unrun | set(file.missing_lines))
        taken, untaken = (
            [arc for arc in arcs if arc[0] in lines]
            for arcs in (file.executed_branches, file.missing_branches)
        )
        return Coverage(len(counted), tuple(sorted(missed)), len(taken + untaken), tuple(untaken))


def run_tests(
    tree: Tree, folder: str, tasks: Sequence[Task], enough: float, total: Budget
) -> Measured:
    """After `enough` seconds no further test is begun. Those that may call a task go first."""
    stage, complaint = tree.stage(folder), ""
    enough = min(enough, total.left / 2)
    longest = max(enough / 3, Pace.test)
    pace = Pace(enough, longest, longest, None, names=[task.short_name for task in tasks])
    files = sorted({file_of(tree, task.path) for task in tasks})
    job = {
        "targets": (),
        "select": None,
        "known": (),
        "bare": (),
        "pace": asdict(pace),
        "cover": files,
    }
    for stage.fallback in FALLBACKS:
        seconds = max(total.left, 0.1)
        ran = launch(tree, Version(), "reporter", job, stage=stage, watch=tasks, seconds=seconds)
        run = TestRun.read(ran, {})
        if not run.failed_start:
            break
        complaint = complaint or f"pytest could not start (`{run.failed_start.message}`)"
    if run.failed_start:
        notice = f"{complaint}."
    elif not run.complete:
        notice = f"The test run {run.ending}, so coverage was not measured."
    else:
        notice = complaint and f"{complaint}, so it ran without {stage.fallback.without}."
    try:
        return Measured(folder, run, _Report.model_validate_json(ran.coverage or b""), notice)
    except ValidationError:  # there is none if no test loads any of the files
        return Measured(folder, run, None, notice)


def tally(runs: Sequence[TestRun]) -> Tally | None:
    started = [run for run in runs if not run.failed_start]
    records = [record for run in started for record in run.tests.values()]
    failed = (r for r in records if r.state == "failed" and "::" in r.id and not r.xfail)
    counts = Tally(
        passed=sum(record.state == "passed" for record in records),
        failed=tuple(Mismatch(record.id, record.message) for record in failed),
        unrun=tuple(test for run in started for test in _unrun(run)),
    )
    return counts if started else None


def _unrun(run: TestRun) -> Iterator[Mismatch]:
    for test, record in run.tests.items():
        if record.state == "excused":
            yield Mismatch(test, record.cause or record.message)
        elif "::" not in test and record.state != "passed":
            yield Mismatch(test, f"could not be loaded: {record.message}")
    why = "was left out for the time" if run.complete else "was not reached"
    yield from (Mismatch(test, why) for test in run.unrun)
