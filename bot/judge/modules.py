"""Which modules a project already has."""

import ast
import re
import sys
from functools import cached_property
from pathlib import PurePosixPath

from bot.change.names import single_imports
from bot.intake import is_test_path
from bot.runs.versions import Tree
from bot.settings import read_toml
from bot.source import SourceError, read_file
from bot.task import Task

_IMPORT = re.compile(rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:from|import)[ \t]+(\w+)")


class ProjectModules:
    def __init__(self, tree: Tree, task: Task) -> None:
        self._tree = tree
        self._task = task

    def has(self, name: str) -> bool:
        """Whether it is the project's own, declared by it, or imported outside its tests."""
        if name in self._tree.workspace.lent:
            return False
        return name in self._own or name.lower() in self._declared or name in self._imported

    @cached_property
    def foreign_names(self) -> set[str]:
        """The names that the function's module imports from outside the project."""
        return {
            name
            for node in ast.walk(self._tree.source(self._task.path).tree)
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
            for name, statement in single_imports(node)
            if (top := statement.split()[1].partition(".")[0]) in sys.stdlib_module_names
            or top not in self._own
        }

    @cached_property
    def _code(self) -> list[str]:
        return [p for p in self._tree.paths() if p.endswith(".py") and not is_test_path(p)]

    @cached_property
    def _own(self) -> set[str]:
        root = PurePosixPath(self._tree.workspace.import_root(self._task.path))
        paths = [PurePosixPath(path) for path in self._code]
        return {
            p.relative_to(root).parts[0].removesuffix(".py")
            for p in paths
            if p.is_relative_to(root)
        }

    @cached_property
    def _declared(self) -> set[str]:
        path = str(
            PurePosixPath(self._tree.workspace.project_dir(self._task.path), "pyproject.toml")
        )
        match read_toml(path, self._tree.read(path)):
            case {"project": {"dependencies": list(requirements)}}:
                names = (re.split(r"[^\w.-]", str(line))[0] for line in requirements)
                return {name.lower().replace("-", "_") for name in names}
        return set()

    @cached_property
    def _imported(self) -> set[str]:
        names = set()
        for path in self._code:
            try:
                data = read_file(self._tree.workspace.root, path)
            except SourceError:
                continue
            names |= {name.decode() for name in _IMPORT.findall(data or b"")}
        return names
