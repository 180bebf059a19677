"""Choose a function's test file: the one written for it earlier, or a new one by the others."""

import itertools
import posixpath
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bot.runs.marks import tested_key
from bot.runs.pytest_run import file_part
from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.source import SourceError
from bot.task import Task
from bot.testgen.testfile import stem
from bot.testgen.testread import Earlier, read

_PATTERNS = ["test_*.py", "*_test.py"]


@dataclass(frozen=True)
class Placement:
    path: str
    earlier: Earlier = field(default_factory=Earlier)
    package_marker: str | None = None  # an empty __init__.py to add
    is_class: bool = False  # whether the file is for unittest


def place_tests(suite: Suite, task: Task) -> Placement:
    tree, config = suite.tree, suite.before.config
    workspace = tree.workspace
    project = PurePosixPath(suite.folder)
    patterns = [p for p in config.patterns if re.fullmatch(r"\w*\*\w*\.py", p)] or _PATTERNS
    tests = [
        path
        for path in map(PurePosixPath, tree.paths())
        if path.is_relative_to(project)
        and any(map(path.match, patterns))
        and not any(part.startswith(".") for part in path.parts)
    ]
    for path in tests:
        if stem(task) in path.name and tested_key(_read(tree, path)) == task.key:
            module = workspace.module_name(task.path)
            earlier = read(tree.source(str(path)), module)
            return Placement(str(path), earlier, is_class=earlier.is_class)
    if _lacks_pytest(suite):
        return _new_unittest_file(suite, task, tests)
    return _new_file(suite, task, tests, patterns)


def _lacks_pytest(suite: Suite) -> bool:
    """A project that has no tests and no manage.py is given pytest's."""
    testing, config = suite.stage.testing, suite.before.config
    is_django = testing.manage and not config.tests
    return bool(config.only_unittest or is_django) and not testing.mentions_pytest


def _new_unittest_file(suite: Suite, task: Task, tests: list[PurePosixPath]) -> Placement:
    """By the nearest tests, where the project's own command finds it."""
    file, ids = PurePosixPath(task.path), suite.before.config.tests
    folders = Counter(PurePosixPath(suite.folder, file_part(test)).parent for test in ids)

    def nearness(folder: PurePosixPath) -> tuple[int, int]:
        return len({folder, *folder.parents} & set(file.parents)), folders[folder]

    folder = max(folders, key=nearness, default=file.parent)
    return Placement(_free_path(suite.tree, folder, "test_*.py", _name(task), tests), is_class=True)


def _module(task: Task) -> str:
    file = PurePosixPath(task.path)
    return re.sub(
        r"\W", "_", (file.parent.name if file.stem == "__init__" else file.stem).strip("_")
    )


def _name(task: Task) -> str:
    module = _module(task)
    return stem(task) if f"{stem(task)}_".startswith(f"{module}_") else f"{module}_{stem(task)}"


def _new_file(
    suite: Suite, task: Task, tests: list[PurePosixPath], patterns: list[str]
) -> Placement:
    tree, project = suite.tree, PurePosixPath(suite.folder)
    # Where pytest is told to look in certain folders, a test elsewhere would never run.
    searched = [project / p for p in suite.before.config.paths if re.fullmatch(r"\w[\w/-]*", p)]
    found = [path for path in tests if any(map(path.is_relative_to, searched or [project]))]
    folder, marker = _folder(tree, task, project, found, _module(task), searched)
    pattern = max(patterns, key=lambda pattern: sum(path.match(pattern) for path in found))
    pattern = "test_*.py" if pattern == "*.py" else pattern.replace("test*", "test_*")
    return Placement(_free_path(tree, folder, pattern, _name(task), tests), package_marker=marker)


def _free_path(
    tree: Tree, folder: PurePosixPath, pattern: str, name: str, tests: list[PurePosixPath]
) -> str:
    """pytest refuses two test files of one name unless they are in packages."""
    taken = {path.name for path in tests}
    suffixes = itertools.chain(
        ("", "_stubwright"), map("_stubwright_{}".format, itertools.count(2))
    )
    paths = (folder / pattern.replace("*", name + suffix) for suffix in suffixes)
    return next(str(p) for p in paths if p.name not in taken and tree.read(str(p)) is None)


def _folder(
    tree: Tree,
    task: Task,
    project: PurePosixPath,
    tests: list[PurePosixPath],
    module: str,
    searched: list[PurePosixPath],
) -> tuple[PurePosixPath, str | None]:
    """A folder from which plain `pytest` can import the module, with no path hack."""
    for path in tests:
        if path.name in (f"test_{module}.py", f"{module}_test.py"):
            return path.parent, None
    beside = PurePosixPath(task.path).parent
    root = PurePosixPath(tree.workspace.import_root(task.path))
    loose = root not in (project, project / "src")
    if loose or beside in {path.parent for path in tests}:
        return beside, None
    if tests:
        return Counter(path.parent for path in tests).most_common(1)[0][0], None
    folder = next(iter(searched), project / "tests")
    if tree.read(f"{posixpath.normpath(folder)}.py") is not None:  # a package would hide it
        return folder.parent, None
    if root == project:
        # With an __init__.py there, pytest puts the project's folder on the import path.
        marker = posixpath.normpath(folder / "__init__.py")
        return folder, marker if tree.read(marker) is None else None
    installable = any(tree.read(str(project / name)) for name in ("pyproject.toml", "setup.py"))
    return (folder if installable else beside), None


def _read(tree: Tree, path: PurePosixPath) -> bytes:
    try:
        return tree.read(str(path)) or b""
    except SourceError:
        return b""
