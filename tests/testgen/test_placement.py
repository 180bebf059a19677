"""A module's tests have one place."""

import pytest

from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.testgen.placement import place_for_module
from tests.environment.making import workspace

PLAIN = "{}\n\n\ndef test_it():\n    assert {}\n"
CLASS = """import unittest
{}


class It(unittest.TestCase):
    def test_it(self):
        self.assertTrue({})
"""


def places(project, files):
    """The test file of each module, and whether it is for unittest."""
    for path, text in files.items():
        project.write(path, text)
    with workspace(project.root, "shop/__init__.py") as space:
        suite = Suite(Tree(space, []), "")
        suite.survey([], 30)
        modules = (path for path in files if path.startswith("shop/") and "test" not in path)
        found = {path: place_for_module(suite, path) for path in modules}
    return {path: (place.path, place.is_class) for path, place in found.items()}


def test_by_name_then_by_imports_and_else_a_new_file(project):
    modules = ["cart", "money", "tax", "stock", "slow", "bad", "a/utils", "b/utils"]
    files = {f"shop/{m}.py": f"def {m.replace('/', '_')}_f(): return 1\n" for m in modules}
    cart = "from shop.cart import cart_f\nfrom shop.stock import stock_f"
    skipped = "import pytest\npytest.importorskip('absent')\nfrom shop.slow import slow_f"
    files |= {
        "shop/__init__.py": "from shop.tax import tax_f\n",
        "tests/test_cart.py": PLAIN.format(cart, "cart_f()"),
        "tests/test_prices.py": CLASS.format("from shop.money import money_f", "money_f()"),
        "tests/test_rates.py": PLAIN.format("import shop", "shop.tax_f()"),
        "tests/test_utils.py": PLAIN.format("from shop.a.utils import a_utils_f", "1"),
        "tests/test_slow.py": PLAIN.format(skipped, "slow_f()"),
        "tests/test_bad.py": "def test(:\n",
    }
    found = places(project, files)
    del found["shop/__init__.py"]
    assert found == {
        "shop/cart.py": ("tests/test_cart.py", False),
        "shop/money.py": ("tests/test_prices.py", True),
        "shop/tax.py": ("tests/test_rates.py", False),
        "shop/stock.py": ("tests/test_stock.py", False),  # the cart's tests only use it
        "shop/slow.py": ("tests/test_shop_slow.py", False),
        "shop/bad.py": ("tests/test_shop_bad.py", False),
        "shop/a/utils.py": ("tests/test_utils.py", False),
        "shop/b/utils.py": ("tests/test_b_utils.py", False),
    }


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, ("tests/test_m.py", False)),
        ({"shop/tests.py": CLASS.format("", "1")}, ("shop/tests.py", True)),
        ({"checks/test_x.py": CLASS.format("", "1")}, ("checks/test_m.py", True)),
        (
            {
                "pytest.ini": "[pytest]\ntestpaths = qa\npython_files = check_*.py\n",
                "examples/check_m.py": PLAIN.format("from shop.m import f", "f"),
            },
            ("qa/check_shop_m.py", False),
        ),
    ],
)
def test_the_projects_own_command_finds_the_file(project, files, expected):
    files = {"shop/__init__.py": "", "shop/m.py": "def f(): ...\n"} | files
    assert places(project, files)["shop/m.py"] == expected
