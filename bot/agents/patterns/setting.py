"""What the rules know of a fault: the code that ran, its values and the wish."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from functools import cached_property

from bot.change.cases import signature
from bot.change.indent import UNIT, margin
from bot.change.splices import Editable
from bot.change.syntax import working_nodes
from bot.locate.scene import Scene
from bot.source import parse
from bot.task import Example

NUMBERS = ("int", "float", "Decimal", "Fraction")
CONTAINERS = ("list", "tuple", "set", "frozenset", "dict", "str", "bytes", "deque", "range")


class Kind(IntEnum):
    """How much it says that an edit passes. Listed best first."""

    AIMED = 0  # what happened points to this very edit
    SLIP = 1  # it undoes a mistake that people often make
    BLIND = 2  # one of so many that some will pass by luck


class Setting:
    def __init__(self, scene: Scene, wish: Example, module: set[str]) -> None:
        self.scene, self.wish, self.module = scene, wish, module
        self.code = Editable(scene.body)
        self._rank = {index: place for place, index in enumerate(scene.lines)}

    @cached_property
    def nodes(self) -> list[ast.expr | ast.stmt]:
        """Those of the statements that ran, the likeliest line's first."""
        places: dict[ast.stmt, int] = {}
        everything = [n for s in self.code.statements for n in ast.walk(s) if self._is_located(n)]
        for node in everything:
            assert isinstance(node, ast.expr | ast.stmt)
            if (place := self._rank.get(self.code.index(node))) is not None:
                statement = self.code.statement_of(node)
                places[statement] = min(place, places.get(statement, place))
        working = (n for s in self.code.statements for n in working_nodes(s))
        found = [n for n in working if isinstance(n, ast.expr | ast.stmt) and self._is_located(n)]
        found += [n for n in self._in_raises() if self.scene.error]
        ran = [node for node in found if self.code.statement_of(node) in places]
        return sorted(ran, key=lambda node: places[self.code.statement_of(node)])

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """Those that ran and stand on lines of their own."""
        lines = self.scene.body.split("\n")
        return [
            node
            for node in self.nodes
            if isinstance(node, ast.stmt)
            and not lines[self.code.index(node)].lstrip().startswith("elif")
            and node.col_offset == len(UNIT + margin(lines[self.code.index(node)]))
        ]

    @cached_property
    def failing(self) -> ast.stmt | None:
        """The statement in which an exception arose or arrived."""
        index = self.scene.error_line
        holding = (s for s in self.statements if index is not None and index in self._own_lines(s))
        return min(holding, key=lambda s: len(self.code.source(s)), default=None)

    @cached_property
    def parameters(self) -> list[str]:
        arguments = signature(self.scene.task).args
        names = [a.arg for a in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]
        return [name for name in names if name not in ("self", "cls")]

    @cached_property
    def is_generator(self) -> bool:
        nodes = (node for statement in self.code.statements for node in ast.walk(statement))
        return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)

    @cached_property
    def given(self) -> list[object]:
        """The literals of the reporter's code and of the wish."""
        wish = self.wish
        tree = parse(f"{wish.setup}\n({wish.call})\n({wish.expected or None})")
        return list(dict.fromkeys(n.value for n in ast.walk(tree) if isinstance(n, ast.Constant)))

    @cached_property
    def exception(self) -> str:
        """The one that the wish asks for, if the site can name it."""
        name = (self.wish.raises or "").rpartition(".")[2]
        raised = re.findall(r"\braise ((?:\w+\.)*[A-Z]\w*)", self.scene.body)
        if name == "Exception":
            return next(iter(raised), "ValueError")
        return next((found for found in raised if found.rpartition(".")[2] == name), name)

    def type_of(self, node: ast.AST | str) -> str:
        local = self.scene.values.get(node if isinstance(node, str) else ast.unparse(node))
        return local.type if local else ""

    def value_of(self, name: str) -> object:
        """`Ellipsis` where it is no literal."""
        with suppress(KeyError, ValueError, SyntaxError, TypeError):
            return ast.literal_eval(self.scene.values[name].value)
        return ...

    def names_in(self, statement: ast.stmt) -> list[str]:
        """The variables that a statement reads, those of its nested blocks aside."""
        parts = [p for p in ast.iter_child_nodes(statement) if not isinstance(p, ast.stmt)]
        read = (n for p in parts for n in ast.walk(p) if isinstance(n, ast.Name | ast.Attribute))
        names = (ast.unparse(node) for node in read if isinstance(node.ctx, ast.Load))
        return [name for name in dict.fromkeys(names) if name in self.scene.values]

    def enclosing(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.code.parents:
            node = self.code.parents[node]
            yield node

    def _own_lines(self, statement: ast.stmt) -> range:
        first = self.code.index(statement)
        return range(first, first + (statement.end_lineno or 0) - statement.lineno + 1)

    def _in_raises(self) -> Iterator[ast.expr]:
        """A message that is being built can crash too."""
        for statement in (n for s in self.code.statements for n in ast.walk(s)):
            if isinstance(statement, ast.Raise) and statement.exc:
                calls = (n for n in ast.walk(statement.exc) if isinstance(n, ast.Call))
                yield from filter(self._is_located, calls)

    def _is_located(self, node: ast.AST) -> bool:
        """Before Python 3.12, the parts of an f-string do not know where they are."""
        is_inside = any(isinstance(outer, ast.JoinedStr) for outer in self.enclosing(node))
        return isinstance(node, ast.expr | ast.stmt) and not is_inside
