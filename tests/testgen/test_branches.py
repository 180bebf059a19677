import pytest

from bot.task import Candidate, Example
from bot.testgen.branches import takes_every_branch

FORK = "if x > 0:\n    return 1\nreturn 0"
LOOP = "for i in range(x):\n    x += i\nreturn x"


@pytest.mark.parametrize(
    ("body", "inputs", "expected"),
    [
        ("return x", [1], True),
        ("return x", [], False),
        (FORK, [1, 0], True),
        (FORK, [1, 2], False),
        (FORK, [1, None], False),
        ("y = x\nif y:\n    return 1\nelse:\n    return 0", [1], False),
        (LOOP, [2], True),
        (LOOP, [0], False),
        ("if x > 0: return 1\nreturn 0", [1, 0], False),
        ("if any(n for n in [x]):\n    return 1\nreturn 0", [1], False),
        ("try:\n    return 1 / x\nexcept ZeroDivisionError:\n    return 0", [1], False),
    ],
)
def test_only_lines_that_ran_show_that_no_branch_is_left(runner_for, body, inputs, expected):
    runner, candidate = runner_for("def f(x):\n    ...\n", "f"), Candidate(body)
    traced = runner.answers(candidate, [Example(f"f({x})") for x in inputs], trace=True)

    assert takes_every_branch(runner, candidate, traced) == expected
