"""A function's cases as a unittest class, for a project whose tests are such classes."""

import ast
import math
import re
from collections.abc import Sequence

from bot.change.cases import expression
from bot.change.indent import indent
from bot.runs.case_reading import CLOSE
from bot.task import Example

BASES = {
    "unittest": ("unittest.TestCase", "import unittest"),
    "django": ("SimpleTestCase", "from django.test import SimpleTestCase"),
    "django database": ("TestCase", "from django.test import TestCase"),
}
DOCSTRING = '"""The cases."""'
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


def assertion(example: Example, has_float: bool) -> str:
    """The last statement of one case's method."""
    call = ast.unparse(expression(example.call))
    if example.raises is not None:
        return f"with self.assertRaises({example.raises}):\n    {call}"
    if example.expected is None:  # it only must not raise
        return call
    return ast.unparse(expression(_check(call, example.expected, has_float)))


def _check(call: str, expected: str, has_float: bool) -> str:
    if expected == "None":
        return f"self.assertIsNone(({call}))"
    both = f"({call}), ({expected}\n)"
    if not has_float:
        return f"self.{'assertIs' if expected in ('True', 'False') else 'assertEqual'}({both})"
    value = ast.literal_eval(expected)
    if not isinstance(value, float) or not math.isfinite(value):
        return f"self.{CLOSE}({both})"
    # No stricter than the comparison that the code has passed.
    places = math.floor(-math.log10(2 * max(abs(value) * 1e-6, 1e-12)))
    return f"self.assertAlmostEqual({both}, places={places})"


def helpers(methods: Sequence[str], typed: bool) -> list[str]:
    """The further methods that some tests need."""
    helper = _CLOSE.format(typed=": Any" * typed, returns=" -> None" * typed)
    return [helper] * any(f"self.{CLOSE}(" in method for method in methods)


def render(name: str, parent: str, members: Sequence[str], documented: bool) -> str:
    members = [*[DOCSTRING] * documented, *members]
    return f"class {name}({parent}):\n" + "\n\n".join(map(indent, members))


def is_ours(node: ast.ClassDef) -> bool:
    """Whether its head is one that `render` writes."""
    bases = [ast.unparse(base) for base in (*node.bases, *node.decorator_list)]
    return node.name.endswith("Tests") and bases in ([name] for name, _ in BASES.values())
