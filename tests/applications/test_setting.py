"""Code runs as it does under the project's tests, and what cannot run here is said."""

import pytest

from bot.errors import StubwrightError
from bot.task import Verdict
from tests.applications.fees import BARE, RIGHT, STUB, WRONG, fill, unchecked
from tests.environment.making import lay, venv

NEEDS_RATE = "import os\n\nRATE = int(os.environ['RATE'])\n\n\n"
CHECK = "from fees import fee\n\ndef test_fee():\n    assert fee(5) == 15\n"


@pytest.fixture
def fees(project):
    project.write("fees.py", STUB)
    project.write("tests/__init__.py", "")
    return project


def test_a_module_is_imported_after_the_conftest(fees):
    fees.write("fees.py", NEEDS_RATE + fees.read("fees.py"))
    fees.write("tests/conftest.py", "import os\n\nos.environ['RATE'] = '3'\n")
    outcome = fill(fees, "return days * RATE")
    assert (outcome.verdict, outcome.warnings) == (Verdict.VERIFIED, ())
    assert "1 passed" in fees.pytest().stdout


def test_a_missing_variable_points_to_the_setting_that_gives_it(fees):
    fees.write("fees.py", NEEDS_RATE + fees.read("fees.py"))
    with pytest.raises(StubwrightError, match=r"KeyError: 'RATE'.*`env` setting"):
        fill(fees, RIGHT)
    assert fill(fees, "return days * RATE", env={"RATE": "3"}).verdict is Verdict.VERIFIED


SERVER = "import socket\nimport pytest\n\n{}\n"
CONNECT = "socket.socket().bind(('127.0.0.1', 0))"
CONFTESTS = {
    "a fixture": f"@pytest.fixture(scope='session', autouse=True)\ndef db():\n    {CONNECT}",
    "a hook": f"def pytest_sessionstart():\n    {CONNECT}",
    "its import": CONNECT,
}


@pytest.mark.parametrize("conftest", CONFTESTS.values(), ids=CONFTESTS)
def test_the_examples_count_where_the_conftest_needs_a_server(fees, conftest):
    fees.write("tests/conftest.py", SERVER.format(conftest))
    fees.write("tests/test_fee.py", CHECK.replace("test_fee()", "test_fee(db)"))
    outcome = fill(fees, RIGHT)
    assert (outcome.verdict, len(outcome.tests)) == (Verdict.VERIFIED, 1)
    cause = unchecked(outcome)["tests/test_fee.py::test_fee"]
    assert "network or a server" in cause or "PermissionError" in cause


def test_the_examples_count_where_pytest_cannot_start_at_all(fees):
    site = venv(fees.root / ".venv", {"pytest.py": "raise ImportError('a broken install')"})
    lay(site, {"pytest-9.0.dist-info/METADATA": "Name: pytest\nVersion: 9.0"})
    fees.write("tests/test_fee.py", CHECK)
    outcome = fill(fees, RIGHT)
    assert (outcome.verdict, outcome.kept, outcome.tests) == (Verdict.VERIFIED, True, ())
    assert "could not start: ImportError: a broken install" in outcome.warnings[0]


def test_a_stub_that_the_conftest_calls_is_checked_by_the_whole_suite(fees):
    other = 'def twice(n):\n    """Double it."""\n    raise NotImplementedError\n'
    fees.write("fees.py", f"{other}\n\n{BARE}")
    fees.write("tests/conftest.py", "import fees\n\nfees.TABLE = [fees.fee(n) for n in (1, 2)]\n")
    fees.write(
        "tests/test_fee.py",
        """
        import fees

        def test_table():
            assert fees.TABLE == [3, 6]

        def test_twice():
            assert fees.twice(4) == 8
        """,
    )
    result = fees.fill({"fee": [WRONG, RIGHT], "twice": ["return n * 2"]})
    assert [(o.verdict, o.warnings) for o in result.outcomes] == [(Verdict.VERIFIED, ())] * 2
    assert RIGHT in fees.read("fees.py")


AFTER_THE_CALL = """
    import os, sqlite3, subprocess, time, uuid
    import pytest
    from fees import fee

    SEEN = []

    def test_first():
        SEEN.append(1)

    def test_sqlite():
        assert fee(1) == 3
        sqlite3.connect("shop.db").execute("create table fees (amount)")

    def test_variable():
        assert fee(1) == 3
        assert os.environ["SHOP"]

    def test_optional_variable():
        assert fee(1) == 3
        assert os.getenv("MODE") == "test"

    def test_git():
        assert fee(1) == 3
        assert subprocess.run(["git", "rev-parse", "HEAD"]).returncode == 0

    @pytest.mark.parametrize("name", [str(uuid.uuid4()), str(uuid.uuid4())])
    def test_random_id(name):
        assert fee(1) == 3

    def test_after_the_first():
        assert fee(1) == 3
        assert SEEN == [1]
"""


