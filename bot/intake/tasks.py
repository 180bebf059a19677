"""Turn the functions of a file into tasks."""

import ast
import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath

from bot.intake import stubs
from bot.intake.examples import Reading, Scope, Subject, read
from bot.intake.project import Project, classes, names_of, top_level
from bot.intake.syntax import STRING, last_name
from bot.intake.text import clean
from bot.source import Function, FunctionNode, Source, SourceError
from bot.task import Kind, Request, Skipped, Task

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
        return Scope(frozenset(names), frozenset(plain))

    def request(self, functions: Iterable[Function]) -> Request:
        """The stubs among some functions, and the empty bodies that are left."""
        tasks, skipped = [], []
        for function in functions:
            finding = self.examine(function)
            if finding and finding.reason:
                skipped.append(Skipped(function.name, self.source.path, finding.reason))
            elif finding:
                tasks.append(self._task(function, Kind.FILL))
        return Request(tuple(tasks), tuple(skipped))

    def examine(self, function: Function) -> stubs.Finding | None:
        return stubs.examine(
            self.source,
            function,
            has_examples=lambda: bool(self._docstring(function).examples),
            is_overridden=lambda: self.project.is_overridden(self.source.path, function),
        )

    def named_task(self, function: Function) -> Task:
        """The task for a function that a person pointed at, whatever its body."""
        body = stubs.body_of(function)
        real = body is None or (body is stubs.Body.PLACEHOLDER and not self.examine(function))
        return self._task(function, Kind.REVISE if real else Kind.FILL)

    def meant_by(self, name: str) -> list[Function]:
        """The definitions that a name means: not overloads, and of a property the unwritten."""
        found = [f for f in self.source.functions if f.name == name]
        found = found or [f for f in self.source.functions if f.name.endswith(f".{name}")]
        found = [
            f for f in found if "overload" not in map(last_name, f.node.decorator_list)
        ] or found
        if len({f.name for f in found}) > 1:
            return found
        empty = [f for f in found if stubs.body_of(f) in (stubs.Body.EMPTY, stubs.Body.RAISES)]
        return empty or (found[:1] if any(f.node.decorator_list for f in found) else found[-1:])

    def _task(self, function: Function, kind: Kind) -> Task:
        reading = self._docstring(function)
        guidance = clean(stubs.guidance(self.source, function)) if kind is Kind.FILL else ""
        noted = read(guidance, self._subject(function)) if guidance else Reading()
        return Task(
            name=function.name,
            path=self.source.path,
            kind=kind,
            definition=definition_of(self.source, function),
            examples=reading.examples + noted.examples,
            unreadable=reading.unreadable + noted.unreadable,
            description=guidance[:MAX_DESCRIPTION_CHARS],
            ordinal=function.ordinal,
            lines=function.lines,
        )

    def _subject(self, function: Function) -> Subject:
        return replace(Subject.of(function.name, function.node), scope=self.scope, own=True)

    def _docstring(self, function: Function) -> Reading:
        doc = ast.get_docstring(function.node)
        if not doc:
            return Reading()
        reading = read(doc, self._subject(function))
        written = _as_written(self.source, function.node.body[0])
        if written is not None and re.search(r"(?<!\\)\\[^\\\n]", written):
            # Without an `r` prefix, "a\nb" in an example breaks its line. The author meant it as
            # it looks.
            literal = read(written, self._subject(function))
            if len(literal.examples) > len(reading.examples) or (
                "\\\\" not in written and len(literal.examples) == len(reading.examples)
            ):
                return literal
        return reading


