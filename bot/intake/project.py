"""A repository's Python files, read as they are needed."""

import ast
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath

from bot.intake.files import is_test_path, python_files
from bot.intake.syntax import bound_names, last_name
from bot.source import Function, FunctionNode, Source, SourceError, read_file, read_source

_MAX_SUBCLASSES = 100  # a class with more is taken for a base without looking further
_CLASS_BASES = re.compile(rb"class +(\w+)(?:\[[^\]\n]{0,200}\])? *\(([^():]{1,400})")
_CONSTANT = re.compile(r"(?m)^\ufeff?[ \t]{0,8}(_*[A-Z][A-Z\d_]+) *(?::[^=\n]{1,200})?=")
_MAX_BASES = 20
_ALIAS = re.compile(rb" as (\w+)")


class Project:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._sources: dict[str, Source | None] = {}
        self._subclasses: dict[str, dict[str, list[tuple[str, set[str]]]]] = {}

    @cached_property
    def paths(self) -> list[str]:
        """Its own files, tests aside."""
        return [path for path in python_files(self.root) if not is_test_path(path)]

    @cached_property
    def module_names(self) -> set[str]:
        """The names of its modules and packages, without their parents."""
        return {part for path in self.paths for part in path.removesuffix(".py").split("/")}

    def source(self, path: str) -> Source | None:
        """None for a file that is absent or broken."""
        if path not in self._sources:
            self._sources[path] = None
            with suppress(SourceError):
                self._sources[path] = read_source(self.root, path)
        return self._sources[path]

    def defining(self, keyword: str, name: str) -> Iterator[Source]:
        """The files that seem to hold `def name`, `class name` or, for "=", `NAME = …`."""
        for path in self._definitions.get((keyword, name), ()):
            if source := self.source(path):
                yield source

    def imported(self, importer: str, module: str, level: int = 0) -> Source | None:
        """The project's file that an import statement in `importer` means."""
        folders = list(PurePosixPath(importer).parents)
        if level:
            folders = folders[level - 1 : level]
        elif module.partition(".")[0] in sys.stdlib_module_names:
            return None
        else:
            folders = [*reversed(folders), PurePosixPath("src")]
        for folder in folders:
            base = folder.joinpath(*module.split("."))
            for path in (f"{base}.py", str(base / "__init__.py")):
                if source := self.source(path):
                    return source
        return None

    def imports(self, top: str) -> bool:
        """Whether some file seems to import a top-level module of this name."""
        name = re.escape(top.encode())
        statement = re.compile(rb"(?:from|import(?:[\w. ]{1,100},){0,20})[ \t]*\b%b\b" % name)
        return any(
            statement.match(line.lstrip(b"\xef\xbb\xbf \t"))
            for _, data in self._contents()
            if top.encode() in data
            for line in data.splitlines()
        )

    def lineage(self, name: str, path: str = "") -> list[tuple[Source, ast.ClassDef]]:
        """A class and the project's classes that it derives from, nearest first."""
        found: list[tuple[Source, ast.ClassDef]] = []
        pending = [(name, path)]
        while pending and len(found) < _MAX_BASES:
            name, path = pending.pop(0)
            homes = sorted(self.defining("class", name), key=lambda source: source.path != path)
            known = [node for _, node in found]
            options = ((s, n) for s in homes for n in classes(s.tree) if n.name == name)
            if nearest := next(((s, node) for s, node in options if node not in known), None):
                found.append(nearest)
                pending[:0] = [(last_name(base), nearest[0].path) for base in nearest[1].bases]
        return found

    def is_overridden(self, path: str, function: Function) -> bool | None:
        """Whether a subclass outside the tests defines the method again. None if there is none."""
        *_, owner, method = function.name.split(".")
        pending, seen = [(path, owner)], {(path, owner)}
        while pending:
            home, base = pending.pop()
            # Where several files define a class of this name, one that does so means its own.
            rivals = set(self._definitions.get(("class", base), ())) - {home}
            for other in dict.fromkeys([home, *self._files_deriving.get(base, ())]):
                for name, members in self._derived_in(other).get(base, ()):
                    if (other, name) in seen or (other in rivals and name != base):
                        continue
                    if method in members or len(seen) > _MAX_SUBCLASSES:
                        return True
                    seen.add((other, name))
                    pending.append((other, name))
        return False if len(seen) > 1 else None

    def _derived_in(self, path: str) -> dict[str, list[tuple[str, set[str]]]]:
        """By base class, the name and the members of each subclass in a file."""
        if path not in self._subclasses:
            found = self._subclasses[path] = defaultdict(list)
            with suppress(SourceError):
                source = read_source(self.root, path)
                tree = source.tree if source else ast.Pass()
                imports = (s for s in top_level(tree) if isinstance(s, ast.ImportFrom))
                real = {alias.asname: alias.name for s in imports for alias in s.names}
                for node in classes(tree):
                    for base in map(last_name, node.bases):
                        found[real.get(base, base)].append((node.name, _members(node)))
        return self._subclasses[path]

    @cached_property
    def _files_deriving(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path, data in self._contents():
            written = b" ".join(match[2] for match in _CLASS_BASES.finditer(data))
            bases = set(re.findall(rb"\w+", written))
            for alias in _ALIAS.finditer(data) if bases else ():
                if alias[1] in bases:
                    bases |= set(data[max(0, alias.start() - 100) : alias.start()].split()[-1:])
            for base in bases:
                found[base.decode(errors="replace")].append(path)
        return found

    @cached_property
    def _definitions(self) -> dict[tuple[str, str], list[str]]:
        found = defaultdict(list)
        for path, data in self._contents():
            text = data.decode(errors="replace")
            constants = {("=", name) for name in _CONSTANT.findall(text)}
            for key in {*re.findall(r"(def|class)[ \t]+(\w+)", text), *constants}:
                found[key].append(path)
        return found

    def _contents(self) -> Iterator[tuple[str, bytes]]:
        # Searching bytes is some fifty times cheaper than parsing them.
        for path in self.paths:
            with suppress(SourceError):
                yield path, read_file(self.root, path) or b""


def top_level(block: ast.AST) -> Iterator[ast.stmt]:
    """The statements of a module or class, those under `if`, `try` and `with` included."""
    pending = list(ast.iter_child_nodes(block))[::-1]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If | ast.Try | ast.With | ast.ExceptHandler):
            pending += list(ast.iter_child_nodes(node))[::-1]
        elif isinstance(node, ast.stmt):
            yield node


def classes(block: ast.AST) -> Iterator[ast.ClassDef]:
    for node in top_level(block):
        if isinstance(node, ast.ClassDef):
            yield node
            yield from classes(node)


def names_of(statement: ast.stmt) -> set[str]:
    """The names that a statement defines in its own scope."""
    match statement:
        case ast.Assign(targets):
            return {name for target in targets for name in bound_names(target)}
        case ast.AnnAssign(target):
            return bound_names(target)
    if isinstance(statement, FunctionNode | ast.ClassDef):
        return {statement.name}
    return bound_names(statement)


def _members(node: ast.ClassDef) -> set[str]:
    return {name for statement in top_level(node) for name in names_of(statement)}
