"""Code that passes on the Python at hand, and would fail on the oldest that is declared."""

import sys

import pytest

from bot.judge.oldest import too_new

STUB = "import itertools as it\n\n\ndef f(a, b):\n    {}\n"
ON_312 = pytest.mark.skipif(sys.version_info < (3, 12), reason="our own Python cannot parse it")


@pytest.mark.parametrize(
    ("body", "since", "what"),
    [
        ("return it.batched(a, b)", 12, "`itertools.batched`"),
        ("return it.pairwise(a)  # novermin", 10, "`itertools.pairwise`"),
        ("from datetime import UTC", 11, "`datetime.UTC`"),
        ("import tomllib", 11, "`tomllib`"),
        ("return zip(a, b, strict=True)", 10, "`zip(strict)`"),
        ("return a.strip().removeprefix(b)", 9, "`.removeprefix()`"),
        ("return a.bit_count()", 10, "`.bit_count()`"),
        ("return isinstance(a, int | str)", 10, "`|` between types"),
        ("match a:\n        case 1: pass", 10, "`match` statement"),
        ("return a[*b]", 11, "star expression in index"),
        pytest.param('return f"{a["b"]}"', 12, "f-strings (PEP 701)", marks=ON_312),
    ],
)
def test_what_came_with_a_version_is_too_new_for_the_one_before(body, since, what):
    before, after = STUB.format("pass"), STUB.format(body)

    assert too_new(before, after, (3, since - 1)) == (
        f"uses {what}, which Python 3.{since - 1} lacks"
    )
    assert too_new(before, after, (3, since)) is None


@pytest.mark.parametrize(
    "body",
    ["return a | b", "return a.is_integer()", "c: list[int] = []", "return batched(a, b)"],
)
def test_what_only_looks_new_passes(body):
    assert too_new(STUB.format("pass"), STUB.format(body), (3, 8)) is None


def test_what_the_module_already_uses_is_not_held_against_a_body():
    guarded = "try:\n    from itertools import batched\nexcept ImportError:\n    batched = None\n"
    before, after = (guarded + STUB.format(body) for body in ("pass", "return batched(a, b)"))

    assert too_new(before, after, (3, 10)) is None


@pytest.mark.parametrize(
    "newer",
    [
        "from datetime import UTC\nreturn [a[i : i + 2] for i in range(0, len(a), 2) if UTC]",
        "import itertools\nreturn [a[:2], a[2:]] if a else list(itertools.batched(a, 2))",
    ],
    ids=["UTC", "batched"],
)
def test_a_body_that_is_too_new_is_turned_away_and_the_search_goes_on(project, newer):
    project.write("pyproject.toml", '[project]\nname = "a"\nrequires-python = ">=3.10"\n')
    stub = (
        'def twos(a):\n    """twos([1, 2, 3]) -> [[1, 2], [3]]"""\n    raise NotImplementedError\n'
    )
    project.write("a.py", stub)
    older = "return [a[i : i + 2] for i in range(0, len(a), 2)]"

    result = project.fill({"twos": [newer, older]})

    (outcome,) = result.outcomes
    assert (outcome.verdict, outcome.attempt.body) == ("verified", older)
    assert "Python 3.10, the oldest that the project declares, was not run." in result.notices[0]
