"""Whether a project loads in the sandbox, in the environment that `fill` would use."""

import posixpath
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from bot import intake
from bot.budget import Budget
from bot.doctor.finding import Finding, Level
from bot.doctor.offline import OfflineWorkspace, WouldInstallError
from bot.environment import copying
from bot.environment.layout import Layout
from bot.errors import StubwrightError, disk_fault
from bot.intake.files import python_files
from bot.progress import Silent
from bot.runs.calls import import_failure
from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.settings import Settings
from bot.task import Task

MAX_PROJECTS = 3
MAX_MODULES = 3  # of each
_SECONDS = 20  # for one import, and for starting pytest
_SCRIPTS = ("setup.py", "manage.py", "noxfile.py", "conf.py", "__main__.py")
_INSTALL = "in the project's virtual environment, or name another with the `python` setting."


def examine(root: Path, targets: Sequence[str], settings: Settings) -> Iterator[Finding]:
    try:
        files = copying.survey(root).files  # first, since it refuses a huge folder quickly
        request = intake.scan(root, targets)
    except StubwrightError as error:
        yield Finding("project", Level.FAULT, str(error))
        return
    unread = {skipped.path: skipped.reason for skipped in request.skipped if not skipped.name}
    for reason in list(unread.values())[:MAX_MODULES]:
        yield Finding("project", Level.WARNING, f"A run skips this file: {reason}")
    projects = _samples(root, targets, request.tasks, [f for f in files if f not in unread])
    if not projects and not unread:
        text = f"There is no module to check in {root}. Run this in your project, or name its path."
        yield Finding("project", Level.WARNING, text)
    for folder, paths in projects[:MAX_PROJECTS]:
        for level, text in _findings(root, folder, paths, settings):
            yield Finding("project", level, f"In {folder}/: {text}" if folder else text)
    if rest := [folder or "." for folder, _ in projects[MAX_PROJECTS:]]:
        yield Finding("project", Level.NOTE, f"Not checked: {_some(rest)}. Name one to check it.")


def _samples(
    root: Path, targets: Sequence[str], stubs: Sequence[Task], files: Sequence[str]
) -> list[tuple[str, list[str]]]:
    """Each project's folder, with its modules that have stubs, or else with its main one."""
    layout, projects = Layout(root, files), dict[str, list[str]]()
    for path in dict.fromkeys(stub.path for stub in stubs):
        projects.setdefault(layout.project_dir(path), []).append(path)
    if not projects:
        for path in _modules(root, targets, set(files)):
            projects.setdefault(layout.project_dir(path), [path])
    return [(folder, paths[:MAX_MODULES]) for folder, paths in projects.items()]


def _modules(root: Path, targets: Sequence[str], files: set[str]) -> list[str]:
    """The largest first. Where there are packages, a file outside them may be a mere script."""
    found = []
    for target in targets or ["."]:
        inside = (p for p in python_files(root, target) if not intake.is_test_path(p))
        found += [target, *(p for p in inside if posixpath.basename(p) not in _SCRIPTS)]
    found = [path for path in found if path in files]
    packaged = [p for p in found if posixpath.join(posixpath.dirname(p), "__init__.py") in files]
    return sorted(packaged or found, key=lambda path: -(root / path).stat().st_size)


def _findings(
    root: Path, folder: str, paths: Sequence[str], settings: Settings
) -> Iterator[tuple[Level, str]]:
    try:
        with OfflineWorkspace(root, settings, Silent(), paths=paths) as workspace:
            if missing := workspace.missing:
                them = "it" if len(missing) == 1 else "them"
                lack = f"{workspace.interpreter} lacks {_some(missing)}, which the project declares"
                yield Level.WARNING, f"{lack}. Install {them} {_INSTALL}"
            else:
                yield Level.OK, f"The code runs on {workspace.interpreter}."
            yield from ((Level.NOTE, notice) for notice in workspace.notices)
            tree = Tree(workspace, intake.scan(root).tasks)
            yield _tests(tree, folder)
            yield from (_import(tree, path) for path in paths)
    except WouldInstallError as error:
        yield Level.WARNING, f"{error} The project's code was not checked."
    except StubwrightError as error:
        yield Level.FAULT, str(error)
    except OSError as error:
        yield Level.FAULT, disk_fault(error)


def _tests(tree: Tree, folder: str) -> tuple[Level, str]:
    suite = Suite(tree, folder, Budget(3 * _SECONDS))  # a survey takes a third
    suite.survey([], 0)
    run = suite.before
    fix = "Mend that error; variables go in the `env` setting."
    if suite.notices:
        return Level.WARNING, f"{' '.join(suite.notices)} {fix}"
    failed = (r for r in run.tests.values() if r.state != "passed" and not r.skipped)
    if unloaded := [r for r in failed if "::" not in r.id and not r.reached]:
        files, cause = _some([r.id for r in unloaded]), unloaded[0].message or unloaded[0].cause
        return Level.WARNING, f"pytest cannot load {files} (`{_short(cause)}`). {fix}"
    if count := len(run.config.tests):
        return Level.OK, f"pytest starts, and finds {count} test{'s' * (count > 1)}."
    if not run.complete:
        text = f"pytest {run.ending} while it loaded the tests. Try `pytest --collect-only`."
        return Level.WARNING, text
    return Level.NOTE, "No test was found, so only examples can verify code."


def _import(tree: Tree, path: str) -> tuple[Level, str]:
    failure = import_failure(tree, path, _SECONDS)
    if failure is None:
        return Level.OK, f"{path} can be imported."
    if failure.reached:
        return Level.NOTE, f"{path} calls a stub as it loads, so it can be imported only later."
    if failure.missing:
        cause = f"the module {failure.missing} is missing. Install its package {_INSTALL}"
    else:
        cause = (
            f"{_short(failure.import_error or '')}. Give variables in the `env` setting, since no "
            ".env file is read, and move what needs input or the network into a function."
        )
    return Level.FAULT, f"{path} cannot be imported: {cause}"


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


def _short(text: str) -> str:
    return textwrap.shorten(text, 300, placeholder=" …").rstrip(".")
