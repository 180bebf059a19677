"""Write a function's cases as tests, and the file of format 1 or 2 that holds those alone."""

import ast
import builtins
import keyword
import re
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.change.cases import as_statements, calls_to, expression, signature, split_setup
from bot.change.indent import indent
from bot.change.names import free_names, module_names, single_imports, top_imports
from bot.runs.case_reading import NO_VALUE
from bot.source import Source
from bot.task import Example, Origin, Task
from bot.testgen import unittest_form

FUTURE = "from __future__ import annotations"
_DOCSTRING = '''"""Tests for `{name}`, written by Stubwright.

Each case is named after the origin of its expected value:

- example: a person gave it.
- predicted: a model predicted it without seeing the code, and the code agreed.
{recorded}"""

# stubwright-tests {format}: {key}
'''
_RECORDED = "- recorded: the code itself returned it, so it only guards against change.\n"


@dataclass(frozen=True)
class Row:
    example: Example
    label: str
    call: str = ""  # with parameter names for its arguments; "" when it cannot be parametrised
    names: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    prelude: tuple[str, ...] = ()  # fetches the names that the file cannot import for it


@dataclass(frozen=True)
class Form:
    """How a project writes its tests."""

    typed: bool = False
    documented: bool = False
    has_generics: bool = True  # whether `list[int]` and `int | None` may stand in a signature

    @property
    def returns(self) -> str:
        return " -> None" * self.typed


def labels(examples: Sequence[Example]) -> list[str]:
    """The pytest id of each case, such as `example-issue-1` or `predicted-2`."""
    seen: Counter[str] = Counter()
    found = []
    for example in examples:
        stem = f"example-{example.source}" if example.origin is Origin.PERSON else example.origin
        seen[stem] += 1
        found.append(f"{stem}-{seen[stem]}")
    return found


def render(
    task: Task,
    module: str,
    source: Source,
    examples: Sequence[Example],
    taken: set[str],
    documented: bool = False,
    base: str | None = None,
    members: Sequence[str] = (),
) -> str:
    """The file, not yet formatted. No test gets a name that is in `taken`.

    With one of `unittest_form.BASES`, the cases are methods, and people's `members` follow them.
    """
    rows = [row_of(task, e, label) for e, label in zip(examples, labels(examples), strict=True)]
    form = Form(is_typed(task), documented)
    if base:
        tests = _class(task, rows, taken, form, base, members)
    else:
        tests = _functions(task, rows, set(taken), form)
    recorded = _RECORDED * any(example.origin is Origin.RECORDED for example in examples)
    header = _DOCSTRING.format(
        name=task.name, format=2 if base else 1, key=task.key, recorded=recorded
    )
    imports = _imports(module, source, examples, tests, base)
    return f"{header}\n{imports}\n\n\n{tests}\n"


def assertion(example: Example) -> str:
    """The last statement of a test of one case."""
    wanted = example.raises or example.expected or ""
    return _assertion([Row(example, "")], example.call, wanted)


