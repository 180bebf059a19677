"""Find the functions that already have code, to write tests for them."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from bot.errors import StubwrightError
from bot.intake import bodies
from bot.intake.changed import changed_functions
from bot.intake.files import is_test_path, python_files
from bot.intake.project import Project
from bot.intake.scanning import named_functions, named_source
from bot.intake.tasks import Module
from bot.source import Function, Source, SourceError, read_source
from bot.task import Example, Site, Skipped, Task

_SCRIPTS = {"setup.py", "manage.py", "noxfile.py", "conf.py", "__main__.py"}
_GIT_SECONDS = 60


def finished_sites(
    root: Path, targets: Sequence[str] = (), since: str | None = None
) -> tuple[list[Site], list[Skipped]]:
    """Those in files and folders, or named as `file.py::Class`. With `since`, the changed ones."""
    commit = since and _commit(root, since)
    sites: dict[Site, None] = {}
    skipped: list[Skipped] = []
    for target in targets or ["."]:
        for source, functions in _functions(Project(root), target, skipped):
            if commit:
                changed = changed_functions(_earlier(root, commit, source.path), source)
                functions = [c.function for c in changed if c.function in functions]
            found = filter(has_code, functions)
            sites |= dict.fromkeys(Site(f.name, source.path, ordinal=f.ordinal) for f in found)
    return list(sites), skipped


def has_code(function: Function) -> bool:
    return bodies.body_of(function) in (None, bodies.Body.PLACEHOLDER)


def tasks_in(root: Path, source: Source) -> tuple[list[Task], list[Example]]:
    """A task for each function that has code, and the examples in the docstrings of classes."""
    module = Module(Project(root), source)
    tasks = [module.named_task(function) for function in source.functions if has_code(function)]
    owners = dict.fromkeys(task.owner for task in tasks if task.owner)
    return tasks, [e for owner in owners for e in module.class_examples(owner).examples]


def _functions(
    project: Project, target: str, skipped: list[Skipped]
) -> Iterator[tuple[Source, list[Function]]]:
    path, _, name = target.partition("::")
    if source := named_source(project.root, target):
        yield source, named_functions(Module(project, source), name) if name else source.functions
        return
    for file in python_files(project.root, str(Path(path))):
        parts = file.split("/")
        if not (is_test_path(file) or parts[-1] in _SCRIPTS or "migrations" in parts):
            try:
                if source := read_source(project.root, file):
                    yield source, source.functions
            except SourceError as error:
                skipped.append(Skipped("", file, str(error)))


def _commit(root: Path, name: str) -> str:
    found = _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    if found is None:
        raise StubwrightError(
            f"git knows no commit called {name!r} in {root}. Name a branch, a tag or a commit."
        )
    # Where the two have parted, so that what the other branch did since is not counted.
    commit = found.decode().strip()
    return (_git(root, "merge-base", commit, "HEAD") or found).decode().strip()


def _earlier(root: Path, commit: str, path: str) -> Source | None:
    data = _git(root, "cat-file", "blob", f"{commit}:./{path}")
    with suppress(SourceError):
        return None if data is None else Source(path, data)
    return None


def _git(root: Path, *arguments: str) -> bytes | None:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=root, capture_output=True, timeout=_GIT_SECONDS
        )
    except (FileNotFoundError, subprocess.TimeoutExpired) as error:
        raise StubwrightError(f"--since needs git, which failed: {error}. Check it.") from error
    return None if done.returncode else done.stdout
