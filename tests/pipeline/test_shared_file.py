"""New tests join the module's own, and a later run replaces only ours."""

import pytest

from bot import intake
from bot.task import Request, Verdict

STUBS = '''
    def old():
        return 1


    def largest(items: list[int]) -> int:
        """The largest, or 0.

        >>> largest([1, 3, 2])
        3
        >>> largest([4])
        4
        """
        raise NotImplementedError


    def initials(words):
        """initials([]) -> ''"""
        raise NotImplementedError
'''
BODIES = {
    "largest": ["return max(items, default=0)"],
    "initials": ['return "".join((w[0] for w in words))'],
}
THEIRS = "from prices import old\n\n\ndef test_old():\n    assert old() == 2  # fails today\n"
FAULTY = 'def fee(age):\n    """The fee.\n\n{}    """\n    return 10 if age > 18 else 5\n'


def reply(project, name, comment, body):
    (task,) = intake.scan(project.root, [f"prices.py::{name}"]).tasks
    request = Request((intake.with_comment(task, comment, "maya"),))
    (outcome,) = project.fill({name: [body]}, request=request).outcomes
    return outcome


def test_two_functions_join_a_persons_tests_and_are_read_back(project):
    project.write("prices.py", STUBS)
    project.write("test_prices.py", THEIRS)
    result = project.fill(BODIES, {"largest": ["largest([]) == 0"]})
    assert [change.path for change in result.changes] == ["prices.py", "test_prices.py"]
    assert '"".join(w[0] for w in words)' in project.read("prices.py")
    text = project.read("test_prices.py")
    assert THEIRS.partition("\n")[2] in text
    assert "def test_initials_with_empty_words():" in text
    assert "1 failed, 4 passed" in project.pytest().stdout

    outcome = reply(project, "largest", "largest([]) == -1", "return max(items, default=-1)")
    assert {(str(test), test.origin, test.source) for test in outcome.tests} == {
        ("largest([1, 3, 2]) == 3", "example", "docstring"),
        ("largest([4]) == 4", "example", "docstring"),
        ("largest([]) == -1", "example", "comment"),
    }
    row = '0, id="predicted-1"', '-1, id="example-comment-1"'
    assert project.read("test_prices.py") == text.replace(*row)


def test_a_test_that_a_person_has_reshaped_binds_as_theirs(project):
    project.write("prices.py", STUBS)
    project.fill(BODIES)
    text = project.read("tests/test_prices.py").replace('[]) == ""', '["x"]) == "x"  # as agreed')
    project.write("tests/test_prices.py", text)
    outcome = reply(project, "initials", "initials(['a']) == '-'", "return '-' * len(words)")
    assert outcome.verdict is Verdict.UNSOLVED
    assert "test_initials_with_empty_words" in f"{outcome.evidence.failures}"


@pytest.mark.parametrize(
    "runner",
    [
        ("pytest.ini", "[pytest]\naddopts = --doctest-modules\n"),
        ("tox.ini", "[testenv]\ncommands = pytest --doctest-modules prices.py tests\n"),
        ("test_all.py", "import doctest, prices\nSUITE = doctest.DocTestSuite(prices)\n"),
    ],
)
def test_a_doctest_that_the_project_runs_is_not_copied(project, runner):
    project.write("prices.py", STUBS)
    project.write(*runner)
    result = project.fill(BODIES)
    assert result.verdict is Verdict.VERIFIED
    assert [(o.task.name, len(o.tests)) for o in result.outcomes] == [
        ("largest", 0),
        ("initials", 1),  # its example is no doctest
    ]


def test_a_fix_adds_the_one_test_that_shows_it(project):
    doctests = "".join(f"    >>> fee({age})\n    10\n" for age in range(20, 60))
    project.write("prices.py", FAULTY.format(f"{doctests}    >>> fee(3)\n    5\n"))
    outcome = reply(project, "fee", "fee(18) == 10", "return 10 if age >= 18 else 5")
    assert (outcome.verdict, outcome.warnings) == (Verdict.VERIFIED, ())
    assert project.read("tests/test_prices.py") == (
        '"""Tests for `prices`."""\n\nfrom prices import fee\n\n\n'
        "# stubwright 3 (example-comment): prices.py::fee\n"
        "def test_fee_of_18():\n    assert fee(18) == 10\n"
    )


def test_tests_move_out_of_a_file_whose_fixture_changes_their_results(project):
    project.write("prices.py", 'RATE = 2\n\n\ndef cost(n):\n    """cost(3) -> 6"""\n    ...\n')
    theirs = (
        "import prices, pytest\n\n@pytest.fixture(autouse=True)\ndef rate(monkeypatch):\n"
        "    monkeypatch.setattr(prices, 'RATE', 5)\n\ndef test_rate():\n    assert prices.RATE\n"
    )
    project.write("test_prices.py", theirs)
    (outcome,) = project.fill({"cost": ["return n * RATE"]}).outcomes
    assert (outcome.verdict, outcome.test_path) == (Verdict.VERIFIED, "test_prices_2.py")
    assert project.read("test_prices.py") == theirs


def test_a_file_that_imports_the_package_calls_through_it(project):
    project.write("shop/__init__.py", "from .prices import *\n")
    project.write("shop/prices.py", 'def cost(n):\n    """cost(3) -> 6"""\n    ...\n')
    theirs = "import shop as sh\n\n\ndef test_it():\n    assert sh\n"
    project.write("test_prices.py", theirs)
    project.fill({"cost": ["return n * 2"]}, {"cost": ["cost(0) == 0"]})
    (task,) = intake.scan(project.root, ["shop/prices.py::cost"]).tasks
    request = Request((intake.with_comment(task, "cost(0) == 1", "maya"),))
    (outcome,) = project.fill({"cost": ["return max(n * 2, 1)"]}, request=request).outcomes
    assert list(map(str, outcome.tests)) == ["cost(3) == 6", "cost(0) == 1"]
    text = project.read("test_prices.py")
    assert (text.count("import"), text.count("assert sh.cost(n) == expected")) == (2, 1)
