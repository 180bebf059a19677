"""Choose a function's test file: the one written for it earlier, or a new one by the others."""

import posixpath
from collections import Counter
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from bot.change.testfile import stem
from bot.change.testread import Earlier, read, tested_key
from bot.executor.tree import Tree
from bot.source import SourceError
from bot.task import Task


@dataclass(frozen=True)
class Placement:
    path: str
    earlier: Earlier = field(default_factory=Earlier)
    package_marker: str | None = None  # an empty __init__.py to add


def place_tests(tree: Tree, task: Task) -> Placement:
    workspace = tree.workspace
    project = PurePosixPath(workspace.project_dir(task.path))
    tests = [
        path
        for path in map(PurePosixPath, tree.paths())
        if path.is_relative_to(project)
        and (path.match("test_*.py") or path.match("*_test.py"))
        and not any(part.startswith(".") for part in path.parts)
    ]
    for path in tests:
        if stem(task) in path.name and tested_key(_read(tree, path)) == task.key:
            module = workspace.module_name(task.path)
            return Placement(str(path), read(tree.source(str(path)), module))
    file = PurePosixPath(task.path)
    module = (file.parent.name if file.stem == "__init__" else file.stem).strip("_")
    module = "".join(c if c.isalnum() else "_" for c in module)
    folder, marker = _folder(tree, task, project, tests, module)
    suffixed = sum(not path.name.startswith("test_") for path in tests) > len(tests) / 2
    name = stem(task) if f"{stem(task)}_".startswith(f"{module}_") else f"{module}_{stem(task)}"
    # pytest refuses two test files of one name unless they are in packages.
    taken = {path.name for path in tests}
    for suffix in ("", "_stubwright", *(f"_stubwright_{n}" for n in range(2, len(tests) + 3))):
        filename = f"{name}{suffix}_test.py" if suffixed else f"test_{name}{suffix}.py"
        if filename not in taken and tree.read(str(folder / filename)) is None:
            break
    return Placement(str(folder / filename), package_marker=marker)


def _folder(
    tree: Tree, task: Task, project: PurePosixPath, tests: list[PurePosixPath], module: str
) -> tuple[PurePosixPath, str | None]:
    """A folder from which plain `pytest` can import the module, with no path hack."""
    for path in tests:
        if path.name in (f"test_{module}.py", f"{module}_test.py"):
            return path.parent, None
    beside = PurePosixPath(task.path).parent
    root = PurePosixPath(tree.workspace.import_root(task.path))
    if root not in (project, project / "src") or beside in {path.parent for path in tests}:
        return beside, None
    if tests:
        return Counter(path.parent for path in tests).most_common(1)[0][0], None
    if root == project:
        # With an __init__.py there, pytest puts the project's folder on the import path.
        marker = posixpath.normpath(project / "tests" / "__init__.py")
        return project / "tests", marker if tree.read(marker) is None else None
    installable = any(tree.read(str(project / name)) for name in ("pyproject.toml", "setup.py"))
    return (project / "tests" if installable else beside), None


def _read(tree: Tree, path: PurePosixPath) -> bytes:
    try:
        return tree.read(str(path)) or b""
    except SourceError:
        return b""
