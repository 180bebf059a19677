"""A bug report from its text to a commit, or to a failing test and three places."""

import json

import pytest

from bot import intake, pipeline
from bot.progress import Silent
from bot.report.json import result_document
from bot.report.markdown import summary
from bot.settings import Settings
from bot.task import Verdict
from tests.scripted import ScriptedModel

SPLIT = "def split(total, people):\n    return total // people\n"
CRASH = ("It crashes", "```python\nsplit(10, 0)\n```\nIt should not crash.")
FEE = "def fee(age):\n    return 10 if age < 18 else 25\n"
WRONG_FEE = ("Wrong fee", "`fee(70)` should return 13.")


@pytest.mark.parametrize(
    ("case", "site"),
    [
        ("helper", "to_minutes"),
        ("inherited", "Percent._serialize"),
        ("mixed", "shorten"),
        ("scaffold", "first_and_last"),
        ("template", "clock"),
        ("wrongerror", "Conv.inverse"),
    ],
)
def test_a_rule_fixes_it_and_the_test_fails_without_the_fix(project, case, site):
    result = project.fill({}, request=project.report(case))

    (outcome,) = result.outcomes
    assert (outcome.task.name, outcome.verdict, outcome.warnings) == (site, Verdict.VERIFIED, ())
    assert site in [suspect.name for suspect in result.reproduction.suspects]
    assert project.model.opened == 0
    assert project.passes_check(case)
    assert project.pytest().returncode == 0
    (fix,) = (change for change in result.changes if change.path == outcome.task.path)
    project.write(fix.path, fix.before)
    assert "1 failed" in project.pytest(outcome.test_path).stdout


def test_the_model_sees_the_values_and_only_the_needed_part_of_its_rewrite_is_kept(project):
    body = 'ending = _ENDINGS.get(rank % 10, "th")\nif rank % 100 in (11, 12, 13):\n'
    body += '    ending = "th"\nreturn f"{rank}{ending}"\nprint("done")'
    named = 'if rank in (11, 12, 13, 111):\n    return f"{rank}th"\nreturn f"{rank}" + "st"'

    result = project.fill({"place": [named, body]}, request=project.report("prose"))

    assert result.verdict is Verdict.VERIFIED
    assert "print" not in result.outcomes[0].attempt.code
    assert project.passes_check("prose")
    assert "rank = 11" in project.model.prompts[0]


def test_the_end_of_a_crash_is_shown_and_not_written(project):
    project.write("bill.py", SPLIT)
    bodies = {"split": ["if not people:\n    return total\nreturn total // people"]}

    result = project.fill(bodies, request=project.issue(*CRASH))

    assert (result.verdict, result.changes) == (Verdict.PLAUSIBLE, ())
    shown = summary(result)
    assert "+    if not people:" in shown
    assert "/stubwright split(10, 0) == 10" in shown


def test_a_test_that_only_must_not_crash_gives_way_to_one_with_a_result(project):
    project.write("bill.py", SPLIT)
    bodies = {"split": ["if not people:\n    return total\nreturn total // people"]}
    (first,) = project.fill(bodies, request=project.issue(*CRASH), push="plausible").outcomes
    assert "1 passed" in project.pytest().stdout

    result = project.fill({}, request=project.issue(*CRASH, "split(10, 0) == 0"))

    assert (result.verdict, result.outcomes[0].test_path) == (Verdict.VERIFIED, first.test_path)
    assert "1 passed" in project.pytest().stdout


@pytest.mark.parametrize(
    ("source", "report", "body"),
    [
        (FEE, WRONG_FEE, "if age == 70:\n    return 13\nreturn 10 if age < 18 else 25"),
        (SPLIT, CRASH, "try:\n    return total // people\nexcept ZeroDivisionError:\n    pass"),
    ],
)
def test_a_fix_that_singles_out_or_swallows_is_turned_away(project, source, report, body):
    project.write("m.py", source)

    result = project.fill({"fee": [body], "split": [body]}, request=project.issue(*report))

    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert project.model.prompts


def test_two_fixes_that_answer_differently_leave_a_question(project):
    project.write("m.py", "def whole(size):\n    return size\n")
    request = project.issue("Fractions", "`whole(7.2)` should return 7.")

    (outcome,) = project.fill({}, request=request).outcomes

    assert (outcome.verdict, outcome.kept) == (Verdict.PLAUSIBLE, False)
    assert list(map(str, outcome.replies)) == ["whole(7.7) == 7", "whole(7.7) == 8"]


