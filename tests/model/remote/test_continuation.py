"""What follows the prefill, out of the answers that chat models give."""

import ast
import random
import textwrap

import pytest

from bot.model.remote.continuation import continued, recovered

FUNCTION = '```python\ndef clip(n: int) -> int:\n    """Keep it positive."""\n    '
METHOD = '```python\nclass Box:\n    def clip(self, n):\n        """Keep it."""\n        '
TEST = "```python\ndef test_clip():\n    assert clip("
BLAME = "The bug is in this line:\n```python\n"
CORRECTION = f"{BLAME}return 1\n```\nThe corrected line is:\n```python\n"

BODY = "if n < 0:\n    return 0\n# as it is\nreturn n"
INDENTED = textwrap.indent(BODY, "    ")
WHOLE = f"def clip(n):\n{INDENTED}"


def fenced(code):
    return f"Sure! Here it is:\n\n```python\n{code}\n```\n\nIt uses `def clip(n):` and an `if`."


def body(prefill, answer, whole=True):
    margin = prefill.rpartition("\n")[2]
    return textwrap.dedent(margin + recovered(prefill, answer, whole).removesuffix("```")).strip()


ANSWERS = {
    "as asked": f"{FUNCTION}{INDENTED.lstrip()}\n```",
    "prose": fenced(WHOLE),
    "no fence": WHOLE,
    "prose and no fence": f"Here is the code:\n\n{WHOLE}\n\nThat's all, isn't it?",
    "bare fence": f"```\n{WHOLE}\n```",
    "tildes": f"~~~py\n{WHOLE}\n~~~",
    "open fence": f"```Python\n{WHOLE}",
    "fence in a list": "1. Code:\n" + textwrap.indent(f"```python\n{WHOLE}\n```", "   "),
    "crlf and bom": "\ufeff" + fenced(WHOLE).replace("\n", "\r\n"),
    "thought": f"<think>\n```python\ndef clip(n):\n    return 9\n```\n</think>\n{WHOLE}",
    "long signature": fenced(f'@cache\ndef clip(\n    n: "a:b" = 1,\n) -> int:  # x\n{INDENTED}'),
    "docstring": fenced(f"def clip(n):\n    '''A.\n\n    ```\n    x\n    ```\n    '''\n{INDENTED}"),
    "demo": fenced(f"import sys\nn = 3\n{WHOLE}\n\nprint(clip(n))"),
    "quoted first": fenced("def clip(n):\n    return 9") + "\n" + fenced(WHOLE),
    "usage first": fenced("clip(3)") + "\n" + fenced(WHOLE),
    "in a class": fenced("class Box:\n    size = 1\n" + textwrap.indent(WHOLE, "    ")),
    "indented": fenced(textwrap.indent(WHOLE, "    ")),
    "retyped inside": fenced(f'def clip(n):\n    """A."""\n{textwrap.indent(WHOLE, "    ")}'),
    "renamed": fenced(WHOLE.replace("clip", "clamp")),
    "bare body": fenced(BODY),
    "indented body": fenced(INDENTED),
    "body and closing fence": f"{INDENTED}\n```\nDone.",
}


@pytest.mark.parametrize("prefill", [FUNCTION, METHOD], ids=["function", "method"])
@pytest.mark.parametrize("name", ANSWERS)
def test_the_body_is_recovered_as_it_was_typed(prefill, name):
    assert body(prefill, ANSWERS[name]) == BODY


@pytest.mark.parametrize("unit", ["\t", "  ", "   ", " " * 8])
def test_any_indentation_becomes_four_spaces(unit):
    found = body(METHOD, fenced(WHOLE.replace("    ", unit)))

    assert found.replace("# as it is\n", "") == "if n < 0:\n    return 0\nreturn n"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("def clip(n): return n", "return n"),
        ("def clip(n):\n    a = 1; return a", "a = 1\nreturn a"),
        ("if n:\n        return 0\n    return n\n```", "if n:\n    return 0\nreturn n"),
        ('def clip(n):\n    return """a\nb"""', "return 'a\\nb'"),
        (
            "def inner():\n    return 1\nreturn inner()",
            "def inner():\n    return 1\nreturn inner()",
        ),
        (
            "import math, os\nLOW = math.e\nHIGH = 9\ndef clip(n):\n    return low(n) + clip(0)\n"
            "def low(n):\n    return LOW",
            "import math, os\nLOW = math.e\ndef low(n):\n    return LOW\nreturn low(n) + clip(0)",
        ),
    ],
    ids=["one line", "semicolon", "stripped start", "long string", "nested", "helpers"],
)
def test_the_body_keeps_its_meaning(answer, expected):
    assert body(FUNCTION, answer) == expected


@pytest.mark.parametrize("answer", ["", "I cannot help with that.", FUNCTION, "def clip(n) ->"])
def test_an_answer_with_no_body_gives_none(answer):
    assert recovered(FUNCTION, answer, True) is None


