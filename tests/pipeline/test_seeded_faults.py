"""The mutation check: which faults are seeded, and what the report says about them."""

import pytest

from bot.report.json import result_document
from bot.report.markdown import summary
from bot.task import Origin
from bot.testgen import seeded_faults
from bot.testgen.mutants import MAX_MUTANTS, mutants

ADULT = '''
    def is_adult(age: int) -> bool:
        """Whether the age is at least 18.

        >>> is_adult(40)
        True
        """
        raise NotImplementedError
'''


@pytest.mark.parametrize(
    ("body", "faulty"),
    [
        ("return a < 2", ["return a <= 2", "return a < 3"]),
        (
            "return not a or True",
            ["return not a and True", "return a or True", "return not a or False"],
        ),
        ("return max(text.strip())", ["return min(text.strip())", "return max(text)"]),
        ("seen.add(a)\nreturn seen", ["pass\nreturn seen"]),
        ("if a:\n    raise E(a + 1)", ["if not a:\n    raise E(a + 1)", "if a:\n    pass"]),
        ("b: Literal[1] = await a\nreturn b", []),
    ],
)
def test_each_mutant_has_one_fault(body, faulty):
    assert mutants(body) == faulty


def test_the_faults_of_a_long_body_are_spread_over_it():
    lines = [f"a = {number * 10}" for number in range(50)]

    found = mutants("\n".join(lines))

    changed = [min(set(text.split("\n")) - set(lines)) for text in found]
    assert changed == [f"a = {number * 10 + 1}" for number in range(0, 50, 50 // MAX_MUTANTS)]


def test_a_case_is_added_that_catches_what_the_example_misses(project):
    project.write("m.py", ADULT)

    cases = [f"is_adult({age}) == True" for age in (*range(50, 56), 18)]

    result = project.fill({"is_adult": ["return age >= 18"]}, {"is_adult": cases})

    (outcome,) = result.outcomes
    assert [(str(test), test.origin) for test in outcome.tests[7:]] == [
        ("is_adult(18) == True", Origin.PREDICTED)
    ]
    assert "they catch 2 of 2 seeded faults" in summary(result)
    evidence = result_document(result)["tasks"][0]["evidence"]
    assert (evidence["caught_faults"], evidence["seeded_faults"]) == (2, 2)
    filled = project.read("m.py")
    for fault in ("age > 18", "age >= 19"):
        project.write("m.py", filled.replace("age >= 18", fault))
        assert "1 failed, 7 passed" in project.pytest().stdout


def test_a_result_that_the_designer_disputes_is_not_pinned(project):
    project.write("m.py", ADULT)

    result = project.fill(
        {"is_adult": ["return age >= 18"]}, {"is_adult": ["is_adult(18) == False"]}
    )

    assert len(result.outcomes[0].tests) == 1
    assert "they catch 0 of 2 seeded faults" in summary(result)


def test_a_prediction_gets_the_credit_where_the_example_is_not_committed(project):
    project.write("m.py", ADULT)
    project.write("pytest.ini", "[pytest]\naddopts = --doctest-modules\n")

    result = project.fill(
        {"is_adult": ["return not age < 18"]}, {"is_adult": ["is_adult(50) == True"]}
    )

    (outcome,) = result.outcomes
    assert list(map(str, outcome.tests)) == ["is_adult(50) == True"]
    assert outcome.evidence.caught_faults == 1


def test_faults_are_seeded_once_although_a_spare_case_catches_one(project, monkeypatch):
    project.write("m.py", ADULT)
    seeded = []
    monkeypatch.setattr(seeded_faults, "mutants", lambda body: seeded.append(body) or mutants(body))
    cases = [f"is_adult({age}) == True" for age in (*range(50, 56), 18)]

    result = project.fill(
        {"is_adult": ["return age >= 18"]}, {"is_adult": [*cases, "is_adult(18.5) == True"]}
    )

    (outcome,) = result.outcomes
    assert "is_adult(18.5) == True" not in map(str, outcome.tests)
    assert (outcome.evidence.caught_faults, seeded) == (2, ["return age >= 18"])


def test_a_fault_that_never_ends_is_caught(project):
    project.write("m.py", ADULT)
    body = "years = []\nwhile age:\n    age -= len('x')\n    years = [age]\nreturn bool(years)"

    evidence = project.fill({"is_adult": [body]}).outcomes[0].evidence

    assert (evidence.caught_faults, evidence.seeded_faults) == (1, 1)


def test_code_too_slow_to_tell_from_a_loop_gets_no_figure(project):
    project.write("m.py", ADULT)

    result = project.fill({"is_adult": ["if age == 40:\n    time.sleep(0.6)\nreturn age >= 18"]})

    assert result.outcomes[0].kept
    assert "seeded fault" not in summary(result)
