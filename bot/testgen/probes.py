"""Read a derived input as the harness reports it. The code under test could have written it."""

import ast
import copy
from collections.abc import Collection
from dataclasses import dataclass, replace

from bot.change.cases import expression
from bot.change.names import free_names
from bot.runs.records import ProbeRecord
from bot.source import parse
from bot.task import Example, Origin
from bot.testgen.safe_cases import unsafe_word


@dataclass(frozen=True)
class Scenario:
    """Statements, and what holds after them."""

    imports: tuple[str, ...]
    setup: tuple[str, ...]
    checks: tuple[tuple[str, str], ...]  # expressions and their values; none if it raises
    raising: str = ""  # the statement that raises
    raises: str = ""

    @property
    def code(self) -> str:
        compared = (f"({found}) == ({expected})" for found, expected in self.checks)
        return "\n".join([*self.imports, *self.setup, *compared, self.raising, self.raises])

    @property
    def example(self) -> Example:
        """Its first check."""
        return _example(_inlined(replace(self, checks=self.checks[:1])))

    @property
    def whole(self) -> Example:
        """All its checks, as one comparison of tuples if there are several."""
        if len(self.checks) < 2:
            return self.example
        found, expected = (f"({', '.join(side)})" for side in zip(*self.checks, strict=True))
        return _example(replace(self, checks=((found, expected),)))


def scenario_of(
    record: ProbeRecord, own: Collection[str], packages: Collection[str]
) -> Scenario | None:
    """None unless it is fit to commit.

    `own` has the names that it may take from the module, and `packages` are the project's.
    """
    try:
        imports, setup = (tuple(map(_statement, part)) for part in (record.imports, record.setup))
        if record.raises:
            raising = _statement(record.checks[0][0])
            _as_call(parse(raising).body[0])
            found = Scenario(imports, setup, (), raising, record.raises)
        else:
            checks = tuple((_expression(one), _expression(other)) for one, other in record.checks)
            found = _inlined(Scenario(imports, setup, checks))
        is_known = not free_names(found.code) - set(own)
        return (
            found
            if is_known and not unsafe_word(Example("0", setup=found.code), packages)
            else None
        )
    except (SyntaxError, ValueError, RecursionError):
        return None


def _example(scenario: Scenario) -> Example:
    call, expected = scenario.checks[0] if scenario.checks else (scenario.raising, None)
    call, extra = _as_call(parse(call).body[0])
    code = "\n".join([*scenario.setup, call, expected or scenario.raises])
    used = {node.id for node in ast.walk(parse(code)) if isinstance(node, ast.Name)}
    imports = (
        text for text in (*scenario.imports, *extra) if text.split()[-1].partition(".")[0] in used
    )
    setup = "\n".join([*imports, *scenario.setup])
    return Example(call, expected, scenario.raises or None, setup, Origin.RECORDED, "tests")


def _as_call(statement: ast.stmt) -> tuple[str, list[str]]:
    """An expression that does the same, since an example ends in one, and its import."""
    parts: list[ast.expr]
    match statement:
        case ast.Expr(value):
            return ast.unparse(value), []
        case ast.Assign([ast.Subscript(owner, key)], value):
            name, parts = "setitem", [owner, key, value]
        case ast.Delete([ast.Subscript(owner, key)]):
            name, parts = "delitem", [owner, key]
        case ast.Assign([ast.Attribute(owner, member)], value):
            name, parts = "setattr", [owner, ast.Constant(member), value]
        case ast.Delete([ast.Attribute(owner, member)]):
            name, parts = "delattr", [owner, ast.Constant(member)]
        case _:
            raise ValueError("no call does the same")
    call = ast.unparse(ast.Call(ast.Name(name), parts, []))
    return call, [f"from operator import {name}"] * name.endswith("item")


def _statement(text: str) -> str:
    (node,) = parse(text).body
    return ast.unparse(_Awaiting().visit(node))


def _expression(text: str) -> str:
    return ast.unparse(_Awaiting().visit(expression(text)))


class _Awaiting(ast.NodeTransformer):
    """An example says `await`, and leaves the loop to whoever runs it."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match self.generic_visit(node):
            case ast.Call(ast.Attribute(ast.Name("asyncio"), "run"), [inner], []):
                return ast.Await(inner)
        return node


def _inlined(scenario: Scenario) -> Scenario:
    """Put the value of each last variable in its place, where that is read only once."""
    setup, checks = list(scenario.setup), list(scenario.checks)
    for index in reversed(range(len(setup))):
        match parse(setup[index]).body:
            case [ast.Assign([ast.Name(name)], value)]:
                later = [*setup[index + 1 :], *(found for found, _ in checks)]
                uses = [_count(name, text) for text in later]
                is_next = index == len(setup) - 1 or not free_names(ast.unparse(value))
                is_an_object = isinstance(value, ast.Call) and name != "result"
                if sum(uses) != 1 or not is_next or (is_an_object and len(setup[index]) > 50):
                    continue
                place = uses.index(1)
                if place < len(setup) - index - 1:
                    if not isinstance(value, ast.Call):
                        setup[index + 1 + place] = _replaced(later[place], name, value)
                        del setup[index]
                elif place == len(setup) - index - 1:
                    checks[0] = _replaced(later[place], name, value), checks[0][1]
                    del setup[index]
    return replace(scenario, setup=tuple(setup), checks=tuple(checks))


def _count(name: str, text: str) -> int:
    """A name that is assigned to, or stands in a loop, counts twice."""
    tree = parse(text)
    found = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node.id == name]
    is_simple = isinstance(tree.body[0], ast.Expr | ast.Assign)
    return sum(1 if is_simple and isinstance(node.ctx, ast.Load) else 2 for node in found)


def _replaced(text: str, name: str, value: ast.expr) -> str:
    tree = parse(text)
    old = next(n for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == name)
    return ast.unparse(copy.deepcopy(tree, {id(old): value}))
