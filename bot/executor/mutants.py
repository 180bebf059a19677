"""Copies of a body with one small fault each."""

import ast
import copy
from collections.abc import Iterator

from bot.change.body import syntax_of

MAX_MUTANTS = 10  # each costs a start of the sandbox

_OPERATORS: dict[type[ast.AST], type[ast.AST]] = {
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is},
    **{ast.In: ast.NotIn, ast.NotIn: ast.In, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Pow: ast.Mult},
    **{ast.Div: ast.FloorDiv, ast.FloorDiv: ast.Mod, ast.Mod: ast.FloorDiv},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd},
}
_FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "sorted": "list"}
# These give a value of the type that they are called on, so the code still runs without them.
_TIDIERS = ("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title", "replace")


def mutants(body: str) -> list[str]:
    """At most `MAX_MUTANTS`, spread evenly over the body."""
    tree = syntax_of(body)
    places = [(node, fault) for node in _nodes(tree) for fault in _faults(node)]
    count = min(len(places), MAX_MUTANTS)
    chosen = (places[index * len(places) // count] for index in range(count))
    # Given as already copied, the faulty node takes the place of the sound one.
    texts = (ast.unparse(copy.deepcopy(tree, {id(node): fault})) for node, fault in chosen)
    return list(dict.fromkeys(texts))


def _nodes(node: ast.AST) -> Iterator[ast.AST]:
    """In reading order, without what no test should pin: messages and annotations."""
    yield node
    if not isinstance(node, ast.Raise | ast.Assert):
        skipped = (getattr(node, "annotation", None), getattr(node, "returns", None))
        for child in ast.iter_child_nodes(node):
            if child not in skipped:
                yield from _nodes(child)


def _faults(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(ops=[first, *rest]) if type(first) in _OPERATORS:
            yield _with(node, ops=[_OPERATORS[type(first)](), *rest])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in _OPERATORS:
            yield _with(node, op=_OPERATORS[type(op)]())
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Call(ast.Name(name)) if name in _FUNCTIONS:
            yield _with(node, func=ast.Name(_FUNCTIONS[name]))
        case ast.Call(ast.Attribute(subject, name)) if name in _TIDIERS:
            yield subject
        case ast.If(test) | ast.IfExp(test) if isinstance(test, ast.Name | ast.Call):
            yield _with(node, test=ast.UnaryOp(ast.Not(), test))
        case ast.Expr(ast.Call()) | ast.Raise() | ast.Continue() | ast.Break():
            yield ast.Pass()


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed
