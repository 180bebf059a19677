"""What earns each verdict, and what is committed with it."""

import ast
import textwrap

import pytest

from bot.report.markdown import summary
from bot.task import Origin, Verdict

pytestmark = pytest.mark.rows

CLAMP = '''
    def clamp(value: int, low: int, high: int) -> int:
        """Return the value, moved into the range.

        >>> clamp(5, 0, 10)
        5
        >>> clamp(15, 0, 10)
        10
        """
        raise NotImplementedError
'''
BRANCHING = "if value < low:\n    return low\nif value > high:\n    return high\nreturn value"
TRIPLE = '''
    def triple(n: int) -> int:
        """Return three times n."""
        raise NotImplementedError
'''
THREE_WAYS = ["return n * 3", "return n + n + n", "return 3 * n"]
PREDICTIONS = ["triple(3) == 9", "triple(4) == 12", "triple(-5) == -15"]


def test_examples_verify_and_each_test_names_its_origin(project):
    project.write("numbers_.py", CLAMP)
    before = project.read("numbers_.py")
    cases = ["clamp(7, 0, 10) == 7", "clamp(7, 0, 10) == 7", "clamp(99, 0, 10) == 99"]
    result = project.fill({"clamp": ["return value", BRANCHING]}, {"clamp": cases})

    (outcome,) = result.outcomes
    assert (outcome.verdict, outcome.evidence.examples) == (Verdict.VERIFIED, 2)
    assert [test.origin for test in outcome.tests] == [*[Origin.PERSON] * 2, Origin.PREDICTED]
    assert [item.case for item in outcome.evidence.contradicted] == ["clamp(99, 0, 10) == 99"]
    assert "clamp(99, 0, 10) == 99" not in summary(result)
    assert "99" not in project.read(outcome.test_path)
    assert outcome.warnings == ("No test reaches `return low`.",)
    assert outcome.question is None
    rows = [(*ast.literal_eval(row.call[5:]), int(row.expected)) for row in outcome.behaviour]
    assert any(value < low == given for value, low, _, given in rows)
    assert all(f"\n{row}\n" in summary(result) for row in outcome.behaviour)
    assert (outcome.coverage.lines, outcome.coverage.missed_lines) == (5, (10,))
    assert "3 passed" in project.pytest().stdout
    assert not any("return value" in p for p in project.model.prompts if "Write tests" in p)

    filled = project.snapshot()
    assert project.fill({}).changes == ()
    assert project.snapshot() == filled

    project.write("numbers_.py", before)
    assert "3 failed" in project.pytest().stdout


def test_three_that_agree_and_confirm_predictions_are_plausible(project):
    project.write("maths.py", TRIPLE)
    (outcome,) = project.fill(
        {"triple": THREE_WAYS}, {"triple": PREDICTIONS}, push="plausible"
    ).outcomes
    assert (outcome.verdict, outcome.kept) == (Verdict.PLAUSIBLE, True)
    assert (outcome.evidence.agreeing, outcome.evidence.confirmed) == (3, 3)
    assert outcome.question == "Are these results of `triple` right?"


def test_plausible_code_is_held_back_by_default(project):
    project.write("maths.py", TRIPLE)
    result = project.fill({"triple": THREE_WAYS}, {"triple": PREDICTIONS})
    assert (result.verdict, result.changes) == (Verdict.PLAUSIBLE, ())
    assert "n * 3" in result.outcomes[0].attempt.code
    assert "`/stubwright confirm` commits the code" in summary(result)
    assert len(result.outcomes[0].behaviour) == 5


def test_without_a_literal_result_the_setting_is_named(project):
    stub = textwrap.dedent(TRIPLE).replace("int", "Fraction")
    project.write("maths.py", "from fractions import Fraction\n" + stub)
    cases = [f"triple(Fraction(1, {n})) == Fraction(3, {n})" for n in (2, 4, 5)]
    result = project.fill({"triple": THREE_WAYS}, {"triple": cases})
    assert (result.verdict, result.changes) == (Verdict.PLAUSIBLE, ())
    assert "`push: plausible` commits such code" in summary(result)


