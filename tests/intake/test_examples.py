import ast
import doctest
import fnmatch
import random

import pytest

from bot.intake import examples_in
from bot.task import Example


def read(text, name="f"):
    examples, unreadable = examples_in(text, name)
    return list(map(str, examples)), list(unreadable)


@pytest.mark.parametrize(
    "text",
    [
        ">>> f(1)\n2",
        ">>> f(1)  # 2",
        "In [1]: f(1)\nOut[1]: 2",
        "assert f(1) == 2, 'why'",
        "assert 2 == f(1)",
        "self.assertEqual(f(1), 2)",
        "def test_f():\n    assert f(1) == 2",
        "@pytest.mark.parametrize('a,b', [(1, 2)])\ndef test_f(a, b):\n    assert f(a) == b",
        "f(1) -> 2",
        "- `f(1)` => `2`",
        "f(1) → **2**",
        "f(1) = 2",
        "f(1)  # => 2",
        "f(1)\n2",
        "print(f(1))  # 2",
        "mod.f(1) should return 2.",
        "It should return 2 for f(1).",
        "Calling `f` with `1` gives `2`.",
        "1 -> 2",
        "Input: n = 1\nOutput: 2",
        "Input:\n```\n1\n```\nOutput:\n```\n2\n```",
        "| input | output |\n|---|---|\n| 1 | 2 |",
        "| call | current | expected |\n|---|---|---|\n| `f(1)` | 7 | 2 |",
        "===== ======\nInput Output\n===== ======\n1     2\n===== ======",
        "f(1) currently returns 7, but it should return 2",
        "My current attempt gives f(1) = 7 but I need 2.",
        "Before: `f(1)` → `7`\nAfter: `f(1)` → `2`",
        "f(1) -> 7 (wrong)\nf(1) -> 2 (right)",
        "Now:\n>>> f(1)\n7\n\nBetter:\n>>> f(1)\n2",
        "math.f(1) gives 7. f(1) gives 2.",
        "`f(1)` debería devolver `2`",
        "f(1) soll 2 zurückgeben",
        "f(1) doit renvoyer 2",
        "f(1) должна вернуть 2",
        "例如 f(1) 返回 2。",
        "`f(1)` は `2` を返します。",
    ],
)
def test_each_form_gives_the_same_example(text):
    assert read(text) == (["f(1) == 2"], [])


@pytest.mark.parametrize(
    "text",
    [
        "f(0) raises ValueError",
        "`f(0)` should throw a `ValueError`.",
        'f(0) -> ValueError("zero")',
        ">>> f(0)\nTraceback (most recent call last):\n  ...\nValueError: zero",
        "with pytest.raises(ValueError):\n    f(0)",
        "self.assertRaises(ValueError, f, 0)",
        "f(0) shouldn't return 1, it should raise ValueError",
    ],
)
def test_each_form_of_raising_gives_the_same_example(text):
    assert read(text) == (["f(0) raises ValueError"], [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f(\u201ca\u201d) -> \u2018b\u2019", ["f(\"a\") == 'b'"]),
        ('f({"null": true}) -> null', ['f({"null": True}) == None']),
        ("f(3) -> 1, 3", ["f(3) == (1, 3)"]),
        ("f(3) returns an empty list", ["f(3) == []"]),
        ("f(-1) should fail.", ["f(-1) raises Exception"]),
        ("f(3) is about 1.73", ["round(f(3), 2) == 1.73"]),
        ("`f(0)` and `f(1)` both return `False`", ["f(0) == False", "f(1) == False"]),
        ('f(1) -> "a" / f(2) -> "b"', ['f(1) == "a"', 'f(2) == "b"']),
        ("f(1)\n2\n\nf(3)\n4", ["f(1) == 2", "f(3) == 4"]),
        ('For example, "a b" becomes "a-b".', ['f("a b") == "a-b"']),
        ("xs = [1]\nf(xs)\nassert xs == []", ["xs = [1]\nf(xs)\nxs == []"]),
        (">>> print(f(1))\na\nb", ["str(f(1)) == 'a\\nb'"]),
        ("Raises a ValueError if f(n) is negative.", []),
        ("f(n) = f(n - 1) + 1", []),
        ('80-89 -> "B"', []),
        ("other(1) -> 2", []),
    ],
)
def test_values_are_the_persons(text, expected):
    assert read(text) == (expected, [])


@pytest.mark.parametrize(
    "text",
    [
        "f(1) -> Fizz",
        "f(1) -> 1m 1s",
        "f(1) -> 25%",
        "f(1) -> 1,000",
        "f(1) -> 2024-01-05",
        "f(1) -> 5/1/24",
        "f(1) -> [1, 2, ...]",
        "f(1) -> 1 or 2",
        "f(1) -> 8 (as a string)",
        "f(1) -> [1, 2] in any order",
        'f(1) -> "old" -> "new"',
        "f(1) returns 5 and 6",
        "f(1)  # 1st",
        "f(1) is not 2, it's 2.5",
        "f(1) palauttaa 6",
        "If f(0) returns False, that is a bug",
        "f({a: 1}) -> {a: 1}",
        "f([1, 2) -> 3",
        "assert f(1 2) == 3",
        ">>> print(f(1))\nLoading...",
        ">>> print(f(1))  # doctest: +ELLIPSIS\n<BLANKLINE>\n...",
        "| input | output |\n|---|---|\n| 4 | IV |",
    ],
)
def test_what_cannot_be_read_is_reported_and_not_guessed(text):
    examples, unreadable = read(text)
    assert (examples, len(unreadable)) == ([], 1)


