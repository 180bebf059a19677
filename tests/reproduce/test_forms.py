"""The forms in which people report a bug. Each is run, and no model is asked."""

import textwrap

import pytest

from bot import pipeline
from bot.progress import Silent
from bot.search.mending import Mender
from bot.settings import Settings

LIBRARY = """
    import datetime

    LIMITS = {"kg": 10}


    class StockError(ValueError):
        pass


    def label(count, unit="kg"):
        return f"{count}{unit}"


    def total(prices):
        return sum(prices[1:])


    def largest(prices):
        prices.sort()
        return prices[-1]


    def is_even(number):
        return number % 2 == 1


    def shout(text):
        return text.upper()[1:]


    def due(day):
        return [datetime.date(2024, 1, day), datetime.date(2024, 2, day)][1]


    def dues(day):
        return [datetime.date(2024, month, day) for month in (1, 2)]


    class Tag(str):
        pass


    def tag(text):
        return Tag(f"<{text}>\\n")


    def show(rows):
        for row in rows[1:]:
            print(row)


    def spin(count):
        while count:
            count += 1


    def load(path):
        return open(path).read()


    class Shelf:
        def __init__(self):
            self.items = []

        def add(self, item):
            self.items.append(item)

        def size(self):
            return len(set(self.items))
"""


@pytest.fixture
def reproduce(project, monkeypatch):
    project.write("store/__init__.py", "from store.core import *\n")
    project.write("store/core.py", LIBRARY)
    monkeypatch.setattr(Mender, "mend", lambda *_: None)

    def run(title, body, *comments):
        request = project.issue(title, body, *map(textwrap.dedent, comments))
        return pipeline.run(project.root, request, Settings(), Silent(), open_model=pytest.fail)

    return run


def code(text):
    return f"```python\n{text}\n```\n\n"


