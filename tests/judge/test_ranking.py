"""The order of candidates and the verdict that each could earn, with nothing run."""

import pytest

from bot.judge.goals import Distance
from bot.judge.ranking import Standing, disagreement, rank
from bot.judge.trials import Trial
from bot.runs.records import CaseRecord
from bot.task import Candidate, Example, Method, Mismatch, Verdict

CASES = [Example(f"f({n})", str(n)) for n in (1, 2, 3, 4)]
EXAMPLE = Example("f(0)", "0")
MISS = Mismatch("f(9) == 9", "returned 0")


def standing(name, values=(), passed=0, failed=0, fault=None, distance=None, decisive=True, **how):
    """`values` are its results on `CASES`, which predict 1, 2, 3 and 4."""
    trial = Trial(
        candidate=Candidate(f"return {name}", **how),
        examples=(EXAMPLE,) * passed,
        failures=(MISS,) * failed,
        fault=fault,
    )
    answers = [
        CaseRecord(
            index=index,
            state="passed" if value == index + 1 else "failed",
            returned=True,
            value=str(value),
            print=str(value),
        )
        for index, value in enumerate(values)
    ]
    return Standing(trial, answers, distance, decisive)


def alike(names, values, **options):
    return [standing(name, values, **options) for name in names]


ORDERS = {
    "a failure before a fault": [standing("a", fault="loops"), standing("z", failed=3)],
    "no failure before many passes": [standing("a", passed=5, failed=1), standing("z")],
    "more passes": [standing("a", passed=1, failed=1), standing("z", passed=2, failed=2)],
    "fewer failures": [standing("a", failed=2), standing("z", failed=1)],
    "the likelier": [standing("a", logprob=-2), standing("z", logprob=-1)],
    "the greedy answer": [
        standing("a", logprob=-1),
        standing("z", logprob=-2, method=Method.GREEDY),
    ],
    "the model's own": [standing("a", method=Method.TWEAK), standing("z", logprob=-1)],
    "agreement, not predictions, after people's checks": [
        standing("a", (1, 2, 3, 4), passed=1),
        *alike("zy", (0, 0, 0, 0), passed=1),
    ],
    "predictions where there is no check": [
        *alike("ab", (0, 0, 0, 0)),
        standing("z", (1, 2, 3, 0)),
    ],
    "the fix that changes fewer results": [
        *alike("ab", (1, 1, 1, 1), passed=1, distance=Distance((MISS,), 2)),
        standing("z", (2, 2, 2, 2), passed=1, distance=Distance((), 8)),
    ],
    "the shorter fix": [
        standing("a", distance=Distance((), 4)),
        standing("z", distance=Distance((), 2)),
    ],
}


@pytest.mark.parametrize("rule", ORDERS)
def test_z_wins(rule):
    assert rank(ORDERS[rule], CASES)[0].candidate.body == "return z"


@pytest.mark.parametrize(
    ("standings", "verdict"),
    [
        ([standing("a", passed=1)], Verdict.VERIFIED),
        ([standing("a", passed=1, decisive=False)], Verdict.UNSOLVED),
        ([standing("a", passed=9, failed=1)], Verdict.UNSOLVED),
        (alike("abc", (1, 2, 0, 0)), Verdict.PLAUSIBLE),
        (alike("abc", (1, 2, 0, 0), passed=1, decisive=False), Verdict.PLAUSIBLE),
        (alike("ab", (1, 2, 3, 4)), Verdict.UNSOLVED),
        (alike("aab", (1, 2, 3, 4)), Verdict.UNSOLVED),
        (alike("abc", (1, 0, 0, 0)), Verdict.UNSOLVED),
        (alike("abc", (1, 2)), Verdict.UNSOLVED),
        ([*alike("abc", (1, 2, 0, 0)), standing("d", (1, 2, 3, 0))], Verdict.UNSOLVED),
    ],
)
def test_the_best_candidates_verdict(standings, verdict):
    assert rank(standings, CASES)[0].verdict is verdict


@pytest.mark.parametrize(
    ("theirs", "asked"), [((1, 2, 3, 4), []), ((1, 7, 3, 8), ["f(2) == 2", "f(2) == 7"])]
)
def test_the_simplest_input_that_separates_two_is_asked_about(theirs, asked):
    chosen = standing("a", (1, 2, 3, 4))
    found = disagreement(chosen, [chosen, standing("b", theirs)], CASES)
    assert list(map(str, found.answers if found else ())) == asked