def test_a_branch_that_only_a_prediction_reaches_is_pointed_out(project):
    project.write("numbers_.py", CLAMP)
    result = project.fill({"clamp": [BRANCHING]}, {"clamp": ["clamp(-1, 0, 10) == 0"]})
    assert "People's checks miss a branch" in result.outcomes[0].warnings[0]


def test_backticks_in_a_string_are_code(project):
    project.write("m.py", 'def f(s):\n    """f("a") -> "a```" """\n    raise NotImplementedError\n')
    assert project.fill({"f": ['return s + "```"']}).verdict is Verdict.VERIFIED


def test_renamed_copies_are_not_three_opinions(project):
    project.write("maths.py", TRIPLE)
    bodies = ["return n * 3", "a = n * 3\nreturn a", "b = n * 3  # thrice\nreturn b"]
    result = project.fill({"triple": bodies}, {"triple": PREDICTIONS})
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert result.outcomes[0].evidence.agreeing == 2


def test_agreement_against_the_predictions_is_unsolved(project):
    project.write("maths.py", TRIPLE)
    bodies = ["return n * 2", "return n + n", "return 2 * n"]
    assert project.fill({"triple": bodies}, {"triple": PREDICTIONS}).verdict is Verdict.UNSOLVED


UNSIGNED = ["return abs(n) * 3", "return 3 * abs(n)", "return abs(n * 3)", "return abs(3 * n)"]
SIGNED = ["triple(1) == 3", "triple(2) == 6", "triple(3) == 9", "triple(-1) == -3"]


