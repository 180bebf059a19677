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
    forgetful = 'return {"food": 7}.get(kind, 19)'
    outcome = rewrite(project, "rate", "use a dict here", forgetful, TABLE)
    assert (outcome.verdict, outcome.kept, outcome.warnings) == (Verdict.VERIFIED, True, ())
    assert outcome.task.goal is Goal.REWRITE
    assert (outcome.metrics_before.complexity, outcome.metrics.complexity) == (3, 1)
    head = RATE.format(examples=EXAMPLE).lstrip().partition("    if")[0]
    assert project.read("shop.py") == f"{head}    # since 1983\n    {TABLE}\n".replace("\n", "\r\n")
    assert list(project.snapshot()) == ["shop.py"]
