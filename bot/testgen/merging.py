"""Bring a function's tests up to date in the file that it shares with other tests."""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from bot.change.cases import as_statements, input_of, same_result
from bot.change.imports import ImportNode
from bot.change.indent import dedent, margin
from bot.runs.case_reading import CLOSE
from bot.runs.marks import Marked, mark
from bot.source import Source
from bot.task import Example, Task
from bot.testgen import appending, testfile, unittest_form
from bot.testgen.spelling import Spelling
from bot.testgen.testfile import Form, Row
from bot.testgen.testnames import free_name, name_for
from bot.testgen.testread import in_module, own_tests

Named = dict[str, Example]  # by the test's name, with a row's label in brackets


@dataclass(frozen=True)
class Merger:
    task: Task
    module: str
    code: Source  # of the module
    form: Form
    base: str | None  # one of `unittest_form.BASES`; None for pytest functions
    tidy: Callable[[str], str]  # formats the text of a whole file
    spelling: Spelling = field(default_factory=Spelling)

    def merged(self, file: Source, examples: Sequence[Example]) -> tuple[Source, Named]:
        """A test stays as it is while its cases do. Raises SourceError if a name would clash."""
        own = own_tests(file, self.task.key)
        kept, named = self._kept(own, examples)
        gone = [test for test in own if test not in kept]
        fresh = [example for example in examples if example not in named.values()]
        if not fresh:
            return _without(file, gone), named
        last = next((test for test in reversed(own) if self._fits_beside(test)), None)
        owner = last.owner if last else None
        text, more = self._text(file, fresh, owner, {test.name for test in gone})
        if not file.text:
            whole = self.tidy(f'"""Tests for `{self.module}`."""\n\n{text}')
            return file.edited(re.sub(r"\r?\n", self.code.newline, whole)), more
        imports, block = _parts(self.tidy(text), is_in_class=bool(owner))
        # An escape stands for each character of a string that the file's encoding lacks.
        block = block.encode(file.encoding, "backslashreplace").decode(file.encoding)
        new = _beside(file, last, block, gone) if last else appending.with_block(file, block)
        new = new if last else _without(new, gone)
        return appending.with_imports(new, imports, file), named | more

    def _kept(self, own: list[Marked], examples: Sequence[Example]) -> tuple[list[Marked], Named]:
        """A table is written anew if a new case might join it."""
        wanted = {input_of(self.spelling.qualified(example)): example for example in examples}
        kept, named = [], Named()
        for test in sorted(own, key=lambda test: not test.origin):
            found = {
                test.name if test.origin else f"{test.name}[{label}]": example
                for label, case in test.cases
                if (example := wanted.get(input_of(in_module(case, self.module))))
                and same_result(self.spelling.qualified(example), case)
                and example.origin is case.origin
            }
            if len(found) == len(test.cases):
                kept.append(test)
                named |= found
        tables = [test for test in kept if not test.origin]
        shapes = {self._shape(example) for example in examples if example not in named.values()}
        for test in tables:
            if self._shape(test.cases[0][1]) in shapes:
                kept.remove(test)
                named = {n: e for n, e in named.items() if not n.startswith(f"{test.name}[")}
        return kept, named

    def _shape(self, example: Example) -> tuple[str, bool]:
        row = testfile.row_of(self.task, self.spelling.qualified(example), "")
        return row.call, example.raises is None

    def _fits_beside(self, test: Marked) -> bool:
        if not (test.owner and self.base):
            return not (test.owner or self.base)
        bases = " ".join(map(ast.unparse, test.owner.bases))
        lacks_database = "SimpleTestCase" in bases or "unittest." in bases
        return "TestCase" in bases and not (self.base == "django database" and lacks_database)

    def _text(
        self, file: Source, examples: Sequence[Example], owner: ast.ClassDef | None, gone: set[str]
    ) -> tuple[str, Named]:
        """The new tests below their imports."""
        given, examples = examples, list(map(self.spelling.qualified, examples))
        rows = [
            self._row(file, example, label)
            for example, label in zip(examples, testfile.labels(examples), strict=True)
        ]
        if self.base:
            parent, statement = _parent(file, self.base)
            tests, named = self._class(file, rows, parent, owner, gone)
            imports = [statement] * (not owner)
        else:
            (tests, named), imports = self._functions(file, rows, gone), []
        statements, own = testfile.needs(self.module, self.code, examples, tests)
        local = {line for row in rows for line in row.prelude}
        imports += [statement for statement in statements if statement not in local]
        if shared := [name for name in own if self._fetch(name) not in local]:
            imports.append(f"from {self.module} import {', '.join(shared)}")
        if own and not testfile.is_importable(self.module):
            imports.append("import importlib")
        if not (file.text or self.form.has_generics) and testfile.needs_future(tests):
            imports.append(testfile.FUTURE)
        named = {name: given[examples.index(example)] for name, example in named.items()}
        return f"{testfile.in_sections(imports, self.module)}\n\n\n{tests}\n", named

    def _row(self, file: Source, example: Example, label: str) -> Row:
        """A name that means something else in the file is imported inside the test."""
        statements, own = testfile.needs(self.module, self.code, [example], as_statements(example))
        is_importable = testfile.is_importable(self.module)
        fetched = [self._fetch(name) for name in own]
        imports = [*statements, *fetched * is_importable]
        prelude = [statement for statement in imports if not appending.may_import(file, statement)]
        prelude += fetched * (not is_importable)
        if prelude:
            return Row(example, label, prelude=tuple(prelude))
        return testfile.row_of(self.task, example, label)

    def _fetch(self, name: str) -> str:
        if testfile.is_importable(self.module):
            return f"from {self.module} import {name}"
        return testfile.lookup(self.module, name)

    def _functions(self, file: Source, rows: list[Row], gone: set[str]) -> tuple[str, Named]:
        form = self.form if file.text else replace(self.form, has_generics=True)
        taken, tests, named = appending.names_in_use(file) - gone, [], Named()
        for group in testfile.grouped(rows):
            name = name_for(self.task, group, taken, in_class=False)
            taken.add(name)
            comment = mark(self.task.key, "" if group[1:] else group[0].label)
            tests.append(f"{comment}\n{testfile.function(self.task, group, name, form)}")
            named |= {f"{name}[{row.label}]" if group[1:] else name: row.example for row in group}
        return "\n\n\n".join(tests), named

    def _class(
        self, file: Source, rows: list[Row], parent: str, owner: ast.ClassDef | None, gone: set[str]
    ) -> tuple[str, Named]:
        title = owner.name if owner else _class_name(file, self.task)
        members = (getattr(member, "name", "") for member in (owner.body if owner else ()))
        taken, methods, named = {m for m in members if f"{title}::{m}" not in gone}, [], Named()
        for row in rows:
            name = name_for(self.task, [row], taken, in_class=True)
            taken.add(name)
            method = testfile.method(self.task, row, name, self.form)
            methods.append(f"{mark(self.task.key, row.label)}\n{method}")
            named[f"{title}::{name}"] = row.example
        methods += unittest_form.helpers(methods, self.form.typed) * (CLOSE not in taken)
        documented = self.form.documented and not owner
        return unittest_form.render(title, parent, methods, documented), named


