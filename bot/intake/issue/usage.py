"""What examples do with a class's objects: the methods and attributes that it must have."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from bot.intake.syntax import statements
from bot.task import Example

_FUNCTIONS = {name: f"__{name}__" for name in ("len", "str", "repr", "bool", "hash", "abs", "next")}
_FUNCTIONS |= {name: f"__{name}__" for name in ("int", "float", "iter", "reversed")}
_FUNCTIONS |= dict.fromkeys(("list", "tuple", "set", "sorted", "sum", "min", "max"), "__iter__")
_OPERATORS: dict[type[ast.AST], str] = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.MatMult: "matmul", ast.BitOr: "or"},
    **{ast.BitAnd: "and", ast.BitXor: "xor", ast.USub: "neg", ast.Invert: "invert"},
    **{ast.Eq: "eq", ast.NotEq: "eq", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge"},
}
_ITEMS = {ast.Load: "__getitem__", ast.Store: "__setitem__", ast.Del: "__delitem__"}
# The parameters after `self`, for those that are not called with arguments of their own.
SPECIAL = {f"__{name}__": "other" for name in _OPERATORS.values() if name not in ("neg", "invert")}
SPECIAL |= {f"__r{name[2:]}": "other" for name in SPECIAL}
SPECIAL |= {"__contains__": "item", "__getitem__": "key", "__setitem__": "key, value"}
SPECIAL |= {"__delitem__": "key", "__exit__": "exc_type, exc, traceback"}


@dataclass
class Usage:
    calls: dict[str, list[ast.Call]] = field(default_factory=dict)  # by method, as first seen
    on_class: set[str] = field(default_factory=set)  # the methods that are called on the class
    attributes: list[str] = field(default_factory=list)
    assigned: set[str] = field(default_factory=set)
    has_state: bool = False  # whether a result rests on an earlier statement


def usage_of(name: str, examples: Sequence[Example]) -> Usage:
    usage = Usage()
    for example in examples:
        result = f" == ({example.expected})" if example.expected else ""
        reader = _Reader(name, usage)
        for statement in statements(f"{example.setup}\n({example.call}){result}") or ():
            reader.read(statement)
        usage.has_state |= any(
            f"\n{obj}" in f"\n{example.setup}".replace(f"\n{obj} =", "") for obj in reader.objects
        )
    return usage


class _Reader:
    def __init__(self, name: str, usage: Usage) -> None:
        self._name, self._usage = name, usage
        self.objects: set[str] = set()

    def read(self, statement: ast.stmt) -> None:
        nodes = list(ast.walk(statement))
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.withitem(value, ast.Name(name)):
                    self.objects |= {name} if self._is_object(value) else set()
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        for node in reversed(nodes):
            if isinstance(node, ast.Call):
                self._call(node)
            elif (
                isinstance(node, ast.Attribute)
                and self._is_object(node.value)
                and node not in called
            ):
                self._usage.attributes += [node.attr] * (node.attr not in self._usage.attributes)
                self._usage.assigned |= {node.attr} if isinstance(node.ctx, ast.Store) else set()
            for special in self._special(node):
                self._usage.calls.setdefault(special, [])

    def _call(self, call: ast.Call) -> None:
        match call.func:
            case ast.Name(self._name):
                method = "__init__"
            case ast.Attribute(ast.Name(self._name), method):
                self._usage.on_class.add(method)
            case ast.Attribute(owner, method) if self._is_object(owner):
                pass
            case function if self._is_object(function):
                method = "__call__"
            case _:
                return
        self._usage.calls.setdefault(method, []).append(call)

    def _special(self, node: ast.AST) -> Iterator[str]:
        ours = self._is_object
        match node:
            case ast.Call(ast.Name(name), [first, *_]) if name in _FUNCTIONS and ours(first):
                yield _FUNCTIONS[name]
            case ast.For(iter=items) | ast.comprehension(iter=items) if ours(items):
                yield "__iter__"
            case ast.withitem(manager) if ours(manager):
                yield from ("__enter__", "__exit__")
            case ast.Subscript(owner, _, context) if ours(owner):
                yield _ITEMS[type(context)]
            case ast.Compare(_, [ast.In() | ast.NotIn()], [owner]) if ours(owner):
                yield "__contains__"
            case ast.Compare(left, [op], _) | ast.BinOp(left, op) | ast.UnaryOp(op, left) if ours(
                left
            ):
                yield from [f"__{_OPERATORS[type(op)]}__"] if type(op) in _OPERATORS else ()
            case ast.Compare(_, [ast.Eq()], [right]) if ours(right):
                yield "__eq__"
            case ast.BinOp(_, op, right) if ours(right) and type(op) in _OPERATORS:
                yield f"__r{_OPERATORS[type(op)]}__"

    def _is_object(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name(name))) if name == self._name:
                return True
            case ast.BinOp(left, _, right):
                return self._is_object(left) or self._is_object(right)
        return isinstance(node, ast.Name) and node.id in self.objects
