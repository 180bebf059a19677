"""Guess the imports and inputs that a reporter left out. Running shows which guess is right."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from bot.change.names import single_imports, standard_import
from bot.intake.project import Project, classes, names_of
from bot.intake.syntax import atom_end, literal, statements
from bot.reproduce.order import code_of, free_in
from bot.runs.scripts import Lack
from bot.runs.versions import Tree
from bot.source import parse
from bot.task import BugReport, Step

_MAX_OPTIONS = 8
_MAX_FILES = 400
_USUAL = {"np": "numpy", "pd": "pandas", "dt": "datetime"}
_AN_INPUT = re.compile(
    r"(?i)\b(?:take|given|consider|pars(?:e|ing)|read(?:ing)?|feed(?:ing)?|pass(?:ing)?) "
    r"(?:it )?(?:this|these|the following)\b|\binput\b[\w ]{0,20}:?\s*$"
)
_IMPORT = re.compile(rb"(?m)^(?:import [\w., ]+|from \w[\w.]* import [\w, ]+)")


def without_stars(steps: Sequence[Step]) -> tuple[list[Step], list[str]]:
    """A test names what it imports. Returns the steps, and the modules that were starred."""
    found = [re.fullmatch(r"from ([\w.]+) import \*", step.code) for step in steps]
    called = {name for step in steps for name in re.findall(r"(?<![\w.])(\w+)\(", code_of(step))}
    # A module cannot be called: `import slug` and `slug(…)` mean its function of that name.
    unmeant = {f"import {name}" for name in called}
    kept = [
        replace(step, code="pass") if star or step.code in unmeant else step
        for step, star in zip(steps, found, strict=True)
    ]
    return kept, [star[1] for star in found if star]


class Supplier:
    def __init__(
        self, tree: Tree, project: Project, report: BugReport, starred: Sequence[str]
    ) -> None:
        self._tree, self._project, self._paths, self._starred = tree, project, report.paths, starred
        blocks = (p for p in report.passages if p.kind == "output" and not p.about)
        self._inputs = [p.text for p in blocks if _AN_INPUT.search(p.lead)]
        self._sentences = [p.text for p in report.passages if p.kind == "sentence"]

    def lacks(self, steps: Sequence[Step]) -> dict[str, Lack]:
        code = list(map(code_of, steps))
        bound: set[str] = set()
        lacking: list[str] = []
        for text in code:
            lacking += sorted(free_in(text) - bound)
            bound |= {name for node in parse(text).body for name in names_of(node)}
        whole = parse("\n".join(code))
        defined_later = {n for s in steps for node in parse(s.code).body for n in names_of(node)}
        imported = {n for s in steps for node in parse(s.code).body for n in _imports(node)}
        found = {}
        for name in dict.fromkeys(lacking):
            members = _members(whole, name)
            options = dict.fromkeys(self._options(name, members, "\n".join(code)))
            if options and (name not in defined_later or name in imported or not members):
                found[name] = Lack(members[:1], tuple(options)[:_MAX_OPTIONS])
        return found

    def _options(self, name: str, members: tuple[str, ...], code: str) -> Iterator[str]:
        yield from (f"from {module} import {name}" for module in self._starred)
        packages = list(dict.fromkeys(module.partition(".")[0] for module in self._modules))
        if members and name in packages:
            yield f"import {name}"
        homes = [s.path for k in ("def", "class", "=") for s in self._project.defining(k, name)]
        homes.sort(key=lambda path: path not in self._paths[:1])
        modules = list(map(self._tree.workspace.module_name, homes))
        for home in (*(module.partition(".")[0] for module in modules), *modules):
            yield f"from {home} import {name}"
        for module in self._modules if members else ():
            parent, _, last = module.rpartition(".")
            yield from [f"from {parent} import {name}"] * (bool(parent) and last == name)
        if len(self._inputs) == 1 and re.search(rf"[(=] ?{name}[,)]", code):
            yield from [f"{name} = {self._inputs[0]!r}"] * name.islower()
        yield from self._told(name)
        yield from self._imported.get(name, ())
        yield from filter(None, [standard_import(name, code)])
        yield from [f"import {_USUAL[name]} as {name}"] if name in _USUAL else ()
        yield from (f"from {package} import {name}" for package in packages[:1])
        if members:
            yield from (f"import {package} as {name}" for package in packages[:2])
            yield from self._instances(name, members[0])

    def _told(self, name: str) -> Iterator[str]:
        """ "where `text` is 'abc'", if the report gives the name only one value."""
        telling = re.compile(rf"(?:`{name}` (?:is|being|set to|=)|(?<![\w.(]){name} ?=) ?`?")
        values = {
            literal(text[found.end() : atom_end(text, found.end()) or 0])
            for text in self._sentences
            for found in telling.finditer(text)
        }
        if len(values) == 1 and None not in values:
            yield f"{name} = {values.pop()}"

    def _instances(self, name: str, method: str) -> Iterator[str]:
        for source in self._project.defining("def", method):
            module = self._tree.workspace.module_name(source.path)
            for node in classes(source.tree):
                if any(method in names_of(member) for member in node.body):
                    yield f"from {module} import {node.name}\n{name} = {node.name}()"

    @cached_property
    def _modules(self) -> list[str]:
        """The project's, with those that the report points to first."""
        paths = dict.fromkeys([*self._paths, *self._project.paths[:_MAX_FILES]])
        names = map(self._tree.workspace.module_name, paths)
        return [name for name in names if all(map(str.isidentifier, name.split(".")))]

    @cached_property
    def _imported(self) -> dict[str, list[str]]:
        """How the project and its tests come by each name."""
        found: dict[str, list[str]] = {}
        for path in [path for path in self._tree.paths() if path.endswith(".py")][:_MAX_FILES]:
            source = self._project.source(path)
            for line in _IMPORT.findall(source.data) if source else ():
                for name, statement in _imports(
                    next(iter(statements(line.decode()) or ()), None)
                ).items():
                    found.setdefault(name, []).append(statement)
        return found


def _imports(node: ast.AST | None) -> dict[str, str]:
    return dict(single_imports(node)) if isinstance(node, ast.Import | ast.ImportFrom) else {}


def _members(tree: ast.Module, name: str) -> tuple[str, ...]:
    owned = (n for n in ast.walk(tree) if isinstance(n, ast.Attribute))
    return tuple(dict.fromkeys(n.attr for n in owned if getattr(n.value, "id", "") == name))
