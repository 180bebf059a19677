"""Examples as syntax: when two are the same, and the form in which one can run."""

import ast
import builtins
import re
from dataclasses import replace
from functools import lru_cache

from bot.arithmetic import number
from bot.change.names import free_names, standard_import
from bot.source import FunctionNode, parse
from bot.task import AddParameters, Candidate, Example, Task

_TESTED_FOR_TRUTH = {f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge", "contains")}


def expression(text: str) -> ast.expr:
    match parse(f"({text}\n)").body:
        case [ast.Expr(value)]:
            return value
    raise SyntaxError("not an expression")


def signature(task: Task) -> FunctionNode:
    node = parse(f"{task.definition}\n    pass").body[0]
    assert isinstance(node, FunctionNode)
    return node


def split_setup(example: Example) -> tuple[list[ast.Import | ast.ImportFrom], list[ast.stmt]]:
    """The set-up's imports, and its other statements."""
    body = parse(example.setup).body
    imports = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]
    return imports, [node for node in body if node not in imports]


@lru_cache(maxsize=1024)
def input_of(example: Example) -> str:
    """Equal for examples that make the same call, however they are spelled."""
    return "\n".join(map(ast.unparse, [*split_setup(example)[1], expression(example.call)]))


def same_result(first: Example, second: Example) -> bool:
    if first.expected is None or second.expected is None:
        return (first.expected, first.raises) == (second.expected, second.raises)
    one, other = expression(first.expected), expression(second.expected)
    if number(one) is not None and number(one) == number(other):
        return True
    try:
        return bool(ast.literal_eval(one) == ast.literal_eval(other))
    except (ValueError, TypeError):
        return ast.dump(one) == ast.dump(other)


def as_statements(example: Example) -> str:
    return "\n".join(
        [example.setup, f"({example.call})", f"({example.expected or example.raises})"]
    )


def calls_to(task: Task, node: ast.AST) -> list[ast.Call]:
    return [
        call
        for call in ast.walk(node)
        if isinstance(call, ast.Call)
        and getattr(call.func, "id", getattr(call.func, "attr", None)) == task.short_name
    ]


def literal_arguments(task: Task, example: Example) -> list[object] | None:
    """The values passed to the function, if the example has one call and they are literals."""
    calls = calls_to(task, parse(f"{example.setup}\n({example.call})"))
    if len(calls) != 1:
        return None
    try:
        return [
            ast.literal_eval(n) for n in [*calls[0].args, *(k.value for k in calls[0].keywords)]
        ]
    except (ValueError, TypeError):
        return None


def runnable(task: Task, example: Example, module: set[str]) -> Example:
    """Await a coroutine, drain a generator and import what the example takes for granted.

    `module` holds the names that the function's module defines.
    """
    call = expression(example.call)
    if call in calls_to(task, call):
        example = replace(example, call=_consumed(task, example))
    imports = []
    owner, _, name = (example.raises or "").rpartition(".")
    if owner and (name in module or hasattr(builtins, name)):
        example = replace(example, raises=name)
    elif owner and owner.partition(".")[0] not in module:
        example = replace(example, raises=name)
        imports.append(f"from {owner} import {name}")
    code = "\n".join([*imports, as_statements(example)])
    imports += filter(None, (standard_import(n, code) for n in sorted(free_names(code) - module)))
    return replace(example, setup="\n".join([*imports, example.setup]).strip())


def yields(task: Task) -> bool:
    """Whether the definition or its examples promise a generator."""
    node = signature(task)
    returns = ast.unparse(node.returns) if node.returns else ""
    words = f"{ast.get_docstring(node) or ''}\n{task.description}"
    return bool(
        re.match(r"['\"]?(\w+\.)*(Async)?(Iterator|Generator|Iterable)\b", returns)
        or (not returns and re.search(r"(?im)^\s*(lazily )?yields?\b", words))
        or bool(re.search(r"(?m)^\s*yield\b", task.draft) and task.draft.count("def ") == 1)
        or any("contextmanager" in ast.unparse(decorator) for decorator in node.decorator_list)
        or any(re.search(rf"async for .*\b{task.short_name}\(", e.call) for e in task.examples)
    )


def stand_in(task: Task, body: str) -> Candidate:
    """A placeholder body that callers can enter: `async for` would refuse a plain coroutine."""
    if isinstance(signature(task), ast.AsyncFunctionDef) and yields(task):
        return Candidate(body.replace("return", "yield") + "\nyield")
    return Candidate(body)


def sentinel(task: Task) -> Candidate:
    """A body that every real check must fail."""
    if task.short_name in _TESTED_FOR_TRUTH:  # Python would take any plain object for True
        return Candidate('return type("Meaningless", (), {"__bool__": None})()')
    if task.short_name == "__init__":  # any other result would keep the object from being built
        return Candidate("return None")
    return stand_in(task, "return object()")


def _consumed(task: Task, example: Example) -> str:
    drained = yields(task) and (example.expected is None or example.expected.startswith("["))
    if isinstance(signature(task), ast.AsyncFunctionDef):
        return f"[item async for item in {example.call}]" if drained else f"await {example.call}"
    return f"list({example.call})" if drained else example.call


def uses_new_parameter(task: Task, example: Example) -> bool:
    return without_new_parameters(task, example) is not example


def without_new_parameters(task: Task, example: Example) -> Example:
    """The call as it could be made before the task's scaffold. Unchanged if it already could."""
    if not isinstance(task.scaffold, AddParameters):
        return example
    new, room = {p.name for p in task.scaffold.parameters}, task.scaffold.positional
    setup, call = parse(example.setup), expression(example.call)
    before = ast.dump(setup), ast.dump(call)
    is_constructor = task.short_name == "__init__"
    called = replace(task, name=task.owner) if is_constructor else task
    for node in (*calls_to(called, setup), *calls_to(called, call)):
        node.args, node.keywords = node.args[:room], [k for k in node.keywords if k.arg not in new]
    if before == (ast.dump(setup), ast.dump(call)):
        return example
    return replace(example.input, call=ast.unparse(call), setup=ast.unparse(setup))
