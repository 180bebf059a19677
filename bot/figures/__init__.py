"""Coverage, complexity and maintainability of the functions that a change touches. No model."""

import ast
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bot.budget import Budget
from bot.environment.workspace import Workspace
from bot.errors import StubwrightError, disk_fault
from bot.figures.testing import Measured, run_tests, tally
from bot.figures.values import Figures, FunctionFigures, Gap
from bot.intake import ChangedFunction
from bot.progress import Progress
from bot.report.metrics import measure
from bot.runs.probing import outgrown
from bot.runs.versions import Tree
from bot.settings import Settings
from bot.source import Function
from bot.task import Goal, Metrics, Site, Task


def run(
    root: Path,
    changed: Mapping[Site, ChangedFunction],
    settings: Settings,
    progress: Progress,
    *,
    build: bool = False,
) -> Figures:
    """If the tests cannot be run, a notice says why, and the other figures are still given."""
    total = Budget(settings.total_time_limit)
    tasks = {s: Task(s.name, s.path, Goal.FIX, "", ordinal=s.ordinal) for s in changed}
    measured: dict[Task, Measured] = {}
    try:
        measured, notices = _test(root, list(tasks.values()), settings, progress, build, total)
    except (StubwrightError, OSError) as error:
        cause = disk_fault(error) if isinstance(error, OSError) else error
        notices = [f"The tests were not run. {cause}"]
    functions = (
        FunctionFigures(
            site,
            change.function.node.lineno,
            measured[tasks[site]].coverage(tasks[site], change) if measured else Gap.UNMEASURED,
            _metrics(change.before) if change.before else None,
            _metrics(change.function),
        )
        for site, change in changed.items()
    )
    runs = {each.folder: each.run for each in measured.values()}
    counts = tally(list(runs.values()))
    return Figures(tuple(functions), counts, notices=tuple(notices), seconds=total.spent)


def _test(
    root: Path,
    tasks: list[Task],
    settings: Settings,
    progress: Progress,
    build: bool,
    total: Budget,
) -> tuple[dict[Task, Measured], list[str]]:
    paths = list(dict.fromkeys(task.path for task in tasks))
    progress.step("Preparing a copy of the project")
    seconds = total.left / 2
    with Workspace(root, settings, progress, paths=paths, build=build, seconds=seconds) as space:
        tree, runs = Tree(space, ()), {}
        progress.step("Measuring what the project's tests cover")
        for folder in dict.fromkeys(map(space.project_dir, paths)):
            own = [task for task in tasks if space.project_dir(task.path) == folder]
            runs[folder] = run_tests(tree, folder, own, settings.time_limit, total)
        may_be_newer = build and not settings.python and space.version < sys.version_info[:2]
        error = outgrown(tree) if may_be_newer and any(map(_has_gaps, runs.values())) else None
        if not error:
            notices = [*space.notices, *(each.notice for each in runs.values() if each.notice)]
            return {task: runs[space.project_dir(task.path)] for task in tasks}, notices
    newer = settings.model_copy(update={"python": "{}.{}".format(*sys.version_info)})
    measured, notices = _test(root, tasks, newer, progress, build, total)
    notice = "The project does not load on Python {}.{} (`{}`).".format(*space.version, error[:200])
    return measured, [notice, *notices]


def _has_gaps(measured: Measured) -> bool:
    """Whether pytest, or a file of tests, did not load."""
    return bool(measured.notice) or any("::" not in test for test in measured.run.tests)


def _metrics(function: Function) -> Metrics | None:
    with suppress(RecursionError, ValueError):  # too deep for radon, or a huge number
        return measure(ast.unparse(function.node))
    return None
