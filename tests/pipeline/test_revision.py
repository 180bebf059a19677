"""Changing a function that already has a body."""

import difflib
from dataclasses import replace

import pytest

from bot import intake
from bot.report.markdown import summary
from bot.task import Example, Goal, Request, Verdict

STEPS = "".join(f"    total += {n} * 0  # step {n}\n" for n in range(15))
END = "    if age > 65:\n        total -= 5\n    return total\n"
FEE = f"def fee(age):\n    total = 10\n{STEPS}{END}"
REPORT = ("Wrong fee at 60", "`fee(60)` returns 10, but it should return 5.")


def changed_lines(result, path):
    (change,) = (change for change in result.changes if change.path == path)
    lines = difflib.ndiff(change.before.decode().splitlines(), change.after.decode().splitlines())
    return [line for line in lines if line[0] in "+-"]


def test_a_bug_in_a_long_function_is_one_changed_line(project):
    project.write("fees.py", FEE)
    lines = {"if age > 65:": "if age > 59:"}
    result = project.fill({}, request=project.worded(*REPORT), lines=lines)
    (outcome,) = result.outcomes
    assert outcome.verdict is Verdict.VERIFIED
    assert changed_lines(result, "fees.py") == ["-     if age > 65:", "+     if age > 59:"]
    changed = {m.case: m.got for m in outcome.evidence.changed}
    assert changed["fee(64)"] == "returned 10 before; returned 5 now"
    assert "fee(66)" not in changed
    assert project.pytest().returncode == 0
    project.write("fees.py", FEE)
    assert "1 failed" in project.pytest().stdout


def test_a_boundary_is_moved_by_rule(project):
    project.write("fees.py", FEE)
    result = project.fill({}, request=project.worded("Fee", "`fee(65)` should return 5."))
    assert changed_lines(result, "fees.py") == ["-     if age > 65:", "+     if age >= 65:"]
    assert result.outcomes[0].evidence.changed == ()


def test_the_fix_that_disturbs_least_wins(project):
    project.write("m.py", "def mean(xs):\n    return sum(xs) / len(xs)\n")
    bodies = ["return sum(set(xs)) / max(len(xs), 1)", "return sum(xs) / len(xs) if xs else 0"]
    request = project.worded("Crash", "`mean([])` should return 0.")
    project.fill({"mean": bodies}, {"mean": ["mean([2, 4]) == 3"]}, request=request)
    assert project.read("m.py") == f"def mean(xs):\n    {bodies[1]}\n"


def test_a_special_case_for_the_reported_input_is_no_fix(project):
    project.write("fees.py", FEE)
    lines = {"return total": "return 5 if age == 60 else total"}
    result = project.fill({}, request=project.worded("Wrong fee", REPORT[1]), lines=lines)
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert any("age == 60" in c.body for c in result.outcomes[0].proposal.candidates)


def test_a_report_that_does_not_reproduce_changes_nothing(project):
    project.write("fees.py", FEE.replace("65", "59"))
    result = project.fill({}, request=project.worded(*REPORT))
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert "fails no example" in result.outcomes[0].reason
    assert project.model.prompts == []


def test_a_fix_must_keep_the_projects_tests_passing(project):
    project.write("fees.py", FEE)
    project.write(
        "test_fees.py", "from fees import fee\n\ndef test_adult():\n    assert fee(30) == 10\n"
    )
    lines = {"if age > 65:": "if age > 0:"}
    result = project.fill({}, request=project.worded(*REPORT), lines=lines)
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())


def test_a_comment_replaces_a_prediction_and_keeps_what_people_wrote(project):
    project.write(
        "m.py", 'def top(xs):\n    """top([1, 5]) -> 5"""\n    raise NotImplementedError\n'
    )
    (task,) = intake.scan(project.root).tasks
    cases = ["top([]) == 0", "top([-3]) == 0", "top([7, 2]) == 7"]
    (first,) = project.fill({"top": ["return max([0, *xs])"]}, {"top": cases}).outcomes
    theirs = "def test_by_a_person():\n    assert top([9]) == 9  # seen in use\n"
    project.write(first.test_path, f"{project.read(first.test_path)}\n\n{theirs}")

    said = Example("top([])", "-1", source="comment")
    task = replace(task, goal=Goal.FIX, examples=(*task.examples, said), lines=first.lines)
    (second,) = project.fill(
        {"top": ["return max(xs, default=-1)"]}, request=Request((task,))
    ).outcomes
    assert (second.verdict, second.test_path) == (Verdict.VERIFIED, first.test_path)
    assert list(map(str, second.tests)) == ["top([1, 5]) == 5", "top([]) == -1", "top([7, 2]) == 7"]
    assert list(map(str, second.evidence.dropped)) == ["top([]) == 0", "top([-3]) == 0"]
    assert theirs in project.read(first.test_path)
    assert "4 passed" in project.pytest().stdout


