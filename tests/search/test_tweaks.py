"""Near misses that rules mend, through the whole pipeline, and those that they must leave."""

import textwrap

import pytest

from bot.task import Verdict
from tests.search.cast import Cast, bodies, fill


def stub(*examples, header="def f(x):"):
    shown = "".join(f"    >>> {call}\n    {result}\n" for call, result in examples)
    return f'{header}\n    """Do it.\n\n{shown}    """\n    raise NotImplementedError\n'


@pytest.mark.parametrize(
    ("examples", "written", "mended"),
    [
        (
            [("f('Ab Cd')", "'ab-cd'")],
            "return x.replace(' ', '-')",
            "return x.replace(' ', '-').lower()",
        ),
        ([("f([3, 9, 5])", "[9, 5, 3]")], "return sorted(x)", "return sorted(x)[::-1]"),
        ([("f(3)", "[1, 2, 3]")], "return [*range(1, x)]", "return [*range(1, x + 1)]"),
        ([("f(4321)", "(43, 21)")], "return (x % 100, x // 100)", "return (x // 100, x % 100)"),
        (
            [("f('a,b')", "['a', 'b']")],
            "if ',' in x:\n    raise ValueError\nreturn x.split(',')",
            "return x.split(',')",
        ),
        (
            [("f([4, 7])", "[4, 7]"), ("f([])", "[]")],
            "return [min(x), max(x)]",
            "if not x:\n    return []\nreturn [min(x), max(x)]",
        ),
    ],
)
def test_one_wrong_detail_is_mended(project, examples, written, mended):
    outcome = fill(project, "auto", Cast(write=[written]), stub(*examples))

    assert (outcome.verdict, bodies(outcome)[0]) == (Verdict.VERIFIED, mended)


@pytest.mark.parametrize(
    ("examples", "written"),
    [
        ([("f(4)", "True"), ("f(5)", "False")], "return x % 2 != 0"),
        ([("f(5)", "6")], "return x + 2"),
    ],
)
def test_results_that_luck_could_hit_get_no_tweak(project, examples, written):
    outcome = fill(project, "auto", Cast(write=[written]), stub(*examples))

    assert outcome.verdict is Verdict.UNSOLVED


def test_a_tweak_must_pass_every_example(project):
    source = stub(("f('Abcd')", "'abcd'"), ("f('Xy')", "'XY'"))

    assert fill(project, "auto", Cast(write=["return x"]), source).verdict is Verdict.UNSOLVED


def test_tweaks_that_loop_do_not_hide_a_later_one(project):
    written = "out = []\nwhile x > 0:\n    x -= 1\n    x += 0\n    out.append(x)\nreturn out"

    outcome = fill(project, "auto", Cast(write=[written]), stub(("f(3)", "[0, 1, 2]")))

    assert bodies(outcome)[0].endswith("return sorted(out)")


def test_a_method_is_mended_and_no_trace_of_the_search_is_written(project):
    method = stub(("Box().f('Abcd')", "'ABCD'"), header="def f(self, x):")
    source = "class Box:\n" + textwrap.indent(method, "    ")

    fill(project, "auto", Cast(write=["return x"]), source)

    expected = source.replace("raise NotImplementedError", "return x.upper()")
    assert (project.root / "m.py").read_text() == expected


def test_an_import_goes_with_the_call_that_needed_it(project):
    model = Cast(write=["return floor(x / 8)"])

    outcome = fill(project, "auto", model, stub(("f(21)", "2.625")))

    assert (bodies(outcome)[0], outcome.attempt.imports) == ("return x / 8", ())
