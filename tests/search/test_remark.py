"""What a reviewer's words ask for, and the edits that rules make to meet them."""

import textwrap

import pytest

from bot.agents.conversation import Brief, Conversation
from bot.agents.refactorings import refactored
from bot.agents.rewriter import Order, rewrite, spans
from bot.budget import Budget
from bot.change.rewriting import renamed, with_all_comments
from bot.context.relevance import Context
from bot.progress import Silent
from bot.search.remark import Remark
from bot.task import Goal, Task
from bot.transcript import Transcript
from tests.scripted import ScriptedModel

OLD = """\
res = []
for i in range(len(items)):
    if items[i] > limit:
        res.append("%d" % items[i])
    else:
        continue
return res"""
SHORT = 'return [f"{item}" for item in items if item > limit]'
IN, OUT = "does not bring in ", "does not take out "


def remark(text):
    return Remark(Task("big", "a.py", Goal.REWRITE, "def big(items, limit):", remark=text), OLD)


@pytest.mark.parametrize(
    ("text", "lacks"),
    [
        ("use a dict here", [IN + "a dict"]),
        ("Why not a dictionary?", [IN + "a dict"]),
        ("simplify this with a list comprehension", [IN + "a list comprehension"]),
        ("f-string, please", [IN + "an f-string"]),
        ("Could this loop be a comprehension?", [IN + "a comprehension"]),
        ("replace the for loop with `filter()`", [IN + "`filter`", OUT + "a `for` loop"]),
        ("use enumerate instead of range(len(items))", [IN + "`enumerate`", OUT + "`range`"]),
        ("use `itertools.compress` for the loop", [IN + "`compress`"]),
        ("use any", [IN + "`any`"]),
        ("use a set and a generator", [IN + "a set", IN + "a generator"]),
        ("use a with statement", [IN + "a `with` statement"]),
        ("don\N{RIGHT SINGLE QUOTATION MARK}t use a loop", [OUT + "a loop"]),
        ("the else is unnecessary", [OUT + "an `else`"]),
        ("inline `res`", [OUT + "`res`"]),
        ("simplify this loop", ["is no simpler"]),
        ("simplify `big`", ["is no simpler"]),
        ("try to simplify the loop", ["is no simpler"]),
        ("`res` is hard to follow, simplify", ["is no simpler"]),
        ("too verbose, e.g. the loop", ["is no shorter"]),
        ("too much nesting", ["is nested no less"]),
        ("rename `res` to `found`", ["does not rename `res` to `found`"]),
        ("res should be called found.", ["does not rename `res` to `found`"]),
        ("rename res to something clearer", ["changes no name"]),
        ("`i` needs a better name", ["changes no name"]),
        ("change res to a set", [IN + "a set"]),
        ("change res to set", [IN + "a set"]),
        ("make it more pythonic", []),
        ("I do not like this loop", [OUT + "a loop"]),
        ("this needs to be easier to read", []),
    ],
)
def test_a_remark_is_read_as_demands_that_the_old_code_does_not_meet(text, lacks):
    demands = remark(text).demands
    assert [demand.lack for demand in demands] == lacks
    assert not any(demand.is_met(OLD) for demand in demands)


@pytest.mark.parametrize(
    "text", ["simplify", "shorter", "flatten", "no loops", "use a comprehension", "be pythonic"]
)
def test_a_body_that_does_what_was_asked_lacks_nothing(text):
    assert remark(text).lack(SHORT) is None
    assert remark(text).lack(f"# {text}\n{OLD}") == "is the same code"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("rename limit to floor", "callers may rely on the name `limit`"),
        ("rename big to large", "callers may rely on the name `big`"),
        ("add type hints", "not its signature"),
        ("avoid recursion", "does not use recursion"),
    ],
)
def test_what_no_rewrite_could_do_is_named(text, words):
    assert words in remark(text).obstacle


def test_a_rename_leaves_attributes_keywords_and_strings():
    body = 'n = "é n" + a.n\nreturn f(n=n, s=f"{n}")  # n'
    assert renamed(body, {"n": "size"}) == 'size = "é n" + a.n\nreturn f(n=size, s=f"{size}")  # n'


def test_lost_comments_go_with_the_code_that_took_their_place():
    old = "# Why.\na = 1  # one\nif a:\n    # Deep.\n    return g(a)  # noqa: X1\nreturn 0"
    new = "a = 1\nreturn g(a) if a else 0"
    kept = "# Why.\na = 1  # one\n# Deep.\nreturn g(a) if a else 0  # noqa: X1"
    assert with_all_comments(old, new) == kept
    assert with_all_comments(old, kept) == kept


def test_a_comment_never_lands_in_a_string():
    new = with_all_comments('return "a\\nb"  # noqa', 'return """a\nb"""')
    assert new == '# noqa\nreturn """a\nb"""'


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "if x == 1:\n    return 'a', 1\nif x in (1, 2):\n    return 'b'\nreturn None",
            "by_x = {1: ('a', 1), 2: 'b'}\nreturn by_x.get(x, None)",
        ),
        (
            "if x == 1: y = 5\nelif x == 2: y = 6\nelse: raise KeyError(x)\nreturn y",
            "by_x = {1: 5, 2: 6}\nif x in by_x:\n    y = by_x[x]\nelse:\n    raise KeyError(x)\n"
            "return y",
        ),
        (
            "if x == 1:\n    return 5\nelif x == 2:\n    return 6\nelse:\n    return 7",
            "by_x = {1: 5, 2: 6}\nreturn by_x.get(x, 7)",
        ),
        (
            "if x == 1:\n    return 5\nelif x == 2:\n    return 6\nelif x > 3:\n    return 7\n"
            "return 8",
            "by_x = {1: 5, 2: 6}\nif x in by_x:\n    return by_x[x]\nif x > 3:\n    return 7\n"
            "return 8",
        ),
        (
            "if x is not None:\n    if x:\n        return 1\nreturn 0",
            "if x is None:\n    return 0\nif x:\n    return 1\nreturn 0",
        ),
        (
            "for a in x:\n    if a < 3:\n        f(a)\n        g(a)",
            "for a in x:\n    if not (a < 3):\n        continue\n    f(a)\n    g(a)",
        ),
        (
            "for i in range(len(x)):\n    x[i] = x[i] * 2",
            "for i, item in enumerate(x):\n    x[i] = item * 2",
        ),
    ],
)
def test_rules_make_tables_guards_and_enumerations(old, new):
    assert list(refactored(old)) == [new]


def test_of_a_long_body_only_the_part_that_is_meant_is_rewritten():
    steps = "limit += 1\n" * 50
    body = f"{steps}if limit:\n{textwrap.indent(steps + OLD, '    ')}\nreturn []"
    task = Task("big", "a.py", Goal.FIX, "def big(items, limit):")
    brief, model = Brief(task, Context("", ""), previous=body), ScriptedModel({"big": [SHORT]})
    talk = Conversation(model, brief, Budget(60), 0, Transcript(None), Silent())
    (span,) = spans(body, brief.limits, remark("use a comprehension").is_about)
    (candidate,) = rewrite(talk, Order("use a comprehension", span), 1)
    assert candidate.body == body.replace(textwrap.indent(OLD, "    "), f"    {SHORT}")
