"""Read the cases out of a test that still has the shape in which Stubwright wrote it."""

import ast
import copy
import re
import tokenize

from bot.change.indent import tokens
from bot.source import split_lines
from bot.task import Example, Origin

LABEL = re.compile(r"(?:example[-_](docstring|issue|comment|tests)|(predicted|recorded))[-_]\d+$")
NO_VALUE = "# type: ignore[func-returns-value]"
CLOSE = "assert_close"
_DOCSTRING = re.compile(r"Check the (result|error) of `\w+`\.")
_COMPARING = ("assertEqual", "assertIs", "assertAlmostEqual", CLOSE)

Cases = list[tuple[str, Example]]  # each with its label


def cases_in(node: ast.stmt, text: str, label: str = "") -> Cases:
    """Empty if a person has changed more than values. `label` stands in for the test's name."""
    comments = (t.string for t in tokens(split_lines(text.lstrip())) if t.type == tokenize.COMMENT)
    if not isinstance(node, ast.FunctionDef) or set(comments) - {NO_VALUE}:
        return []
    match node.decorator_list:
        case [] if not node.args.args:
            rows: list[tuple[str, dict[str, ast.expr]]] = [(label or node.name, {})]
        case [
            ast.Call(ast.Attribute(attr="parametrize"), [_, ast.List(items) | ast.Tuple(items)], [])
        ]:
            rows = [_parameters(node, item) for item in items]
        case _:
            return []
    docstring = ast.get_docstring(node)
    body = node.body[docstring is not None :]
    if not body or (docstring is not None and not _DOCSTRING.fullmatch(docstring)):
        return []
    cases = [(name, case) for name, values in rows if (case := _case(body, name, values))]
    return cases if len(cases) == len(rows) else []


def as_function(method: ast.FunctionDef) -> ast.FunctionDef:
    """A method in the shape of the pytest function for the same case."""

    class Translate(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> ast.stmt:
            match node.value:
                case ast.Call(ast.Attribute(ast.Name("self"), "assertIsNone"), [got], []):
                    wanted: ast.expr = ast.Constant(None)
                case ast.Call(
                    ast.Attribute(ast.Name("self"), name),
                    [got, wanted],
                    [] | [ast.keyword("places")],
                ) if name in _COMPARING:
                    pass
                case _:
                    return node
            return ast.Assert(ast.Compare(got, [ast.Eq()], [wanted]), None)

    function: ast.FunctionDef = Translate().visit(copy.deepcopy(method))
    uses = (n for n in ast.walk(function) if isinstance(n, ast.Attribute))
    # One that uses more of its class is a person's, and keeps the argument that says so.
    if not any(ast.unparse(n.value) == "self" and n.attr != "assertRaises" for n in uses):
        function.args.args = function.args.args[1:]
    return function


def _parameters(test: ast.FunctionDef, row: ast.expr) -> tuple[str, dict[str, ast.expr]]:
    names = [argument.arg for argument in test.args.args]
    match row:
        case ast.Call(_, values, [ast.keyword("id", ast.Constant(str(label)))]):
            if len(names) == len(values):  # else it asks for a fixture too
                return label, dict(zip(names, values, strict=True))
    return "", {}


def _case(body: list[ast.stmt], label: str, values: dict[str, ast.expr]) -> Example | None:
    class Substitute(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return values.get(node.id, node)

    if isinstance(body[0], ast.AsyncFunctionDef) and len(body) == 2:
        body = body[0].body
    *setup, last = (Substitute().visit(copy.deepcopy(node)) for node in body)
    named = LABEL.search(label)
    if not named or any(isinstance(node, ast.Assert) for node in setup):
        return None
    expected = raises = None
    match last:
        case ast.Assert(ast.Compare(call, [ast.Eq() | ast.Is()], [value]), None):
            match value:
                case ast.Call(ast.Attribute(attr="approx"), [inner], []):
                    value = inner
            expected = ast.unparse(value)
        case ast.With([ast.withitem(ast.Call(_, [error], []), None)], [ast.Expr(call)]):
            raises = ast.unparse(error)
        case ast.Expr(call):
            pass
        case _:
            return None
    origin = Origin(named[2]) if named[2] else Origin.PERSON
    code = "\n".join(map(ast.unparse, setup))
    return Example(ast.unparse(call), expected, raises, code, origin, named[1] or "tests")
