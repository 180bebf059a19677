"""Differences between a rewrite and the old body that a comparison with `==` would miss."""

from dataclasses import replace

import pytest

from bot import intake
from bot.budget import Budget
from bot.environment.workspace import Workspace
from bot.judge.sameness import Sameness
from bot.judge.workbench import Workbench
from bot.progress import Silent
from bot.runs.bodies import BodyRunner
from bot.runs.effects import effects
from bot.runs.suite import Suite
from bot.runs.versions import Tree
from bot.settings import Settings
from bot.task import Candidate, Example
from bot.transcript import Transcript
from tests.project import Project

SHOP = """
import logging
import random

SEEN = []


class Cart:
    def __init__(self):
        self._calls = 0

    def add(self, prices: list[int]):
        self._calls += 1
        if not prices:
            raise ValueError("no prices: 0")
        logging.debug("adding %d", len(prices))
        SEEN.append(random.random())
        prices.sort()
        return {"all": prices[:], "sum": sum(prices)}


def fee(n: int) -> int:
    return n * 2
"""
CASES = [Example("Cart().add([2, 1])"), Example("Cart().add([])")]


@pytest.fixture(scope="module")
def runner_for(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("sameness") / "project")
    project.write("shop.py", SHOP)
    with Workspace(project.root, Settings(), progress=Silent(), paths=["shop.py"]) as workspace:
        tree = Tree(workspace, ())

        def runner(name):
            (task,) = intake.functions_named(project.root, ["shop.py"], f"`{name}`")
            return BodyRunner(tree, task, Budget(600), Transcript(None))

        yield runner


@pytest.fixture(scope="module")
def before(runner_for):
    runner = runner_for("add")
    return effects(runner, runner.present, CASES)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("prices[:]", "list(prices)", None),
        ("prices.sort()", "prices = sorted(prices)", "left `prices` as [2, 1]"),
        ("self._calls += 1", "pass", "left `self` as Cart(_calls=0)"),
        ("sum(prices)", "sum(prices, 0.0)", "returned {'all': [1, 2], 'sum': 3.0}"),
        ("prices: 0", "prices: none", "raised ValueError: no prices: none"),
        ("ValueError", "UnicodeError", "raised UnicodeError"),
        ("adding %d", "%d", "printed or logged '2\\n'"),
        ("SEEN.append", "abs", "did not"),
    ],
)
def test_every_effect_counts(runner_for, before, old, new, said):
    runner = runner_for("add")
    after = effects(runner, Candidate(runner.present.body.replace(old, new)), CASES)
    found = [unlike[0] for case in CASES if (unlike := after[case].unlike(before[case]))]
    assert found[:1] == ([said] if said else [])


def test_a_branch_that_only_the_rewrite_has_is_explored(runner_for):
    runner = runner_for("fee")
    sameness = Sameness(Workbench(Suite(runner.tree, ""), runner))
    sameness.start(())
    odd = replace(runner.present, body="if n == 73911:\n    return 0\nreturn n + n")
    assert sameness.difference(odd).case == "fee(73911)"
