from tests.bench.making import load, run
from tests.scripted import ScriptedModel

SHOP = '''
class Cart:
    def total(self, prices):
        """Add up the prices.

        >>> Cart().total([1, 2])
        3
        """
        # A hint that must go with the body.
        return sum(prices)


def half_tested(n):
    """Return the sign."""
    if n < 0:
        return -1
    return 1


def only_called(n):
    """Return n."""
    return n


def broken(n):
    """Return n."""
    return n + 1


def untested(n):
    """Return n."""
    return n


def undocumented(n):
    return n
'''
TESTS = """
from shop import *

def test_total():
    assert Cart().total([4, 5, 6]) == 15

def test_half_tested():
    assert half_tested(3) == 1

def test_only_called():
    only_called(1)

def test_broken():
    assert broken(1) == 1

def test_undocumented():
    assert undocumented(1) == 1
"""


def test_well_tested_functions_are_blanked_and_scored_on_their_tests(project, tmp_path):
    project.write("shop.py", SHOP)
    project.write("tests/test_shop.py", TESTS)
    model = ScriptedModel({"total": ["return sum(price for price in prices)"]})

    suite = load("repo", project.root)
    (row,) = run(suite, tmp_path / "rows.jsonl", model)

    assert (row.task, row.domain) == ("shop.py::Cart.total", "shop.py")
    assert (row.verdict, row.right, row.reference_fails) == ("verified", True, ())
    assert (row.committed, row.evidence.get("project_tests")) == ({"example": (1, 1)}, None)
    assert not any(text in str(model.prompts) for text in ("hint", "sum(prices)", "15"))
