"""The value of a sum that a person wrote out, without running their text."""

import ast
import operator
from collections.abc import Callable

_OPERATIONS: dict[type[ast.operator], Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
}
_MAX_EXPONENT = 64  # and only of a plain number, so that a result's size follows its text's


def number(node: ast.expr | None) -> float | None:
    """None for anything but numbers and arithmetic on them."""
    try:
        return _value(node)
    except (ArithmeticError, ValueError, RecursionError):
        return None


def _value(node: ast.expr | None) -> float:
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), inner):
            return -_value(inner)
        case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(power))) if (
            power <= _MAX_EXPONENT
        ):
            return int(base**power)
        case ast.BinOp(left, kind, right) if type(kind) in _OPERATIONS:
            return _OPERATIONS[type(kind)](_value(left), _value(right))
    raise ValueError