def _parent(file: Source, base: str) -> tuple[str, str]:
    """The base class as this file can spell it, and its import."""
    parent, statement = unittest_form.BASES[base]
    if base == "unittest" and appending.has_import(file, "from unittest import TestCase"):
        return "TestCase", "from unittest import TestCase"
    if base != "unittest" and not appending.may_import(file, statement):
        return f"django.test.{parent}", "import django.test"
    return parent, statement


def _class_name(file: Source, task: Task) -> str:
    """`TestLargest` or `LargestTests`, as the file's other classes are named."""
    name = unittest_form.class_name(testfile.stem(task))
    others = [node.name for node in file.tree.body if isinstance(node, ast.ClassDef)]
    is_prefixed = 2 * sum(other.startswith("Test") for other in others) > len(others)
    subject = name.removesuffix("Tests")
    names = [f"Test{subject}", f"Test{subject}Examples"]
    names = names if is_prefixed else [name, f"{subject}ExampleTests"]
    return free_name(names, appending.names_in_use(file))


def _parts(text: str, is_in_class: bool) -> tuple[list[str], str]:
    """A formatted file's imports, and its tests as four-space code."""
    source = Source("The new test", text.encode())
    imports = [node for node in source.tree.body if isinstance(node, ImportNode)]
    start = source.tree.body[-1].lineno if is_in_class else imports and imports[-1].end_lineno
    unit = appending.unit_of(source)
    block = dedent("".join(source.lines[start or 0 :]), unit * is_in_class, unit)
    return list(map(ast.unparse, imports)), block


def _beside(file: Source, last: Marked, block: str, gone: Sequence[Marked]) -> Source:
    """The block takes the place of that test, or else follows it. The other old ones go."""
    (first, end), lines = last.lines, list(file.lines)
    text = appending.in_style_of(file, block, margin(lines[first]))
    if last in gone:
        lines[first - 1 : end] = [text, *[""] * (end - first)]
    else:
        gap = file.newline * (1 if last.owner else 2)
        lines[end - 1] += file.newline * (not lines[end - 1].endswith(("\r", "\n"))) + gap + text
    return _cut(file, lines, _spans([test for test in gone if test != last]))


def _without(file: Source, gone: Sequence[Marked]) -> Source:
    return _cut(file, list(file.lines), _spans(gone)) if gone else file


def _spans(gone: Sequence[Marked]) -> list[tuple[int, int]]:
    """The lines of some tests, or of their class if it would hold nothing else."""
    spans = set()
    for test in gone:
        owner, ends = test.owner, {other.lines[1] for other in gone}
        rest = [m for m in (owner.body if owner else ()) if m.end_lineno not in ends]
        if owner and all(getattr(m, "name", "") == CLOSE or isinstance(m, ast.Expr) for m in rest):
            first = min([owner.lineno, *(node.lineno for node in owner.decorator_list)])
            spans.add((first, owner.end_lineno or first))
        else:
            spans.add(test.lines)
    return sorted(spans)


def _cut(file: Source, lines: list[str], spans: Sequence[tuple[int, int]]) -> Source:
    """Each span goes with the blank lines above it, or below it if it has none there."""
    for first, last in spans:
        start = first - 1
        while start and not lines[start - 1].strip():
            start -= 1
        if not "".join(lines[start : first - 1]):
            while last < len(lines) and not lines[last].strip():
                last += 1
        lines[start:last] = [""] * (last - start)
    return appending.edited(file, "".join(lines))