def long_fee(lines):
    steps = [f"    total += {n} * 0  # step {n}\n" for n in range(1000, 1000 + lines - 5)]
    rule = "    if age > 65:\n        total -= 5\n"
    middle = len(steps) // 3
    return "".join(
        [
            "def fee(age):\n    total = 10\n",
            *steps[:middle],
            rule,
            *steps[middle:],
            "    return total\n",
        ]
    )


def test_a_line_in_a_function_of_100_costs_as_much_as_one_in_20(project):
    sizes = []
    for length in (20, 100, 200):
        project.write(f"fees{length}.py", long_fee(length).replace("fee(", f"fee{length}("))
        request = project.worded("Wrong fee for this age", f"`fee{length}(60)` should return 5.")
        result = project.fill({}, request=request, lines={"if age > 65:": "if age > 59:"})
        assert result.verdict is Verdict.VERIFIED
        assert changed_lines(result, f"fees{length}.py") == [
            "-     if age > 65:",
            "+     if age > 59:",
        ]
        sizes.append(sum(map(len, project.model.prompts)))
    assert max(sizes) < sizes[0] * 1.3


def test_a_few_lines_are_inserted_where_the_model_goes_on_from_those_above(project):
    project.write("fees.py", long_fee(100))
    above = long_fee(100).partition("\n    if age")[0].rpartition("\n")[2].strip()
    going_on = "if 50 <= age <= 65:\n        total //= 2\n    if age > 65:\n        total -= 5\n"
    request = project.worded("Wrong fee for this age", "`fee(60)` should return 5.")

    result = project.fill({}, request=request, lines={f"{above} …": going_on})

    assert changed_lines(result, "fees.py") == [
        "+     if 50 <= age <= 65:",
        "+         total //= 2",
    ]


def test_an_unsolved_fix_is_shown_as_a_diff_or_not_at_all(project):
    project.write("fees.py", long_fee(30))
    request = project.worded("Wrong fee for this age", "`fee(60)` should return 5.")

    shown = summary(project.fill({}, request=request, lines={"if age > 65:": "if age > 62:"}))

    assert "```diff\n@@" in shown
    assert "step 1024" not in shown
    project.write("fees.py", "def fee(age):\n    return age * 2\n")
    request = project.worded("Wrong fee", "`fee(60)` should return 5.")
    (outcome,) = project.fill({"fee": ["return age * 2"]}, request=request).outcomes
    assert outcome.attempt is None


GUARDED = """
    def share(total, people):
        if people < 0:
            raise ValueError(people)
        # Nobody pays for nobody.
        if not people:
            return 0

        return total // people  # in cents
"""
SHARE = ("Wrong share", "`share(7, 2)` should return 3.5.")


def test_a_body_that_only_points_to_the_existing_code_is_rejected(project):
    project.write("m.py", GUARDED)
    bodies = {"share": ["# ... existing code ...\nreturn total / people"]}

    assert project.fill(bodies, request=project.worded(*SHARE)).changes == ()


@pytest.mark.parametrize(
    "retyped",
    [
        "if people < 0:\n    raise ValueError(people)\nif not people:\n    return 0\n# Divide\n",
        "",
    ],
)
def test_a_retyped_body_gets_back_its_guards_and_comments(project, retyped):
    project.write("m.py", GUARDED)
    before = project.read("m.py")

    project.fill({"share": [f"{retyped}return total / people"]}, request=project.worded(*SHARE))

    assert project.read("m.py") == before.replace("//", "/")


def test_a_very_long_docstring_is_shortened_for_the_prompt(project):
    story = "".join(f"    Rule {n} has nothing to do with it.\n\n" for n in range(400))
    project.write("m.py", f'def fee(age):\n    """The fee.\n\n{story}    """\n    return age * 2\n')
    request = project.worded("Wrong fee", "`fee(60)` should return 180.")

    (outcome,) = project.fill({"fee": ["return age * 3"]}, request=request).outcomes

    assert outcome.verdict is Verdict.VERIFIED
    assert max(map(len, project.model.prompts)) < 3000
    assert story in project.read("m.py")
