"""Which inputs a request's words and examples name, and which they rule out."""

import pytest

from bot.task import Example, Goal, Task
from bot.testgen.arguments import arguments_of
from bot.testgen.neighbours import neighbours
from bot.testgen.surprise import Option, Sign, most_surprising
from bot.testgen.wording import Wording


def wording(text, *calls):
    task = Task("f", "m.py", Goal.IMPLEMENT, f"def f(*args):\n    {text!r}")
    return Wording(task, [Example(call) for call in calls])


@pytest.mark.parametrize(
    ("text", "seed", "call", "is_allowed"),
    [
        ("Given a positive integer.", "f(3)", "f(0)", False),
        ("Given a non-negative number.", "f(3)", "f(0)", True),
        ("Given a non-negative number.", "f(3)", "f(-1)", False),
        ("Keep the positive numbers.", "f([1, -2])", "f([-5])", True),
        ("Given a non-empty list.", "f([1])", "f([])", False),
        ("Search a sorted list.", "f([1, 2])", "f([2, 1])", False),
        ("Add them up.", "f([1, 2])", "f([2, 1])", True),
        ("Pair them.", "f([1, 2], [3, 4])", "f([1], [3, 4])", False),
        ("Read a date.", "f('2024-01-02')", "f('2024-0102')", False),
        ("Read a date, or raise ValueError.", "f('2024-01-02')", "f('2024-0102')", True),
    ],
)
def test_words_and_the_form_of_examples_rule_inputs_out(text, seed, call, is_allowed):
    assert wording(text, seed).allows(arguments_of(Example(call))) is is_allowed


def test_values_in_the_words_go_where_their_type_fits():
    text = "A user's `1h` or \"1\" isn't over 60.\n\n>>> f('7s', 2)\n99\n"

    found = [case.call for case in wording(text, "f('7s', 2)").cases()]

    assert found == ["f('1h', 2)", "f('1', 2)", "f('7s', 60)"]


def test_neighbours_keep_types_and_a_length_that_is_passed():
    seed = Example("f([4, 1, 7], 3, name='a b')")

    found = neighbours([seed], 40)

    assert found == neighbours([seed], 40)
    values = [list(arguments_of(case).values()) for case in found]
    assert {tuple(map(type, own)) for own in values} == {(list, int, str)}
    assert [[], 0] in [own[:2] for own in values]


def test_each_row_adds_something_to_those_before_it():
    def option(call, *signs, doubts=()):
        return Option(Example(call), frozenset(signs), frozenset(doubts))

    options = [
        option("f(100)", (Sign.BRANCH, 1)),
        option("f(-1)", (Sign.BRANCH, 2), doubts=["negative"]),
        option("f(2)", (Sign.BRANCH, 1)),
        option("f(3)", (Sign.RIVAL, 1)),
    ]

    assert [row.call for row in most_surprising(options)] == ["f(3)", "f(2)", "f(-1)", "f(100)"]