SCRIPT = code("import store\nprint(store.total([1, 2, 3]))")
FORMS = {
    "sections": (f"{SCRIPT}### Expected\n\n```\n6\n```\n### Actual\n\n```\n5\n```", "return 6"),
    "bold labels": (f"{SCRIPT}**Expected behavior**\n\n6\n\n**Actual behavior**\n\n5", "return 6"),
    "labelled lines": (f"{SCRIPT}Expected: 6\nActual: 5", "return 6"),
    "labels in a block": (f"{SCRIPT}```\nExpected: 6\nGot: 5\n```", "return 6"),
    "instead of": (f"{SCRIPT}This prints 5 instead of 6.", "return 6"),
    "should, not": (f"{SCRIPT}It should be 6, not 5. I use version 1.2.", "return 6"),
    "value first": (f"{SCRIPT}I get 5, while 6 is expected.", "return 6"),
    "trailing comment": (code("total([1, 2, 3])  # gives 5, should be 6"), "return 6"),
    "comment above": (code("# should be 6\ntotal([1, 2, 3])"), "return 6"),
    "unquoted comment": (code("print(label(3))  # expected: 3 kg"), "return '3 kg'"),
    "unfenced session": (">>> total([1, 2, 3])\n5\n\nI expected 6.", "return 6"),
    "unfenced script": ("import store\nstore.total([1, 2, 3])\n\nI expected 6.", "return 6"),
    "indented": ("Look:\n\n    print(total([1, 2, 3]))\n\nI expected `6`.", "return 6"),
    "IPython": (code("In [1]: total([1, 2, 3])\nOut[1]: 5") + "It should give 6.", "return 6"),
    "python -c": (
        "```sh\n$ pip install store\n$ python3 -c 'import store; print(store.total([1, 2, 3]))'"
        "\n5\n```\nThe right answer is 6.",
        "return 6",
    ),
    "star import": (code("from store import *\nassert total([1, 2, 3]) == 6"), "return 6"),
    "alias": (code("st.total([1, 2, 3])  # should be 6"), "return 6"),
    "pytest": (code("def test_it():\n    assert total([1, 2, 3]) == 6"), "return 6"),
    "parametrised": (
        code(
            "@pytest.mark.parametrize('prices, want', [([], 0), ([1, 2, 3], 6)])\n"
            "def test_it(prices, want):\n    assert total(prices) == want"
        ),
        "return 6",
    ),
    "unittest": (
        code(
            "class T(unittest.TestCase):\n    def setUp(self):\n        self.prices = [1, 2, 3]\n"
            "    def test_it(self):\n        self.assertEqual(total(self.prices), 6)"
        ),
        "return 6",
    ),
    "pytest.raises": (
        code("def test_it():\n    with pytest.raises(StockError):\n        total([-1])"),
        "raise StockError",
    ),
    "main": (
        code("def main():\n    print(total([1, 2, 3]))\n\nif __name__ == '__main__':\n    main()")
        + "I expected 6.",
        "return 6",
    ),
    "working calls": (
        code(">>> total([0, 4])\n4\n>>> total([1, 2, 3])\n5\n>>> total([])\n0")
        + "The second one should be 6.",
        "return 6",
    ),
    "a line for each print": (
        code("print(total([0, 4]))\nprint(total([1, 2, 3]))") + "Expected:\n```\n4\n6\n```",
        "return 6",
    ),
    "older version": (
        f"{SCRIPT}Output with 1.4:\n```\n6\n```\nOutput with 1.10:\n```\n5\n```",
        "return 6",
    ),
    "used to": (f"{SCRIPT}It used to print 6, and now it prints 5.", "return 6"),
    "same as": ("`total([1, 2, 3])` should give the same as `total([0, 1, 2, 3])`.", "return 6"),
    "same as for": (
        code("print(largest([1, 5]))\nprint(largest((1, 5)))")
        + "The tuple should give the same result as for the list.",
        "return 5",
    ),
    "should raise": (
        code("total([-1, 2])") + "This should raise a StockError.",
        "raise StockError",
    ),
    "another error": (
        code("largest([])") + "I get an IndexError, but expected a `ValueError`.",
        "raise ValueError",
    ),
    "traceback": (
        code("largest([])") + "```\nTraceback (most recent call last):\n"
        '  File "x.py", line 1, in <module>\n    largest([])\nIndexError: list index out of range\n'
        "```\nIt should not crash.",
        "not raise an error",
    ),
    "argument": (
        code("prices = [3, 1]\nlargest(prices)\nprint(prices)") + "My list is modified.",
        "return [3, 1]",
    ),
    "truth": (code("is_even(2)  # False, which is wrong"), "return True"),
    "printed": (
        code("show(['a', 'b'])") + "Expected output:\n```\na\nb\n```",
        "return ['a', 'b']",
    ),
    "state": (
        code("shelf = Shelf()\nshelf.add(1)\nshelf.add(1)\nother = 3\nprint(shelf.size())")
        + "I expected 2.",
        "return 2",
    ),
    "doctest's labels": (f"{SCRIPT}```\nExpected:\n    6\nGot:\n    5\n```", "return 6"),
    "labels in comments": (
        code("show(['a', 'b'])\n# Expected:\n# a\n# b\n# Actual:\n# b"),
        "return ['a', 'b']",
    ),
    "a list": ("- `total([0, 1])` is 1\n- `total([1, 2, 3])` gives 5 (should be 6)", "return 6"),
    "should be valid": (code("is_even(2)") + "That should be accepted.", "return True"),
    "should be invalid": (code("is_even(3)") + "That should not pass.", "return False"),
    "as below": (
        f"{code('largest((1, 2))')}It should behave as with:\n{code('largest([2, 1, 0])')}",
        "return 2",
    ),
    "a number with a unit": (f"{SCRIPT}It should be 6 euros.", "return 6"),
    "a text with a unit": (code("label(3)") + "It should be 3 kg.", "return '3 kg'"),
    "a unit and a crash": (code("largest([])") + "It should be 0 euros.", "not raise an error"),
    "an input in a block": (
        "Take this text:\n```\nwide\nload\n```\n" + code("assert label(text, '') == text.upper()"),
        "return text.upper()",
    ),
    "brackets in strings": (
        code("unit = '''(\n['''  # (\nprint(total([\n1, 2,\n3]))") + "I expected 6.",
        "return 6",
    ),
    "endless": (code("spin(1)") + "This hangs.", "finish"),
    "a line in backticks": ("`xs=[1, 2, 3]`\n`total(xs)`\n\n**I hope to get `6`**", "return 6"),
    "lone backticks": ("`\nxs = [1, 2,\n  3]\ntotal(xs)\n`\nIt should be 6.", "return 6"),
    "short prompt": (code("> total([1, 2, 3])\n5") + "It should be 6.", "return 6"),
    "Python 2": (code("print label(3)") + "I expected u'3 kg'.", "return '3 kg'"),
    "unfenced result": ("### Expected\n\ntotal([1, 2, 3])\n6\n\n### Actual\n\n5", "return 6"),
    "arrow below": ("Expected:\n" + code("print(label(3))\n\n--> 3 kg"), "return '3 kg'"),
    "arrow from the input": (f"{code('label(3)')}### Expected\n3 -> '3 kg'", "return '3 kg'"),
    "value below a label": (f"{SCRIPT}I expected:\n\n`6`", "return 6"),
    "bare words": (
        f"{code('shout(word)')}where `word` is 'tea'.\n### Expected\nTEA",
        "return 'TEA'",
    ),
    "remark on an output": (code(">>> total([1, 2, 3])\n5  # should be 6"), "return 6"),
    "assert of the fault": (code("assert total([1, 2, 3]) == 5  # should be 6"), "return 6"),
    "claim of the fault": ("`total([1, 2, 3]) == 5`, but it should be 6.", "return 6"),
    "full stop in quotes": (
        code("label(3)") + 'It says "3kg." We would expect to see "3 kg." Thanks.',
        "return '3 kg'",
    ),
    "a call as the value": (
        code("due(5)") + "It should be date(2024, 1, 5).",
        "return date(2024, 1, 5)",
    ),
    "set-up after the call": (
        f"{code('print(shelf.size())')}It should be 2, with:\n\n"
        + code("shelf = Shelf()\nshelf.add(1)\nshelf.add(1)"),
        "return 2",
    ),
    "a class after its use": (
        code("print(total(Cart.prices))\n\nclass Cart:\n    prices = [1, 2, 3]") + "I expected 6.",
        "return 6",
    ),
    "the same as the first": (
        code(">>> total([0, 1, 2, 3])\n6\n>>> total([1, 2, 3])\n5")
        + "The second call should return the same as the first.",
        "return 6",
    ),
    "an output that is called right": (
        code(">>> dues(5)\n[datetime.date(2024, 1, 5),\n datetime.date(2024, 2, 5)]")
        + "Another machine correctly gives:\n"
        + code(">>> dues(5)\n[datetime.date(2024, 1, 5),\n datetime.date(2024, 3, 5)]"),
        "return '[datetime.date(2024, 1, 5), datetime.date(2024, 3, 5)]'",
    ),
    "another call gives the wish": (
        code(">>> total([1, 2, 3])\n5") + "It should be 6.\n" + code(">>> total([0, 6])\n6"),
        "return 6",
    ),
    "an error of an earlier line": (
        code("x = total([0, -1])\nprint(x + 1)")
        + "### Expected\n`total()` should raise ValueError.",
        "raise ValueError",
    ),
    "no errors": (
        code("is_even(2)") + "I expect that it would not give any errors.",
        "return True",
    ),
    "a table of inputs": (
        code("print(shout('tea'))\nprint(shout('-A'))")
        + "Actual and expected:\n\n| input | 1.2 | correct |\n|---|---|---|\n"
        + '| `"tea"` | `EA` | `TEA` (whole) |\n| `"jam"` | `AM` | `JAM` |',
        "return 'TEA'",
    ),
    "a table of calls": (
        "| Call | **Expected** | Got |\n|-|-|-|\n| `label(3)` | 3 kg | 3kg |\nThanks.",
        "return '3 kg'",
    ),
    "a label that ends in a verb": (f"{SCRIPT}Expected on each run:\n```\n6\n```", "return 6"),
    "the input itself": (code("shout('TEA')  # should stay the same"), "return 'TEA'"),
    "no code": ('`shout` is wrong for "tea". It gives "EA" instead of "TEA".', "return 'TEA'"),
}


