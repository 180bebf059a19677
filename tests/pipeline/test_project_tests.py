"""The project's own tests as the specification, and as a guard."""

import pytest

from bot.errors import StubwrightError
from bot.task import Verdict

CART = '''
    class Cart:
        def __init__(self):
            self.prices = []

        def add(self, price):
            self.prices.append(price)

        def total(self):
            """The sum to pay."""
            raise NotImplementedError
'''
CONFTEST = """
    import pytest
    from shop.cart import Cart

    @pytest.fixture
    def cart():
        cart = Cart()
        cart.add(3)
        cart.add(4)
        return cart
"""
SUM = "return sum(self.prices)"


@pytest.fixture
def shop(project):
    project.write("pyproject.toml", '[project]\nname = "shop"\nversion = "1"\n')
    project.write("src/shop/__init__.py", "")
    project.write("src/shop/cart.py", CART)
    project.write("tests/conftest.py", CONFTEST)
    return project


def test_a_test_with_a_fixture_verifies_a_method(shop):
    shop.write("tests/test_cart.py", "def test_pay(cart):\n    assert cart.total() == 7\n")
    cases = ["cart = Cart()\ncart.add(5)\nassert cart.total() == 5"]
    result = shop.fill({"total": ["return max(self.prices)", SUM]}, {"total": cases})
    (outcome,) = result.outcomes
    assert (outcome.verdict, outcome.evidence.project_tests) == (Verdict.VERIFIED, 1)
    assert SUM in shop.read("src/shop/cart.py")
    assert "cart.add(3)" in shop.model.prompts[0]
    assert "assert cart.total() == 7" in shop.model.prompts[0]
    assert [c.path for c in result.changes] == ["src/shop/cart.py", "tests/test_cart.py"]
    assert "2 passed" in shop.pytest("-o", "pythonpath=src").stdout


def test_the_programmer_sees_the_tests_that_teach_something(shop):
    shop.write(
        "tests/test_cart.py",
        """
        import pytest

        TABLE = [(n, n + 7) for n in range(60)]

        @pytest.mark.parametrize(("price", "total"), TABLE)
        def test_pay(cart, price, total):
            cart.add(price)
            assert cart.total() == total

        def test_speed(cart):
            cart.total()
        """,
    )
    assert shop.fill({"total": [SUM]}).outcomes[0].evidence.project_tests == 60
    prompt = shop.model.prompts[0]
    assert (prompt.count("# price="), "# price=50, total=57" in prompt) == (6, True)
    assert "test_speed" not in prompt


def test_a_test_is_shown_in_the_modules_own_terms(shop):
    test = "def test_new():\n    assert shop.cart.Cart().total() == 0\n"
    shop.write("tests/test_cart.py", f"import shop.cart\n{test}")
    shop.fill({"total": [SUM]})
    assert "    assert Cart().total() == 0" in shop.model.prompts[0]


def test_contradictory_tests_leave_it_unsolved(shop):
    shop.write(
        "tests/test_cart.py",
        """
        def test_pay(cart):
            assert cart.total() == 7

        def test_pay_less(cart):
            assert cart.total() == 4
        """,
    )
    result = shop.fill({"total": ["return max(self.prices)", SUM]})
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())


def test_tests_are_found_by_running_and_xfail_binds(shop):
    shop.write("src/shop/till.py", "def bill(cart):\n    return f'{cart.total()} EUR'\n")
    shop.write(
        "tests/test_till.py",
        """
        import pytest
        from shop.till import bill

        @pytest.mark.xfail(strict=False)
        def test_bill(cart):
            assert bill(cart) == "7 EUR"
        """,
    )
    (outcome,) = shop.fill({"total": ["return len(self.prices)", SUM]}).outcomes
    assert (outcome.verdict, outcome.evidence.project_tests) == (Verdict.VERIFIED, 1)
    assert any("expected to fail" in warning for warning in outcome.warnings)


def test_unittest_files_count(shop):
    shop.write(
        "tests/tests.py",
        """
        import unittest
        from shop.cart import Cart

        class CartTest(unittest.TestCase):
            def setUp(self):
                self.cart = Cart()

            def test_totals(self):
                for price, total in [(2, 2), (3, 5)]:
                    with self.subTest(price):
                        self.cart.add(price)
                        self.assertEqual(self.cart.total(), total)
        """,
    )
    result = shop.fill(
        {"total": ["return self.prices[0]", SUM]}, {"total": ["Cart().total() == 0"]}
    )
    assert result.verdict is Verdict.VERIFIED
    assert SUM in shop.read("src/shop/cart.py")


def test_a_test_that_checks_nothing_does_not_verify(shop):
    shop.write("tests/test_cart.py", "def test_runs(cart):\n    cart.total()\n")
    assert shop.fill({"total": [SUM]}).verdict is Verdict.UNSOLVED


