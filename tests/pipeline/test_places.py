"""One request that touches several places, or a constant."""

import pytest

from bot.task import Verdict

TOTAL = "from shop.tax import tax\n\n\ndef total(net):\n    return net - tax(net)\n"
TAX = "def tax(net):\n    return net // 4\n"
REPORT = (
    "The total is wrong",
    "`total(100)` returns 75, but it should return 120. It subtracts, and `tax` is too high.",
)
RIGHT = {"total": ["return net + tax(net)"], "tax": ["return net // 5"]}


@pytest.fixture
def shop(project):
    for path, text in {"__init__.py": "", "till.py": TOTAL, "tax.py": TAX}.items():
        project.write(f"shop/{path}", text)
    return project


def test_a_fix_in_two_files_is_judged_as_one(shop):
    result = shop.fill(RIGHT, request=shop.issue(*REPORT))

    assert [outcome.verdict for outcome in result.outcomes] == [Verdict.VERIFIED] * 2
    assert shop.read("shop/tax.py") == TAX.replace("4", "5")
    assert shop.read("shop/till.py") == TOTAL.replace("-", "+")
    assert "1 passed" in shop.pytest().stdout


def test_with_one_wrong_part_nothing_is_written(shop):
    result = shop.fill(RIGHT | {"tax": ["return net // 3"]}, request=shop.issue(*REPORT))

    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())


def test_two_fixes_with_their_own_examples_land_together_or_not_at_all(shop):
    body = "`tax(100)` should return 20.\n\n`total(100)` should return 120."
    request = shop.issue("Wrong sums", body)

    assert shop.fill(RIGHT | {"total": ["return net"]}, request=request).changes == ()
    assert shop.fill(RIGHT, request=request).verdict is Verdict.VERIFIED
    assert "2 passed" in shop.pytest().stdout


def test_a_named_place_that_need_not_change_is_left_alone(shop):
    shop.write("shop/tax.py", TAX.replace("4", "5"))

    result = shop.fill(RIGHT | {"tax": ["return net // 2"]}, request=shop.worded(*REPORT))

    assert [(o.task.name, o.verdict) for o in result.outcomes] == [("total", Verdict.VERIFIED)]
    assert [(s.name, s.reason) for s in result.skipped] == [("tax", "it did not need to change")]
    assert (result.stopped, shop.read("shop/tax.py")) == (None, TAX.replace("4", "5"))


def test_an_inherited_method_is_found_through_its_base_class(project):
    bodies = {"_serialize": ["return round(value * 100)"]}

    assert project.fill(bodies, request=project.report("inherited")).verdict is Verdict.VERIFIED
    assert project.passes_check("inherited")


UNITS = """
    UNITS = {
        "m": 60,  # a minute
        "h": 360,
    }


    class Span:
        PATTERN = "[0-9]"


    def seconds(count, unit):
        return count * UNITS[unit]
"""


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        ("`seconds(2, 'h')` should return 7200. See `UNITS`.", '"h": 360,', '"h": 3600,'),
        ("assert Span.PATTERN[-1] == '+'", 'PATTERN = "[0-9]"', 'PATTERN = "[0-9]+"'),
    ],
)
def test_a_constant_is_fixed_in_place(project, body, old, new):
    project.write("m.py", UNITS)
    before = project.read("m.py")

    result = project.fill({}, request=project.issue("A wrong value", body), lines={old: new})

    assert result.verdict is Verdict.VERIFIED
    assert project.read("m.py") == before.replace(old, new)
    assert "1 passed" in project.pytest().stdout


def test_a_constants_place_takes_no_other_statement(project):
    project.write("m.py", UNITS)
    lines = {'PATTERN = "[0-9]"': 'PATTERN = "[0-9]+"; OTHER = 1'}
    request = project.issue("A wrong value", "assert Span.PATTERN[-1] == '+'")

    assert project.fill({}, request=request, lines=lines).changes == ()


def test_a_helper_that_singles_out_the_reporters_input_is_pointed_out(shop):
    bodies = RIGHT | {"tax": ["return 20 if net == 100 else net // 4"]}

    result = shop.fill(bodies, request=shop.issue(*REPORT))

    assert any("singles out" in warning for o in result.outcomes for warning in o.warnings)