@pytest.mark.parametrize(("body", "expected"), FORMS.values(), ids=FORMS)
def test_a_form_gives_a_test_that_fails(project, reproduce, body, expected):
    result = reproduce("Something is off", body)

    found = result.reproduction
    assert (found.reproduced, found.expected, result.question) == (True, expected, None)
    assert found.suspects[0].path == "store/core.py"
    if expected != "finish":
        project.write("test_pasted.py", found.test)
        assert "1 failed" in (output := project.pytest().stdout)
        assert "NameError" not in output


def test_the_result_may_stand_in_the_title_and_is_quoted(reproduce):
    found = reproduce("The sum should be 6", SCRIPT).reproduction
    assert (found.observed, found.expected) == ("returned 5", "return 6")
    assert found.quote == "The sum should be 6"


def test_a_test_has_only_the_statements_that_it_needs(reproduce):
    body = code("import os, store\nos.getcwd()\nunused = 1\nxs = [1, 2]\nx = store.total(xs)")
    found = reproduce("Wrong sum", f"{body}`x` should be 3.").reproduction
    assert found.code == "import store\nxs = [1, 2]\nstore.total(xs)"


@pytest.mark.parametrize(
    "answer", ["It should be 6.", "store.total([1, 2, 3]) == 6", "6", "`total([1, 2, 3]) == 6`"]
)
def test_a_missing_result_is_asked_for_and_a_comment_may_give_it(reproduce, answer):
    body = f"{SCRIPT}I get 5."
    result = reproduce("Wrong sum", body)
    assert (result.reproduction.reproduced, result.reproduction.expected) == (True, None)
    assert result.question.startswith("What should `store.total([1, 2, 3])` give?")

    result = reproduce("Wrong sum", body, answer)

    assert (result.reproduction.expected, result.question) == ("return 6", None)


