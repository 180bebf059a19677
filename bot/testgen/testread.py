"""Read back the cases that Stubwright wrote earlier, and what people have added to its files."""

import ast
import re
import textwrap
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import resolve_name

from bot.change.imports import ImportNode, add_import
from bot.change.names import free_names, module_names, single_imports
from bot.runs.case_reading import CLOSE, LABEL, as_function, cases_in
from bot.runs.marks import FORMAT, MARKER, Marked, marked
from bot.source import Source, SourceError, parse
from bot.task import Example
from bot.testgen import unittest_form
from bot.testgen.appending import has_import, imports_of
from bot.testgen.testfile import is_importable, lookup


@dataclass(frozen=True)
class Earlier:
    examples: tuple[Example, ...] = ()
    additions: str = ""  # what people added or edited, as they wrote it
    imports: tuple[str, ...] = ()  # that the additions may need
    is_class: bool = False
    members: tuple[str, ...] = ()  # what people added to the class

    @property
    def names(self) -> set[str]:
        return module_names(parse(self.additions))


def read(source: Source, module: str) -> Earlier:
    """A whole file for one function: format 1 or 2."""
    marker = MARKER.search(source.data)
    if marker and int(marker[1]) > 2:
        raise _too_new(source)
    is_class = bool(marker and int(marker[1]) > 1)
    imports: dict[str, str] = {}
    examples: list[Example] = []
    additions, members = [], None
    done = 0
    for index, node in enumerate(source.tree.body):
        text, done = "".join(source.lines[done : node.end_lineno]), node.end_lineno or done
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports |= single_imports(node)
        elif isinstance(node, ast.ClassDef) and members is None and is_class and _is_ours(node):
            cases, members = _members(source, node)
            examples += cases
        elif found := cases_in(node, text):
            examples += [case for _, case in found]
        elif index or not isinstance(node, ast.Expr):
            additions.append(text.replace("\r\n", "\n").strip("\n"))
    additions.append("".join(source.lines[done:]).replace("\r\n", "\n").strip("\n"))
    foreign = {name: text for name, text in imports.items() if text.split()[1] != module}
    return Earlier(
        tuple(_with_imports(example, foreign) for example in examples),
        "\n\n\n".join(filter(None, additions)),
        tuple(imports.values()),
        is_class,
        tuple(members or ()),
    )


def own_tests(source: Source, key: str) -> list[Marked]:
    """The tests of one function, among people's, that a later run may replace."""
    tests = [test for test in marked(source).values() if test.key == key]
    if any(test.format > FORMAT for test in tests):
        raise _too_new(source)
    return [test for test in tests if test.cases]


def read_marked(
    source: Source,
    key: str,
    module: str,
    defined: Collection[str],
    package: str,
    respell: Callable[[Example], Example] = lambda case: case,
) -> Earlier:
    """`module` defines the names in `defined`. `package` is that of the test file."""
    foreign: dict[str, str] = {}
    for node in imports_of(source.tree):
        for name, statement in single_imports(_absolute(node, package)):
            is_own = name in defined and _has_own(source, module, name)
            foreign |= {} if is_own else {name: statement}
    cases = (respell(case) for test in own_tests(source, key) for _, case in test.cases)
    return Earlier(tuple(in_module(_with_imports(case, foreign), module) for case in cases))


def in_module(case: Example, module: str) -> Example:
    """Without the lines with which a test fetches the module's names for itself."""
    names = re.findall(r"\w+", case.setup)
    own = {f"from {module} import {name}" for name in names} | {lookup(module, n) for n in names}
    own |= {"import importlib"} if f"importlib.import_module({module!r})" in case.setup else set()
    return replace(
        case, setup="\n".join(line for line in case.setup.split("\n") if line not in own)
    )


def _has_own(source: Source, module: str, name: str) -> bool:
    return is_importable(module) and has_import(source, f"from {module} import {name}")


def _absolute(node: ImportNode, package: str) -> ImportNode:
    if isinstance(node, ast.ImportFrom) and node.level:
        with suppress(ImportError):
            name = resolve_name("." * node.level + (node.module or ""), package)
            return ast.ImportFrom(name, node.names, 0)
    return node


def _too_new(source: Source) -> SourceError:
    return SourceError(f"A newer Stubwright wrote {source.path}. Upgrade, then run again.")


def with_additions(text: str, earlier: Earlier) -> str:
    words = set(re.findall(r"\w+", "\n".join([earlier.additions, *earlier.members])))
    for statement in earlier.imports:
        if statement.split()[-1].partition(".")[0] in words:
            text = add_import(Source("tests", text.encode()), statement)
    return f"{text}\n\n{earlier.additions}\n" if earlier.additions else text


def _is_ours(node: ast.ClassDef) -> bool:
    names = (member.name for member in node.body if isinstance(member, ast.FunctionDef))
    return unittest_form.is_ours(node) and any(map(LABEL.search, names))


def _members(source: Source, node: ast.ClassDef) -> tuple[list[Example], list[str]]:
    """The cases of a class, and the text of all else in it."""
    cases, others, done = [], [], node.lineno
    for member in node.body:
        text, done = "".join(source.lines[done : member.end_lineno]), member.end_lineno or done
        method = member if isinstance(member, ast.FunctionDef) else None
        if method and method.name == CLOSE:
            continue
        if method and (found := cases_in(as_function(method), text)):
            cases += [case for _, case in found]
        elif text.strip() != unittest_form.DOCSTRING:
            others.append(textwrap.dedent(text.replace("\r\n", "\n")).strip("\n"))
    return cases, others


def _with_imports(example: Example, imports: dict[str, str]) -> Example:
    code = f"{example.setup}\n({example.call})\n({example.expected or example.raises})"
    needed = [imports[name] for name in sorted(free_names(code)) if name in imports]
    setup = "\n".join([*needed, example.setup]).strip()
    return Example(
        example.call, example.expected, example.raises, setup, example.origin, example.source
    )
