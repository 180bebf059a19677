"""Examples as the trees from which the harness derives inputs."""

import ast
import copy
import math
from collections.abc import Iterable
from contextlib import suppress

from bot.change.cases import expression, split_setup
from bot.change.names import single_imports
from bot.task import Example

MAX_SEEDS = 400
_MAX_CHARS = 1500
_HOLE = "_stubwright_hole_"
_COLLECTIONS = (ast.List, ast.Tuple, ast.Set)


def as_seeds(examples: Iterable[Example]) -> tuple[list[object], dict[str, str]]:
    """Each example's steps, and the imports of them all."""
    seeds: dict[str, object] = {}
    imports: dict[str, str] = {}
    for example in examples:
        if len(example.setup + example.call) <= _MAX_CHARS and len(seeds) < MAX_SEEDS:
            with suppress(SyntaxError, RecursionError, ValueError):
                given, setup = split_setup(example)
                steps = [*map(_step, setup), ("", term(_bare(expression(example.call))))]
                seeds[repr(steps)] = steps
                imports |= {name: text for node in given for name, text in single_imports(node)}
    return list(seeds.values()), imports


def term(node: ast.expr) -> object:
    match node:
        case ast.Await(value):
            return term(value)
        case ast.Constant(bytes(value)):
            return _node("bytes", value.hex())
        case ast.Constant(None | int() | str() as value):
            return value
        case ast.Constant(float(value)) if math.isfinite(value):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
            return term(ast.Constant(-value))
        case ast.List(items) | ast.Tuple(items) | ast.Set(items) if _are_plain(items):
            return _node(type(node).__name__.lower(), parts=map(term, items))
        case ast.Dict(keys, values) if all(keys):
            pairs = (
                ast.Tuple([key, value]) for key, value in zip(keys, values, strict=True) if key
            )
            return _node("dict", parts=map(term, pairs))
        case ast.Call(func, args, keywords) if _is_dotted(func) and _are_plain(args):
            if all(keyword.arg for keyword in keywords):
                parts = map(term, [*args, *(keyword.value for keyword in keywords)])
                return _node("call", ast.unparse(func), parts, [k.arg or "" for k in keywords])
    return _with_holes("expression", node)


def _bare(call: ast.expr) -> ast.expr:
    """The harness drains an iterator itself."""
    match call:
        case ast.Call(ast.Name("list"), [ast.Call() as inner], []):
            return inner
    return call


def _step(node: ast.stmt) -> tuple[str, object]:
    match node:
        case ast.Assign([ast.Name(name)], value):
            return name, term(value)
        case ast.Expr(value):
            return "", term(value)
    return "", _with_holes("statement", node)


def _with_holes(form: str, node: ast.AST) -> object:
    """The text of other syntax, with a hole for each literal and each plain call in it."""
    parts: list[object] = []

    class Puncher(ast.NodeTransformer):
        def visit(self, inner: ast.AST) -> ast.AST:
            if isinstance(inner, ast.JoinedStr | ast.Lambda | ast.FunctionDef | ast.ClassDef):
                return inner
            is_call = isinstance(inner, ast.Call) and _is_dotted(inner.func)
            is_read = isinstance(getattr(inner, "ctx", ast.Load()), ast.Load)
            is_value = isinstance(inner, (ast.Constant, ast.Dict, *_COLLECTIONS)) and is_read
            if isinstance(inner, ast.expr) and inner is not root and (is_call or is_value):
                parts.append(term(inner))
                return ast.Name(f"{_HOLE}{len(parts) - 1}_")
            return self.generic_visit(inner)

    root = copy.deepcopy(node)
    first, *pieces = ast.unparse(Puncher().visit(root)).split(_HOLE)
    order = [piece.partition("_") for piece in pieces]
    head = "\0".join([first, *(rest for _, _, rest in order)])
    return _node(form, head, [parts[int(number)] for number, _, _ in order])


def _node(
    form: str, head: str = "", parts: Iterable[object] = (), keywords: Iterable[str] = ()
) -> object:
    return {"form": form, "head": head, "parts": list(parts), "keywords": list(keywords)}


def _are_plain(items: list[ast.expr]) -> bool:
    return not any(isinstance(item, ast.Starred | ast.Slice) for item in items)


def _is_dotted(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (
        isinstance(node, ast.Attribute) and _is_dotted(node.value)
    )
