"""Inputs that are derived without a model."""

import ast

import pytest

from bot.runs.harness.terms import from_json, source
from bot.runs.records import ProbeRecord
from bot.task import Candidate, Example
from bot.testgen.exploring import explore
from bot.testgen.probes import scenario_of
from bot.testgen.seeds import term

LONGEST = """
    def longest(text):
        if text.startswith("#!"):
            raise ValueError("no scripts")
        return max(text.split(), key=len)
"""


def test_branches_crashes_and_rivals_get_simple_inputs_of_the_seeds_types(runner_for):
    runner = runner_for(LONGEST, "longest")
    last = Candidate(runner.present.body.replace("text.split()", "text.split()[::-1]"))
    same = Candidate(runner.present.body.replace("key=len", "key=lambda word: len(word)"))
    seeds = [Example("longest('a bb')", "'bb'")]

    probes = explore(runner, runner.present, seeds, seconds=30, rivals=[last, same])

    cases = {str(probe.case): probe for probe in probes}
    assert not cases["longest('#!') raises ValueError"].is_crash
    assert cases["longest('') raises ValueError"].is_crash
    assert {rival for probe in probes for rival in probe.differing} == {last}
    assert all(isinstance(ast.literal_eval(p.case.call[7:]), str) for p in probes)
    assert explore(runner, runner.present, seeds, seconds=30, rivals=[last, same]) == probes


def test_a_rival_that_changes_its_argument_differs(runner_for):
    runner = runner_for("def low(items: list[int]):\n    return sorted(items)[:1]\n", "low")
    rival = Candidate("items.sort()\nreturn items[:1]")

    probes = explore(runner, runner.present, [], seconds=30, rivals=[rival])

    assert any("left `items` as" in probe.differing.get(rival, "") for probe in probes)


def test_no_input_is_tried_without_the_sandbox(runner_for):
    runner = runner_for(LONGEST, "longest", sandboxed=False)

    assert explore(runner, runner.present, [Example("longest('a')")], seconds=5) == []


@pytest.mark.parametrize(
    "code",
    [
        "f(1, -2.5, b'\\xff', k={'a': [(1,), {2}]})",
        "Cart(3).total('x') + f(g(1))[2]",
        "f(*[1, 2], **{'a': None})",
        "f(lambda x: x + 1, f'{1}', ...)",
        "[f(n, 1) for n in (1, 2) if n != '\\x00']",
    ],
)
def test_a_seed_is_written_again_as_it_was(code):
    node = ast.parse(code, mode="eval").body

    assert ast.unparse(ast.parse(source(from_json(term(node))))) == ast.unparse(node)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("checks", [("f(open('x'))", "1")]),
        ("checks", [("f(1)", "f.__globals__")]),
        ("checks", [("f(1)", "unknown")]),
        ("checks", [("f(1)", "1)\nprint(2")]),
        ("setup", ["a = 1\nb = 2"]),
        ("imports", ["import shutil"]),
    ],
)
def test_a_forged_report_is_not_fit_to_commit(field, value):
    fine = {"callee": "f", "line": 1, "setup": [], "checks": [("f(1)", "1")], "imports": []}
    fine |= {"got": "", "raises": "", "doubt": "", "arcs": [], "caught": {}}
    fine |= {"is_crash": False, "uses_database": False}

    assert str(scenario_of(ProbeRecord(**fine), {"f"}, []).example) == "f(1) == 1"
    assert scenario_of(ProbeRecord(**fine | {field: value}), {"f"}, []) is None
