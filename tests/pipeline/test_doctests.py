"""The doctests of a function that is being fixed."""

import textwrap

import pytest

from bot.task import Verdict

MODULE = '''\
class Span:
    def __init__(self, low, high):
        self.ends = [low, high]

    def __getitem__(self, index):
        return self.ends[index]

    def __delitem__(self, index):
        del self.ends[index]

    def __repr__(self):
        return f"from {{self[0]}} to {{self[1]}}"


def span(low, size):
    """Make a span.

{doc}
    """
    return Span(low, low + size) if size > 1 else None
'''
RIGHT = "return Span(low, low + size) if size > 0 else None"
WRONG = "return Span(low, low + 1)"


def fix(project, doc, body):
    project.write("shapes/__init__.py", "from shapes.spans import span\n")
    project.write("shapes/spans.py", MODULE.format(doc=textwrap.indent(doc, "    ")))
    request = project.issue("span fails on 1", "`span(3, 1).ends` should be `[3, 4]`.")
    (outcome,) = project.fill({"span": [body]}, request=request).outcomes
    return outcome


@pytest.mark.parametrize(
    "doc",
    [
        ">>> v = shapes.span(1, 2)\n>>> (v[0], v[1])\n(1, 3)",
        ">>> span(1, 2)\nfrom 1 to 3",
        ">>> span(1, 20)\nfrom ... 21",
        ">>> for size in (0, 2):\n...     span(1, size)\nfrom 1 to 3",
        ">>> span(1, 2).ends\n[1, 3]\n>>> sum(_)\n4",
        ">>> v = span(1, 2)\n>>> del v[2]\nTraceback (most recent call last):\nIndexError: x",
        ">>> v = span(1, 2)\n\nNever `max(v, other)`, or `v == 1`.\n\n>>> v[1]\n3",
        ">>> seen = []\n>>> note = seen.append\n>>> note(span(1, 2)[1])\n>>> seen\n[3]",
    ],
)
def test_a_valid_doctest_counts_as_evidence(project, doc):
    outcome = fix(project, doc, RIGHT)
    assert outcome.verdict is Verdict.VERIFIED
    assert outcome.evidence.examples > 1
    assert project.pytest().returncode == 0


def test_a_fix_that_breaks_a_doctest_is_not_taken(project):
    fix(project, ">>> span(1, 2)\nfrom 1 to 3", WRONG)
    assert WRONG not in project.read("shapes/spans.py")


def test_output_that_is_only_prose_does_not_rule_out_a_right_fix(project):
    outcome = fix(project, ">>> span(1, 2)\na span of two", RIGHT)
    assert outcome.evidence.failures == ()
    assert outcome.kept