def test_agreement_is_unsolved_while_other_code_confirms_more(project):
    project.write("maths.py", TRIPLE)
    result = project.fill({"triple": ["return n * 3", *UNSIGNED]}, {"triple": SIGNED})
    (outcome,) = result.outcomes
    assert (outcome.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert outcome.reason.endswith("confirm 3 of 4 predictions, but another confirms 4.")
    assert outcome.question == "What should `triple(-1)` give?"


def test_the_authors_example_beats_code_and_tests_that_agree(project):
    project.write("m.py", 'def f(n):\n    """f(2) -> 4"""\n    raise NotImplementedError\n')
    before = project.snapshot()
    bodies = ["return n + 3", "return 3 + n", "return n + 1 + 2"]
    result = project.fill({"f": bodies}, {"f": ["f(2) == 5", "f(3) == 6", "f(4) == 7"]})
    (outcome,) = result.outcomes
    assert outcome.verdict is Verdict.UNSOLVED
    assert [(m.case, m.got) for m in outcome.evidence.failures] == [("f(2) == 4", "returned 5")]
    assert "f(2) == 4" in outcome.question
    assert project.snapshot() == before
    assert any("But it returned 5" in prompt for prompt in project.model.prompts)


def test_tests_that_cannot_fail_are_not_kept(project):
    project.write("numbers_.py", CLAMP)
    cases = [
        "callable(clamp)",
        "clamp(1, 0, 2) == clamp(1, 0, 2)",
        "clamp(1, 0, 3)\n",
        "isinstance(clamp(1, 0, 4), object)",
        "(clamp(1, 0, 5) is None) == False",
        "clamp(open('x'), 0, 1) == 1",
    ]
    body = "return max(low, min(value, high))"
    (outcome,) = project.fill({"clamp": [body]}, {"clamp": cases}).outcomes
    assert [test.origin for test in outcome.tests] == [Origin.PERSON] * 2


def test_singling_out_one_example_is_pointed_out(project):
    project.write("numbers_.py", CLAMP)
    body = "if value == 15:\n    return high\nreturn value"
    (outcome,) = project.fill({"clamp": [body]}).outcomes
    assert "singles out the input of `clamp(15, 0, 10) == 10`" in outcome.warnings[0]


def test_an_unreadable_example_withholds_verified(project):
    project.write("numbers_.py", CLAMP.replace("        10\n", "        the upper bound\n"))
    (outcome,) = project.fill({"clamp": [BRANCHING]}).outcomes
    assert outcome.verdict is Verdict.UNSOLVED
    assert any("could not be read" in warning for warning in outcome.warnings)


def test_survivors_that_disagree_lead_to_a_question(project):
    project.write("numbers_.py", CLAMP)
    bodies = ["return value", "return min(value, high)", "return max(low, min(value, high))"]
    result = project.fill({"clamp": bodies}, {"clamp": ["clamp(-3, 0, 10) == 0"]})
    (outcome,) = result.outcomes
    assert outcome.question == "What should `clamp(-3, 0, 10)` give?"
    assert "/stubwright clamp(-3, 0, 10) == -3" in summary(result)
    assert "/stubwright clamp(-3, 0, 10) == 0" in summary(result)


def test_a_disputed_branch_is_asked_about(project):
    project.write("numbers_.py", CLAMP)
    body = "if low > high:\n    raise ValueError(low)\nreturn min(value, high)"
    result = project.fill({"clamp": [body]}, {"clamp": ["clamp(1, 9, 0) == 1"]})
    (outcome,) = result.outcomes
    assert [test.origin for test in outcome.tests] == [Origin.PERSON] * 2
    assert "/stubwright clamp(1, 9, 0) raises ValueError" in summary(result)
    assert outcome.question == "What should `clamp(1, 9, 0)` give?"
    assert "/stubwright clamp(1, 9, 0) == 1" in summary(result)


def test_examples_that_no_code_could_pass_cost_no_token(project):
    project.write(
        "m.py",
        '''
        def f(n):
            """
            >>> f(1)
            2
            >>> f(1)
            3
            """
            raise NotImplementedError

        def g(n):
            """
            >>> g(1, 2)
            3
            """
            raise NotImplementedError
        ''',
    )
    first, second = project.fill({}).outcomes
    assert "contradict each other" in first.reason
    assert "does not fit the signature" in second.reason
    assert project.model.opened == 0


def test_a_missed_branch_matches_coverage_py(project):
    project.write("numbers_.py", CLAMP)
    body = (
        "if str(low) == str(high) * 9:\n    return low  # pragma: no cover\nreturn min(value, high)"
    )
    (outcome,) = project.fill({"clamp": [body]}).outcomes
    assert (outcome.coverage.lines, outcome.coverage.missed_lines) == (3, (10,))
    assert (outcome.coverage.branches, outcome.coverage.missed_branches) == (2, ((9, 10),))
    assert "No test reaches `return low`." in outcome.warnings


def test_coverage_that_crashed_is_not_measured(project):
    project.write("numbers_.py", CLAMP)
    project.write("conftest.py", "import coverage\ncoverage.Coverage.json_report = None\n")
    result = project.fill({"clamp": [BRANCHING]})
    assert (result.verdict, result.outcomes[0].coverage) == (Verdict.VERIFIED, None)
    assert "| not measured |" in summary(result)


def test_an_elided_doctest_tells_right_code_from_wrong_and_is_committed(project):
    project.write(
        "counting.py",
        '''
        def upto(n):
            """Return the numbers below n.

            >>> upto(20)  # doctest: +ELLIPSIS
            [0, 1, ..., 19]
            """
            raise NotImplementedError
        ''',
    )
    (outcome,) = project.fill({"upto": ["return [0, 1]", "return list(range(n))"]}).outcomes
    assert (outcome.verdict, outcome.evidence.examples) == (Verdict.VERIFIED, 1)
    assert "list(range(n))" in project.read("counting.py")
    assert project.pytest().returncode == 0
