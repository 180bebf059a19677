"""How an issue is read when it asks for a class or a parameter, or names several places."""

import subprocess
import sys

import pytest

from bot.intake.sharing import MAX_SITES


def heads(request):
    assert request.question is None
    return [task.definition.partition('\n    """')[0] for task in request.tasks]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            "Add a class `Queue` with a method `put(item)`.\n\n"
            "```python\nq = Queue()\nq.put(1)\nassert len(q) == 1\nassert 1 in q\n```",
            [
                "def __init__(self):",
                "def put(self, item):",
                "def __len__(self):",
                "def __contains__(self, item):",
            ],
        ),
        (
            "We need a `Ring(size: int)` class with a property `full`. `Ring(0).full` is True",
            ["def __init__(self, size: int):", "@property\ndef full(self):"],
        ),
        (
            "Add a class `Greeter`: `Greeter().greet('Al')` -> `'Hi Al'`",
            ["def greet(self, text: str):"],
        ),
        (
            "Add a class `Money`. `Money.parse('3').cents` -> 300",
            ["def __init__(self):", "@classmethod\ndef parse(cls, text: str):"],
        ),
        (
            "Add a class `Bag`, a subclass of `Cart`. `Bag().is_empty()` -> True",
            ["def is_empty(self):"],
        ),
        ("Add a class `Gift(Cart)`. `Gift().total()` -> 0", ["def total(self):"]),
    ],
)
def test_a_classs_methods_come_from_its_examples(shop, body, expected):
    request = shop.issue("A new class", body)
    assert heads(request) == expected
    assert len({task.change for task in request.tasks} - {""}) == 1


def test_a_base_classs_hook_is_the_method_to_write(repo):
    base = "class Rule:\n    def run(self, x):\n        return self.test(x)\n\n"
    repo.write({"rules.py": base + "    def test(self, x):\n        raise NotImplementedError\n"})
    request = repo.issue("Add a class Even(Rule)", "`Even().run(2)` -> True")
    assert [task.key for task in request.tasks] == ["rules.py::Even.test"]


@pytest.mark.parametrize(
    ("title", "body", "name"),
    [
        ("Write a function Split", "assert Split([1, 2]) == [2]", "Split"),
        (
            "discount crashes on my class",
            "```python\nclass Price:\n    def __sub__(self, n):\n        return 1\n```\n"
            "`discount(200, 10)` should return 180",
            "discount",
        ),
    ],
)
def test_not_every_capital_or_pasted_class_is_a_request_for_one(shop, title, body, name):
    assert [task.name for task in shop.issue(title, body).tasks] == [name]


@pytest.mark.parametrize(
    ("body", "added"),
    [
        ("Add an optional `sep='-'`. `slugify('a b', sep='_')` -> `'a_b'`", "sep='-'"),
        ("It defaults to a dash. `slugify('a b', sep='_')` -> `'a_b'`", "sep=None"),
        ("`sep` defaults to `'-'`. `slugify('a b', sep='_')` -> `'a_b'`", "sep='-'"),
        ("With `upper=True`, shout. `slugify('a', upper=True)` -> `'A'`", "upper=False"),
        ("Make it `slugify(title, limit=80)`. `slugify('abc', 2)` -> `'ab'`", "limit=80"),
        ("Add a `limit` parameter. `slugify('abc', 2)` -> `'ab'`", "limit=None"),
        (
            "`slugify('a b', sep='_')` raises TypeError now. "
            "`slugify('a b', sep='_')` should be `'a_b'`",
            "sep=None",
        ),
    ],
)
def test_a_new_parameter_and_its_default(shop, body, added):
    assert heads(shop.issue("Extend slugify", body)) == [f"def slugify(title, {added}):"]


@pytest.mark.parametrize(
    ("remark", "names"),
    [
        ("The fault is in `inner`.", ["inner", "outer"]),
        ("RATE is too low.", ["RATE", "outer"]),
        ("`inner` is fine.", ["outer"]),
        ("Do not touch `inner`.", ["outer"]),
        ("`other` has the same fault.", ["outer"]),
    ],
)
def test_a_place_counts_if_it_is_blamed_and_can_be_reached(repo, remark, names):
    code = "RATE = 2\ndef inner(n):\n    return n * RATE\ndef outer(n):\n    return inner(n)\n"
    repo.write({"m.py": code + "def other(n):\n    return n\n"})
    request = repo.issue("outer is wrong", f"`outer(1)` should return 3. {remark}")
    assert sorted(task.name for task in request.tasks) == names


