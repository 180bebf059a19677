"""Giving a function another form, as a reviewer's remark asks."""

from dataclasses import replace

from bot import intake, pipeline
from bot.progress import Silent
from bot.settings import Settings
from bot.task import Example, Goal, Request, Verdict

RATE = '''
def rate(kind: str) -> int:
    """The rate in percent.{examples}
    """
    # Set by law.
    if kind == "food":
        return 7  # since 1983
    elif kind == "book":
        return 5
    return 19
'''
EXAMPLE = '\n\n    >>> rate("food")\n    7'
TABLE = 'return {"food": 7, "book": 5}.get(kind, 19)'


def asking(project, name, remark, **fields):
    (task,) = intake.functions_named(project.root, ["shop.py"], f"`{name}`")
    return Request((replace(task, goal=Goal.REWRITE, remark=remark, **fields),))


def rewrite(project, name, remark, *bodies, **settings):
    result = project.fill({name: bodies}, request=asking(project, name, remark), **settings)
    (outcome,) = result.outcomes
    assert bool(result.changes) == outcome.kept
    return outcome


def test_a_rewrite_is_kept_with_its_figures_comments_and_docstring(project):
    project.write("shop.py", RATE.format(examples=EXAMPLE).lstrip().replace("\n", "\r\n").encode())
    outcome = rewrite(project, "rate", "use a dict here")
    assert (outcome.verdict, outcome.kept, outcome.warnings) == (Verdict.VERIFIED, True, ())
    assert outcome.task.goal is Goal.REWRITE
    assert (outcome.metrics_before.complexity, outcome.metrics.complexity) == (3, 1)
    head = RATE.format(examples=EXAMPLE).lstrip().partition("    if")[0]
    body = (
        '    # since 1983\n    by_kind = {"food": 7, "book": 5}\n    return by_kind.get(kind, 19)\n'
    )
    assert project.read("shop.py") == (head + body).replace("\n", "\r\n")
    assert list(project.snapshot()) == ["shop.py"]


def test_a_rewrite_that_passes_the_example_and_changes_another_result_is_refused(project):
    project.write("shop.py", RATE.format(examples=EXAMPLE))
    forgetful = 'match kind:\n    case "food":\n        return 7\nreturn 19'
    outcome = rewrite(project, "rate", "use a match statement", forgetful)
    assert (outcome.verdict, outcome.attempt) == (Verdict.UNSOLVED, None)
    assert "changes `rate('book')`" in outcome.reason
    assert outcome.calls <= 3


def test_a_model_that_copies_the_code_is_soon_given_up(project):
    project.write(
        "shop.py", 'def half(n):\n    """\n    >>> half(4)\n    2\n    """\n    return n // 2\n'
    )
    outcome = rewrite(project, "half", "simplify this", "return n // 2", "return (n + 0) // 2")
    assert outcome.verdict is Verdict.UNSOLVED
    assert outcome.reason.endswith("The nearest is the same code.")
    assert outcome.calls <= 3


def test_with_no_check_by_a_person_it_is_suggested_until_an_example_comes(project):
    project.write("shop.py", RATE.format(examples=""))
    cases = {"rate": ['rate("food") == 7']}
    request = asking(project, "rate", "use a dict")
    result = project.fill({}, cases, request=request, push="plausible")
    (outcome,) = result.outcomes
    assert (outcome.verdict, outcome.kept, result.changes) == (Verdict.PLAUSIBLE, False, ())
    assert outcome.attempt.replacement.endswith("    return by_kind.get(kind, 19)")
    assert outcome.metrics.complexity < outcome.metrics_before.complexity

    example = Example('rate("book")', "5", source="comment")
    request = asking(project, "rate", "use a dict", examples=(example,))
    again = pipeline.run(project.root, request, Settings(), Silent(), earlier=result)
    assert again.verdict is Verdict.VERIFIED
    assert outcome.attempt.replacement.encode() in again.changes[0].after


def test_a_projects_test_verifies_a_rule_and_no_model_is_loaded(project):
    project.write(
        "shop.py",
        """
        def label(name, n):
            text = "{}: {}".format(name, n)
            return text
        """,
    )
    test = "from shop import label\n\ndef test_it():\n    assert label('a', 1) == 'a: 1'\n"
    project.write("test_shop.py", f"{test}\ndef test_broken():\n    assert label('', 0) == ''\n")
    outcome = rewrite(project, "label", "use an f-string, it is faster")
    assert (outcome.verdict, outcome.evidence.project_tests) == (Verdict.VERIFIED, 1)
    assert 'text = f"{name}: {n}"\n    return text' in project.read("shop.py")
    assert "Its speed was not measured." in outcome.warnings
    assert project.model.opened == 0


def test_a_line_that_nothing_reaches_keeps_a_rewrite_from_being_written(project):
    project.write(
        "shop.py",
        '''
        import os

        def fee(n: int) -> int:
            """
            >>> fee(1)
            2
            """
            if os.sep == "?":
                return 0
            return n * 2
        ''',
    )
    outcome = rewrite(project, "fee", "simplify", "return n * 2", push="plausible")
    assert (outcome.verdict, outcome.kept) == (Verdict.PLAUSIBLE, False)
    assert "reaches `return 0` in the present code" in outcome.reason


def test_a_wish_that_cannot_be_checked_is_said_and_a_stale_doctest_does_not_bind(project):
    project.write("shop.py", RATE.format(examples=f'{EXAMPLE}\n    >>> rate("book")\n    6'))
    noisy = f"print(kind)\n{TABLE}"
    outcome = rewrite(project, "rate", "more pythonic, please", noisy, TABLE)
    assert (outcome.kept, outcome.evidence.examples) == (True, 1)
    assert "print" not in project.read("shop.py")
    assert any("could not be checked" in warning for warning in outcome.warnings)


def test_a_remark_that_asks_for_another_result_is_no_rewrite(project):
    project.write("shop.py", RATE.format(examples=""))
    example = Example('rate("book")', "6", source="comment")
    result = project.fill({}, request=asking(project, "rate", "simplify", examples=(example,)))
    assert "asks for another: the code returned 5" in result.outcomes[0].reason
    assert (result.changes, project.model.opened) == ((), 0)