@pytest.mark.parametrize(
    "doc",
    [
        ">>> for n in f(2):\n...     print(n)\n0\n1",
        ">>> print(*f(2), sep='-')\n0-1",
        ">>> from pprint import pprint\n>>> pprint(f(2))\n[0, 1]",
        ">>> from decimal import Decimal\n>>> Decimal('NaN') + len(f(2))\nDecimal('NaN')",
        ">>> f(9)  # doctest: +ELLIPSIS\n[0, 1, ..., 8]",
        ">>> f(9)  # doctest: +ELLIPSIS\n[0, 1...",
        ">>> print(*f(9))  # doctest: +ELLIPSIS\n0 ... 8",
        ">>> print(f(9))  # doctest: +ELLIPSIS, +NORMALIZE_WHITESPACE\n[0,\n   1, ...]",
        "for n, items in [(0, []), (2, [0, 1])]:\n    assert f(n) == items",
    ],
)
def test_an_example_runs_alone_and_tells_right_code_from_wrong(doc):
    (example,), _ = examples_in(doc, "f")

    def passes(function):
        names = {"f": function, "fnmatch": fnmatch}
        try:
            exec(example.setup, names)
            return eval(example.call, names) == eval(example.expected, names)
        except TypeError:
            return False

    assert passes(lambda n: list(range(n)))
    assert not passes(lambda n: None)


@pytest.mark.parametrize(
    "section",
    ["\nRaises:\n    ValueError: when odd", "\n:raises ValueError:", ":raises ValueError:"],
)
def test_a_docstrings_raises_section_is_not_the_last_calls_result(repo, section):
    doc = f"Call it as f(1)\n{section}\n".replace("\n", "\n    ")
    (task,) = repo.scan(f'def f(x):\n    """{doc}"""\n    raise NotImplementedError\n').tasks
    assert task.examples == ()


def test_every_row_of_a_long_parametrized_test_is_read():
    rows = "".join(f"    ({n}, 0),\n" for n in range(50))
    text = f"@parametrize('a,b', [\n{rows}])\ndef test_f(a, b):\n    assert f(a) == b"
    assert read(text) == ([f"f({n}) == 0" for n in range(50)], [])


def literal(rng, depth=0):
    words = [
        "",
        "a b",
        "it's",
        '"',
        "true",
        "#",
        "; ",
        " -> ",
        "`",
        "\n",
        "é",
        "“",
        " raises X",
        "|",
    ]
    atoms = [None, True, rng.randint(-999, 999), rng.random(), rng.choice(words), b"\x00"]
    if depth > 1 or rng.random() < 0.6:
        return rng.choice([*atoms, rng.choice(words) + rng.choice(words)])
    items = [literal(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    return rng.choice([items, tuple(items), dict(enumerate(items))])


def parts(example):
    fields = (example.setup, example.call, example.expected or "", example.raises or "")
    return [ast.dump(ast.parse(field)) for field in fields]


def test_an_example_reads_back_from_its_text():
    rng = random.Random(1)
    for _ in range(400):
        setup = rng.choice(["", f"xs = {literal(rng)!r}"])
        call = f"f({'xs, ' * bool(setup)}{literal(rng)!r}, key={literal(rng)!r})"
        raises = rng.choice([None, None, "ValueError", "decimal.InvalidOperation", "Full"])
        example = Example(call, None if raises else repr(literal(rng)), raises, setup)
        found, unreadable = examples_in(str(example), "f")
        assert (list(map(parts, found)), unreadable) == ([parts(example)], ()), str(example)


def test_elided_output_is_judged_as_doctest_judges_it():
    rng = random.Random(2)
    results = set()
    for _ in range(300):
        text = "x" + "".join(rng.choices(["a", "b", "*", "?", "[", "]", "\\"], k=4))
        shown = "x" + "".join(rng.choice([c, c, c, "...", "a"]) for c in text[1:])
        (example,), _ = examples_in(f">>> print(f())  # doctest: +ELLIPSIS\n{shown}", "f")
        names = {"f": lambda text=text: text, "fnmatch": fnmatch}
        exec(example.setup, names)
        holds = eval(example.call, names) == eval(example.expected, names)
        assert holds == doctest.OutputChecker().check_output(shown, text, doctest.ELLIPSIS), shown
        results.add(holds)
    assert results == {True, False}


@pytest.mark.parametrize("working", ["12 = 2 * 2 * 3", "2**2 * 3 == 12", "12 = 24 / 2"])
def test_arithmetic_that_explains_an_example_is_not_one(working):
    assert read(f"Examples:\nf(12) == 3\n{working}") == (["f(12) == 3"], [])


@pytest.mark.parametrize("result", ["12", "2 * 3", "1 / 0", "9**9**9"])
def test_another_equation_among_examples_is_one(result):
    assert read(f"Examples:\n12 = {result}") == ([f"f(12) == {result}"], [])