def definition_of(source: Source, function: Function) -> str:
    """Decorators, signature and docstring, dedented."""
    node = function.node
    first, last = function.lines
    lines = [line.rstrip("\r\n") for line in source.lines[first - 1 : last]]
    indent = lines[node.lineno - first][: node.col_offset]
    start = node.body[0]
    head = [*lines[: start.lineno - first], _before(lines[start.lineno - first], start.col_offset)]
    text = "\n".join(head)
    text = text[: _header_end(text, sum(len(line) + 1 for line in head[: node.lineno - first]))]
    if ast.get_docstring(node, clean=False) is not None:
        doc = lines[start.lineno - first : (start.end_lineno or start.lineno) - first + 1]
        doc[-1] = _before(doc[-1], start.end_col_offset)
        inner = f"{indent}    " if head[-1].strip() else head[-1]
        doc[0] = inner + doc[0][len(head[-1]) :]
        text += "\n" + "\n".join(doc)
    lines = [line.removeprefix(indent) for line in text.split("\n")]
    return "\n".join(re.sub(r"^\t+", lambda m: "    " * len(m[0]), line) for line in lines)


def callee_first(tasks: Sequence[Task]) -> tuple[Task, ...]:
    """Put each task after those that its text mentions; otherwise keep the order."""
    by_name: dict[str, list[int]] = defaultdict(list)
    by_place: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, task in enumerate(tasks):
        by_name[task.short_name].append(index)
        by_place[task.path, task.short_name].append(index)

    def callees(task: Task) -> list[int]:
        text = "\n".join([task.definition, task.description, *map(str, task.examples)])
        words = set(re.findall(r"\w+", text))
        # A plain word such as "total" counts only when it is written as code.
        code = set(re.findall(r"(?<!\w)\w++(?=[(`])|(?<=\w\.)\w+", text))
        code |= {word for word in words if "_" in word}
        code |= set(re.findall(r"(?i)\b(?:uses?|using|calls?|calling|via) (\w+)", text))
        found = []
        for name in (code | ({"__init__"} if "." in task.name else set())) - {task.short_name}:
            near = by_place.get((task.path, name), [])
            if name == "__init__":
                owner = task.name.rpartition(".")[0]
                found += [i for i in near if tasks[i].name == f"{owner}.__init__"]
            elif near or len(by_name.get(name, ())) == 1:
                found += near or by_name[name]
            else:
                homes = ((i, PurePosixPath(tasks[i].path).stem) for i in by_name.get(name, [])[:20])
                found += [i for i, stem in homes if stem in words]
        return [] if task.short_name == "__init__" else sorted(found, reverse=True)

    ordered: list[Task] = []
    seen: set[int] = set()
    pending = [(index, False) for index in reversed(range(len(tasks)))]
    while pending:
        index, ready = pending.pop()
        if ready:
            ordered.append(tasks[index])
        elif index not in seen:
            seen.add(index)
            pending += [(index, True), *((i, False) for i in callees(tasks[index]))]
    return tuple(ordered)


def node_of(definition: str) -> FunctionNode | None:
    """The syntax tree of a task's definition."""
    for body in ("", " ..."):
        try:
            node = Source("definition", (definition.rstrip() + body).encode()).tree.body[-1]
        except (SourceError, IndexError, UnicodeError):
            continue
        return node if isinstance(node, FunctionNode) else None
    return None


def _before(line: str, column: int | None) -> str:
    return line.encode()[:column].decode()


def _header_end(text: str, start: int) -> int:
    """The index after the colon that ends the `def` at `start`."""
    depth = 0
    for token in re.compile(rf"{STRING}|#.*|[()\[\]{{}}:]").finditer(text, start):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == ":" and depth == 0:
            return token.end()
    return len(text.rstrip())


def _as_written(source: Source, docstring: ast.stmt) -> str | None:
    """The text between the triple quotes of a docstring that has no prefix."""
    lines = source.lines[docstring.lineno - 1 : docstring.end_lineno]
    lines[-1] = _before(lines[-1], docstring.end_col_offset)
    text = (
        "\n".join(line.rstrip("\r\n") for line in lines).encode()[docstring.col_offset :].decode()
    )
    return inspect.cleandoc(text[3:-3]) if text.startswith(('"""', "'''")) else None
