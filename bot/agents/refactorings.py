"""Common refactorings, made by rule. They are guesses, and are checked as the model's are."""

import ast
import itertools
import re
from collections.abc import Iterator, Sequence

from bot.change.body import syntax_of
from bot.change.indent import UNIT, dedent, indent, margin

_MAX_STEPS = 8
_OPPOSITES = {ast.Eq: "!=", ast.NotEq: "==", ast.Is: "is not", ast.IsNot: "is"}
_OPPOSITES |= {ast.In: "not in", ast.NotIn: "in"}
_ENDINGS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


def refactored(body: str) -> Iterator[str]:
    """For each rule that applies, the body after it has been applied throughout."""
    for rule in (_tables, _guards, _enumerations):
        new = body
        for _ in range(_MAX_STEPS):
            new = next(filter(_parses, rule(_Body(new))), new)
        if new != body:
            yield new


def _parses(body: str) -> bool:
    try:
        return bool(syntax_of(body))
    except SyntaxError:
        return False


class _Body:
    def __init__(self, text: str) -> None:
        self.tree, self._text, self._lines = syntax_of(text), text, text.split("\n")

    def blocks(self) -> Iterator[tuple[ast.AST, list[ast.stmt]]]:
        """Those in which each statement has lines of its own."""
        for node in ast.walk(self.tree):
            for field in ("body", "orelse"):
                block = getattr(node, field, None)
                if isinstance(block, list) and block and self.is_laid_out(block):
                    yield node, block

    def is_laid_out(self, block: Sequence[ast.stmt]) -> bool:
        starts = ((self._lines[node.lineno - 1], node.col_offset - len(UNIT)) for node in block)
        return all(len(margin(s)) == at and not s.startswith("elif", at) for s, at in starts)

    def source(self, node: ast.expr) -> str:
        is_one_line = node.lineno == node.end_lineno and not isinstance(node, ast.Tuple)
        return (is_one_line and ast.get_source_segment(indent(self._text), node)) or ast.unparse(
            node
        )

    def code(self, block: Sequence[ast.stmt]) -> str:
        lines = self._lines[block[0].lineno - 1 : block[-1].end_lineno]
        is_whole = self.is_laid_out(block)
        return (
            dedent("\n".join(lines), margin(lines[0]))
            if is_whole
            else "\n".join(map(ast.unparse, block))
        )

    def replaced(self, block: Sequence[ast.stmt], *parts: str) -> str:
        first, last = block[0].lineno - 1, block[-1].end_lineno
        new = indent("\n".join(filter(None, parts)), margin(self._lines[first]))
        return "\n".join([*self._lines[:first], new, *self._lines[last:]])

    def fresh(self, name: str) -> str:
        names = (f"{name}{number or ''}" for number in itertools.count())
        return next(name for name in names if not re.search(rf"\b{name}\b", self._text))


def _tables(body: _Body) -> Iterator[str]:
    """Tests of one value against constants become a lookup."""
    for _, block in body.blocks():
        for index in range(len(block)):
            arms, rest = _arms(block[index:])
            if len(arms) < 2:
                continue
            key, action = arms[0][:2]
            name = body.fresh(f"by_{key.rpartition('.')[2].lstrip('_')}")
            rows = {body.source(k): body.source(v) for *_, keys, v in reversed(arms) for k in keys}
            order = dict.fromkeys(body.source(k) for *_, keys, _ in arms for k in keys)
            table = f"{name} = {{{', '.join(f'{k}: {rows[k]}' for k in order)}}}"
            end = (rest[-1].end_lineno if rest else None) or arms[-1][3].lineno
            own = [node for node in block[index:] if node.lineno <= end]
            if (default := _action(rest)) and default[0] == action:
                yield body.replaced(
                    own, table, f"{action}{name}.get({key}, {body.source(default[1])})"
                )
                continue
            found = f"if {key} in {name}:\n{UNIT}{action}{name}[{key}]"
            other = body.code(rest) if rest else ""
            other = f"else:\n{indent(other)}" if other and action != "return " else other
            yield body.replaced(own, table, found, other)


def _arms(
    block: Sequence[ast.stmt],
) -> tuple[list[tuple[str, str, list[ast.expr], ast.expr]], Sequence[ast.stmt]]:
    """Each arm's subject, action, constants and value; and what runs if none is taken."""
    arms: list[tuple[str, str, list[ast.expr], ast.expr]] = []
    is_top = True  # whether `block` is still the one that the chain stands in
    while block and isinstance(node := block[0], ast.If):
        test, action = _constants(node.test), _action(node.body)
        if not (test and action) or (arms and arms[0][:2] != (test[0], action[0])):
            break
        if block[1:] and not is_top:
            break
        arms.append((test[0], action[0], test[1], action[1]))
        if action[0] == "return " and is_top:
            if node.orelse and not _only_returns(node):
                block, is_top = node.orelse, False
            else:
                block = [*node.orelse, *block[1:]]
        else:
            block, is_top = node.orelse, False
    return arms, block