def test_right_code_is_not_blamed_for_what_a_test_does_after_calling_it(fees):
    fees.write("tests/test_fee.py", AFTER_THE_CALL)
    outcome = fill(fees, WRONG, RIGHT)
    assert (outcome.verdict, outcome.evidence.project_tests) == (Verdict.VERIFIED, 4)
    assert RIGHT in fees.read("fees.py")
    assert {test.partition("::")[2]: why[:24] for test, why in unchecked(outcome).items()} == {
        "test_variable": "needs the variable SHOP,",
        "test_optional_variable": "needs the variable MODE,",
        "test_git": "needs git's history",
    }
    assert "shop.db" not in fees.snapshot()


def test_a_test_may_take_longer_than_one_call_may(fees):
    fees.write("fees.py", BARE)
    wait = "    import sys, time\n    time.sleep(11 * ('coverage' in sys.modules))\n"
    fees.write("tests/test_fee.py", CHECK + wait)  # in one run only, to keep this short
    outcome = fill(fees, RIGHT)
    assert (outcome.verdict, outcome.warnings) == (Verdict.VERIFIED, ())


def test_an_error_that_other_tests_have_too_is_not_the_codes(fees):
    page = "def page():\n    raise ValueError('no manifest')\n\ndef test_page():\n    page()\n"
    fees.write("tests/test_fee.py", f"{CHECK}    page()\n\n{page}")
    outcome = fill(fees, RIGHT)
    assert outcome.verdict is Verdict.VERIFIED
    assert "no manifest" in unchecked(outcome)["tests/test_fee.py::test_fee"]


def test_a_test_that_cannot_reach_the_change_is_not_named(fees):
    fees.write("tests/test_other.py", "import socket\n\ndef test_net():\n    socket.socket()\n")
    skipped = "import pytest\n\n@pytest.mark.skip('Windows')\ndef test_drive():\n    pass\n"
    fees.write("tests/test_fee.py", CHECK + skipped)
    assert fill(fees, RIGHT).warnings == ()


def test_a_test_that_an_unsolved_stub_stops_is_named_for_the_function_behind_it(fees):
    bill = "def bill(days):\n    return name() + str(fee(days))\n"
    name = 'def name():\n    """The shop."""\n    raise NotImplementedError\n'
    fees.write("fees.py", f"{fees.read('fees.py')}\n\n{name}\n\n{bill}")
    test = "import fees\n\ndef test_bill():\n    assert fees.bill(5) == 'A15'\n"
    fees.write("tests/test_bill.py", test)
    fee, _ = fees.fill({"fee": [WRONG], "name": ["return 'A'"]}).outcomes
    assert unchecked(fee) == {
        "tests/test_bill.py::test_bill": "is stopped by the stub fees.py::name"
    }


def test_a_session_in_the_docstring_that_is_about_other_code_holds_nothing_back(fees):
    aside = "book. The rates come from:\n\n    >>> sorted(RATES)\n    [('book', 3), ...\n    "
    fees.write("fees.py", BARE.replace("book.", aside))
    fees.write("tests/test_fee.py", CHECK)
    outcome = fill(fees, RIGHT)
    assert (outcome.verdict, outcome.warnings) == (Verdict.VERIFIED, ())


def test_a_stub_waits_for_the_one_that_keeps_the_tests_from_it(fees):
    bill = 'def bill(days):\n    """Uses `fee`."""\n    raise NotImplementedError\n'
    fees.write("fees.py", f"{BARE}\n\n{bill}")
    fees.write("tests/test_a.py", "import fees\n\ndef test_it():\n    assert fees.bill(5) == 16\n")
    result = fees.fill({"fee": [RIGHT], "bill": ["return fee(days) + 1"]})
    assert [outcome.verdict for outcome in result.outcomes] == [Verdict.VERIFIED] * 2


def test_a_module_may_put_a_proxy_in_its_place(fees):
    proxy = """
class Proxy(type(sys)):
    def __getattr__(self, name, module=sys.modules[__name__]):
        return getattr(module, name)

sys.modules[__name__] = Proxy(__name__)
"""
    fees.write("fees.py", f"import sys\n{fees.read('fees.py')}{proxy}")
    assert fill(fees, RIGHT).verdict is Verdict.VERIFIED
