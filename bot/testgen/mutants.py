"""Copies of a body with one small fault each."""

import ast
from collections.abc import Iterator, Sequence

from bot.change.body import syntax_of
from bot.change.syntax import altered, text_with, working_nodes

MAX_MUTANTS = 10  # each costs a start of the sandbox

_OPERATORS: dict[type[ast.AST], type[ast.AST]] = {
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.Is: ast.IsNot, ast.IsNot: ast.Is},
    **{ast.In: ast.NotIn, ast.NotIn: ast.In, ast.And: ast.Or, ast.Or: ast.And},
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Add, ast.Pow: ast.Mult},
    **{ast.Div: ast.FloorDiv, ast.FloorDiv: ast.Mod, ast.Mod: ast.FloorDiv},
    **{ast.BitAnd: ast.BitOr, ast.BitOr: ast.BitAnd},
}
_FINER: dict[type[ast.AST], tuple[type[ast.AST], ...]] = {
    **{ast.Eq: (ast.LtE, ast.GtE), ast.NotEq: (ast.Lt, ast.Gt)},
    **{ast.Lt: (ast.NotEq,), ast.Gt: (ast.NotEq,), ast.LtE: (ast.Eq,), ast.GtE: (ast.Eq,)},
    **{ast.Add: (ast.BitOr,), ast.Sub: (ast.BitXor, ast.Mod), ast.Mult: (ast.FloorDiv, ast.Pow)},
    **{ast.Div: (ast.Mult,), ast.FloorDiv: (ast.Div, ast.RShift), ast.Mod: (ast.Sub, ast.BitAnd)},
    **{ast.LShift: (ast.RShift,), ast.RShift: (ast.LShift,), ast.BitXor: (ast.BitOr,)},
}
_FUNCTIONS = {"min": "max", "max": "min", "any": "all", "all": "any", "sorted": "list"}
# These give a value of the type that they are called on, so the code still runs without them.
_TIDIERS = ("strip", "lstrip", "rstrip", "lower", "upper", "casefold", "title", "replace")


def mutants(body: str) -> list[str]:
    """At most `MAX_MUTANTS`, spread evenly over the body."""
    tree = syntax_of(body)
    places = [(node, fault) for node in working_nodes(tree) for fault in _faults(node)]
    return _spread(tree, places, MAX_MUTANTS)


def fine_mutants(body: str, most: int) -> list[str]:
    """As `mutants`, but with the finer faults too."""
    tree = syntax_of(body)
    return _spread(tree, [place for part in tree.body for place in every_fault(part)], most)


def _spread(tree: ast.Module, places: Sequence[tuple[ast.AST, ast.AST]], most: int) -> list[str]:
    count = min(len(places), most)
    chosen = (places[index * len(places) // count] for index in range(count))
    return list(dict.fromkeys(text_with(tree, node, fault) for node, fault in chosen))


def every_fault(statement: ast.stmt) -> Iterator[tuple[ast.AST, ast.AST]]:
    """Each node with each thing that could stand there by mistake, finer faults included."""
    texts = {n.value for n in ast.walk(statement) if isinstance(n, ast.Expr)}
    for node in working_nodes(statement):
        if not (isinstance(node, ast.Constant) and node in texts):
            yield from ((node, fault) for fault in (*_faults(node), *_finer_faults(node)))


def _finer_faults(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(ops=ops):
            for place, op in enumerate(ops):
                others = _FINER.get(type(op), ()) + (_OPERATORS[type(op)],) * bool(place)
                yield from (
                    altered(node, ops=[*ops[:place], o(), *ops[place + 1 :]]) for o in others
                )
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            yield from (altered(node, op=other()) for other in _FINER.get(type(op), ()))
        case ast.BoolOp(values=values):
            for place in range(len(values)):
                rest = values[:place] + values[place + 1 :]
                yield altered(node, values=rest) if rest[1:] else rest[0]
        case ast.Constant(int(value) | float(value)) if not isinstance(value, bool):
            yield (
                ast.Constant(value - 1) if value >= 1 else ast.UnaryOp(ast.USub(), ast.Constant(1))
            )
        case ast.Constant(str(value)):
            yield ast.Constant(f"{value}x")
        case ast.Return(ast.expr() as value) if not isinstance(value, ast.Constant):
            yield ast.Expr(value)
        case ast.Assign([ast.Attribute() | ast.Subscript()]) | ast.Delete():
            yield ast.Pass()
        case ast.Call(keywords=[*others, _]):
            yield altered(node, keywords=others)
        case ast.Continue() | ast.Break():
            yield ast.Break() if isinstance(node, ast.Continue) else ast.Continue()


def _faults(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Compare(ops=[first, *rest]) if type(first) in _OPERATORS:
            yield altered(node, ops=[_OPERATORS[type(first)](), *rest])
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in _OPERATORS:
            yield altered(node, op=_OPERATORS[type(op)]())
        case ast.UnaryOp(ast.Not() | ast.USub(), operand):
            yield operand
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Call(ast.Name(name)) if name in _FUNCTIONS:
            yield altered(node, func=ast.Name(_FUNCTIONS[name]))
        case ast.Call(ast.Attribute(subject, name)) if name in _TIDIERS:
            yield subject
        case ast.If(test) | ast.IfExp(test) if isinstance(test, ast.Name | ast.Call):
            yield altered(node, test=ast.UnaryOp(ast.Not(), test))
        case ast.Expr(ast.Call()) | ast.Raise() | ast.Continue() | ast.Break():
            yield ast.Pass()
