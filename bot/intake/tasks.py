"""Turn the functions of a file into tasks."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import PurePosixPath

from bot.intake import bodies, stubs
from bot.intake.definition import as_written, definition_of
from bot.intake.examples import Reading, Scope, Subject, read
from bot.intake.project import Project, classes, names_of, top_level
from bot.intake.sharing import with_shared_examples
from bot.intake.syntax import last_name
from bot.intake.text import clean
from bot.source import Function, Source
from bot.task import Goal, Request, Skipped, Task

MAX_DESCRIPTION_CHARS = 1_500


class Module:
    """One file's functions, as tasks."""

    def __init__(self, project: Project, source: Source) -> None:
        self.project = project
        self.source = source

    @cached_property
    def scope(self) -> Scope:
        tree = self.source.tree
        names = {name for statement in top_level(tree) for name in names_of(statement)}
        plain = {
            node.name
            for node in classes(tree)
            if not (node.bases or node.decorator_list)
            and {"__repr__", "__eq__"} & {n for s in node.body for n in names_of(s)} == {"__repr__"}
        }
        path, paths = PurePosixPath(self.source.path), self.project.paths
        packages = takewhile(lambda folder: f"{folder}/__init__.py" in paths, path.parents)
        return Scope(frozenset(names), frozenset(plain), [path, *packages][-1].stem)

    def request(self, functions: Iterable[Function]) -> Request:
        """The stubs among some functions, and the empty bodies that are left."""
        tasks, skipped = [], []
        for function in functions:
            finding = self.examine(function)
            if finding and finding.reason:
                skipped.append(Skipped(function.name, self.source.path, finding.reason))
            elif finding:
                tasks.append(self._task(function, Goal.IMPLEMENT))
        return Request(self.sharing(tasks), tuple(skipped))

    def sharing(self, stubs: Sequence[Task]) -> tuple[Task, ...]:
        """The stubs, each with the examples of its class and its siblings that use it."""
        updated: dict[Task, Task] = {}
        for owner in dict.fromkeys(task.owner for task in stubs if task.owner):
            methods = [task for task in stubs if task.owner == owner]
            found = with_shared_examples(methods, self.class_examples(owner))
            updated |= dict(zip(methods, found, strict=True))
        return tuple(updated.get(task, task) for task in stubs)

    def class_examples(self, name: str) -> Reading:
        found = self.source.statements.get(name)
        node = found.node.body[0] if found else None
        text = ast.get_docstring(node) if isinstance(node, ast.ClassDef) else None
        subject = Subject(name, returns=name, scope=self.scope, own=True, alone=False)
        return read(text, subject) if text else Reading()

    def constant(self, name: str) -> Task | None:
        found = self.source.statements.get(name)
        if found is None or isinstance(found.node.body[0], ast.ClassDef):
            return None
        definition = f"def {found.node.name}():"
        return Task(
            name, self.source.path, Goal.FIX, definition, lines=found.lines, is_statement=True
        )

    def examine(self, function: Function) -> stubs.Finding | None:
        return stubs.examine(
            self.source,
            function,
            has_examples=lambda: (
                bool(self._docstring(function).examples) or self._is_shown(function)
            ),
            is_overridden=lambda: self.project.is_overridden(self.source.path, function),
        )

    def named_task(self, function: Function) -> Task:
        """The task for a function that a person pointed at, whatever its body."""
        body = bodies.body_of(function)
        real = body is None or (body is bodies.Body.PLACEHOLDER and not self.examine(function))
        task = self._task(function, Goal.FIX if real else Goal.IMPLEMENT)
        return task if real else self.sharing([task])[0]

    def meant_by(self, name: str) -> list[Function]:
        """The definitions that a name means: not overloads, and of a property the unwritten."""
        found = [f for f in self.source.functions if f.name == name]
        found = found or [f for f in self.source.functions if f.name.endswith(f".{name}")]
        found = [
            f for f in found if "overload" not in map(last_name, f.node.decorator_list)
        ] or found
        if len({f.name for f in found}) > 1:
            return found
        empty = [f for f in found if bodies.body_of(f) in (bodies.Body.EMPTY, bodies.Body.RAISES)]
        return empty or (found[:1] if any(f.node.decorator_list for f in found) else found[-1:])

    def _task(self, function: Function, goal: Goal) -> Task:
        reading = self._docstring(function)
        guidance = clean(bodies.guidance(self.source, function)) if goal is Goal.IMPLEMENT else ""
        noted = read(guidance, self._subject(function)) if guidance else Reading()
        return Task(
            name=function.name,
            path=self.source.path,
            goal=goal,
            definition=definition_of(self.source, function),
            examples=reading.examples + noted.examples,
            unreadable=reading.unreadable + noted.unreadable,
            description=guidance[:MAX_DESCRIPTION_CHARS],
            ordinal=function.ordinal,
            lines=function.lines,
        )

    def _is_shown(self, function: Function) -> bool:
        """Whether the doctests of its class call it, and that class is still only a sketch."""
        owner, _, name = function.name.rpartition(".")
        members = (f for f in self.source.functions if f.parents == function.parents)
        if not owner or any(
            bodies.body_of(f) is None and f.node.name != "__init__" for f in members
        ):
            return False
        shown = [str(e) for e in self.class_examples(owner).examples if "class " not in e.setup]
        return any(name.startswith("__") or f".{name}" in text for text in shown)

    def _subject(self, function: Function) -> Subject:
        subject = Subject.of(function.name, function.node)
        is_finished = bodies.body_of(function) is None
        prints = subject.prints or (is_finished and _only_prints(function))
        return replace(subject, scope=self.scope, own=True, is_finished=is_finished, prints=prints)

    def _docstring(self, function: Function) -> Reading:
        doc = ast.get_docstring(function.node)
        if not doc:
            return Reading()
        reading = read(doc, self._subject(function))
        written = as_written(self.source, function.node.body[0])
        if written is not None and re.search(r"(?<!\\)\\[^\\\n]", written):
            # Without an `r` prefix, "a\nb" in an example breaks its line. The author meant it as
            # it looks.
            literal = read(written, self._subject(function))
            if len(literal.examples) > len(reading.examples) or (
                "\\\\" not in written and len(literal.examples) == len(reading.examples)
            ):
                return literal
        return reading


def _only_prints(function: Function) -> bool:
    nodes = list(ast.walk(function.node))
    if any(isinstance(n, ast.Return | ast.Yield | ast.YieldFrom) and n.value for n in nodes):
        return False
    return any(isinstance(n, ast.Call) and last_name(n) in ("print", "pprint") for n in nodes)
