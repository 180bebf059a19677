"""Code that passes its checks and still misbehaves."""

import pytest

from bot.task import Concern, Verdict

STUB = '''
    SEEN = []


    def middle(values: list[str]) -> int:
        """The length of the median word.{more}

        >>> middle(["ccc", "a", "bb"])
        2
        >>> middle(["dddd"])
        4
        """
        raise NotImplementedError
'''
RIGHT = "return len(sorted(values)[len(values) // 2])"
CASES = {"middle": ["middle(['a', 'bb', 'ccc', 'dddd', 'eeeee']) == 3", "middle(['b', 'aa']) == 1"]}
HABITS = {
    Concern.MUTATES: "values.sort()\nreturn len(values[len(values) // 2])",
    Concern.STATE: f"SEEN.append(values)\n{RIGHT}",
    Concern.PRINTS: f"print(values)\n{RIGHT}",
    Concern.EVAL: "return len(sorted(values)[eval('len(values) // 2')])",
    Concern.CLOCK: f"from time import time\nvalues = values[: int(time())]\n{RIGHT}",
    Concern.CHANCE: f"import random as r\nvalues = r.sample(values, len(values))\n{RIGHT}",
    Concern.ORDER: f"if len(values) > 3:\n    return len(next(iter(set(values))))\n{RIGHT}",
    Concern.TYPE: f"{RIGHT} * 1.0",
    Concern.WRITES: f"open('last.txt', 'w').write(values[0])\n{RIGHT}",
}
UNSTEADY = (Concern.STATE, Concern.CLOCK, Concern.CHANCE, Concern.ORDER)


def fill(project, *bodies, more=""):
    project.write("words.py", STUB.format(more=more))
    (outcome,) = project.fill({"middle": bodies}, CASES).outcomes
    return outcome


def kinds(outcome):
    return {caution.kind for caution in outcome.cautions}


@pytest.mark.parametrize("kind", HABITS)
def test_a_bad_habit_is_warned_of(project, kind):
    outcome = fill(project, HABITS[kind])
    assert (outcome.verdict, kinds(outcome) & HABITS.keys()) == (Verdict.VERIFIED, {kind})
    assert bool(outcome.tests) is (kind not in UNSTEADY)


def test_code_without_one_ranks_above_earlier_code(project):
    outcome = fill(project, HABITS[Concern.MUTATES], HABITS[Concern.PRINTS], RIGHT)
    assert (outcome.attempt.body, outcome.warnings) == (RIGHT, ())


@pytest.mark.parametrize(
    ("kind", "words", "tests"),
    [(Concern.MUTATES, " Sorts them in place.", 4), (Concern.CHANCE, " Ties are random.", 2)],
)
def test_what_the_request_asks_for_is_no_fault(project, kind, words, tests):
    outcome = fill(project, HABITS[kind], more=words)
    assert (outcome.warnings, len(outcome.tests)) == ((), tests)


def test_code_that_passes_an_example_only_by_chance_is_not_verified(project):
    body = f"import random\nif len(values) > 1 and random.random() < 0.5:\n    return 0\n{RIGHT}"
    assert fill(project, body).verdict is Verdict.UNSOLVED


PREDICATE = (
    'def overlaps(a, b):\n    """Whether they share an item.{}"""\n    raise NotImplementedError'
)
NO, YES = "overlaps([1], [2]) == False", "overlaps([1], [[1]]) == True"


@pytest.mark.parametrize(
    ("examples", "tests", "is_warned"),
    [([NO], [], True), ([], [NO], True), ([NO, YES], [], False), ([NO], [YES], False)],
)
def test_checks_that_a_constant_passes_get_a_request_for_the_other_answer(
    project, examples, tests, is_warned
):
    project.write("m.py", PREDICATE.format("".join(f"\n\n    {e}\n    " for e in examples)))
    for test in tests:
        project.write("test_m.py", f"from m import overlaps\n\ndef test_it():\n    assert {test}\n")
    (outcome,) = project.fill({"overlaps": ["return a in b"]}).outcomes
    said = "Code that always returns `False` would pass your checks too." in outcome.warnings
    asked = "another result" in (outcome.question or "")
    assert (outcome.verdict, said, asked) == (Verdict.VERIFIED, is_warned, is_warned)
