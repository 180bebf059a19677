"""Requests in the forms of real trackers, from the issue to the files that are written."""

from bot.task import Verdict
from tests.intake.test_proposals import LOOP, PAIRS, TAPE, TRIM


def verdicts(result):
    return {outcome.task.name: outcome.verdict for outcome in result.outcomes}


def test_a_draft_and_its_helper_are_verified_together(project):
    project.write("shop/__init__.py", "")

    result = project.fill({}, request=project.issue("A trim() for any list", TRIM))

    assert verdicts(result) == {"trim_start": Verdict.VERIFIED, "trim_list": Verdict.VERIFIED}
    assert project.pytest().returncode == 0


def test_an_iterator_that_a_script_shows_can_be_imported_as_the_script_does(project):
    project.write("shop/__init__.py", "")
    bodies = {
        "__init__": ["self.items, self.left = iter(value), number"],
        "__len__": ["return self.left"],
        "__next__": ["item = next(self.items)\nself.left -= 1\nreturn item"],
    }

    result = project.fill(bodies, request=project.issue("Add `tape`?", TAPE))

    assert result.verdict is Verdict.VERIFIED
    assert project.run("-c", "from shop import tape; print(*tape('xy', 2))").stdout == "x y\n"
    assert project.pytest().returncode == 0


def test_a_parameter_that_a_loop_shows_is_verified(project):
    project.write("m.py", PAIRS)
    body = f"{LOOP}    print(pair)\n\n['a', 'b']\n['c', 'd']\n```"
    code = "return [[a, b] for a, b in zip(text, text[1:])][::step]"

    result = project.fill({"pairs": [code]}, request=project.issue("Give pairs a step", body))

    assert verdicts(result) == {"pairs": Verdict.VERIFIED}
    assert project.read("m.py") == f"def pairs(text, step=None):\n    {code}\n"
    assert project.pytest().returncode == 0
