"""Change one node of a body, and no other byte."""

import ast
import itertools
from contextlib import suppress

from bot.change.indent import UNIT, dedent, indent, margin
from bot.source import FunctionNode, parse, split_lines

# Brackets that stay only where the meaning needs them.
_OPEN, _CLOSE = "\ue000", "\ue001"
_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.Dict, ast.Set)
_HEAD = "async def _():\n"

Located = ast.expr | ast.stmt | ast.ExceptHandler


class Editable:
    """Each edit gives a marked body, which `rough` or `tidy` makes into Python."""

    def __init__(self, body: str) -> None:
        self._text = _HEAD + indent(body)
        self._lines = split_lines(self._text)
        self._starts = [0, *itertools.accumulate(map(len, self._lines))]
        function = parse(self._text).body[0]
        assert isinstance(function, FunctionNode)
        self.statements = function.body
        self.parents = {c: n for n in ast.walk(function) for c in ast.iter_child_nodes(n)}

    def index(self, node: Located) -> int:
        """Of the body's line on which the node starts."""
        return node.lineno - 2

    def statement_of(self, node: ast.AST) -> ast.stmt:
        while not isinstance(node, ast.stmt):
            node = self.parents[node]
        return node

    def source(self, node: Located) -> str:
        start, end = self._span(node)
        return self._text[start:end]

    def operand(self, node: ast.expr) -> str:
        text = self.source(node)
        return text if isinstance(node, _ATOMS) else f"{_OPEN}{text}{_CLOSE}"

    def replaced(self, node: Located, new: str) -> str:
        start, end = self._span(node)
        if isinstance(node, ast.expr):
            new = f"{_OPEN}{new}{_CLOSE}"
        return self._body(self._text[:start] + new + self._text[end:])

    def retyped(self, node: Located, new: str) -> str:
        """With no brackets around the new text."""
        start, end = self._span(node)
        return self._body(self._text[:start] + new + self._text[end:])

    def between(self, left: ast.expr, right: ast.expr, old: str, new: str) -> str:
        """With another operator between two operands."""
        start, end = self._span(left)[1], self._span(right)[0]
        gap = self._text[start:end].replace(old, new, 1)
        return self._body(self._text[:start] + gap + self._text[end:])

    def swapped(self, first: ast.expr, second: ast.expr) -> str:
        (a, b), (c, d), text = self._span(first), self._span(second), self._text
        return self._body(text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:])

    def after_node(self, node: ast.expr, new: str) -> str:
        end = self._span(node)[1]
        return self._body(self._text[:end] + new + self._text[end:])

    def rewritten(self, statement: ast.stmt, template: str) -> str:
        """Put lines in a statement's place. A line `...` of the template stands for it."""
        first = min(n.lineno for n in (statement, *getattr(statement, "decorator_list", ())))
        last = statement.end_lineno or first
        prefix = margin(self._lines[first - 1])
        own = dedent("".join(self._lines[first - 1 : last]), prefix)
        parts = (
            indent(own, margin(line)) if line.strip() == "..." else line
            for line in template.split("\n")
        )
        new = indent("\n".join(parts), prefix) + "\n" if template else ""
        return self._body("".join([*self._lines[: first - 1], new, *self._lines[last:]]))

    def _span(self, node: Located) -> tuple[int, int]:
        start = self._offset(node.lineno, node.col_offset)
        return start, self._offset(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _offset(self, line: int, column: int) -> int:
        before = self._lines[line - 1].encode()[:column].decode(errors="ignore")
        return self._starts[line - 1] + len(before)

    def _body(self, text: str) -> str:
        return dedent(text.removeprefix(_HEAD), UNIT).strip("\n")


def rough(marked: str) -> str:
    return marked.replace(_OPEN, "(").replace(_CLOSE, ")")


def tidy(marked: str) -> str:
    """Slow, so it is for the few edits that turn out to matter."""
    meaning = _syntax(marked)
    while _OPEN in marked:
        before, _, rest = marked.rpartition(_OPEN)
        inside, _, after = rest.partition(_CLOSE)
        bare = before + inside + after
        marked = bare if _syntax(bare) == meaning else f"{before}({inside}){after}"
    return marked


def _syntax(marked: str) -> str:
    with suppress(SyntaxError):
        return ast.dump(parse(_HEAD + indent(rough(marked))))
    return ""
