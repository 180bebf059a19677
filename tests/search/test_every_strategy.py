"""What all strategies owe: methods, revisions, the time limit and a shared prefix."""

import typing

import pytest

from bot.budget import Clock
from bot.search import STRATEGIES
from bot.settings import StrategyName
from bot.task import Verdict
from tests.search.cast import RIGHT, STUB, Cast, bodies, fill, wrong

PAPERS = [name for name in STRATEGIES if name != "auto"]
METHOD = '''
class Box:
    def __init__(self, size):
        self.size = size

    def scale(self):
        """Three times the size.

        >>> Box(2).scale()
        6
        """
        raise NotImplementedError
'''
BUGGY = "def scale(x):\n    return x * 2\n"
REPORT = ("Wrong scale", "`scale(2)` returns 4, but it should return 6.")


class Slow(Cast):
    """Uses up all the time that it is offered, at one role's turn."""

    def __init__(self, at, **script):
        super().__init__(**script)
        self.at, self.clock = at, Clock()

    def complete(self, *arguments, **options):
        completion = super().complete(*arguments, **options)
        if self.at(self.calls[-1].role):
            self.clock.skipped += options["seconds"]
        return completion


def test_each_name_in_the_settings_has_a_strategy():
    assert list(STRATEGIES) == list(typing.get_args(StrategyName))


@pytest.mark.parametrize("strategy", PAPERS)
def test_it_fills_a_method_with_the_specification_first_in_each_prompt(project, strategy):
    model = Cast(write=["return self.size * 3"])
    outcome = fill(project, strategy, model, METHOD)
    assert (outcome.verdict, outcome.out_of_time) == (Verdict.VERIFIED, False)
    assert "        return self.size * 3\n" in project.read("m.py")
    assert outcome.calls == len(model.calls)
    specification = model.calls[0].prompt.partition("\n```\n")[0]
    assert "Three times the size" in specification
    assert all(call.prompt.startswith(specification) for call in model.calls)


@pytest.mark.parametrize("strategy", PAPERS)
def test_a_revision_starts_from_the_present_body_and_its_failure(project, strategy):
    model = Cast(repair=[RIGHT])
    assert fill(project, strategy, model, BUGGY, issue=REPORT).verdict is Verdict.VERIFIED
    assert project.read("m.py") == BUGGY.replace("2", "3")
    assert (
        "return x * 2\n```\nWanted: scale(2) == 6\nBut it returned 4" in model.prompts("repair")[0]
    )
    assert not {"write", "split", "optimise"} & set(model.roles.split())


def test_a_revision_with_nothing_to_fix_asks_nobody(project):
    model = Cast(repair=[RIGHT])
    outcome = fill(project, "codecor", model, BUGGY.replace("2", "3"), words=REPORT)
    assert (model.roles, outcome.verdict) == ("", Verdict.UNSOLVED)
    assert "fails no example" in outcome.reason


@pytest.mark.parametrize("strategy", [s for s in PAPERS if s != "direct"])
def test_the_best_so_far_survives_the_time_limit(project, strategy):
    model = Slow(lambda role: role == "write", write=wrong(1), repair=[RIGHT])
    outcome = fill(project, strategy, model, clock=model.clock)
    assert model.roles.endswith("write")
    assert (outcome.out_of_time, bodies(outcome)) == (True, wrong(1))
    assert outcome.best.code.endswith(wrong(1)[0])


@pytest.mark.parametrize("strategy", [s for s in PAPERS if s not in ("direct", "adacoder")])
def test_slow_preparation_leaves_time_for_the_code(project, strategy):
    model = Slow(lambda role: len(model.calls) == 1, write=[RIGHT])
    outcome = fill(project, strategy, model, STUB, clock=model.clock)
    assert model.calls[1].role == "write"
    assert (outcome.verdict, outcome.out_of_time) == (Verdict.VERIFIED, True)


def test_a_rewrite_that_mends_nothing_is_no_revision(project):
    project.write(
        "test_m.py",
        """
        from m import scale

        def test_zero():
            assert scale(0) == 0

        def test_two():
            assert scale(2) == 6
        """,
    )
    words = ("Fix `scale`", "`scale(0)` should return 0.")
    outcome = fill(project, "direct", Cast(repair=["return x + x"]), BUGGY, words=words)
    assert (outcome.verdict, project.read("m.py")) == (Verdict.UNSOLVED, BUGGY)
    assert outcome.calls == 1