def test_a_later_comment_corrects_the_reporter(reproduce):
    found = reproduce("Wrong sum", f"{SCRIPT}I expected 7.", "No, it should be 6.").reproduction
    assert found.expected == "return 6"


@pytest.mark.parametrize(
    "body",
    [
        f"{SCRIPT}I get 4, but it should be 5.",
        f"{SCRIPT}With 1.4:\n```\n5\n```\nWith 2.0:\n```\n4\n```",
        code(">>> total([1, 2, 3])\n4\n>>> total([7])\n0") + "I expected 5.",
    ],
)
def test_code_that_gives_the_wish_does_not_reproduce(reproduce, body):
    result = reproduce("Wrong sum", body)
    assert (result.reproduction.reproduced, result.changes, result.question) == (False, (), None)
    assert "already" in result.reproduction.remark


def test_a_result_that_holds_is_not_called_the_wish(reproduce):
    found = reproduce("Sums come out too low", "I noticed:\n\n`total([1, 2, 3]) == 5`").reproduction
    assert (found.reproduced, found.observed) == (False, "returned 5")
    assert "If that is wrong, say what is right." in found.remark


@pytest.mark.parametrize(
    "body",
    [
        code(">>> total([1, 2, 3])\n4"),
        f"{SCRIPT}Currently `total([1, 2, 3]) == 4`.",
        f"{SCRIPT}It should not be 4.",
        f"{SCRIPT}This should work on Python 3.12 with 2 workers.",
        f"{SCRIPT}I didn't expect 4.",
        f"{SCRIPT}The prices before `4` are lost.",
        f"{SCRIPT}It should be self.add(prices, start=first).",
        f"{SCRIPT}It should be:\n```\nall of the prices together\n```",
        f"{SCRIPT}I expected this to work:\n```\n[1, 2, 3]\n```",
        code("label(12345, ' kg net')") + "It has 'kg' but should be 'g'.",
        code("text = shout('-a\\n\\tb')\nprint(text + '')")
        + "Expected:\n```\n-A\n    B\n```\nGot:\n```\nA\n    B\n```",
        code("print(tag('b'))") + "Expected: `<b>`",
        code("print(shout('tea') + '')") + "| colour | expected |\n|-|-|\n| red | TEA |",
        code("shout('TEA')  # should not be the same"),
        code("shout('TEA')\nshout('tea')") + "The results should be the same.",
        '`shout` is wrong for "tea". It gives "AET" instead of "TEA".',
    ],
)
def test_a_complaint_is_never_taken_for_the_wish(reproduce, body):
    found = reproduce("Wrong sum", body).reproduction
    assert found is None or found.expected is None