def _only_returns(node: ast.stmt) -> bool:
    """Whether it is a chain that returns or does nothing, and has no last `else`."""
    is_arm = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return)
    return is_arm and all(map(_only_returns, getattr(node, "orelse", ())))


def _constants(test: ast.expr) -> tuple[str, list[ast.expr]] | None:
    match test:
        case ast.Compare(ast.Name() | ast.Attribute() as key, [ast.Eq()], [value]):
            values = [value]
        case ast.Compare(
            ast.Name() | ast.Attribute() as key,
            [ast.In()],
            [ast.Tuple(values) | ast.List(values) | ast.Set(values)],
        ):
            pass
        case _:
            return None
    return (ast.unparse(key), values) if all(map(_is_plain, [key, *values])) else None


def _action(block: Sequence[ast.stmt]) -> tuple[str, ast.expr] | None:
    """The start of a lone `return` or assignment, and its value."""
    match block:
        case [ast.Return(ast.expr() as value)] if _is_plain(value):
            return "return ", value
        case [ast.Assign([target], value)] if _is_plain(value):
            return f"{ast.unparse(target)} = ", value
    return None


def _is_plain(value: ast.expr) -> bool:
    """Whether it may be worked out before it is needed."""
    kinds = (ast.Constant, ast.Name, ast.Attribute, ast.Tuple, ast.UnaryOp, ast.USub, ast.Load)
    return all(isinstance(node, kinds) for node in ast.walk(value))


def _guards(body: _Body) -> Iterator[str]:
    """The short way out of an `if` comes first, and the long one loses a level."""
    for parent, block in body.blocks():
        is_loop = isinstance(parent, ast.For | ast.While) and block is parent.body
        leave = "continue" if is_loop else "return" if parent is body.tree else ""
        for index, node in enumerate(block):
            if not isinstance(node, ast.If) or _length(node.body) < 2:
                continue
            after = block[index + 1 :]
            way_out = node.orelse if _ends(node.orelse) else [*node.orelse, *after]
            if _length(way_out) >= _length(node.body) or not (_ends(way_out) or leave):
                continue
            is_copied = after and not (_ends(node.orelse) or _ends(node.body))
            if _is_nested(way_out) or (is_copied and not _is_nested(node.body)):
                continue
            code = "\n".join(body.code([n]) for n in way_out)
            code = code if _ends(way_out) else f"{code}\n{leave}".strip()
            guard = f"if {_negated(body, node.test)}:\n{indent(code)}"
            own = block[index:] if _ends(node.body) else [node]
            yield body.replaced(own, guard, body.code(node.body))


def _length(block: Sequence[ast.stmt]) -> int:
    return sum(isinstance(node, ast.stmt) for statement in block for node in ast.walk(statement))


def _is_nested(block: Sequence[ast.stmt]) -> bool:
    return _length(block) > len(block)


def _ends(block: Sequence[ast.stmt]) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _ends(last.body) and _ends(last.orelse)
    return isinstance(last, _ENDINGS)


def _negated(body: _Body, test: ast.expr) -> str:
    match test:
        case ast.UnaryOp(ast.Not(), inner) if not isinstance(inner, ast.NamedExpr):
            return body.source(inner)
        case ast.Compare(left, [operator], [right]) if type(operator) in _OPPOSITES:
            if not any(
                isinstance(n, ast.NamedExpr | ast.BoolOp | ast.IfExp) for n in (left, right)
            ):
                return f"{body.source(left)} {_OPPOSITES[type(operator)]} {body.source(right)}"
        # Two numbers have no order if one is NaN, which a length never is.
        case ast.Compare(ast.Call(ast.Name("len")) as left, [ast.Gt()], [ast.Constant() as right]):
            return f"{body.source(left)} <= {body.source(right)}"
        case ast.Name() | ast.Attribute() | ast.Call() | ast.Subscript():
            return f"not {body.source(test)}"
    return f"not ({body.source(test)})"


def _enumerations(body: _Body) -> Iterator[str]:
    """A loop over a sequence's indexes becomes one over its items."""
    for node in (node for _, block in body.blocks() for node in block):
        code = body.code([node])
        if found := re.match(r"for (\w+) in range\((?:0, )?len\(([\w.]+)\)\):", code):
            index, items, item = found[1], found[2], body.fresh("item")
            read = rf"(?<![\w.]){re.escape(items)}\[{index}\](?! *[-+*/%|&^]*=[^=])"
            rest = re.sub(read, item, code[found.end() :])
            is_used = re.search(rf"\b{index}\b", rest)
            head = f"{index}, {item} in enumerate({items})" if is_used else f"{item} in {items}"
            yield body.replaced([node], f"for {head}:{rest}")
