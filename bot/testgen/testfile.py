"""Write the test file for one function."""

import ast
import builtins
import keyword
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bot.change.cases import as_statements, calls_to, expression, signature, split_setup
from bot.change.indent import indent
from bot.change.names import free_names, module_names, single_imports, top_imports
from bot.source import Source
from bot.task import Example, Origin, Task
from bot.testgen import unittest_form

FORMAT = 2  # the newest: a unittest class. 1 is pytest functions.
NO_VALUE = "# type: ignore[func-returns-value]"
TEST_DOCSTRING = re.compile(r"Check the (result|error) of `\w+`\.")
_DOCSTRING = '''"""Tests for `{name}`, written by Stubwright.

Each case is named after the origin of its expected value:

- example: a person gave it.
- predicted: a model predicted it without seeing the code, and the code agreed.
{recorded}"""

# stubwright-tests {format}: {key}
'''
_RECORDED = "- recorded: the code itself returned it, so it only guards against change.\n"


@dataclass(frozen=True)
class _Row:
    example: Example
    label: str
    call: str = ""  # with parameter names for its arguments; "" when it cannot be parametrised
    names: tuple[str, ...] = ()
    values: tuple[str, ...] = ()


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
    rows = [_row(task, e, label) for e, label in zip(examples, labels(examples), strict=True)]
    if base:
        tests = _class(task, rows, set(taken), documented, base, members)
    else:
        tests = _functions(task, rows, set(taken), documented)
    recorded = _RECORDED * any(example.origin is Origin.RECORDED for example in examples)
    header = _DOCSTRING.format(
        name=task.name, format=FORMAT if base else 1, key=task.key, recorded=recorded
    )
    imports = _imports(module, source, examples, tests, base)
    return f"{header}\n{imports}\n\n\n{tests}\n"


def assertion(example: Example) -> str:
    """The last statement of a test of one case."""
    wanted = example.raises or example.expected or ""
    return _assertion([_Row(example, "")], example.call, wanted)


