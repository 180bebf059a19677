"""The literal values that a case passes, and the same case with others."""

import ast
from collections.abc import Iterator, Mapping
from functools import lru_cache

from bot.change.cases import expression
from bot.source import parse
from bot.task import Example

# Where a value goes: the name that is called or assigned to, which use of that name it is, and
# the argument's place or keyword.
Slot = tuple[str, int, int | str]
Arguments = Mapping[Slot, object]


@lru_cache(maxsize=1024)
def arguments_of(case: Example) -> Arguments:
    trees = parse(case.setup), expression(case.call)
    return {slot: value for slot, _, value in _literals(*trees)}


def with_arguments(case: Example, arguments: Arguments) -> Example:
    """As an input alone."""
    setup, call = parse(case.setup), expression(case.call)
    new = {
        node: arguments[slot]
        for slot, node, old in _literals(setup, call)
        if repr(arguments.get(slot, old)) != repr(old)  # a set is otherwise spelled anew each run
    }

    class Swap(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            return expression(repr(new[node])) if node in new else self.generic_visit(node)

    call_text, setup_text = (ast.unparse(Swap().visit(tree)) for tree in (call, setup))
    return Example(call_text, setup=setup_text, home=case.home)


def _literals(*trees: ast.AST) -> Iterator[tuple[Slot, ast.AST, object]]:
    names: list[str] = []
    for node in (node for tree in trees for node in ast.walk(tree)):
        places: dict[int | str, ast.expr]
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), given, keywords):
                places = {**dict(enumerate(given)), **{k.arg or "": k.value for k in keywords}}
            case ast.Assign([ast.Name(name)], value):
                places = {0: value}
            case _:
                continue
        for place, part in places.items():
            try:
                yield (name, names.count(name), place), part, ast.literal_eval(part)
            except (ValueError, TypeError):
                continue
        names.append(name)
