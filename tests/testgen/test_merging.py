"""A function's tests stand among people's, read back, and are replaced alone."""

from dataclasses import replace

import pytest

from bot.runs.marks import is_a_check
from bot.source import Source, SourceError
from bot.task import Example, Origin
from bot.testgen.merging import Merger
from bot.testgen.testfile import Form
from bot.testgen.testread import read_marked
from tests.testgen.test_testfile import CASES, MODULE, TASK

THEIRS = """import asyncio
import unittest
from decimal import Decimal

import pytest

from m import Odd, f


def test_f():
    assert f(0) == 0  # theirs
"""
ENDING = '\n\n# Run them.\nif __name__ == "__main__":\n    unittest.main()\n'
GUESS = Example("f(8)", "8", origin=Origin.PREDICTED, source="tests")


def merge(text, examples, base=None, module="m", encoding="utf-8"):
    merger = Merger(TASK, module, MODULE, Form(), base, str)
    return merger.merged(Source("test_m.py", text.encode(encoding)), examples)[0].text


def read(text, module="m"):
    earlier = read_marked(Source("test_m.py", text.encode()), TASK.key, module, {"f", "Odd"}, "")
    return sorted(earlier.examples, key=str)


@pytest.mark.parametrize("base", [None, "unittest"])
@pytest.mark.parametrize(
    "old",
    [
        THEIRS + ENDING,
        THEIRS.replace("    ", "\t").replace("\n", "\r\n"),
        THEIRS.replace("from m import Odd, f", "from m import Odd\nfrom other import f"),
    ],
)
def test_cases_are_read_back_and_leave_no_trace_when_they_go(old, base):
    text = merge(old, CASES, base)
    assert read(text) == sorted(CASES, key=str)
    assert merge(text, CASES, base) == text
    changed = [*CASES[2:], GUESS, Example("f(1)", "[0.25]", source="comment")]
    text = merge(text, changed, base)
    assert read(text) == sorted(changed, key=str)
    assert merge(text, [], base) == old


def test_a_module_that_no_import_can_name():
    assert read(merge("", CASES, module="my-tool"), "my-tool") == sorted(CASES, key=str)


def test_a_character_that_the_encoding_lacks_is_escaped():
    text = merge("# coding: latin-1\n", [Example("f('日')", "'é'")], encoding="latin-1")
    assert "f('\\u65e5') == 'é'" in text


def test_a_new_method_joins_the_class_and_a_persons_stays():
    mine = "\n    def test_mine(self):\n        self.assertTrue(f)\n"
    text = merge(merge(THEIRS, [GUESS], "unittest") + mine, CASES[:1], "unittest")
    assert text.endswith(
        "class FTests(unittest.TestCase):\n    # stubwright 3 (example-docstring): m.py::f\n"
        f"    def test_of_1(self):\n        self.assertEqual(f(1), 2)\n{mine}"
    )


@pytest.mark.parametrize(
    ("example", "name"),
    [
        (Example("f([])", "0"), "test_f_with_empty_n"),
        (Example("f(-1)", raises="ValueError"), "test_f_with_negative_n_raises_value_error"),
        (Example("f(3, scale=2)", "6"), "test_f_with_scale"),
        (Example("f('Hello, world')", "True"), "test_f_of_hello_world_is_true"),
        (Example("f(x)", "1", setup="x = []\nx.append(1)"), "test_f_after_append"),
        (Example(f"f({'long ' * 9!r})", "'word'"), "test_f_is_word"),
    ],
)
def test_a_test_is_named_for_what_it_shows(example, name):
    assert f"def {name}():" in merge(THEIRS, [example])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("== 2", "== 2  # checked"),
        ("== 2", "== 2, 'why'"),
        ("def test_f_of_1", "@pytest.mark.slow\ndef test_f_of_1"),
        ("== 2", "== test_f"),
        ("# stubwright 3 (example-docstring): m.py::f\n", ""),
    ],
)
def test_a_test_that_a_person_reshaped_is_theirs(old, new):
    text = merge(THEIRS, CASES[:1]).replace(old, new)
    assert merge(text, [GUESS]).startswith(text)
    assert is_a_check(Source("t.py", text.encode()), "t.py::test_f_of_1", TASK.key)


@pytest.mark.parametrize(
    ("test", "for_itself", "for_another"),
    [
        ("test_f", True, True),
        ("test_f[predicted-1]", True, True),
        ("test_f_examples[example-docstring-1]", False, True),
        ("test_f_examples[predicted-1]", False, False),
        ("test_f_with_scale", False, False),
    ],
)
def test_a_prediction_is_never_a_persons_check(test, for_itself, for_another):
    guess = Example("f(1, scale=2)", "2", origin=Origin.PREDICTED)
    source = Source("t.py", merge(THEIRS, [CASES[0], GUESS, guess]).encode())
    found = [is_a_check(source, f"t.py::{test}", key) for key in (TASK.key, "m.py::g")]
    assert found == [for_itself, for_another]


def test_a_newer_format_is_refused():
    with pytest.raises(SourceError, match="Upgrade"):
        read(merge(THEIRS, CASES).replace("stubwright 3", "stubwright 4"))


@pytest.mark.parametrize("base", [None, "unittest"])
def test_a_long_comment_takes_two_lines(base):
    task = replace(TASK, path="deep/" * 11 + "m.py")
    merger = Merger(task, "m", MODULE, Form(), base, str)
    file, _ = merger.merged(Source("test_m.py", THEIRS.encode()), CASES[:1])
    assert max(map(len, file.lines)) < 80
    assert read_marked(file, task.key, "m", {"f"}, "").examples == (CASES[0],)
    assert merger.merged(file, [])[0].text == THEIRS