def stem(task: Task) -> str:
    """`Cart.__len__` as `cart_len`."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", task.name).lower()
    return re.sub(r"[._]+", "_", name).strip("_")


def grouped(rows: Sequence[Row]) -> list[list[Row]]:
    """The rows of each test: those that differ only in their values share one."""
    groups: dict[object, list[Row]] = {}
    for row in rows:
        key = (row.call, row.example.raises is None, _is_nested(row) and any(map(_has_float, rows)))
        groups.setdefault(key if row.names else row.label, []).append(row)
    return list(groups.values())


def function(task: Task, rows: list[Row], name: str, form: Form) -> str:
    """A pytest function, with a table if it has several rows."""
    first, example = rows[0], rows[0].example
    decorator, parameters, last = "", [], assertion(example)
    if rows[1:]:
        result = "expected" if example.raises is None else "error"
        decorator, last = _parametrize(rows, result), _assertion(rows, first.call, result)
        arguments = ast.walk(signature(task).args)
        declared = {a.arg: a.annotation for a in arguments if isinstance(a, ast.arg)}
        types = [_annotation(declared.get(parameter), example) for parameter in first.names]
        types.append("object" if example.raises is None else "type[Exception]")
        types = [t if form.has_generics or not re.search(r"[\[|]", t) else "Any" for t in types]
        parameters = [
            f"{parameter}: {annotation}" if form.typed else parameter
            for parameter, annotation in zip((*first.names, result), types, strict=True)
        ]
    head = f"{decorator}def {name}({', '.join(parameters)}){form.returns}:"
    return f"{head}\n{indent(_body(task, first, last, form))}"


def method(task: Task, row: Row, name: str, form: Form) -> str:
    last = unittest_form.assertion(row.example, _has_float(row))
    return f"def {name}(self){form.returns}:\n{indent(_body(task, row, last, form))}"


def _functions(task: Task, rows: list[Row], used: set[str], form: Form) -> str:
    tests = []
    for group in grouped(rows):
        first, name = group[0], f"test_{stem(task)}"
        if group[1:]:
            name += "" if first.example.raises is None else "_raises"
            name += f"_with_{first.names[-1]}" if name in used else ""
        else:
            name += "_" + first.label.replace("-", "_")
        while name in used:
            name += "_again"
        used.add(name)
        tests.append(function(task, group, name, form))
    return "\n\n\n".join(tests)


def _class(
    task: Task, rows: list[Row], used: set[str], form: Form, base: str, more: Sequence[str]
) -> str:
    methods, theirs = [], set(re.findall(r"def (\w+)", "\n".join(more)))
    for row in rows:
        name = f"test_{row.label.replace('-', '_')}"
        name = name.replace("test_", "test_new_") if name in theirs else name
        methods.append(method(task, row, name, form))
    name = unittest_form.class_name(stem(task))
    while name in used:
        name = f"More{name}"
    members = [*methods, *more, *unittest_form.helpers([*methods, *more], form.typed)]
    return unittest_form.render(name, unittest_form.BASES[base][0], members, form.documented)


def is_typed(task: Task) -> bool:
    node = signature(task)
    arguments = (a.annotation for a in ast.walk(node.args) if isinstance(a, ast.arg))
    return node.returns is not None or any(arguments)


def row_of(task: Task, example: Example, label: str) -> Row:
    tree = expression(example.call)
    calls = calls_to(task, tree)
    scoped = any(isinstance(node, ast.Lambda | ast.comprehension) for node in ast.walk(tree))
    is_plain = example.has_result and not split_setup(example)[1] and not task.is_statement
    if not is_plain or len(calls) != 1 or scoped:
        return Row(example, label)
    call = calls[0]
    declared = [a.arg for a in (*signature(task).args.posonlyargs, *signature(task).args.args)]
    declared = declared[declared[:1] in (["self"], ["cls"]) :]
    names = [*declared[: len(call.args)], *(k.arg or "" for k in call.keywords)]
    values = [*call.args, *(k.value for k in call.keywords)]
    reserved = {"", "expected", "error", "request", "pytest", "asyncio", "check"}
    reserved |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    unusual = any(isinstance(n, ast.Starred | ast.Await) for v in values for n in ast.walk(v))
    if len(names) != len(values) or reserved & set(names) or unusual:
        return Row(example, label)
    shown = tuple(map(ast.unparse, values))
    call.args = [ast.Name(name) for name in names[: len(call.args)]]
    call.keywords = [ast.keyword(k.arg, ast.Name(k.arg or "")) for k in call.keywords]
    return Row(example, label, ast.unparse(tree), tuple(names), shown)


def _body(task: Task, row: Row, last: str, form: Form) -> str:
    example = row.example
    body = "\n".join([*row.prelude, *map(ast.unparse, split_setup(example)[1]), last])
    returns_nothing = getattr(signature(task).returns, "value", "") is None
    if returns_nothing and example.expected == "None" and _calls_directly(task, example):
        body += f"  {NO_VALUE}" * form.typed
    if re.search(r"\b(await|async)\b", body) and _awaits(body):
        body = f"async def check(){form.returns}:\n{indent(body)}\n\nasyncio.run(check())"
    kind = "result" if example.raises is None else "error"
    return f'"""Check the {kind} of `{task.short_name}`."""\n' * form.documented + body


def _calls_directly(task: Task, example: Example) -> bool:
    call = expression(example.call)
    return call in calls_to(task, call)


def _parametrize(rows: list[Row], result: str) -> str:
    names = ", ".join(f'"{name}"' for name in (*rows[0].names, result))
    lines = ["@pytest.mark.parametrize(", f"    ({names}),", "    ["]
    for row in rows:
        wanted = ast.unparse(expression(row.example.raises or row.example.expected or ""))
        lines.append(f'        pytest.param({", ".join(row.values)}, {wanted}, id="{row.label}"),')
    return "\n".join([*lines, "    ],", ")", ""])


def _assertion(rows: list[Row], call: str, wanted: str) -> str:
    if rows[0].example.raises is not None:
        return f"with pytest.raises({wanted}):\n    {ast.unparse(expression(call))}"
    if not wanted:  # it only must not raise
        return ast.unparse(expression(call))
    operator = "=="
    if all(row.example.expected in ("True", "False", "None") for row in rows):
        operator = "is"
    elif any(map(_has_float, rows)):
        wanted = f"pytest.approx(({wanted}))"
    return f"assert {ast.unparse(expression(f'({call}) {operator} ({wanted})'))}"


def _parts(row: Row) -> list[object]:
    try:
        value = ast.literal_eval(row.example.expected or "None")
    except (ValueError, TypeError):
        return [[]]
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else [value]


def _is_nested(row: Row) -> bool:
    """Whether the expected value is beyond what `pytest.approx` takes."""
    return any(isinstance(part, list | tuple | dict | set) for part in _parts(row))


def _has_float(row: Row) -> bool:
    return not _is_nested(row) and any(isinstance(part, float) for part in _parts(row))


def _annotation(node: ast.expr | None, example: Example) -> str:
    if node is None or isinstance(node, ast.Constant) or example.raises is not None:
        return "Any"
    return "Any" if free_names(ast.unparse(node)) else ast.unparse(node)


def _awaits(body: str) -> bool:
    return any(
        isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) or getattr(node, "is_async", 0)
        for node in ast.walk(ast.parse(body))
    )


def needs(
    module: str, source: Source, examples: Sequence[Example], tests: str
) -> tuple[list[str], list[str]]:
    """The imports that the text of some tests needs, and the names that it takes from `module`."""
    supplied = top_imports(source.tree)
    needed = set[str]()
    for example in examples:
        imports, _ = split_setup(example)
        supplied |= {name: text for node in imports for name, text in single_imports(node)}
        needed |= free_names(as_statements(example))
        needed |= {name for node in imports for name, _ in single_imports(node)}
    mentioned = {node.id for node in ast.walk(ast.parse(tests)) if isinstance(node, ast.Name)}
    ours = {"pytest": "import pytest", "asyncio": "import asyncio", "Any": "from typing import Any"}
    supplied |= ours
    needed = (needed | ours.keys()) & mentioned
    own = sorted(name for name in needed if name not in supplied)
    own += sorted((module_names(source.tree) & mentioned & set(dir(builtins))) - supplied.keys())
    return sorted({supplied[name] for name in needed if name in supplied}), own


def is_importable(module: str) -> bool:
    """Whether an import statement can name it."""
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in module.split("."))


def lookup(module: str, name: str) -> str:
    return f"{name} = importlib.import_module({module!r}).{name}"


def needs_future(tests: str) -> bool:
    """Older Pythons would fail on `list[int]` when the test is defined."""
    signatures = (node.args for node in ast.parse(tests).body if isinstance(node, ast.FunctionDef))
    return any(re.search(r"[\[|]", ast.unparse(args)) for args in signatures)


def in_sections(statements: Iterable[str], module: str) -> str:
    sections: dict[int, list[str]] = {}
    for statement in sorted(statements, key=lambda text: (text[0] == "f", text.lower())):
        sections.setdefault(_section(statement, module), []).append(statement)
    return "\n\n".join("\n".join(sections[index]) for index in sorted(sections))


def _imports(
    module: str, source: Source, examples: Sequence[Example], tests: str, base: str | None
) -> str:
    statements, own = needs(module, source, examples, tests)
    statements += [unittest_form.BASES[base][1]] if base else []
    statements += [FUTURE] * needs_future(tests)
    if is_importable(module):
        statements += [f"from {module} import {', '.join(own)}"] * bool(own)
        return in_sections(set(statements), module)
    lookups = "".join(f"\n{lookup(module, name)}" for name in own)
    return f"{in_sections({*statements, 'import importlib'}, module)}\n{lookups}"


def _section(statement: str, module: str) -> int:
    top = statement.split()[1].partition(".")[0]
    if top == module.partition(".")[0]:
        return 3
    return 0 if top == "__future__" else 1 if top in sys.stdlib_module_names else 2