@pytest.mark.parametrize("namesake", ["rank = {1: 'st'}.get\n", "def rank(n):\n    return 'st'\n"])
def test_calling_a_method_does_not_blame_what_shares_its_name(repo, namesake):
    repo.write(
        {"m.py": namesake + "class Namer:\n    def rank(self, n):\n        return rank(n)\n"}
    )
    request = repo.issue("Wrong suffix", "`Namer().rank(2)` should return `'nd'`")
    assert [task.name for task in request.tasks] == ["Namer.rank"]


def test_a_change_that_is_too_wide_is_refused_with_the_limit(repo):
    names = [f"m{number}" for number in range(MAX_SITES + 1)]
    uses = "".join(f"    >>> Big().{name}()\n    1\n" for name in names)
    methods = "".join(
        f"    def {name}(self):\n        raise NotImplementedError\n" for name in names
    )
    code = f'class Big:\n    """Big.\n\n{uses}    """\n{methods}'

    asked = repo.issue("Add a class Big", f"```python\n{code}```")
    scanned = repo.scan(code)

    assert (asked.tasks, scanned.tasks) == ((), ())
    assert f"at most {MAX_SITES} functions" in asked.question
    assert f"at most {MAX_SITES} functions" in scanned.skipped[0].reason


@pytest.mark.parametrize("fenced", [True, False])
def test_a_drafts_inner_function_is_no_request(repo, fenced):
    draft = "def twice(f):\n    def inner(x):\n        return f(f(x))\n    return inner\n"
    body = f"```python\n{draft}```" if fenced else f"Like so:\n\n{draft}"
    assert [task.name for task in repo.issue("Add a decorator", body).tasks] == ["twice"]


@pytest.mark.parametrize("more", ["", " Case is ignored. Anything else gives `None`."])
def test_a_docstring_that_starts_with_a_quote_is_clean_and_whole(repo, more):
    body = f'"true" and "yes" give `True` here.{more}\n\n`to_bool("yes")` -> True'
    (task,) = repo.issue("Add to_bool(text)", body).tasks
    assert '""" "true" and "yes" give `True` here.' in task.definition
    assert more.strip() in task.definition
    check = [sys.executable, "-m", "ruff", "format", "--isolated", "--check", "-"]
    assert subprocess.run(check, input=f"{task.definition}\n", text=True).returncode == 0


@pytest.mark.parametrize(("call", "setup"), [("f('A')", ""), ("f('A', mode)", 'mode="lower"')])
def test_an_assignment_in_a_sentence_is_code_only_if_an_example_needs_it(repo, call, setup):
    doc = f"With `mode=\"lower\"` it is small.\n\n    >>> {call}\n    'a'\n    "
    (task,) = repo.scan(
        f'def f(s, how=None):\n    """{doc}"""\n    raise NotImplementedError'
    ).tasks
    assert [example.setup for example in task.examples] == [setup]


@pytest.mark.parametrize(("other", "expected"), [("passes", "False"), ("and this", "True")])
def test_an_assert_that_fails_is_a_refusal_only_beside_one_that_passes(repo, other, expected):
    repo.write({"m.py": "def is_rising(items):\n    return items == sorted(items)\n"})
    lines = (
        f"assert is_rising([1, 1], firm=True)  # fails\nassert is_rising([1], firm=True)  # {other}"
    )
    (task,) = repo.issue("add firm parameter to is_rising()", f"```\n{lines}\n```").tasks
    assert [example.expected for example in task.examples] == [expected, "True"]


@pytest.mark.parametrize(
    "set_up",
    [
        "def words():\n    yield from 'a b'.split()\n\ntext = next(words())",
        "class Loud(str):\n    def __hash__(self):\n        return len(self)\n\ntext = Loud('a')",
        "make = str\ntext = make('a')\nassert make(1) == '1'",
    ],
)
def test_the_reporters_own_code_is_no_request(shop, set_up):
    body = f"It may use `__len__`.\n\n```python\n{set_up}\nassert shout(text) == 'A'\n```"
    assert [task.name for task in shop.issue("Add `shout`", body).tasks] == ["shout"]


def test_a_class_that_only_uses_the_wanted_one_is_not_added(shop):
    body = "I would like to have this:\n\n```\nclass Form(Cart):\n    size = AtMost(3)\n```"
    assert "How is `AtMost` used?" in shop.issue("Add AtMost validator", body).question


@pytest.mark.parametrize(
    ("other", "names"), [("pass", ["__init__", "size"]), ("return len(self)", [])]
)
def test_an_empty_method_that_the_doctest_uses_is_a_stub_only_in_a_sketch(repo, other, names):
    methods = f"    def __init__(self):\n        pass\n    def size(self):\n        {other}\n"
    request = repo.scan(f'class Box:\n    """\n    >>> Box().size()\n    0\n    """\n{methods}')
    assert [task.short_name for task in request.tasks] == names