def test_without_a_fix_there_is_a_failing_test_and_places_to_look(project):
    project.write("m.py", FEE)
    heard = []
    model = ScriptedModel()

    result = pipeline.run(
        project.root,
        project.issue(*WRONG_FEE),
        Settings(),
        Silent(),
        open_model=model.open,
        on_reproduced=lambda found: heard.append((found, model.opened)),
    )

    assert heard == [(result.reproduction, 0)]
    assert (result.verdict, result.changes) == (Verdict.UNSOLVED, ())
    shown = summary(result, files="https://example.test/blob/abc")
    assert "reproduced on this commit" in shown
    assert "assert fee(70) == 13" in shown
    assert "(https://example.test/blob/abc/m.py#L2)" in shown
    assert len(shown) < 700
    found = json.loads(json.dumps(result_document(result)))["reproduction"]
    assert (found["observed"], found["expected"]) == ("returned 25", "return 13")
    assert found["suspects"] == [{"name": "fee", "path": "m.py", "line": 2}]


def test_a_constant_that_the_failing_line_reads_is_a_suspect_and_is_fixed(project):
    project.write(
        "m.py", "_UNITS = {'m': 60, 'h': 360}\n\ndef seconds(unit):\n    return _UNITS[unit]\n"
    )

    result = project.fill({}, request=project.issue("Hours", "`seconds('h')` should be 3600."))

    assert [outcome.task.name for outcome in result.outcomes] == ["_UNITS"]
    assert "'h': 3600" in project.read("m.py")


SAVING = """
    def over(n):
        return n > 10

    def note(path):
        with open(path, "w") as file:
            file.write("x")
        return 10
"""


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("import os\nover(int(os.environ.get('N', 10)))", "uses `os`"),
        ("over(eval('10'))", "uses `eval`"),
        ("over(over.__globals__.get('n', 10))", "uses `__globals__`"),
        ("over(note('/dev/null'))", "writes a file"),
    ],
)
def test_a_test_that_reaches_outside_is_shown_and_not_committed(project, script, why):
    project.write("m.py", SAVING)
    request = project.issue("Off by one", f"```python\n{script}\n```\nIt should return True.")

    result = project.fill({}, request=request)

    assert [change.path for change in result.changes] == ["m.py"]
    assert why in result.outcomes[0].warnings[0]
    assert "def test_report" in summary(result)


def test_reading_runs_nothing_and_shell_lines_are_never_run(project, tmp_path):
    project.write("m.py", FEE)
    mark = tmp_path / "mark"
    body = f"```\n$ touch {mark}\npip install fees\n>>> open({str(mark)!r}, 'w')\n>>> fee(70)\n```"

    request = intake.from_issue(project.root, "Wrong fee", body)

    assert request.report.code == f"open({str(mark)!r}, 'w')\nfee(70)"
    assert not project.fill({}, request=request).reproduction.reproduced
    assert not mark.exists()


@pytest.mark.parametrize(
    "script", ["open({!r}, 'w')\nsplit(1, 0)", "split(len([open({!r}, 'w')]), 1) == 5"]
)
def test_without_the_sandbox_a_reporters_code_is_not_run(project, tmp_path, script):
    project.write("m.py", SPLIT)
    mark = tmp_path / "mark"
    request = project.issue("Crash", f"```python\n{script.format(str(mark))}\n```")

    result = pipeline.run(project.root, request, Settings(), Silent(), sandboxed=False)

    assert (result.reproduction, mark.exists()) == (None, False)
    assert "--no-sandbox" in result.question


def test_without_the_sandbox_only_inputs_that_someone_wrote_are_tried(project, tmp_path):
    log = tmp_path / "log"
    noting = f"    with open({str(log)!r}, 'a') as file:\n        print(n, file=file)\n"
    project.write("m.py", f"def over(n):\n{noting}    return n > 10\n")
    request = project.issue("Off by one", "`over(10)` should return True.")

    result = pipeline.run(
        project.root,
        request,
        Settings(),
        Silent(),
        open_model=ScriptedModel().open,
        sandboxed=False,
    )

    assert result.verdict is Verdict.VERIFIED
    assert set(log.read_text().split()) == {"10"}
