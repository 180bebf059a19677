"""A new parameter: rules change the signature, and calls without it keep their results."""

from bot.task import Verdict

HALVE = "def halve(n):\n    if n < 0:\n        return 0\n    return n // 2\n"
EXACT = ("Add an optional `exact=False` to halve", "`halve(5, exact=True)` should return `2.5`.")


def test_a_literal_becomes_the_parameter_by_rule(project):
    result = project.fill({}, request=project.report("param"))

    assert result.verdict is Verdict.VERIFIED
    assert project.passes_check("param")
    assert 'def mask(text, keep=4, fill="*"):' in project.read("redact/digits.py")
    assert '`fill` defaults to `"*"`.' in project.read("redact/digits.py")
    assert project.pytest().returncode == 0


def test_a_body_that_changes_an_old_call_is_turned_away(project):
    project.write("m.py", HALVE)
    careless = "return n / 2 if exact else n // 2"

    result = project.fill({"halve": [careless]}, request=project.issue(*EXACT))

    (outcome,) = result.outcomes
    assert (outcome.verdict, result.changes) == (Verdict.UNSOLVED, ())
    assert ("halve(-5) == 0", "returned -3") in [(m.case, m.got) for m in outcome.evidence.failures]

    careful = f"if n < 0:\n    return 0\n{careless}"
    result = project.fill({"halve": [careless, careful]}, request=project.issue(*EXACT))

    assert (result.verdict, result.outcomes[0].warnings[1:]) == (Verdict.VERIFIED, ())
    assert project.read("m.py").startswith("def halve(n, exact=False):\n    if n < 0:")


def test_a_constructors_parameter_and_the_method_that_uses_it_are_one_change(project):
    init, total = "self.net = net", "return self.net"
    methods = (
        f"    def __init__(self, net):\n        {init}\n\n    def total(self):\n        {total}\n"
    )
    project.write("m.py", f"class Bill:\n{methods}")
    body = "Give `Bill` an optional `tip=0`.\n\n`Bill(10, tip=2).total()` should return 12."

    result = project.fill(
        {"__init__": [f"{init}\nself.tip = tip"], "total": [f"{total} + self.tip"]},
        request=project.issue("Tips", body),
    )

    assert [outcome.verdict for outcome in result.outcomes] == [Verdict.VERIFIED] * 2
    assert "def __init__(self, net, tip=0):" in project.read("m.py")
    assert project.pytest().returncode == 0


def test_a_draft_with_a_parameter_that_no_check_uses_is_only_plausible(project):
    project.write("m.py", "def part(n):\n    return n // 2\n")
    project.write("m.pyi", "def part(n: int) -> int: ...\n")
    project.write("test_m.py", "from m import part\n\ndef test_it():\n    assert part(4) == 2\n")
    draft = "```python\ndef part(n, ways=2):\n    return n // ways\n```"

    result = project.fill({}, request=project.issue("Add a ways argument to part", draft))

    (outcome,) = result.outcomes
    assert (outcome.verdict, result.changes) == (Verdict.PLAUSIBLE, ())
    assert "+def part(n, ways=2):" in outcome.attempt.diff
    assert "that passes `ways`" in outcome.question
    assert any("`m.pyi`" in warning for warning in outcome.warnings)
