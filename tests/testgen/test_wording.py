"""Which inputs a request's words and examples name, and which they rule out."""

import pytest

from bot.task import Example, Goal, Task
from bot.testgen.arguments import arguments_of
from bot.testgen.neighbours import neighbours
from bot.testgen.surprise import Option, Sign, most_surprising
from bot.testgen.traits import traits_of, variety_of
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
        ("Keep it in sorted order.", "f([1, 2])", "f([2, 1])", False),
        ("A month, from 1 to 12.", "f(6)", "f(13)", False),
        ("A month, from 1 to 12.", "f(6)", "f(12)", True),
        ("A month, from 1 to 12, and a year.", "f(6, 2020)", "f(6, 3)", True),
        ("With 1 <= n <= 50 and 0 <= k <= 9.", "f(20, 3)", "f(51, 3)", False),
        ("With 1 <= n <= 50 and 0 <= k <= 9.", "f(2, 3)", "f(40, 3)", True),
        ("With 1 <= n <= 10^4.", "f(3)", "f(500)", True),
        ("A month from 1 to 12, or raise ValueError.", "f(6)", "f(13)", True),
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


def test_a_value_in_the_words_meets_two_examples():
    found = wording("Free from 50.", "f(80, True)", "f(20, False)", "f(600, False)").cases()

    assert [case.call for case in found] == ["f(50, True)", "f(50, False)"]


@pytest.mark.parametrize(
    ("call", "trait"),
    [
        ("f([3, -1])", "mixed signs"),
        ("f([1, 9, 2])", "largest inside"),
        ("f([1, 2], 2)", "member"),
        ("f(121)", "repeated digit"),
        ("f('a-b')", "inner punctuation"),
        ("f('AB1')", "no lower"),
    ],
)
def test_an_input_has_a_trait_that_plain_ones_lack(call, trait):
    def names(text):
        return {name for _, name in traits_of(arguments_of(Example(text)))}

    assert trait in names(call) - names("f([1, 2], 12, 'Ab c!')")


def option(call, *signs, doubts=(), variety=1):
    return Option(Example(call), frozenset(signs), frozenset(doubts), variety)


def ranked(*options):
    return [row.call for row in most_surprising(options)]


def test_each_row_adds_something_to_those_before_it():
    found = ranked(
        option("f(100)", (Sign.BRANCH, 1)),
        option("f(-1)", (Sign.BRANCH, 2), doubts=["negative"]),
        option("f(2)", (Sign.BRANCH, 1)),
        option("f(3)", (Sign.RIVAL, 1)),
    )

    assert found == ["f(3)", "f(2)", "f(-1)", "f(100)"]


def test_a_fault_that_few_calls_catch_counts_for_more():
    common, rare = (Sign.CATCH, 1), (Sign.CATCH, 2)

    assert (
        ranked(option("f(1)", common), option("f(2)", common), option("f(30)", rare))[0] == "f(30)"
    )


def test_varied_items_go_before_a_shorter_call():
    calls = ["f([1, 1])", "f([1, 4, 2])"]
    sizes = [variety_of(arguments_of(Example(call))) for call in calls]

    found = ranked(
        *(option(c, (Sign.NEW, c), variety=n) for c, n in zip(calls, sizes, strict=True))
    )

    assert (sizes, found) == ([1, 3], calls[::-1])