@pytest.mark.parametrize("name", ["as asked", "prose", "long signature", "docstring", "in a class"])
def test_an_answer_cut_off_anywhere_gives_whole_lines_and_never_the_signature(name):
    answer = ANSWERS[name]

    for end in range(len(answer)):
        if recovered(FUNCTION, answer[:end], False):
            assert f"{BODY}\n".startswith(body(FUNCTION, answer[:end], False) + "\n")


def test_a_mangled_answer_gives_valid_code_or_none():
    draw = random.Random(0)
    noise = ["\n", "```\n", "    ", "\t", "(", '"""', "\0", "\x0c", "\r", "é", "\\\n", ";", "#"]
    found = 0
    for _ in range(1500):
        answer = draw.choice(list(ANSWERS.values()))
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(answer))
            answer = answer[:at] + draw.choice(noise) + answer[at + draw.randint(0, 4) :]
        if rest := recovered(FUNCTION, answer, True):
            found += 1
            (function,) = ast.parse(f"def clip(n):\n    {rest.removesuffix('```')}").body
            assert "clip" not in [getattr(node, "name", "") for node in function.body], answer
    assert found > 500


@pytest.mark.parametrize("code", ["(" * 5000, "1 + " * 20_000 + "1", "-" * 900 + "1"], ids=len)
def test_deep_nesting_is_no_crash(code):
    answer = f"def clip(n):\n\tif n:\n\t\treturn 1\n\treturn {code}"

    assert "def clip" not in (recovered(FUNCTION, answer, True) or "")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (f"{TEST}1) == 1\n```", "1) == 1"),
        ("1) == 1\n    assert clip(2) == 2\n```", "1) == 1\n    assert clip(2) == 2"),
        (fenced("assert clip(1) == 1\nassert clip(2) == 2"), "1) == 1\n    assert clip(2) == 2"),
        (
            fenced(
                f"import pytest\n{WHOLE}\ndef test_basic():\n    # one\n    assert clip(1) == 1\n"
                'def test_edge():\n    """Zero."""\n    assert clip(0) == 0'
            ),
            "1) == 1\n    assert clip(0) == 0",
        ),
        (
            fenced("def test_clip():\n    n = 5\n    assert clip(n) == 5"),
            "n) == 5\n    n = 5\n    assert clip(n) == 5",
        ),
    ],
    ids=["as asked", "continued", "no function", "other names", "set-up"],
)
def test_tests_go_on_from_the_open_call(answer, expected):
    assert recovered(TEST, answer, True) == f"{expected}\n```"


def test_a_forced_opening_is_followed_or_the_sample_is_empty():
    assert recovered(FUNCTION + "if ", fenced(WHOLE), True).startswith("n < 0:\n        return 0")
    assert recovered(FUNCTION + "while ", fenced(WHOLE), True) is None


@pytest.mark.parametrize(
    ("prefill", "answer", "expected"),
    [
        (BLAME, f"{BLAME}return 1\n```", "return 1\n```"),
        (BLAME, fenced("return 1") + "\n" + fenced("return 2"), "return 1\n```"),
        (CORRECTION, fenced("return 1") + "\n" + fenced("return 2"), "return 2\n```"),
        (CORRECTION, fenced("return 2"), "return 2\n```"),
        (CORRECTION, "return 2", "return 2"),
        ("```python\n# Helpers\ndef", fenced("def low(n):\n    pass"), " low(n):\n    pass\n```"),
        ("Plan:\n1.", "Here is a plan.\n\n1. Sort.\n2. Add.", " Sort.\n2. Add."),
        ("Score:", "Let me see.\n**Score:** 8/10", " 8/10"),
        ("Score: ", "**Score**: 8", "8"),
        ("Answer:", "No.", "No."),
        ("", "<think>Hm.</think>\n\nParis", "Paris"),
    ],
)
def test_other_prefills_are_found_in_the_answer(prefill, answer, expected):
    assert recovered(prefill, answer, True) == expected


@pytest.mark.parametrize(
    ("prefill", "answer", "expected"),
    [
        (FUNCTION, "\n    return n", "return n"),
        (FUNCTION, " \n\n    return n", "return n"),
        (FUNCTION, f"{FUNCTION}return n", "return n"),
        (FUNCTION, "\n\nprint(1)", "\nprint(1)"),
        (FUNCTION, fenced(WHOLE), None),
        (FUNCTION, f"\n    {WHOLE}", None),
        (FUNCTION + "if ", " n:", "n:"),
        (TEST, "1) == 1", "1) == 1"),
        (BLAME, "\n    return 1", "    return 1"),
    ],
)
def test_a_continuation_loses_only_what_the_prefill_has(prefill, answer, expected):
    assert continued(prefill, answer, True) == expected
