"""Derive new inputs from known ones, with no model call."""

import ast
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.change.body import syntax_of
from bot.change.cases import calls_to, expression, input_of, signature
from bot.source import parse
from bot.task import Example, Origin, Task

MAX_DERIVED = 40


def derive(task: Task, known: Sequence[Example], body: str) -> list[Example]:
    """Vary one literal argument at a time, towards edges and the constants in `body`."""
    tree = syntax_of(body)
    constants = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    columns = [list(_variants(task, example, constants)) for example in known]
    seen = {input_of(example) for example in known}
    derived = []
    for example in itertools.chain(*itertools.zip_longest(*columns)):
        if example is not None and input_of(example) not in seen:
            seen.add(input_of(example))
            derived.append(example)
    return derived[:MAX_DERIVED]


def vary(example: Example, body: str) -> list[Example]:
    """Vary one literal at a time, wherever it stands in a script."""
    constants = [n.value for n in ast.walk(syntax_of(body)) if isinstance(n, ast.Constant)]
    setup, call = parse(example.setup), expression(example.call)
    columns = []
    for node in (node for tree in (call, setup) for node in ast.walk(tree)):
        field, others = _alternatives(node, constants)
        column, value = [], getattr(node, field, None)
        for other in others:
            setattr(node, field, other)
            column.append(replace(example.input, call=ast.unparse(call), setup=ast.unparse(setup)))
            setattr(node, field, value)
        columns.append(column)
    found = filter(None, itertools.chain(*itertools.zip_longest(*columns)))
    fresh = (case for case in dict.fromkeys(found) if input_of(case) != input_of(example))
    return list(itertools.islice(fresh, MAX_DERIVED))


def _alternatives(node: ast.AST, constants: Sequence[object]) -> tuple[str, Sequence[object]]:
    """A field of a literal, and other things that it could hold."""
    match node:
        case ast.Constant(float(value)):
            return "value", [value + 0.5, value - 0.5, *_nearby(value, constants)]
        case ast.Constant(value):
            return "value", _nearby(value, constants)
        case ast.List(items, ast.Load()) | ast.Tuple(items, ast.Load()):
            fuller = [items + items[:1], items[::-1]] if items else [[ast.Constant(1)]]
            return "elts", [*fuller, items[:1], []]
    return "", []


def _variants(task: Task, example: Example, constants: Sequence[object]) -> Iterator[Example]:
    tree = expression(example.call)
    real = "float" in ast.unparse(signature(task).args)
    for call in calls_to(task, tree)[:1]:
        for node in [*call.args, *(keyword.value for keyword in call.keywords)]:
            try:
                value = ast.literal_eval(node)
            except (ValueError, TypeError):
                continue
            fractions = [value - 0.5, value + 0.5] if real and type(value) in (int, float) else []
            for other in [*fractions, *_nearby(value, constants)]:
                text = _replaced(tree, node, expression(repr(other)))
                yield replace(example.input, call=text, origin=Origin.RECORDED, source="tests")


def _replaced(tree: ast.expr, old: ast.expr, new: ast.expr) -> str:
    def swap(this: ast.expr, that: ast.expr) -> None:
        for node in ast.walk(tree):
            if isinstance(node, ast.Call):
                node.args = [that if argument is this else argument for argument in node.args]
            elif isinstance(node, ast.keyword) and node.value is this:
                node.value = that

    swap(old, new)
    text = ast.unparse(tree)
    swap(new, old)
    return text


def _nearby(value: object, constants: Sequence[object]) -> list[object]:
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        numbers = [c for c in constants if type(c) in (int, float) and isinstance(c, int | float)]
        edges = [int(c) + step for c in numbers if abs(c) < 10**6 for step in (0, 1, -1)]
        return [type(value)(n) for n in (0, 1, value + 1, value - 1, -value, *edges, value * 2)]
    if isinstance(value, str):
        words = [c for c in constants if isinstance(c, str) and 0 < len(c) < 20]
        return ["", value[:1], value.upper(), value[::-1], *words, f"{value} {value}"]
    if isinstance(value, list):
        return [[], value[:1], value[::-1], value + value[:1]]
    if isinstance(value, dict):
        return [{}, dict(list(value.items())[:1])]
    return []
