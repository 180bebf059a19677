"""Follow a name to its definition in the project, with jedi. None of the project's code is run."""

import ast
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from bot.intake.project import Project
from bot.intake.syntax import last_name
from bot.source import FunctionNode, Source

_SHOWN = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Assign, ast.AnnAssign)


@dataclass(frozen=True)
class Definition:
    source: Source
    node: ast.stmt


class Inference:
    def __init__(self, project: Project, path: str) -> None:
        self._project, self._path = project, path
        self._root = project.root.resolve()
        self._scripts: dict[str, Any] = {}

    def definition(self, source: Source, node: ast.expr | ast.alias) -> Definition | None:
        """Of a name, an attribute or an imported name, through any chain of imports."""
        node = node.value if isinstance(node, ast.Subscript) else node
        place = _place(source, node.end_lineno or node.lineno, (node.end_col_offset or 1) - 1)
        found = self._found(source, lambda script: script.goto(*place, follow_imports=True))
        return next(found, None)

    def returned(self, source: Source, function: FunctionNode) -> list[Definition]:
        """The classes of its results, by its annotation or else by its body."""
        if function.returns:
            return self.annotated(source, function.returns)
        line = source.lines[function.lineno - 1]
        place = function.lineno, line.find(function.name, line.find("def") + 3)

        def results(script: Any) -> Iterator[Any]:
            return (result for name in script.infer(*place) for result in name.execute())

        return _classes(self._found(source, results))

    def received(self, source: Source, parameter: ast.arg) -> list[Definition]:
        """The classes of its values, by its annotation or else by the calls in its file."""
        if parameter.annotation:
            return self.annotated(source, parameter.annotation)
        place = _place(source, parameter.lineno, parameter.col_offset)
        return _classes(self._found(source, lambda script: script.infer(*place)))

    def annotated(self, source: Source, annotation: ast.expr) -> list[Definition]:
        names = (n for n in ast.walk(annotation) if isinstance(n, ast.Name | ast.Attribute))
        own = (n for n in names if any(self._project.defining("class", last_name(n))))
        return _classes(filter(None, (self.definition(source, name) for name in own)))

    def _found(self, source: Source, ask: Callable[[Any], Iterable[Any]]) -> Iterator[Definition]:
        try:
            places = [(name.module_path, name.line) for name in ask(self._script(source))]
        except Exception:  # jedi has no error of its own, and a prompt can do without the answer
            return
        for path, line in places:
            if path and line and path.is_relative_to(self._root):
                home = self._project.source(path.relative_to(self._root).as_posix())
                nodes = (n for n in ast.walk(home.tree) if isinstance(n, _SHOWN)) if home else ()
                node = next((node for node in nodes if node.lineno == line), None)
                if home and node:
                    yield Definition(home, node)

    def _script(self, source: Source) -> Any:
        import jedi  # only here: most functions need nothing followed, and it is slow to start

        if source.path not in self._scripts:
            self._scripts[source.path] = jedi.Script(
                source.text,
                path=self._root / source.path,
                project=self._jedi_project,
                environment=jedi.InterpreterEnvironment(),  # any other starts the project's Python
            )
        return self._scripts[source.path]

    @cached_property
    def _jedi_project(self) -> Any:
        import jedi

        jedi.settings.auto_import_modules = []
        jedi.settings.dynamic_params_for_other_modules = False
        jedi.settings.cache_directory = _cache().name
        folders = [*reversed(Path(self._path).parents), Path("src")]
        search = [str(self._root / folder) for folder in folders]
        return jedi.Project(self._root, sys_path=search, smart_sys_path=False)


@cache
def _cache() -> tempfile.TemporaryDirectory[str]:
    """jedi keeps what it parses, which must not outlast the run: it is the project's source."""
    return tempfile.TemporaryDirectory(prefix="stubwright-jedi-")


def _classes(found: Iterable[Definition]) -> list[Definition]:
    return [d for d in dict.fromkeys(found) if isinstance(d.node, ast.ClassDef)]


def _place(source: Source, line: int, column: int) -> tuple[int, int]:
    """jedi counts characters where `ast` counts bytes."""
    return line, len(source.lines[line - 1].encode()[:column].decode(errors="ignore"))
