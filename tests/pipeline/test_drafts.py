"""Code that a person pasted is one task, and the first candidate."""

import pytest

from bot.report.markdown import summary
from bot.task import Verdict


def pasted(body, rest=""):
    return (
        "Add double",
        f"Add this to `m.py`:\n\n```python\ndef double(n):\n    {body}\n```\n{rest}",
    )


@pytest.mark.rows
def test_a_decorator_without_an_example_is_plausible_as_it_was_pasted(project):
    request = project.report("newcode")

    result = project.fill({}, request=request)

    assert [(o.task.name, o.verdict) for o in result.outcomes] == [("counted", Verdict.PLAUSIBLE)]
    assert result.changes == ()
    assert "`/stubwright confirm`" in summary(result)
    assert "your draft" in summary(result)
    project.fill({}, request=request, push="plausible")
    assert project.passes_check("newcode")


def test_a_draft_that_passes_is_committed_with_its_comment_and_its_import(project):
    request = project.issue(*pasted("return math.floor(n * 2)  # down", "`double(2)` -> 4"))

    assert project.fill({}, request=request).verdict is Verdict.VERIFIED
    assert project.model.prompts == []
    assert project.read("m.py").startswith("import math\n")
    assert "return math.floor(n * 2)  # down" in project.read("m.py")


def test_a_draft_that_fails_is_written_again(project):
    request = project.issue(*pasted("return n + 2", "`double(3)` -> 6"))

    assert project.fill({"double": ["return n * 2"]}, request=request).verdict is Verdict.VERIFIED
    assert "n * 2" in project.read("m.py")


def test_a_draft_that_trips_or_is_called_faulty_is_not_plausible(project):
    cases = {"double": ["double(1) == 2"]}
    for issue in (pasted("return n.twice()"), pasted("return n + 2", "It gives wrong results.")):
        assert project.fill({}, cases, request=project.issue(*issue)).verdict is Verdict.UNSOLVED


def test_a_draft_that_could_start_a_process_gets_a_warning(project):
    body = "return n * 2 if n else subprocess.run(['true'])"

    result = project.fill({}, request=project.issue(*pasted(body, "`double(2)` -> 4")))

    assert any("uses `subprocess`" in warning for warning in result.outcomes[0].warnings)