def stem(task: Task) -> str:
    """`Cart.__len__` as `cart_len`."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", task.name).lower()
    return re.sub(r"[._]+", "_", name).strip("_")


def _functions(task: Task, rows: list[_Row], used: set[str], documented: bool) -> str:
    groups: dict[object, list[_Row]] = {}
    for row in rows:
        key = (row.call, row.example.raises is None, _is_nested(row) and any(map(_has_float, rows)))
        groups.setdefault(key if row.call else row.label, []).append(row)
    return "\n\n\n".join(_test(task, group, used, documented) for group in groups.values())


def _class(
    task: Task, rows: list[_Row], used: set[str], documented: bool, base: str, more: Sequence[str]
) -> str:
    returns, methods = " -> None" * _is_typed(task), []
    theirs = set(re.findall(r"def (\w+)", "\n".join(more)))
    for row in rows:
        lines = unittest_form.statements(row.example, _has_float(row))
        body = _documented(task, row.example, _body(task, row.example, lines, returns), documented)
        name = f"test_{row.label.replace('-', '_')}"
        name = name.replace("test_", "test_new_") if name in theirs else name
        methods.append(f"def {name}(self){returns}:\n{indent(body)}")
    name = unittest_form.class_name(stem(task))
    while name in used:
        name = f"More{name}"
    return unittest_form.render(name, base, [*methods, *more], bool(returns), documented)


def _is_typed(task: Task) -> bool:
    node = signature(task)
    arguments = (a.annotation for a in ast.walk(node.args) if isinstance(a, ast.arg))
    return node.returns is not None or any(arguments)


def _documented(task: Task, example: Example, body: str, is_wanted: bool) -> str:
    kind = "result" if example.raises is None else "error"
    return f'"""Check the {kind} of `{task.short_name}`."""\n{body}' if is_wanted else body


def _row(task: Task, example: Example, label: str) -> _Row:
    tree = expression(example.call)
    calls = calls_to(task, tree)
    scoped = any(isinstance(node, ast.Lambda | ast.comprehension) for node in ast.walk(tree))
    is_plain = example.has_result and not split_setup(example)[1] and not task.is_statement
    if not is_plain or len(calls) != 1 or scoped:
        return _Row(example, label)
    call = calls[0]
    declared = [a.arg for a in (*signature(task).args.posonlyargs, *signature(task).args.args)]
    declared = declared[declared[:1] in (["self"], ["cls"]) :]
    names = [*declared[: len(call.args)], *(k.arg or "" for k in call.keywords)]
    values = [*call.args, *(k.value for k in call.keywords)]
    reserved = {"", "expected", "error", "request", "pytest", "asyncio", "check"}
    reserved |= {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    unusual = any(isinstance(n, ast.Starred | ast.Await) for v in values for n in ast.walk(v))
    if len(names) != len(values) or reserved & set(names) or unusual:
        return _Row(example, label)
    shown = tuple(map(ast.unparse, values))
    call.args = [ast.Name(name) for name in names[: len(call.args)]]
    call.keywords = [ast.keyword(k.arg, ast.Name(k.arg or "")) for k in call.keywords]
    return _Row(example, label, ast.unparse(tree), tuple(names), shown)


def _test(task: Task, rows: list[_Row], used: set[str], documented: bool) -> str:
    first = rows[0]
    example = first.example
    node = signature(task)
    declared = {a.arg: a.annotation for a in ast.walk(node.args) if isinstance(a, ast.arg)}
    typed = _is_typed(task)
    name, decorator, parameters = f"test_{stem(task)}", "", []
    if len(rows) == 1 or not first.names:
        # Cases without arguments never share a group: they would be the same call.
        name += "_" + first.label.replace("-", "_")
        lines = [*map(ast.unparse, split_setup(example)[1])]
        lines.append(assertion(example))
    else:
        result = "expected" if example.raises is None else "error"
        name += "" if example.raises is None else "_raises"
        name += f"_with_{first.names[-1]}" if name in used else ""
        decorator = _parametrize(rows, result)
        lines = [_assertion(rows, first.call, result)]
        types = [_annotation(declared.get(parameter), example) for parameter in first.names]
        types.append("object" if example.raises is None else "type[Exception]")
        parameters = [
            f"{parameter}: {annotation}" if typed else parameter
            for parameter, annotation in zip((*first.names, result), types, strict=True)
        ]
    while name in used:
        name += "_again"
    used.add(name)
    returns = " -> None" if typed else ""
    body = _documented(task, example, _body(task, example, lines, returns), documented)
    return f"{decorator}def {name}({', '.join(parameters)}){returns}:\n{indent(body)}"


def _body(task: Task, example: Example, lines: list[str], returns: str) -> str:
    body = "\n".join(lines)
    returns_nothing = getattr(signature(task).returns, "value", "") is None
    if returns_nothing and example.expected == "None" and _calls_directly(task, example):
        body += f"  {NO_VALUE}"
    if re.search(r"\b(await|async)\b", body) and _awaits(body):
        return f"async def check(){returns}:\n{indent(body)}\n\nasyncio.run(check())"
    return body


def _calls_directly(task: Task, example: Example) -> bool:
    call = expression(example.call)
    return call in calls_to(task, call)


def _parametrize(rows: list[_Row], result: str) -> str:
    names = ", ".join(f'"{name}"' for name in (*rows[0].names, result))
    lines = ["@pytest.mark.parametrize(", f"    ({names}),", "    ["]
    for row in rows:
        wanted = ast.unparse(expression(row.example.raises or row.example.expected or ""))
        lines.append(f'        pytest.param({", ".join(row.values)}, {wanted}, id="{row.label}"),')
    return "\n".join([*lines, "    ],", ")", ""])


def _assertion(rows: list[_Row], call: str, wanted: str) -> str:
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


def _parts(row: _Row) -> list[object]:
    try:
        value = ast.literal_eval(row.example.expected or "None")
    except (ValueError, TypeError):
        return [[]]
    if isinstance(value, dict):
        return list(value.values())
    return list(value) if isinstance(value, list | tuple) else [value]


def _is_nested(row: _Row) -> bool:
    """Whether the expected value is beyond what `pytest.approx` takes."""
    return any(isinstance(part, list | tuple | dict | set) for part in _parts(row))


def _has_float(row: _Row) -> bool:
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


def _imports(
    module: str, source: Source, examples: Sequence[Example], tests: str, base: str | None
) -> str:
    defined = module_names(source.tree)
    supplied = top_imports(source.tree)
    needed = set[str]()
    for example in examples:
        imports, _ = split_setup(example)
        supplied |= {name: text for node in imports for name, text in single_imports(node)}
        needed |= free_names(as_statements(example))
        needed |= {name for node in imports for name, _ in single_imports(node)}
    tree = ast.parse(tests)
    mentioned = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    ours = {"pytest": "import pytest", "asyncio": "import asyncio", "Any": "from typing import Any"}
    if base:
        parent, statement = unittest_form.BASES[base]
        ours[parent.partition(".")[0]] = statement
    supplied |= ours
    needed = (needed | ours.keys()) & mentioned
    statements = {supplied[name] for name in needed if name in supplied}
    own = sorted(name for name in needed if name not in supplied)
    own += sorted((defined & mentioned & set(dir(builtins))) - supplied.keys())
    lookups = ""
    if all(part.isidentifier() and not keyword.iskeyword(part) for part in module.split(".")):
        statements |= {f"from {module} import {', '.join(own)}"} if own else set()
    else:
        statements.add("import importlib")
        lookups = "\n" + "".join(f"\n{n} = importlib.import_module({module!r}).{n}" for n in own)
    # Older Pythons would fail on `list[int]` when the test is defined.
    signatures = (node.args for node in tree.body if isinstance(node, ast.FunctionDef))
    if any(re.search(r"[\[|]", ast.unparse(args)) for args in signatures):
        statements.add("from __future__ import annotations")
    sections: dict[int, list[str]] = {}
    for statement in sorted(statements, key=lambda text: (text[0] == "f", text.lower())):
        sections.setdefault(_section(statement, module), []).append(statement)
    return "\n\n".join("\n".join(sections[index]) for index in sorted(sections)) + lookups


def _section(statement: str, module: str) -> int:
    top = statement.split()[1].partition(".")[0]
    if top == module.partition(".")[0]:
        return 3
    return 0 if top == "__future__" else 1 if top in sys.stdlib_module_names else 2