@pytest.mark.parametrize(
    ("script", "said"),
    [
        ("import absent_package\ntotal(absent_package.data)", "the package `absent_package`"),
        ("total(load('prices.txt'))", "the file `prices.txt`"),
        ("while True:\n    total([1])", "did not finish"),
        (
            "import socket\ntotal(socket.socket().recv(1))",
            "the network",
        ),
        ("total(input())", "waits for input"),
        (
            "def old():\n    raise NameError(\"name 'cart' is not defined\")\ntotal(old())",
            "uses `cart`,",
        ),
        ("def grown():\n    cart += [1]\n    return cart\ntotal(grown())", "uses `cart`,"),
        ("def bare():\n    raise NameError\ntotal(bare())", "uses a name that"),
    ],
)
def test_what_cannot_run_here_gets_one_sentence(reproduce, script, said):
    found = reproduce("Wrong sum", code(script) + "It should be 6.").reproduction
    assert not found.reproduced
    assert said in found.remark


def test_a_call_that_is_said_to_be_right_is_not_blamed_for_one_that_cannot_run(reproduce):
    script = "import absent\ntotal([0, 6])  # expected: 6\ntotal(absent.array([0, 6]))  # got 3"
    found = reproduce("Wrong sum", f"{code(script)}It should be 6.5.").reproduction
    assert not found.reproduced
    assert "the package `absent`" in found.remark


def test_a_result_is_not_taken_for_the_input_that_the_code_lacks(reproduce):
    found = reproduce("Wrong sum", code("total(bought)") + "Expected:\n```\n6\n```").reproduction
    assert found is None or "`bought`, which it does not define" in found.remark


def test_code_with_no_result_beside_it_is_shown_with_a_question(reproduce):
    result = reproduce("The first price gets lost", SCRIPT)
    assert (result.reproduction.reproduced, result.reproduction.observed) == (False, "returned 5")
    assert result.question.startswith("What should `store.total([1, 2, 3])` give?")


@pytest.mark.parametrize(
    "body",
    [
        "print(total([1, 2, 3]))\n5",
        code("> total([1, 2, 3])\n5.0"),
        code("total([1, 2, 3])") + "The output is:\n5",
        code("total([0, 6])\n-> 6\ntotal([1, 2, 3])\n-> 5") + "I was expecting more.",
        f"It fails:\n{code('total([1, 2, 3])  # 5')}This works:\n{code('total([0, 6])  # 6')}",
    ],
)
def test_a_result_that_is_only_shown_is_asked_about(reproduce, body):
    result = reproduce("Wrong sum", body)
    assert (result.reproduction.reproduced, result.reproduction.expected) == (True, None)
    assert result.question.startswith("What should `total([1, 2, 3])` give?")


@pytest.mark.parametrize("lead", ["I expected this to work:", "This should be accepted:"])
def test_an_input_that_should_work_is_not_taken_for_a_result(reproduce, lead):
    result = reproduce("Wrong sum", f"{SCRIPT}{lead}\n```\n[1, 2, 3]\n```")
    assert result.outcomes == ()
    assert result.question


def test_a_module_that_is_called_stands_for_its_function(project, reproduce):
    project.write("slug.py", "def slug(text):\n    return text\n")
    found = reproduce("Wrong case", code("import slug\nslug('A')  # should be 'a'")).reproduction
    assert (found.observed, found.expected) == ("returned 'A'", "return 'a'")


def test_a_constant_is_the_suspect_when_no_function_runs(reproduce):
    found = reproduce("Wrong limit", code("assert store.LIMITS['kg'] == 20")).reproduction
    assert [suspect.name for suspect in found.suspects] == ["LIMITS"]


def test_a_function_whose_name_shares_a_word_with_the_title_comes_first(project, reproduce):
    stages = ("add_tax", "add_postage", "add_tip")
    source = "".join(f"def {name}(cents):\n    return cents + 1\n" for name in stages)
    project.write("bill.py", f"{source}def bill(cents):\n    return {'('.join(stages)}(cents)))\n")
    found = reproduce("Too little postage", code("assert bill(1) == 9")).reproduction
    assert found.suspects[0].name == "add_postage"


def test_a_check_whose_answer_is_minded_should_give_the_other(reproduce):
    found = reproduce("Two counts as odd", code(">>> is_even(2)\nFalse")).reproduction
    assert (found.expected, bool(found.remark)) == ("return True", True)
