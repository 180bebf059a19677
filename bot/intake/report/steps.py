"""Turn a reporter's statements into steps that can each be watched."""

import ast
import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.change.indent import indent
from bot.intake.syntax import last_name, used_names
from bot.source import FunctionNode
from bot.task import Step

MAINS = frozenset({"main", "repro", "reproduce"})
_MAX_ROWS = 8  # of a parametrised test
_PRINTS = ("print", "pprint", "pp", "display")
_EQUAL = ("assertEqual", "assertEquals", "assertIs", "assertListEqual", "assertDictEqual")
_CONSTANT = {"assertTrue": "True", "assertFalse": "False", "assertIsNone": "None"}
_RAISES = ("raises", "assertRaises", "assertRaisesRegex", "assert_raises")

Placed = tuple[ast.stmt, Step]  # with the statement that it comes from


def steps_of(body: Sequence[ast.stmt]) -> list[Placed]:
    """A pasted test, a `main` and a `try` are taken apart, so that each line has its result."""
    inlined = {node.name for node in body if isinstance(node, FunctionNode) and _is_a_script(node)}
    return [placed for node in body for placed in _top(node, inlined)]


def _top(node: ast.stmt, inlined: set[str]) -> Iterator[Placed]:
    match node:
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) if name in inlined:
            yield from _test(node)
        case ast.ClassDef(body=body) if any(map(_is_a_test, body)):
            yield node, Step("self = type('Test', (), {})()")
            methods = [m for m in body if isinstance(m, FunctionNode)]
            for method in sorted(methods, key=_is_a_test):
                yield from _test(method) if _is_a_test(method) or "set" in method.name else ()
        case ast.If(ast.Compare(ast.Name("__name__")), body):
            yield from (placed for inner in body for placed in _top(inner, inlined))
        case ast.Expr(ast.Call() as call) if used_names(call) & inlined or _runs_tests(call):
            return
        case _:
            yield from _steps(node)


def _is_a_test(node: ast.stmt) -> bool:
    return isinstance(node, FunctionNode) and node.name.startswith("test")


def _is_a_script(node: FunctionNode) -> bool:
    returns = any(isinstance(inner, ast.Return | ast.Yield) for inner in node.body)
    is_main = node.name in MAINS and not node.args.args
    return (_is_a_test(node) or is_main) and not returns


def _runs_tests(call: ast.Call) -> bool:
    return ast.unparse(call.func) in ("unittest.main", "pytest.main")


def _test(node: FunctionNode) -> Iterator[Placed]:
    for values in _rows(node):

        class Substitute(ast.NodeTransformer):
            def visit_Name(self, name: ast.Name, row: dict[str, ast.expr] = values) -> ast.expr:
                return row.get(name.id, name) if isinstance(name.ctx, ast.Load) else name

        for statement in node.body[ast.get_docstring(node) is not None :]:
            yield from _steps(Substitute().visit(copy.deepcopy(statement)))


def _rows(node: FunctionNode) -> list[dict[str, ast.expr]]:
    for decorator in node.decorator_list:
        match decorator:
            case ast.Call(ast.Attribute(attr="parametrize"), [_, ast.List(rows) | ast.Tuple(rows)]):
                text = ast.unparse(decorator.args[0])
                names = text.translate(str.maketrans("()[]'\",", "       ")).split()
                cells = (_cells(row, len(names)) for row in rows[:_MAX_ROWS])
                return [dict(zip(names, row, strict=False)) for row in cells]
    return [{}]


def _cells(row: ast.expr, count: int) -> list[ast.expr]:
    if isinstance(row, ast.Call) and last_name(row) == "param":
        return row.args
    return row.elts if count > 1 and isinstance(row, ast.Tuple | ast.List) else [row]


def _steps(node: ast.stmt) -> Iterator[Placed]:
    match node:
        case ast.Try(body, orelse=orelse):
            for inner in (*body, *orelse):
                yield from ((n, replace(step, is_caught=True)) for n, step in _steps(inner))
        case ast.With([ast.withitem(ast.Call(_, [error, *_]) as call)], [*lead, last]) if (
            last_name(call) in _RAISES
        ):
            yield from (placed for inner in lead for placed in _steps(inner))
            yield last, replace(_plain(last), raises=ast.unparse(error))
        case ast.With(items, body) if any(isinstance(inner, ast.Assert) for inner in body):
            yield from _inside(f"with {', '.join(map(ast.unparse, items))}:", body)
        case _:
            yield node, _claim(node) or _plain(node)


def _inside(header: str, body: Sequence[ast.stmt]) -> Iterator[Placed]:
    """Each claim gets a block of its own, with the statements that come before it."""
    lead: list[str] = []
    for node in body:
        claim = _claim(node)
        if claim is None:
            lead.append(ast.unparse(node))
            continue
        block = indent("\n".join([*lead, f"result = {claim.value}"]))
        yield node, replace(claim, code=f"{header}\n{block}", value="result")


def _claim(node: ast.stmt) -> Step | None:
    match node:
        case ast.Assert(test) | ast.Expr(ast.Compare(_, [ast.Eq()]) as test):
            return _asserted(test)
        case ast.Expr(ast.Call(_, [first, *rest]) as call):
            name = last_name(call)
            if name in _EQUAL and rest:
                return _asserted(ast.Compare(first, [ast.Eq()], rest[:1]))
            if name in _CONSTANT:
                return _asserted(ast.Compare(first, [ast.Is()], [ast.Name(_CONSTANT[name])]))
            if name == "assertRaises" and rest:
                inner = ast.Call(rest[0], rest[1:], call.keywords)
                return Step(value=ast.unparse(inner), raises=ast.unparse(first))
    return None


def _asserted(test: ast.expr) -> Step:
    match test:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            if used_names(right) and not used_names(left):
                left, right = right, left
            if isinstance(right, ast.Call) and last_name(right) == "approx" and not right.keywords:
                right = right.args[0] if right.args else right
            return Step(value=ast.unparse(left), expected=ast.unparse(right))
        case ast.UnaryOp(ast.Not(), operand):
            return Step(value=f"bool({ast.unparse(operand)})", expected="False")
        case ast.Compare():
            return Step(value=ast.unparse(test), expected="True")
    return Step(value=f"bool({ast.unparse(test)})", expected="True")


def _plain(node: ast.stmt) -> Step:
    match node:
        case ast.Expr(ast.Call(_, [*labels, value]) as call) if (
            last_name(call) in _PRINTS
            and not isinstance(value, ast.Starred)
            and all(isinstance(label, ast.Constant) for label in labels)
        ):
            return Step(value=ast.unparse(value), prints=True)
        case ast.Expr(value):
            return Step(value=ast.unparse(value))
        case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
            return Step(ast.unparse(node), name)
    return Step(ast.unparse(node))