def test_broken_flaky_and_network_tests_block_nothing(shop):
    shop.write("tests/test_missing.py", "import not_installed_anywhere\n")
    shop.write(
        "tests/test_cart.py",
        """
        import os
        import socket

        def test_pay(cart):
            assert cart.total() == 7

        def test_broken():
            assert 1 == 2

        def test_flaky():
            assert os.environ["PYTHONHASHSEED"] == "0"

        def test_network(cart):
            cart.total()
            socket.socket()

        def test_other(cart):
            assert cart.prices == [3, 4]
        """,
    )
    result = shop.fill({"total": [SUM]})
    assert (result.verdict, result.outcomes[0].evidence.project_tests) == (Verdict.VERIFIED, 1)
    unchecked = {test.case: test.got for test in result.outcomes[0].evidence.unchecked}
    assert unchecked["tests/test_cart.py::test_network"] == "needs the network or a server"
    assert "not_installed_anywhere" in unchecked["tests/test_missing.py"]


def test_code_that_breaks_another_test_is_passed_over(shop):
    shop.write(
        "tests/test_cart.py",
        """
        import inspect
        from shop import cart as module

        def test_pay(cart):
            assert cart.total() == 7

        def test_no_floats():
            assert "fsum" not in inspect.getsource(module)
        """,
    )
    result = shop.fill({"total": ["return math.fsum(self.prices)"]})
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert "test_no_floats" in result.outcomes[0].reason


CODEC = '''
    def encode(text):
        """Reverse the text."""
        raise NotImplementedError

    def decode(text):
        """Undo encode."""
        raise NotImplementedError
'''
ROUND_TRIP = """
    from codec import decode, encode

    def test_round_trip():
        assert encode("abc") != "abc"
        assert decode(encode("abc")) == "abc"
"""


def test_stubs_that_share_a_test_are_judged_together(project):
    project.write("codec.py", CODEC)
    project.write("test_codec.py", ROUND_TRIP)
    result = project.fill(
        {"encode": ["return text[::-1]"], "decode": ["return text", "return text[::-1]"]}
    )
    assert [outcome.verdict for outcome in result.outcomes] == [Verdict.VERIFIED] * 2
    assert "1 passed" in project.pytest().stdout


def test_a_shared_test_that_never_passes_verifies_neither(project):
    project.write("codec.py", CODEC)
    project.write("test_codec.py", ROUND_TRIP)
    result = project.fill({"encode": ["return text[::-1]"], "decode": ["return text"]})
    assert [outcome.verdict for outcome in result.outcomes] == [Verdict.UNSOLVED] * 2
    assert result.changes == ()


def test_callees_come_first_and_one_failure_does_not_lose_the_rest(project):
    project.write(
        "m.py",
        '''
        def quadruple(n):
            """Call `double` twice. quadruple(3) -> 12"""
            raise NotImplementedError

        def hard(n):
            """hard(3) -> 5"""
            raise NotImplementedError

        def double(n):
            """double(4) -> 8"""
            raise NotImplementedError
        ''',
    )
    bodies = {"quadruple": ["return double(double(n))"], "double": ["return n * 2"]}
    result = project.fill(bodies | {"hard": ["return n"]})
    kept = {outcome.task.name: outcome.kept for outcome in result.outcomes}
    assert kept == {"double": True, "quadruple": True, "hard": False}
    assert "2 passed" in project.pytest().stdout


def test_a_method_is_written_with_the_waiting_constructor_in_view(project):
    stub = "        raise NotImplementedError\n"
    project.write(
        "m.py", f"class Pile:\n    def __init__(self):\n{stub}    def size(self):\n{stub}"
    )
    project.write(
        "test_m.py", "from m import Pile\ndef test_new():\n    assert Pile().size() == 0\n"
    )
    project.fill({"__init__": ["self.cards = []"], "size": ["return len(self.cards)"]})
    assert "self.cards" in next(p for p in project.model.prompts if "Implement `size`" in p)
    assert "1 passed" in project.pytest().stdout


def test_tests_are_found_and_put_where_pytest_is_told_to_look(project):
    settings = "python_files = check_*.py\ntestpaths = checks\npythonpath = .\n"
    project.write("pytest.ini", f"[pytest]\n{settings}")
    project.write("checks/check_all.py", "from m import f\ndef test_f():\n    assert f(2) == 4\n")
    project.write("m.py", 'def f(n):\n    """f(3) -> 9"""\n    raise NotImplementedError\n')
    (outcome,) = project.fill({"f": ["return n * 3", "return n * n"]}).outcomes
    assert (outcome.evidence.project_tests, outcome.test_path) == (1, "checks/check_m.py")
    assert "2 passed" in project.pytest().stdout


def test_a_missing_package_is_named_before_any_token(project):
    project.write(
        "m.py", 'import bs4\n\ndef f(n):\n    """f(1) -> 2"""\n    raise NotImplementedError'
    )
    with pytest.raises(StubwrightError, match="Install beautifulsoup4"):
        project.fill({})
    assert project.model.opened == 0


def test_a_persons_test_file_of_the_same_name_is_left_alone(project):
    project.write("shelf.py", 'def add(n):\n    """add(1) -> 2"""\n    raise NotImplementedError\n')
    theirs = "def test_add():\n    assert 1 + 1 == 2\n"
    project.write("tests/__init__.py", "")
    project.write("tests/test_shelf_add.py", theirs)
    project.fill({"add": ["return n + 1"]})
    assert project.read("tests/test_shelf_add.py") == theirs
    assert "2 passed" in project.pytest().stdout
