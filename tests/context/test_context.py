import ast

import pytest

from bot import intake
from bot.context.relevance import context_for
from bot.model.limits import for_file
from bot.task import Limits

MODULE = '''
import math
from shop.cart import Item

TAX_RATE = 0.2

def round_up(amount):
    """Round to the next cent."""
    return math.ceil(amount * 100) / 100

class Till:
    def __init__(self, fee):
        self.fee = fee

    def charge(self, item: Item) -> float:
        """Return the price at the tax rate, plus the fee. Uses round_up."""
        raise NotImplementedError
'''


def context(shop, code, budget=1200):
    shop.write({"src/shop/till.py": code})
    (task,) = intake.scan(shop.root, ["src/shop/till.py"]).tasks
    return context_for(shop.root, task, budget)


def test_it_shows_what_the_function_needs_without_bodies(shop):
    found = context(shop, MODULE)
    for text in ("TAX_RATE = 0.2", "def round_up(amount):", "class Item:", "qty: int = 1"):
        assert text in found.module
    assert "math.ceil" not in found.module
    assert "self.fee = fee" in found.enclosing
    assert "charge" not in found.module + found.enclosing


def test_a_renamed_import_is_outlined_under_its_new_name(shop):
    found = context(
        shop, MODULE.replace("import Item", "import Item as Row").replace(": Item", ": Row")
    )
    assert "\nclass Row:" in found.module
    assert "class Item" not in found.module


def test_a_module_of_5000_lines_costs_no_more_than_a_short_one(shop):
    rest = "".join(
        f"\ndef report_{n}(rows):\n    top = rows[{n}]\n    return top\n" for n in range(1250)
    )
    assert (MODULE + rest).count("\n") > 5000
    assert context(shop, MODULE + rest) == context(shop, MODULE)


@pytest.mark.parametrize("budget", [0, 40, 200, 1200])
def test_the_budget_holds_when_everything_seems_relevant(shop, budget):
    rates = "".join(f"TAX_RATE_{n} = {list(range(80))}\n" for n in range(200))
    found = context(shop, rates + MODULE, budget=budget)
    assert len(found.module) + len(found.enclosing) <= budget
    ast.parse(found.module)


def test_inherited_fields_are_shown(shop):
    code = "from shop.cart import Cart\n"
    code += "class Basket(Cart):\n    def size(self):\n        pass  # TODO\n"
    assert "self.items = []" in context(shop, code).enclosing


@pytest.mark.parametrize(
    ("name", "doc"), [("ordinalize", "Give 1st."), ("rank", "Add its ordinal.")]
)
def test_a_helper_that_the_name_or_the_docstring_suggests_is_shown(shop, name, doc):
    code = f'def ordinal(n):\n    return "th"\ndef {name}(n):\n    "{doc}"\n    pass  # TODO\n'
    assert "def ordinal(n):" in context(shop, code).module


TABLES = {
    "src/shop/tables.py": "class Table:\n    def rows(self):\n        return [1]\n",
    "src/shop/store.py": "from shop import tables\n\ndef load(path):\n    return tables.Table()\n",
    "src/shop/caches.py": "class FIFOCache:\n"
    "    def evict(self):\n        return self.order.pop(0)\n",
}


@pytest.mark.parametrize(
    "code",
    [
        'from shop.store import load\ndef f(path):\n    "Uses load."\n    pass  # TODO\n',
        "import shop.tables\ndef f(table: list[shop.tables.Table]):\n    pass  # TODO\n",
        "from shop.store import load\ndef f(table):\n    pass  # TODO\nf(load(1))\n",
    ],
    ids=["a helper returns it", "an annotation names it", "a caller passes it"],
)
def test_a_class_that_the_function_meets_is_shown(shop, code):
    shop.write(TABLES)
    assert "def rows(self):" in context(shop, code).module


def test_a_sibling_that_the_class_says_it_is_like_is_shown_whole(shop):
    shop.write(TABLES)
    code = 'class LIFOCache:\n    "Like `FIFOCache`."\n    def evict(self):\n        pass  # TODO\n'
    assert TABLES["src/shop/caches.py"].strip() in context(shop, code).module


def test_following_names_runs_none_of_the_projects_code(shop, tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    shop.write({path: trap + text for path, text in TABLES.items()})
    shop.write(dict.fromkeys(["src/shop/__init__.py", "gi.py", "conftest.py", "setup.py"], trap))
    code = "import gi\nfrom shop.store import load\ndef g():\n    return gi.x()\n"
    assert (
        "class Table"
        in context(shop, code + 'def f(p):\n    "Uses load and `g`."\n    pass  # TODO\n').module
    )
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("size", "larger"), [(1_805_813_664, False), (4_683_073_536, True)])
def test_a_larger_model_gets_more_context(size, larger):
    assert (for_file(size).context > Limits().context) is larger
