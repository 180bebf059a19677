"""Taking a function's body out of Python that a model wrote from the top."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from bot.source import FunctionNode, parse

_UNIT = "    "
_PREAMBLE = (ast.Import, ast.ImportFrom, ast.ClassDef)
_MAX_CUTS = 50  # tries at finding the start of some code that parses
_HEAD = re.compile(
    r'^( *)(?:async )?def (\w+)\((?:(?!\n *(?:async )?def ).)*?:\n(?:\1 +""".*?"""\n)?(\1 +)'
    r"([^\n]*)\Z",
    re.DOTALL | re.MULTILINE,
)
_CODE_START = re.compile(r"^[ \t]*(import \w|from \S+ import |(async )?def |class \w|@\w)", re.M)


@dataclass(frozen=True)
class Opening:
    """A prefill that ends in the first line of a function's body."""

    code: str
    name: str
    margin: str
    start: str  # what it has of that line

    def is_retyped_in(self, text: str) -> bool:
        return bool(self._definition(text))

    def rest(self, text: str) -> str | None:
        """What follows the prefill, given the function, its bare body or that body's rest."""
        readings = [text]
        if match := self._definition(text):  # perhaps after prose with no fence
            first = _CODE_START.search(text) or match
            readings += [text[first.start() :], text[match.start() :]]
            codes = [code for code in map(_Code, readings) if code.function(self.name)]
        else:
            codes = [_Code(text), _Code(textwrap.dedent(self.code + text.lstrip()))]
            if not codes[0].whole:
                codes.reverse()
        for code in codes:
            if rest := self._after_start(code.statements(self.name)):
                return re.sub(r"\n(?!\n)", f"\n{self.margin}", rest)
        return None

    def _definition(self, text: str) -> re.Match[str] | None:
        return re.search(rf"(?m)^[ \t]*(async +)?def +{re.escape(self.name)} *[(\[]", text)

    def _after_start(self, statements: list[str]) -> str | None:
        for index, statement in enumerate(statements):
            bare = re.sub(r"\A(\s*(#.*)?\n)+", "", statement) if self.start else statement
            if bare.startswith(self.start):
                # A test can start again from its top, so what stood above is not lost.
                following = 0 if index and _is_test(self.name) else index + 1
                return "\n".join([bare.removeprefix(self.start), *statements[following:]])
        return None


def opening_in(code: str) -> Opening | None:
    match = _HEAD.search(code)
    return Opening(code, match[2], match[3], match[4]) if match else None


