"""A test file reads back to the cases that it was written from."""

import pytest

from bot.change.cases import same_result
from bot.runs import marks
from bot.source import Source, SourceError
from bot.task import Example, Goal, Origin, Task
from bot.testgen import testfile, testread

TASK = Task("f", "m.py", Goal.IMPLEMENT, "def f(n: int, *, scale: float = 1) -> object:")
MODULE = Source("m.py", b"class Odd(Exception): ...\ndef f(n, *, scale=1): ...\n")
CASES = [
    Example("f(1)", "2"),
    Example("f(2)", "0.1", source="issue"),
    Example("f(3, scale=2)", "[[0.5]]", source="comment"),
    Example("f(-1)", raises="Odd"),
    Example("f(-2)", raises="ValueError"),
    Example("f(n)", "'\\n# stubwright-tests 1: x'", setup="n = 4"),
    Example("f(5)", "Decimal('1')", setup="from decimal import Decimal"),
    Example("await f(6)", "None", origin=Origin.PREDICTED, source="tests"),
    Example("f(7)", "{'a': True}", origin=Origin.RECORDED, source="tests"),
]


def read(text):
    return testread.read(Source("test_m.py", text.encode()), "m")


@pytest.mark.parametrize("documented", [False, True])
def test_round_trip(documented):
    text = testfile.render(TASK, "m", MODULE, CASES, set(), documented)
    earlier = read(text)
    assert sorted(earlier.examples, key=str) == sorted(CASES, key=str)
    assert (earlier.additions, marks.tested_key(text.encode())) == ("", "m.py::f")
    assert "from m import Odd, f\n" in text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("== 2", "== 2  # checked by hand"),
        ("== 2", "== 2, 'why'"),
        (":\n    as", ':\n    "Why."\n    as'),
    ],
)
def test_a_test_that_a_person_edited_becomes_theirs(old, new):
    earlier = read(testfile.render(TASK, "m", MODULE, CASES[:1], set()).replace(old, new))
    assert earlier.examples == ()
    assert new in earlier.additions
    again = testfile.render(TASK, "m", MODULE, CASES[:1], earlier.names)
    assert (
        len(
            {
                f.name
                for f in Source("t.py", testread.with_additions(again, earlier).encode()).functions
            }
        )
        == 2
    )


def test_a_newer_format_is_refused():
    with pytest.raises(SourceError, match="Upgrade"):
        read("# stubwright-tests 3: m.py::f\n")


@pytest.mark.parametrize(("other", "same"), [("5 * 4 * 3 * 2", True), ("5 * 4", False)])
def test_a_result_written_as_arithmetic_is_compared_by_value(other, same):
    assert same_result(Example("f(5)", "120"), Example("f(5)", other)) is same
