"""A function's cases as a unittest class, for a project without pytest, and the way back."""

import ast
import copy
import re
from collections.abc import Sequence

from bot.change.cases import expression, split_setup
from bot.change.indent import indent
from bot.task import Example

BASES = {
    "unittest": ("unittest.TestCase", "import unittest"),
    "django": ("SimpleTestCase", "from django.test import SimpleTestCase"),
    "django database": ("TestCase", "from django.test import TestCase"),
}
DOCSTRING = '"""The cases."""'
CLOSE = "assert_close"
_CLOSE = f'''def {CLOSE}(self, got{{typed}}, wanted{{typed}}){{returns}}:
    """Allow for the rounding of floats."""
    if isinstance(wanted, float):
        self.assertAlmostEqual(got, wanted, delta=max(abs(wanted) * 1e-6, 1e-12))
    elif isinstance(wanted, (list, tuple, dict)):
        self.assertEqual(len(got), len(wanted))
        for key in wanted if isinstance(wanted, dict) else range(len(wanted)):
            self.{CLOSE}(got[key], wanted[key])
    else:
        self.assertEqual(got, wanted)'''


def class_name(stem: str) -> str:
    return re.sub(r"(?:^|_)(.)", lambda found: found[1].upper(), stem) + "Tests"


def statements(example: Example, has_float: bool) -> list[str]:
    """The body of one case's method."""
    lines = list(map(ast.unparse, split_setup(example)[1]))
    call = ast.unparse(expression(example.call))
    if example.raises is not None:
        return [*lines, f"with self.assertRaises({example.raises}):\n    {call}"]
    if example.expected is None:  # it only must not raise
        return [*lines, call]
    method = "assertIs" if example.expected in ("True", "False", "None") else "assertEqual"
    check = f"self.{CLOSE if has_float else method}(({call}), ({example.expected}\n))"
    return [*lines, ast.unparse(expression(check))]


def render(name: str, base: str, methods: Sequence[str], typed: bool, documented: bool) -> str:
    helper = _CLOSE.format(typed=": Any" * typed, returns=" -> None" * typed)
    members = [*[DOCSTRING] * documented, *methods]
    members += [helper] * any(f"self.{CLOSE}(" in method for method in methods)
    return f"class {name}({BASES[base][0]}):\n" + "\n\n".join(map(indent, members))


def is_ours(node: ast.ClassDef) -> bool:
    """Whether its head is one that `render` writes."""
    bases = [ast.unparse(base) for base in (*node.bases, *node.decorator_list)]
    return node.name.endswith("Tests") and bases in ([name] for name, _ in BASES.values())


def as_function(method: ast.FunctionDef) -> ast.FunctionDef:
    """A method in the shape of the pytest function for the same case."""

    class Translate(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> ast.stmt:
            match node.value:
                case ast.Call(ast.Attribute(ast.Name("self"), name), [got, wanted], []) if name in (
                    "assertEqual",
                    "assertIs",
                    CLOSE,
                ):
                    return ast.Assert(ast.Compare(got, [ast.Eq()], [wanted]), None)
            return node

    function: ast.FunctionDef = Translate().visit(copy.deepcopy(method))
    uses = (n for n in ast.walk(function) if isinstance(n, ast.Attribute))
    # One that uses more of its class is a person's, and keeps the argument that says so.
    if not any(ast.unparse(n.value) == "self" and n.attr != "assertRaises" for n in uses):
        function.args.args = function.args.args[1:]
    return function