class _Code:
    """The longest start of a text that is valid Python."""

    def __init__(self, text: str) -> None:
        self._lines = text.rstrip().replace("\r", "\n").split("\n")
        indented = bool(re.match(r"(?:[ \t]*(?:#.*)?\n)*[ \t]+[^\s#]", text))
        self._lines[:0] = ["if True:"] * indented
        self._nodes: list[ast.stmt] = []
        self.whole = True
        for _ in range(_MAX_CUTS):
            try:
                self._nodes = parse("\n".join(self._lines)).body
                break
            except SyntaxError as error:
                line = min(error.lineno or len(self._lines), len(self._lines))
                del self._lines[line - 1 :]
                self.whole = False
        if indented and self._nodes and isinstance(wrapper := self._nodes[0], ast.If):
            self._nodes[:1] = wrapper.body

    def function(self, name: str) -> FunctionNode | None:
        """Its last definition, or the one inside that: a model may retype what it was given."""
        found, candidates = None, self._functions()
        while named := [function for function in candidates if function.name == name]:
            found = named[-1]
            inner = [] if any(map(_returns, found.body)) else found.body
            candidates = [node for node in inner if isinstance(node, FunctionNode)]
        return found

    def statements(self, name: str) -> list[str]:
        """The body of `name`, unindented, after the imports and helpers that it needs."""
        functions = self._functions()
        function = self.function(name)
        if _is_test(name):
            tests = [f for f in functions if _is_test(f.name)]
            bodies = [_without_docstring(f.body) for f in tests]
            bodies = bodies or [[n for n in self._nodes if not isinstance(n, FunctionNode)]]
            return [text for body in bodies for text in self._texts(body)]
        if function is None and functions and not any(map(_returns, self._nodes)):
            function = functions[-1]  # under another name
        if function is None:
            preamble = all(isinstance(node, _PREAMBLE) for node in self._nodes)
            return [] if preamble else self._texts(_without_docstring(self._nodes))
        body = _without_docstring(function.body)
        helpers = [text for node in self._needed(function) for text in self._texts([node])]
        return helpers + self._texts(body) if body else []

    def _functions(self) -> list[FunctionNode]:
        scopes = (n.body if isinstance(n, ast.ClassDef) else [n] for n in self._nodes)
        return [node for scope in scopes for node in scope if isinstance(node, FunctionNode)]

    def _needed(self, function: FunctionNode) -> list[ast.stmt]:
        """What the body uses from around it. A class that holds the function is the project's."""
        others = [n for n in self._nodes if function not in ast.walk(n)]
        own = {n.arg for n in ast.walk(function.args) if isinstance(n, ast.arg)}
        own |= _names(function.body, ast.Store)
        needed: list[ast.stmt] = []
        while True:
            used = _names([*function.body, *needed], ast.Load) - own - {function.name}
            found = [node for node in others if used & set(_bound(node))]
            if len(found) == len(needed):
                return needed
            needed = found

    def _texts(self, body: list[ast.stmt]) -> list[str]:
        """Each statement as it was typed, with the comments above it, if it can be moved so."""
        texts = []
        for node in body:
            first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])]) - 1
            margin = self._lines[first][: node.col_offset]
            while first and re.fullmatch(rf"{re.escape(margin)}#.*", self._lines[first - 1]):
                first -= 1
            lines = self._lines[first : node.end_lineno]
            text = "\n".join(line.removeprefix(margin).rstrip() for line in lines)
            try:
                texts.append(text if _is_same(node, text) else ast.unparse(node))
            except (RecursionError, ValueError):
                break
        return texts


def _is_same(node: ast.stmt, text: str) -> bool:
    """Whether `text` is that statement alone, indented by fours, and means the same if moved."""
    depths = {n.col_offset - node.col_offset for n in ast.walk(node) if isinstance(n, ast.stmt)}
    if "\t" in text or min(depths - {0}, default=len(_UNIT)) != len(_UNIT):
        return False
    try:
        moved = parse(f"if True:\n{_UNIT}" + text.replace("\n", f"\n{_UNIT}")).body[0]
    except SyntaxError:
        return False
    strings = (n for n in ast.walk(node) if isinstance(n, ast.Constant | ast.JoinedStr))
    return (
        isinstance(moved, ast.If)
        and [ast.dump(statement) for statement in moved.body] == [ast.dump(node)]
        and all(string.lineno == string.end_lineno for string in strings)
    )


def _is_test(name: str) -> bool:
    return name.startswith("test_")


def _returns(node: ast.AST) -> bool:
    """Whether a statement outside any function returns, as only a bare body's can."""
    if isinstance(node, FunctionNode | ast.expr):
        return False
    return isinstance(node, ast.Return) or any(map(_returns, ast.iter_child_nodes(node)))


def _without_docstring(body: list[ast.stmt]) -> list[ast.stmt]:
    match body:
        case [ast.Expr(ast.Constant(str())), *rest]:
            return rest
    return body


def _names(nodes: list[ast.stmt], use: type[ast.expr_context]) -> set[str]:
    inner = (n for node in nodes for n in ast.walk(node))
    return {n.id for n in inner if isinstance(n, ast.Name) and isinstance(n.ctx, use)}


def _bound(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield from ((alias.asname or alias.name).partition(".")[0] for alias in node.names)
    elif isinstance(node, FunctionNode | ast.ClassDef):
        yield node.name
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        yield from _names([node], ast.Store)
